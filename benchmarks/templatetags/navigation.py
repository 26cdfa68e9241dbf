"""The bar of sections on every page of an agent, and the row under it."""

from dataclasses import dataclass
from typing import Any

from django import template
from django.db.models import QuerySet
from django.template import Context
from django.urls import NoReverseMatch, reverse

from agents.models import Agent, Proposal
from benchmarks.cases.models import Benchmark
from benchmarks.views import whereabouts
from benchmarks.views.sections import PLACES, SECTIONS
from harness import fast_sql
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.prepared import prepared

register = template.Library()
MOST_CHIPS = 5
# The sections that are about one benchmark at a time, with the route that opens each for a benchmark.
BY_BENCHMARK = {"Cases": "cases", "Results": "benchmark"}


@dataclass
class Link:
    label: str
    url: str
    is_current: bool = False
    count: int = 0


@prepared
def _benchmarks(agent_id: int) -> QuerySet[Any, Any]:
    return Benchmark.objects.filter(agent=agent_id).values_list("pk", "name")


class Bar:
    def __init__(self, where: whereabouts.Whereabouts, may_edit: bool) -> None:
        self.agent = where.agent
        self.may_edit = may_edit
        self.section, self.entry = PLACES.get(where.route, ("", ""))
        self.names: list[str] = []
        self.benchmark = ""
        if self.section in BY_BENCHMARK:
            for pk, name in _benchmarks(self.agent.pk):
                self.names.append(name)
                if where.benchmark in (pk, name):
                    self.benchmark = name

    def sections(self) -> list[Link]:
        links = []
        for section, entries in SECTIONS.items():
            route = next(iter(entries.values()))[0]
            if self.benchmark:
                route = BY_BENCHMARK.get(section, route)
            link = Link(section, self._url(route, self.benchmark), section == self.section)
            if section == "Proposals":
                link.count = fast_sql.count(Proposal, agent_id=self.agent.pk, state=Proposal.State.PENDING)
            links.append(link)
        return links

    def benchmarks(self) -> list[Link]:
        """Choosing another keeps to the same kind of page, where every benchmark has one."""
        if not self.names:
            return []
        route = BY_BENCHMARK[self.section]
        if self.entry in ("Options", "Models", "Health"):
            route = SECTIONS[self.section][self.entry][0]
        shown = [name for n, name in enumerate(self.names) if n < MOST_CHIPS or name == self.benchmark]
        links = [Link(name, self._url(route, name), name == self.benchmark) for name in shown]
        if len(shown) < len(self.names):
            links.append(Link(f"All {len(self.names)}", self._url("agent_cases")))
        return links

    def entries(self) -> list[Link]:
        benchmark = self.benchmark
        if self.section == "Results" and self.names:
            benchmark = benchmark or self.names[0]
        links = []
        for entry, routes in SECTIONS.get(self.section, {}).items():
            url = self._url(routes[0], benchmark)
            if entry == "Compare" and self.benchmark:
                url += f"?benchmark={self.benchmark}"
            if entry and url and (self.may_edit or entry != "Add a benchmark"):
                links.append(Link(entry, url, entry == self.entry))
        return links

    def _url(self, route: str, benchmark: str = "") -> str:
        """Empty for a benchmark's page when there is no benchmark."""
        try:
            return reverse(route, args=[self.agent.name])
        except NoReverseMatch:
            return reverse(route, args=[self.agent.name, benchmark]) if benchmark else ""


@register.simple_tag(takes_context=True)
def bar_of_agent(context: Context) -> Bar | None:
    request = context.get("request")
    if request is None:
        return None
    agent = context.get("agent")
    where = whereabouts.of(request, agent if isinstance(agent, Agent) else None)
    if where is None:
        return None
    benchmark = context.get("benchmark")
    if isinstance(benchmark, Benchmark):
        where.benchmark = benchmark.name
    return Bar(where, may_edit=access_of(request.user) >= Access.EDITOR)
