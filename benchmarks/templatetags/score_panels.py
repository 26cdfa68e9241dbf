"""Links and labels for the pages that set versions side by side."""

from collections.abc import Iterable
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.safestring import mark_safe

from agents.models import Agent, Version
from benchmarks.reports.standings import Standing

register = template.Library()


@register.simple_tag
def comparison(standing: Standing, old: int, new: int) -> str:
    """The address at which two versions are compared in this standing's setup."""
    benchmark = standing.series.benchmark
    series = [standing.evaluations[number].series for number in (old, new) if number in standing.evaluations]
    earlier = min(series, key=lambda found: found.revision)
    query = urlencode({"old": old, "new": new, "benchmark": benchmark.name, "series": earlier.key})
    return f"{reverse('compare', args=[benchmark.agent.name])}?{query}"


@register.filter
def going_to(version: Version, agent: Agent) -> str:
    """The words on the button that makes it current."""
    if (version.number or 0) < (agent.current.number or 0):
        return f"Roll back to {version}"
    return f"Make {version} current"


@register.simple_tag
def version_options(numbers: Iterable[int], chosen: int | None) -> str:
    """The options of a menu of versions."""
    options = []
    for number in numbers:
        selected = " selected" if number == chosen else ""
        options.append(f'<option value="{number:d}"{selected}>v{number:d}</option>')
    return mark_safe("\n".join(options))
