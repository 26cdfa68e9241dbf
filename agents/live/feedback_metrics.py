"""Measures that the optimizer never sees: ratings, outcomes, people's marks, tool failures and a second judge.

Each is kept as feedback on a reply, under its name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from django.db.models import Avg, Exists, OuterRef, QuerySet

from agents.live.date_range import ALL_TIME, DateRange
from agents.live.tallies import NO_VERSION
from agents.live.verdicts import Observation
from agents.models import Agent, Feedback, Reply, Trial
from agents.models.feedback import THUMB_UP_FROM
from harness.stats.intervals import Interval, mean_interval

REVIEW = "people's marks"
TOOL_FAILURES = "tool failures"
SECOND_JUDGE = "second judge"

_FAILURE_WORD = r"( \w*error | \w*exception | traceback | failed ) \b"
_EMPTY_JSON_VALUE = r' " \s* : \s* ( null | false | "" )'
# Matches the start of `TimeoutError: no answer` and of `{"error": "not found"}`, but not of `{"error": null}`.
FAILED_RESULT = re.compile(
    rf"""
    \W{{0,3}}  # Punctuation, such as the opening of a JSON object.
    {_FAILURE_WORD}
    (?! {_EMPTY_JSON_VALUE} )
    """,
    re.IGNORECASE | re.VERBOSE,
)

NEWEST_READ = 5000
MOST_SHOWN = 12

# One signal's mean, by the ids of the conversation, its period and the version.
_Means = dict[tuple[int, int, int], float]
# One signal's values, by version number and then by conversation.
_Values = dict[int, dict[int, list[float]]]


def share_of_tools_failed(reply: Reply) -> float | None:
    results = [call["result"] for call in reply.tool_calls if call["result"]]
    if not results:
        return None
    return fmean(bool(FAILED_RESULT.match(result)) for result in results)


def is_ratchets_own(name: str) -> bool:
    """No outcome of a user's may have this name."""
    return name == TOOL_FAILURES or name.startswith(SECOND_JUDGE)


def note_tool_failures(reply: Reply) -> None:
    share_failed = share_of_tools_failed(reply)
    if share_failed is not None:
        reply.feedback.create(name=TOOL_FAILURES, value=share_failed)


def rated(agent: Agent, *, is_up: bool) -> QuerySet[Feedback]:
    ratings = agent.feedback.filter(name="rating")
    return ratings.filter(value__gte=THUMB_UP_FROM) if is_up else ratings.filter(value__lt=THUMB_UP_FROM)


def direction(agent: Agent, name: str) -> int:
    lower = {part.strip().casefold() for part in agent.settings.lower_is_better.split(",")}
    if name == TOOL_FAILURES or name.casefold() in lower:
        return -1
    return 1


def observations(trial: Trial, periods: list[int]) -> dict[str, list[Observation]]:
    """Each signal's conversations in a trial, oldest first and turned so that more is better."""
    sides = (trial.version_id, trial.control_id)
    signals = _conversation_means(periods, sides)
    for name, means in signals.items():
        if _is_event(name, means.values()):
            _count_silence_as_zero(means, periods, sides)
    return {name: _observations_of(trial, name, means) for name, means in signals.items()}


def _conversation_means(periods: list[int], sides: tuple[int, int]) -> dict[str, _Means]:
    given = Feedback.objects.filter(reply__conversation__period__in=periods, reply__counts=True)
    rows = given.values_list("name", "reply__conversation", "reply__conversation__period", "reply__version")
    signals: dict[str, _Means] = defaultdict(dict)
    for name, conversation, period, version, mean in rows.annotate(Avg("value")):
        if version in sides:
            signals[name][conversation, period, version] = mean
    return signals


def _count_silence_as_zero(means: _Means, periods: list[int], sides: tuple[int, int]) -> None:
    replies = Reply.objects.filter(conversation__period__in=periods, counts=True)
    rows = replies.values_list("conversation", "conversation__period", "version").distinct()
    for conversation, period, version in rows:
        if version in sides:
            means.setdefault((conversation, period, version), 0)


def _observations_of(trial: Trial, name: str, means: _Means) -> list[Observation]:
    sign = direction(trial.agent, name)
    return [
        Observation(period, version == trial.version_id, mean * sign)
        for (_, period, version), mean in sorted(means.items())
    ]


def _is_event(name: str, values: Iterable[float]) -> bool:
    """An outcome that is only ever reported as 1. Silence means that it did not happen."""
    is_outcome = name not in ("rating", REVIEW, TOOL_FAILURES) and not name.startswith(SECOND_JUDGE)
    return is_outcome and set(values) == {1}


def _with_silences(agent: Agent, name: str, days: DateRange) -> _Values:
    """Whether an event happened, in each conversation that has one of the newest replies."""
    happened = Exists(Feedback.objects.filter(reply=OuterRef("pk"), name=name))
    newest = agent.replies.filter(days.of_moments("created_at")).order_by("-pk")
    rows = newest.values_list("version__number", "conversation", happened)
    versions: Any = defaultdict(dict)
    for number, conversation, seen in rows[:NEWEST_READ]:
        conversations = versions[number or NO_VERSION]
        if seen or conversation not in conversations:
            conversations[conversation] = [float(seen)]
    return dict(versions)


def by_version(
    agent: Agent, days: DateRange = ALL_TIME, *, with_ratings: bool = True
) -> dict[str, dict[int, tuple[Interval, int]]]:
    """Each signal's mean over conversations, and their count, from the newest feedback."""
    names = [name for name in _names(agent) if with_ratings or name != "rating"]
    found = {}
    for name in names:
        versions = _newest_values(agent, name, days, NEWEST_READ // len(names))
        if _is_event(name, _every_value(versions)):
            versions = _with_silences(agent, name, days)
        if versions:
            found[name] = _means_and_counts(versions)
    return found


def _names(agent: Agent) -> list[str]:
    """One step through the index for each, where DISTINCT would read all of it."""
    ordered = agent.feedback.order_by("name").values_list("name", flat=True)
    names: list[str] = []
    name = ordered.first()
    while name is not None and len(names) < MOST_SHOWN:
        names.append(name)
        name = ordered.filter(name__gt=name).first()
    return names


def _newest_values(agent: Agent, name: str, days: DateRange, most: int) -> _Values:
    newest = agent.feedback.filter(days.of_days("reply_day"), name=name).order_by("-reply_day", "-pk")
    versions: Any = defaultdict(lambda: defaultdict(list))
    for number, conversation, value in newest.values_list("version_number", "reply__conversation", "value")[
        :most
    ]:
        versions[number or NO_VERSION][conversation].append(value)
    return dict(versions)


def _every_value(versions: _Values) -> Iterator[float]:
    for conversations in versions.values():
        for values in conversations.values():
            yield from values


def _means_and_counts(versions: _Values) -> dict[int, tuple[Interval, int]]:
    found = {}
    for number, conversations in versions.items():
        means = [fmean(values) for values in conversations.values()]
        found[number] = (mean_interval(means), len(means))
    return found
