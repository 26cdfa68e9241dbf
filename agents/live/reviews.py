"""People's blind marks: which reply to show next, and how far the judge agrees with them."""

import random
from dataclasses import dataclass
from statistics import StatisticsError, correlation, fmean

from agents.live.feedback_metrics import NEWEST_READ, REVIEW
from agents.models import Agent, Feedback, Reply
from harness.stats.intervals import Interval, mean_interval

REVIEW_POOL = 500


def next_to_review(agent: Agent, who: str) -> Reply | None:
    """A random recent reply that this person has not marked. The choice owes nothing to its version or score."""
    scored = agent.replies.filter(state=Reply.State.SCORED).order_by("-pk")
    recent = list(scored.values_list("pk", flat=True)[:REVIEW_POOL])
    marks = Feedback.objects.filter(reply__in=recent, name=REVIEW, who=who)
    unmarked = sorted(set(recent) - set(marks.values_list("reply", flat=True)))
    if not unmarked:
        return None
    return agent.replies.get(pk=random.choice(unmarked))


@dataclass(frozen=True)
class Agreement:
    count: int
    within_two: float
    lenience: Interval
    correlation: float | None


def agreement(agent: Agent) -> Agreement | None:
    marked = agent.feedback.filter(name=REVIEW).exclude(reply__composite=None).order_by("-reply_day", "-pk")
    rows = marked.values_list("reply__composite", "value")[:NEWEST_READ]
    pairs = [(judged or 0, given) for judged, given in rows]
    if not pairs:
        return None
    try:
        r = correlation([judged for judged, _ in pairs], [given for _, given in pairs])
    except StatisticsError:
        r = None
    gaps = [judged - given for judged, given in pairs]
    within_two = 100 * fmean(abs(gap) <= 2 for gap in gaps)
    return Agreement(len(pairs), within_two, mean_interval(gaps), r)
