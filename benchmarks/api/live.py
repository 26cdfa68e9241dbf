"""The scores on an agent's Live page."""

from django.http import HttpRequest

from agents.live import overview, plain_figures, trials
from agents.live.tallies import COMPOSITE, NO_VERSION
from agents.live.traffic import number_of
from agents.models import Judge, Trial
from benchmarks.api import find
from benchmarks.api.routing import Routes
from benchmarks.api.schemas import Mean, Out

router = Routes(tags=["scores"])


class Signal(Mean):
    conversations: int


class LiveVersion(Out):
    version: int | None
    """Null for replies that are credited to no version."""
    weight: float | None
    """Its share of new conversations, in percent. Null if it is retired."""
    replies: int
    missing: dict[str, int]
    """Replies that are in no score, by the reason."""
    scores: int
    composite: Mean | None
    """From 0 to 10, with its 90% interval, as is each dimension."""
    dimensions: dict[str, Mean]
    signals: dict[str, Signal]
    """Ratings and outcomes, by name."""
    tokens: float | None
    """Like the next two, it is per reply, and null if it is unknown."""
    cost: float | None
    duration_ms: float | None


class RunningTrial(Out):
    version: int
    control: int
    standing: str
    """What the evidence shows so far, in words."""


class LiveScores(Out):
    judge: str | None
    """Whose scores these are. Those of different judges are never pooled."""
    versions: list[LiveVersion]
    """The active ones, then the ten newest that are retired. Only a trial compares two of them fairly."""
    trials: list[RunningTrial]
    warnings: list[str]


@router.get("/agents/{slug:agent}/live", response=LiveScores)
def show_live_scores(request: HttpRequest, agent: str) -> LiveScores:
    found = find.agent(agent)
    judge = Judge.deciding(found)
    names = [*(scale.name for scale in judge.scales), COMPOSITE] if judge else []
    warnings = overview.unfilled_variables(found) + overview.missing_embedder(found) + overview.outages(found)
    return LiveScores(
        judge=str(judge) if judge else None,
        versions=[_version(row, names) for row in plain_figures.rows(found, judge)],
        trials=[_trial(trial, judge) for trial in trials.running(found)],
        warnings=found.hide(warnings + overview.why_idle(found)),
    )


def _version(row: plain_figures.Row, names: list[str]) -> LiveVersion:
    means = {name: Mean.of(mean) for name, mean in zip(names, row["means"], strict=True) if mean}
    composite = means.pop(COMPOSITE, None)
    signals = {}
    for name, measured in row["signals"].items():
        if measured:
            mean, conversations = measured
            signals[name] = Signal(mean=mean.mean, low=mean.low, high=mean.high, conversations=conversations)
    usage = row["usage"]
    return LiveVersion(
        version=None if row["number"] == NO_VERSION else row["number"],
        weight=row["weight"],
        replies=int(usage.get("replies", 0)),
        missing=row["shortfalls"],
        scores=row["count"],
        composite=composite,
        dimensions=means,
        signals=signals,
        tokens=usage.get("tokens"),
        cost=usage.get("cost"),
        duration_ms=usage.get("duration_ms"),
    )


def _trial(trial: Trial, judge: Judge | None) -> RunningTrial:
    standing = trials.sentence(trial, trials.standing(trial, judge))
    return RunningTrial(version=number_of(trial.version), control=number_of(trial.control), standing=standing)
