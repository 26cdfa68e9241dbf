"""What /metrics reads from the database. It is the same on every machine."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agents.live import tallies, traffic
from agents.live.backlog import Backlog
from agents.models import Agent, Judge, Reply, Spending
from harness.jobs.models import Worker

if TYPE_CHECKING:
    from prometheus_client import Metric

HELP = {
    "database_up": "1 if the database answered this scrape.",
    "workers_up": "1 if any worker is running.",
    "scoring_backlog": "Replies that wait for a score.",
    "scoring_backlog_age_seconds": "Since the oldest of them was given.",
    "unscored_replies": "Replies that scoring has given up on.",
    "work_dollars_today": "Known cost of jobs and scoring since midnight UTC.",
    "work_calls_today": "Model calls of jobs and scoring since midnight UTC.",
    "traffic_share": "An active version's share of new conversations.",
    "scores": "Scores of an active version, from the deciding judge.",
    "score_mean": "Their mean composite, from 0 to 10.",
    "score_low": "The low end of its 90% interval.",
    "score_high": "The high end of its 90% interval.",
}
# A name, its labels and its value.
Reading = tuple[str, dict[str, str], float]


def read(agent_name: str | None) -> list[Reading]:
    """Of one agent, or of all but the recorded example."""
    readings: list[Reading] = [("database_up", {}, 1), ("workers_up", {}, Worker.any_alive())]
    agents = Agent.objects.filter(name=agent_name) if agent_name else Agent.objects.filter(recorded="")
    for agent in agents:
        readings += _of_agent(agent)
        readings += _of_versions(agent)
    return readings


def _of_agent(agent: Agent) -> Iterator[Reading]:
    labels = {"agent": agent.name}
    backlog = Backlog.of(agent)
    spent = Spending.today(agent)
    yield "scoring_backlog", labels, backlog.replies
    yield "scoring_backlog_age_seconds", labels, backlog.seconds
    yield "unscored_replies", labels, agent.replies.filter(state=Reply.State.UNSCORED).count()
    yield "work_dollars_today", labels, spent.dollars
    yield "work_calls_today", labels, spent.calls


def _of_versions(agent: Agent) -> Iterator[Reading]:
    shares = traffic.weights_of(agent)
    totals = tallies.totals(Judge.deciding(agent), shares)
    for number, share in shares.items():
        labels = {"agent": agent.name, "version": str(number)}
        yield "traffic_share", labels, share
        sums = totals.get(number, {}).get(tallies.COMPOSITE)
        yield "scores", labels, sums.n if sums else 0
        interval = sums.interval(0, 10) if sums else None
        if interval:
            yield "score_mean", labels, interval.mean
            yield "score_low", labels, interval.low
            yield "score_high", labels, interval.high


def as_families(readings: list[Reading]) -> list["Metric"]:
    from prometheus_client import Metric

    families = {name: Metric(f"ratchet_{name}", text, "gauge") for name, text in HELP.items()}
    for name, labels, value in readings:
        families[name].add_sample(f"ratchet_{name}", labels, float(value))
    return [family for family in families.values() if family.samples]
