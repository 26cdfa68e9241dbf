from django.db import models


class Provider(models.Model):
    """A URL, a key or both, for the models whose names start with `<name>/`."""

    name = models.SlugField(unique=True)
    base_url = models.CharField(max_length=500, blank=True)
    encrypted_key = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]


class Price(models.Model):
    """What a model costs, in dollars for a million tokens. It outranks litellm's list."""

    model = models.CharField(max_length=300, unique=True)
    input = models.FloatField()
    output = models.FloatField()
    # Where these are not given, such tokens cost the same as other input or output.
    cached_input = models.FloatField(null=True)
    reasoning = models.FloatField(null=True)

    class Meta:
        ordering = ["model"]

    def of(self, input_tokens: float, output_tokens: float, cached: float = 0, reasoning: float = 0) -> float:
        """`cached` are among the input tokens, and `reasoning` among the output tokens."""
        dollars = self.input * input_tokens + self.output * output_tokens
        if self.cached_input is not None:
            dollars += (self.cached_input - self.input) * cached
        if self.reasoning is not None:
            dollars += (self.reasoning - self.output) * reasoning
        return dollars / 1e6


class Habits(models.Model):
    """What calls have shown about one model at one address. Every process reads and adds to it."""

    key = models.CharField(max_length=32, unique=True)
    adaptations = models.JSONField(default=list)
    # The calls a second that it takes from all jobs together, if it has refused more. Times are Unix times.
    rate = models.FloatField(null=True)
    rate_seen_at = models.FloatField(default=0)
    held_until = models.FloatField(default=0)
    # The processes that share the rate, each with the time until which it counts.
    callers = models.JSONField(default=dict)
