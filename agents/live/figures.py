"""An agent's live figures over a range of dates: in all, by version and by day."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet, Sum
from django.urls import reverse

from agents.live import shortfalls, tallies, thumbs, traffic, trend
from agents.live.date_range import ALL_TIME, DateRange
from agents.live.tallies import COMPOSITE, NO_VERSION, MeanUsage
from agents.live.thumbs import Thumbs
from agents.models import Agent, Conversation, Judge, Tally, Usage
from harness.prepared import prepared
from harness.stats.clusters import Sums
from harness.stats.intervals import TINY, Interval

RETIRED_SHOWN = 10
VERSIONS_CHARTED = 5
# In place of a version's number, for the chart's line that pools those without one of their own.
OTHERS = -1
# With a larger share of failed replies, the score alone would flatter the agent.
MANY_FAILED = 0.05


@dataclass(frozen=True)
class Main:
    """The main figures of one version, or of them all."""

    replies: int
    scores: int
    score: Interval | None
    thumbs: Thumbs
    # How many replies failed, were abandoned or have no score.
    shortfalls: dict[str, int]
    # The list of replies behind each figure.
    urls: dict[str, str]

    @property
    def errors(self) -> list[tuple[str, int, str]]:
        """Each kind of shortfall that it has, with its count and address."""
        return [(kind, replies, self.urls[kind]) for kind, replies in self.shortfalls.items() if replies]

    @property
    def has_many_failed(self) -> bool:
        return self.shortfalls["failed"] > MANY_FAILED * self.replies


@dataclass(frozen=True)
class Row:
    """One version."""

    number: int
    # In percent. None if it is retired.
    weight: float | None
    main: Main
    usage: MeanUsage | None
    dimensions: dict[str, Interval | None]
    # By name: the mean, and the count of conversations.
    signals: dict[str, tuple[Interval, int] | None]


def usual_range(judge: Judge | None) -> DateRange:
    """The last 30 days, unless they hold no score."""
    month = DateRange.last(30)
    if tallies.of_judge(judge).filter(month.of_days("day")).exists():
        return month
    return ALL_TIME


def has_served(agent: Agent) -> bool:
    """False if all that it has came from logs and traces."""
    return Conversation.objects.filter(period__agent=agent).exists()


class Figures:
    def __init__(self, agent: Agent, judge: Judge | None, days: DateRange = ALL_TIME) -> None:
        self.agent = agent
        self.judge = judge
        self.days = days
        self.replies_url = reverse("replies", args=[agent.name])
        self.shares = traffic.weights_of(agent)
        self.shortfalls = shortfalls.by_version(agent, days)
        self.unversioned = agent.replies.filter(days.of_moments("created_at"), version=None).count()
        self.daily_replies = [
            (number or NO_VERSION, day, replies) for number, day, replies in _daily_replies(agent.pk, days)
        ]
        self.daily_scores = [
            (number or NO_VERSION, day, Sums(*sums[COMPOSITE]))
            for number, day, sums in _daily_sums(judge.pk if judge else 0, days)
        ]

    @cached_property
    def replies(self) -> Counter[int]:
        """By version number, with those that failed."""
        counts: Counter[int] = Counter()
        for number, _, replies in self.daily_replies:
            counts[number] += replies
        for number, kinds in self.shortfalls.items():
            counts[number] += kinds["failed"] + kinds["abandoned"]
        counts[NO_VERSION] = self.unversioned
        return +counts

    @cached_property
    def thumbs(self) -> dict[int, Thumbs]:
        return thumbs.by_version(self.agent, self.days.since, self.days.until)

    @cached_property
    def served(self) -> set[int]:
        return {*self.replies, *(number for number, _, _ in self.daily_scores)}

    @cached_property
    def numbers(self) -> list[int]:
        """Active versions, then the newest retired ones that served, then the replies that name none."""
        retired = sorted(self.served - self.shares.keys() - {NO_VERSION}, reverse=True)
        return [*sorted(self.shares, reverse=True), *retired[:RETIRED_SHOWN], *(self.served & {NO_VERSION})]

    @property
    def has_choice(self) -> bool:
        """Whether there are several versions to share traffic between."""
        return len(set(self.numbers) - {NO_VERSION}) > 1

    @property
    def has_unpriced(self) -> bool:
        return bool(self.cost.get("known", 0) < sum(replies for _, _, replies in self.daily_replies))

    @property
    def unlisted(self) -> int:
        return len(self.served - set(self.numbers))

    @cached_property
    def total(self) -> Main:
        sums = sum((sums for _, _, sums in self.daily_scores), Sums())
        return Main(
            replies=self.replies.total(),
            scores=round(sums.n),
            score=_interval(sums),
            thumbs=sum(self.thumbs.values(), Thumbs()),
            shortfalls=_every_kind(sum(self.shortfalls.values(), Counter())),
            urls=self._urls(),
        )

    @property
    def fall(self) -> trend.Trend | None:
        """If the range has both of the last two weeks, and the later one scored clearly lower."""
        two_weeks_ago = trend.days_ago(2 * trend.WEEK - 1)
        starts_too_late = self.days.since and self.days.since > two_weeks_ago
        if starts_too_late or self.days.until:
            return None
        recent = trend.Trend()
        for _, day, sums in self.daily_scores:
            recent.scores[day] += sums
        return recent if recent.direction == "down" else None

    @cached_property
    def cost(self) -> dict[str, Any]:
        """Of the replies whose cost is known."""
        usage = Usage.objects.filter(self.days.of_days("day"), version__agent=self.agent)
        found = usage.aggregate(dollars=Sum("cost"), known=Sum("cost_known"))
        if not found["known"]:
            return {}
        return found | {"mean": found["dollars"] / found["known"]}

    def rows(self, signals: dict[str, dict[int, tuple[Interval, int]]]) -> list[Row]:
        """`signals` is as feedback_metrics.by_version gives them."""
        usage = tallies.usage(self.agent, self.days, self.numbers)
        totals = tallies.totals(self.judge, self.numbers, self.days)
        scales = self.judge.scales if self.judge else []
        found = []
        for number in self.numbers:
            sums = totals.get(number, {})
            row = Row(
                number=number,
                weight=100 * self.shares[number] if number in self.shares else None,
                main=self._main(number, sums.get(COMPOSITE, Sums())),
                usage=usage.get(number),
                dimensions={scale.name: _interval(sums.get(scale.name, Sums())) for scale in scales},
                signals={name: versions.get(number) for name, versions in signals.items()},
            )
            found.append(row)
        return found

    def _main(self, number: int, sums: Sums) -> Main:
        urls = self._urls(version=number)
        if self.judge and self.judge.is_imported and number:
            urls["scores"] = reverse("imported_scores", args=[self.agent.name, number])
        return Main(
            replies=self.replies[number],
            scores=round(sums.n),
            score=_interval(sums),
            thumbs=self.thumbs.get(number, Thumbs()),
            shortfalls=_every_kind(self.shortfalls.get(number, Counter())),
            urls=urls,
        )

    def _urls(self, **version: int) -> dict[str, str]:
        query = urlencode(version | self.days.query)
        every = f"{self.replies_url}?{query}".removesuffix("?")
        start = f"{every}&" if query else f"{every}?"
        urls = {"replies": every, "scores": f"{start}state=scored"}
        if self.judge and self.judge.is_imported:
            urls["scores"] = "#versions"
        urls |= {way: f"{start}rating={way}" for way in ("up", "down")}
        return urls | {kind: f"{start}state={kind}" for kind in shortfalls.KINDS}

    def chart(self) -> dict[str, Any] | None:
        """What static/charts.js draws."""
        named = {*[number for number in self.numbers if number in self.served][:VERSIONS_CHARTED], NO_VERSION}
        scores: dict[tuple[int, date], Sums] = defaultdict(Sums)
        replies: Counter[tuple[int, date]] = Counter()
        for number, day, sums in self.daily_scores:
            scores[number if number in named else OTHERS, day] += sums
        for number, day, count in self.daily_replies:
            replies[number if number in named else OTHERS, day] += count
        keys = sorted({*scores, *+replies})
        if not keys:
            return None
        points = defaultdict(list)
        for number, day in keys:
            points[number].append(self._point(number, day, scores[number, day], replies[number, day]))
        labels = {OTHERS: "Other versions", NO_VERSION: "No version"}
        lines = [{"label": labels.get(number, f"v{number}"), "points": points[number]} for number in points]
        return {"labels": sorted({str(day) for _, day in keys}), "lines": lines}

    def _point(self, number: int, day: date, sums: Sums, replies: int) -> dict[str, Any]:
        version = "" if number == OTHERS else f"version={number}&"
        score = _interval(sums)
        return {
            "x": str(day),
            "url": f"{self.replies_url}?{version}since={day}&until={day}",
            "composite": [score.mean, score.low, score.high] if score else [None],
            # Replies that name no version are not added up by day.
            "replies": [None if number == NO_VERSION else replies],
        }


@prepared
def _daily_replies(agent_id: int, days: DateRange) -> QuerySet[Any, Any]:
    usage = Usage.objects.filter(days.of_days("day"), version__agent=agent_id)
    return usage.values_list("version__number", "day", "replies")


@prepared
def _daily_sums(judge_id: int, days: DateRange) -> QuerySet[Any, Any]:
    scored = Tally.objects.filter(days.of_days("day"), judge=judge_id)
    return scored.values_list("version__number", "day", "sums")


def _every_kind(counts: Counter[str]) -> dict[str, int]:
    return {kind: counts[kind] for kind in shortfalls.KINDS}


def _interval(sums: Sums) -> Interval | None:
    if not sums.n:
        return None
    mean = sums.s / sums.n
    # A conversation that began before the range brings products with its earlier scores. If those
    # outweigh the spread within the range, the spread is unknown, and must not pass for none.
    if sums.ss - 2 * mean * sums.ns + mean * mean * sums.nn < -TINY * sums.ss:
        return Interval(mean, 0, 10)
    return sums.interval(0, 10)
