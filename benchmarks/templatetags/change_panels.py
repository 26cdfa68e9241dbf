"""Panels for the pages on which a person renames, tests or rolls back."""

from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse

from agents.live import tallies
from agents.models import Agent, Judge, Version
from benchmarks import proposing
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation
from benchmarks.reports import pairs
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.names import current_name

register = template.Library()


@register.simple_tag(takes_context=True)
def renaming(context: RequestContext, row: Agent | Benchmark) -> dict[str, Any]:
    access = access_of(context.request.user)
    if isinstance(row, Agent):
        return {"url": reverse("rename_agent", args=[row.name]), "is_allowed": access >= Access.APPROVER}
    url = reverse("rename_benchmark", args=[row.agent.name, row.name])
    return {"url": url, "is_allowed": access >= Access.EDITOR}


@register.simple_tag
def present_name(agent: Agent, name: str) -> str:
    """Of the benchmark that has this name, or used to."""
    if not name:
        return ""
    return current_name(agent.benchmarks.all(), name)


@register.simple_tag
def benchmarks_to_test_on(agent: Agent) -> list[Benchmark]:
    return proposing.best_first(agent.benchmarks.all())


@register.inclusion_tag("versions/both_scores.html")
def both_scores(old: Version, new: Version) -> dict[str, Any]:
    """On each benchmark, the newest scores that can be compared, or none. Then the live ones."""
    met: dict[int, tuple[Evaluation, Evaluation]] = {}
    for before, after in pairs.in_common(old, new):
        met.setdefault(before.series.benchmark_id, (before, after))
    agent = old.agent
    rows = [(benchmark, met.get(benchmark.pk)) for benchmark in agent.benchmarks.defer("files")]
    rows.sort(key=lambda row: row[1] is None)
    return {"agent": agent, "old": old, "new": new, "rows": rows, "live": _live_scores(agent, old, new)}


def _live_scores(agent: Agent, *versions: Version) -> list[dict[str, Any]]:
    numbers = [version.number or 0 for version in versions]
    totals = tallies.composite_totals(Judge.deciding(agent), numbers)
    scores = []
    for number in numbers:
        score: dict[str, Any] = {"number": number}
        sums = totals.get(number)
        if sums:
            score |= {"interval": sums.interval(0, 10), "replies": round(sums.n)}
        scores.append(score)
    return scores
