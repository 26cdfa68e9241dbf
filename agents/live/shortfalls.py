"""Replies that never got a score. None is ever one, but a version must not gain by leaving its hard ones out."""

from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils.timezone import now

from agents.live.date_range import ALL_TIME, DateRange
from agents.live.tallies import NO_VERSION
from agents.live.verdicts import Observation
from agents.models import Agent, Conversation, Reply, Trial
from agents.models.conversation import ABANDONED, ONLY_TOOLS
from harness.prepared import prepared

KINDS = {
    "failed": Q(state=Reply.State.FAILED) & ~Q(note=ABANDONED),
    "abandoned": Q(state=Reply.State.FAILED, note=ABANDONED),
    "unscored": Q(state=Reply.State.UNSCORED),
}
# For a trial, a reply is unscored from the judge's first failure, since its retries can take an hour.
_PUT_OFF = Q(state=Reply.State.WAITING) & ~Q(note="")
_TRIAL_COUNTS = KINDS | {
    "unscored": KINDS["unscored"] | _PUT_OFF,
    "scored": Q(state=Reply.State.SCORED),
    "answers": ~Q(note=ONLY_TOOLS),
}


def by_version(agent: Agent, days: DateRange = ALL_TIME) -> dict[int, Counter[str]]:
    """How many replies of each kind, by version number."""
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for kind in KINDS:
        for number, replies in _counts(agent.pk, kind, days):
            if replies:
                found[number or NO_VERSION][kind] = replies
    return dict(found)


@prepared
def _counts(agent_id: int, kind: str, days: DateRange) -> QuerySet[Any, Any]:
    # The dates are told apart in the count, which keeps the database on the index of states.
    in_range = Count("pk", filter=days.of_moments("created_at") or None)
    replies = Reply.objects.filter(KINDS[kind], agent=agent_id)
    return replies.values_list("version__number").annotate(n=in_range)


def observations(trial: Trial, periods: list[int]) -> dict[str, list[Observation]]:
    """For each kind, the share of each conversation's replies that fell short, negated so that more is better."""
    sides = (trial.version_id, trial.control_id)
    found: dict[str, list[Observation]] = {kind: [] for kind in (*KINDS, "missing")}
    answered = set()
    for row in _conversation_counts(periods):
        if row["version"] not in sides or not row["answers"]:
            continue
        answered.add(row["conversation"])
        for kind, share in _shares(row).items():
            found[kind].append(Observation(row["conversation__period"], row["version"] == sides[0], -share))
    for pk, period, version in _idle_conversations(trial, periods):
        if version in sides and pk not in answered:
            for kind in ("abandoned", "missing"):
                found[kind].append(Observation(period, version == sides[0], -1))
    return found


def _conversation_counts(periods: list[int]) -> Any:
    in_trial = Q(counts=True) | Q(state=Reply.State.FAILED)
    replies = Reply.objects.filter(in_trial, conversation__period__in=periods)
    counts = {name: Count("pk", filter=condition) for name, condition in _TRIAL_COUNTS.items()}
    return replies.values("conversation", "conversation__period", "version").annotate(**counts)


def _shares(counts: dict[str, int]) -> dict[str, float]:
    shares = {kind: counts[kind] / counts["answers"] for kind in ("failed", "abandoned")}
    sent_to_judge = counts["scored"] + counts["unscored"]
    if sent_to_judge:
        shares["unscored"] = counts["unscored"] / sent_to_judge
    answered = 1 - shares["failed"] - shares["abandoned"]
    return shares | {"missing": 1 - answered * (1 - shares.get("unscored", 0))}


def _idle_conversations(trial: Trial, periods: list[int]) -> Any:
    """One that got no answer in that time was abandoned: the app fetched the prompt, or ran a tool, and went silent."""
    cutoff = now() - timedelta(minutes=trial.agent.settings.idle_minutes)
    idle = Conversation.objects.filter(period__in=periods, counting=True, created_at__lt=cutoff)
    return idle.values_list("pk", "period", "version")
