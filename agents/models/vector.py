from django.db import models

from agents.models.agent import Agent


class Vector(models.Model):
    """The embedding of one example. It is only a cache, so no export holds it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="vectors", db_index=False)
    # A digest of the embedder and the text.
    key = models.CharField(max_length=32)
    # In 32-bit floats.
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_vector_per_key")]
