"""The form that starts an improvement job."""

from typing import Any

from django import forms

from agents.files import LONGEST_MODEL_NAME
from benchmarks.optimizer.plans import MOST_ROUNDS, USUAL_MARGIN, Plan, model_list
from benchmarks.optimizer.records import AUTO
from benchmarks.optimizer.strategies import STRATEGIES
from harness.forms import TextArea
from harness.jobs.budget import Budget
from harness.llm.embeddings import default_embedder
from harness.stats import margins

ONLY_FOR_SCORE = ("strategy", "target", "embedder", "share_feedback")
ONLY_FOR_COST = ("margin", "models")


class PlanForm(forms.Form):
    goal = forms.ChoiceField(
        choices=[("score", "A higher score"), ("cost", "The same score for less")],
        initial="score",
        required=False,
    )
    strategy = forms.ChoiceField(
        choices=[
            (AUTO, "Race all that can run"),
            *((name, strategy.label) for name, strategy in STRATEGIES.items()),
        ],
        initial=AUTO,
        required=False,
        help_text="Rewriting and GEPA, which evolves several prompts, need an optimizer model. Examples need none.",
    )
    rounds = forms.IntegerField(
        initial=Plan.rounds,
        min_value=1,
        max_value=MOST_ROUNDS,
        help_text="A race ends sooner if nothing gains.",
    )
    target = forms.FloatField(
        label="Target (%)",
        initial=100,
        min_value=1,
        max_value=100,
        help_text="Stop at this validation score.",
    )
    share_feedback = forms.BooleanField(
        label="Share feedback with the rewriter",
        required=False,
        help_text="It then sees the failed criteria and the judge's reasons, for train cases only. The proposal says so.",
    )
    embedder = forms.CharField(
        required=False,
        max_length=LONGEST_MODEL_NAME,
        widget=forms.TextInput({"placeholder": default_embedder()}),
        help_text="An embedding model, which finds the examples nearest to each message.",
    )
    margin = forms.FloatField(
        label="No worse than (points)",
        required=False,
        min_value=margins.SMALLEST,
        max_value=margins.LARGEST,
        widget=forms.NumberInput({"placeholder": USUAL_MARGIN}),
        help_text="The loss, out of 100, that you would accept.",
    )
    models = TextArea(
        label="Smaller models to try",
        rows=2,
        code=True,
        required=False,
        max_length=5000,
        help_text="One on each line, the cheapest first.",
    )
    calls = forms.IntegerField(label="Most calls", required=False, min_value=1)
    tokens = forms.IntegerField(label="Most tokens", required=False, min_value=1)
    dollars = forms.FloatField(
        label="Most dollars",
        required=False,
        min_value=0,
        help_text="Holds only for models with a known price.",
    )

    def clean(self) -> None:
        """A mistake in a field that the page hides must not hold the form back."""
        hidden = ONLY_FOR_SCORE if self.cleaned_data.get("goal") == "cost" else ONLY_FOR_COST
        for name in hidden:
            self.errors.pop(name, None)

    def plan(self) -> Plan:
        return plan_from(self.cleaned_data)


def plan_from(data: dict[str, Any]) -> Plan:
    """The page hides the fields of the goal that is not chosen, so what they hold does not count."""
    budget = Budget(data["calls"], data["tokens"], data["dollars"])
    if data["goal"] == "cost":
        models = model_list(data["models"] or "")
        return Plan(data["rounds"], budget=budget, goal="cost", margin=data["margin"], models=models)
    return Plan(
        data["rounds"],
        data["strategy"],
        data["target"],
        budget,
        embedder=data["embedder"] or "",
        share_feedback=bool(data["share_feedback"]),
    )
