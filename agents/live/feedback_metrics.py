"""Measures that the optimizer never sees: ratings, outcomes, people's marks, tool failures and a second judge.

Each is kept as feedback on a reply, under its name.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import StatisticsError, correlation, fmean
from typing import Any

from django.db.models import Avg, Exists, OuterRef

from agents.live.verdicts import Observation
from agents.models import Agent, Feedback, Reply, Trial
from harness.stats.intervals import Interval, mean_interval

REVIEW, TOOL_FAILURES, SECOND_JUDGE = "people's marks", "tool failures", "second judge"
FAILED_RESULT = re.compile(
    r'\W{0,3}(\w*error|\w*exception|traceback|failed)\b(?!"\s*:\s*(null|false|""))', re.IGNORECASE
)
NEWEST_READ = 5000
REVIEW_POOL = 500
MOST_SHOWN = 12


def note_tool_failures(reply: Reply) -> None:
    if results := [call["result"] for call in reply.tool_calls if call["result"]]:
        reply.feedback.create(
            name=TOOL_FAILURES, value=fmean(bool(FAILED_RESULT.match(result)) for result in results)
        )


def direction(agent: Agent, name: str) -> int:
    lower = {part.strip().casefold() for part in agent.settings.lower_is_better.split(",")}
    return -1 if name == TOOL_FAILURES or name.casefold() in lower else 1


def observations(trial: Trial, periods: list[int]) -> dict[str, list[Observation]]:
    """Each signal's conversations in a trial, turned so that more is better."""
    given = Feedback.objects.filter(reply__conversation__period__in=periods, reply__counts=True)
    rows = given.values_list("name", "reply__conversation", "reply__conversation__period", "reply__version")
    sides = (trial.version_id, trial.control_id)
    means: dict[str, dict[tuple[int, int, int], float]] = defaultdict(dict)
    for name, conversation, period, version, mean in rows.annotate(Avg("value")):
        if version in sides:
            means[name][conversation, period, version] = mean
    for name, given_to in means.items():
        if _is_event(name, given_to.values()):
            replies = Reply.objects.filter(conversation__period__in=periods, counts=True)
            for key in replies.values_list("conversation", "conversation__period", "version").distinct():
                if key[2] in sides:
                    given_to.setdefault(key, 0)
    return {
        name: [
            Observation(period, version == trial.version_id, mean * sign)
            for (_, period, version), mean in given_to.items()
        ]
        for name, given_to in means.items()
        for sign in [direction(trial.agent, name)]
    }


def _is_event(name: str, values: Iterable[float]) -> bool:
    """An outcome that is only ever reported as 1. Silence means that it did not happen."""
    is_outcome = name not in ("rating", REVIEW, TOOL_FAILURES) and not name.startswith(SECOND_JUDGE)
    return is_outcome and {*values} == {1}


def _with_silences(agent: Agent, name: str) -> dict[int, dict[int, list[float]]]:
    """Whether an event happened, in each conversation that has one of the newest replies."""
    happened = Exists(Feedback.objects.filter(reply=OuterRef("pk"), name=name))
    rows = agent.replies.order_by("-pk").values_list("version__number", "conversation", happened)
    versions: Any = defaultdict(dict)
    for number, conversation, seen in rows[:NEWEST_READ]:
        if seen or conversation not in versions[number]:
            versions[number][conversation] = [float(seen)]
    return dict(versions)


def by_version(agent: Agent) -> dict[str, dict[int, tuple[Interval, int]]]:
    """Each signal's mean over conversations, and their count, from the newest feedback."""
    rows = agent.feedback.order_by("-pk")
    values: Any = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for name, number, conversation, value in rows.values_list(
        "name", "reply__version__number", "reply__conversation", "value"
    )[:NEWEST_READ]:
        values[name][number][conversation].append(value)
    for name, versions in values.items():
        if _is_event(
            name, (value for talks in versions.values() for given in talks.values() for value in given)
        ):
            values[name] = _with_silences(agent, name)
    return {
        name: {
            number: (mean_interval([*map(fmean, talks.values())]), len(talks))
            for number, talks in versions.items()
        }
        for name, versions in sorted(values.items())[:MOST_SHOWN]
    }


def next_to_review(agent: Agent, who: str) -> Reply | None:
    """A random recent reply that this person has not marked. The choice owes nothing to its version or score."""
    recent = (
        agent.replies.filter(state=Reply.State.SCORED)
        .order_by("-pk")
        .values_list("pk", flat=True)[:REVIEW_POOL]
    )
    marked = Feedback.objects.filter(reply__in=list(recent), name=REVIEW, who=who).values_list(
        "reply", flat=True
    )
    left = sorted({*recent} - {*marked})
    return agent.replies.get(pk=random.choice(left)) if left else None


@dataclass(frozen=True)
class Agreement:
    count: int
    within_two: float
    lenience: Interval
    correlation: float | None


def agreement(agent: Agent) -> Agreement | None:
    marked = agent.feedback.filter(name=REVIEW).exclude(reply__composite=None).order_by("-pk")
    pairs = [
        (judged or 0, given)
        for judged, given in marked.values_list("reply__composite", "value")[:NEWEST_READ]
    ]
    if not pairs:
        return None
    try:
        r = correlation([judged for judged, _ in pairs], [given for _, given in pairs])
    except StatisticsError:
        r = None
    gaps = [judged - given for judged, given in pairs]
    return Agreement(len(pairs), 100 * fmean(abs(gap) <= 2 for gap in gaps), mean_interval(gaps), r)
