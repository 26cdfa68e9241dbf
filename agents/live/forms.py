import math
from typing import Any

from django import forms

from agents import dimensions
from agents.live.weights import Weights
from agents.models import AgentSettings
from harness.errors import RatchetError
from harness.forms import SharedForm, TextArea
from harness.text import count

LABELS = {
    "sampled_share": ("Share to score", "Of conversations, from 0 to 1."),
    "judge_calls": ("Judge calls at once", "A higher number clears a backlog sooner."),
    "cron": (
        "Schedule of the live cycle",
        "A cycle ends trials and rewrites weak versions. A cron line, in UTC. Blank runs it only on demand.",
    ),
    "min_scores": (
        "Fewest scores to rank",
        "Also the fewest conversations on each side of a trial.",
    ),
    "target": ("Target score", "A version whose mean composite, out of 10, is below this gets a rewrite."),
    "rewrite_gap": ("Gap to the best", "A version this far behind the best gets a rewrite too."),
    "trial_share": ("A new trial's share", "A trial gives a new version some traffic, to test it."),
    "leader_share": ("The leader's share", "The version that scores best gets at least this."),
    "control_share": ("The current version's least share", "It keeps this much, to be compared with."),
    "max_active": ("Most active versions", "How many may get traffic at once."),
    "error_rate": (
        "Risk of a false promotion",
        "At 0.05, a 5% chance that luck promotes a version that is no better.",
    ),
    "idle_minutes": ("Idle minutes", "A conversation counts up to its first pause this long."),
    "max_conversations": ("Longest trial", "In conversations."),
    "decided_by": (
        "Outcome that decides trials",
        "Such as resolved, or rating. Blank leaves it to the judge.",
    ),
    "lower_is_better": ("Outcomes where less is better", "Separated by commas."),
    "second_judge_model": ("Second judge", "Another model, as a check on the first."),
    "second_judge_share": ("The second judge's share", "Of the replies that are scored."),
    "requests_per_second": ("API requests a second", "For each key, in each web process."),
    "fallback_model": (
        "Fallback model",
        "Answers, unscored, when the provider fails. “ratchet doctor” tries it.",
    ),
    "keep_traces_days": ("Days to keep traces", "0 keeps them for good."),
    "keep_replies_days": ("Days to keep conversations", "0 keeps them for good. Daily totals always stay."),
}
GROUPS = {
    "Scoring": ["sampled_share", "judge_calls", "second_judge_model", "second_judge_share"],
    "Rewrites": ["cron", "min_scores", "target", "rewrite_gap"],
    "Traffic": ["trial_share", "leader_share", "control_share", "max_active"],
    "Trials": ["error_rate", "idle_minutes", "max_conversations"],
    "Outcomes": ["decided_by", "lower_is_better"],
    "Serving": ["fallback_model", "requests_per_second"],
    "Old data": ["keep_traces_days", "keep_replies_days"],
}
KEPT = {"keep_traces_days": "traces", "keep_replies_days": "replies"}
# A script that posts the form need not know of these. They then stay as they are.
OPTIONAL = ("judge_calls", "fallback_model", *KEPT)


class LiveSettingsForm(SharedForm, forms.ModelForm):
    dimensions = TextArea(
        rows=5, code=True, max_length=10_000, help_text="One to a line: name | weight | what it means"
    )

    class Meta:
        model = AgentSettings
        fields = ["dimensions", *LABELS]
        labels = {name: label for name, (label, _) in LABELS.items()}
        help_texts = {name: text for name, (_, text) in LABELS.items()}

    def __init__(self, data: Any, instance: AgentSettings) -> None:
        initial = {"dimensions": dimensions.to_text(instance.dimensions)}
        if data is not None:
            data = data.copy()
            for name in OPTIONAL:
                data.setdefault(name, getattr(instance, name))
        super().__init__(data, instance=instance, initial=initial)
        self._seen = ""

    def offer(self, draft: str) -> None:
        """Show a draft in place of the stored dimensions. Saving it then counts as this person's change."""
        self._seen = self.seen_field()
        self["dimensions"].initial = draft

    def seen_field(self) -> str:
        return self._seen or super().seen_field()

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(legend, [self[name] for name in names]) for legend, names in GROUPS.items()]

    def what_would_go(self) -> str:
        """A warning if saving would have old data deleted that is kept now."""
        shortened = []
        for name, kind in KEPT.items():
            days = self.cleaned_data[name]
            if 0 < days < (self.initial[name] or math.inf):
                shortened.append(f"{kind} older than {count(days, 'day')}")
        if not shortened:
            return ""
        return f"This deletes {' and '.join(shortened)} for good, starting now."

    def clean_dimensions(self) -> Any:
        try:
            return dimensions.from_text(self.cleaned_data["dimensions"])
        except RatchetError as error:
            raise forms.ValidationError(str(error)) from None


def weights_from(data: Any) -> Weights:
    """A version with a blank weight is retired."""
    typed = {name: text for name, text in data.items() if name.startswith("v") and text.strip()}
    try:
        return {int(name.removeprefix("v")): float(text) for name, text in typed.items()}
    except ValueError:
        raise RatchetError("Weights must be numbers.") from None
