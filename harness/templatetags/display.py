"""Filters and tags that every template may use."""

import json
import re
import time
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django import template
from django.template import Context
from django.urls import resolve, reverse
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from django.utils.text import capfirst

from harness import markdown, sorting
from harness.accounts.access import access_of, needed_for
from harness.accounts.models import Access
from harness.jobs.models import Worker
from harness.llm.chat_format import reasoning_in
from harness.text import money, plain_name

register = template.Library()
LOADED_AT = time.monotonic()
# How long workers that started with this process may take to be heard from.
WORKERS_START_SECONDS = 30
TONES = {
    "good": (
        "proven",
        "as good",
        "done",
        "approved",
        "kept",
        "current",
        "scored",
        "promoted",
        "passed",
        "ok",
    ),
    "bad": ("worse", "failed", "blocked"),
    "warn": ("unproven", "paused", "unscored", "held", "unmeasured", "not reviewed", "outdated", "note"),
    "info": ("likely", "running", "queued", "pending", "on trial", "waiting"),
}


register.filter(money)


@register.filter
def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "unknown"
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    if minutes < 60:
        return f"{minutes} min {seconds} s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min"


@register.filter
def time_left(seconds: float) -> str:
    if seconds < 90:
        nearest_five = round(seconds / 5) * 5
        return f"{max(5, nearest_five)} s"
    return f"{round(seconds / 60)} min"


@register.filter
def percent(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.0f}%"


@register.filter
def signed(points: float | None) -> str:
    if points is None:
        return "–"
    if not round(points):
        return "0"
    return with_minus(f"{points:+.0f}")


@register.filter
def with_minus(figure: str) -> str:
    return figure.replace("-", "−")


@register.filter
def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.2f}".rstrip("0").rstrip(".")


@register.filter
def significant(value: float) -> str:
    """Three figures, with no zeros at the end."""
    return f"{Decimal(f'{value:.3g}'):f}"


@register.filter
def when(moment: datetime | None) -> str:
    """A time in UTC, which the page's script turns into the reader's own."""
    if moment is None:
        return ""
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), f"{moment:%Y-%m-%d %H:%M} UTC")


@register.filter
def badge(word: str) -> str:
    return format_html('<span class="badge {}">{}</span>', _tone_of(word), word)


def _tone_of(word: str) -> str:
    for tone, words in TONES.items():
        if word in words:
            return tone
    return "plain"


@register.filter
def may(user: Any, role: str) -> bool:
    return access_of(user) >= Access[role.upper()]


@register.simple_tag(takes_context=True)
def disabled_below(context: Context, role: str) -> str:
    """The attribute that makes a fieldset read-only for those who could not save it."""
    return "" if may(context["user"], role) else "disabled"


@register.simple_tag(takes_context=True)
def link_prices(context: Context, cost: object) -> str:
    """A cost or an estimate. If it is unknown, the owner gets a link to where prices are set."""
    text = escape(cost)
    request = getattr(context, "request", None)
    if request is None or not may(request.user, "owner"):
        return text
    return mark_safe(re.sub("unknown(?: price)?", rf'<a href="{reverse("prices")}">\g<0></a>', text))


register.filter(reasoning_in)
register.filter("markdown", markdown.render)


@register.filter
def first_line(text: str) -> str:
    return text.partition("\n")[0]


@register.filter
def sentence(text: str) -> str:
    """With a capital first, unless it starts with a version such as v1."""
    if re.match(r"v\d", text):
        return text
    return str(capfirst(text))


register.filter(plain_name)


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """For a mapping whose keys a user chose. `mapping.items` would find a key called "items" first."""
    return list(mapping.items()) if mapping else []


@register.filter
def pretty(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.simple_tag
def workers_alive() -> bool:
    return Worker.any_alive()


@register.simple_tag
def just_started() -> bool:
    return time.monotonic() - LOADED_AT < WORKERS_START_SECONDS


@register.simple_tag(takes_context=True)
def tab(context: Context, label: str, name: str, *args: Any, count: int = 0) -> str:
    url = reverse(name, args=args)
    request = context.get("request")
    current = "page" if request and request.path == url else "false"
    counter = ""
    if count:
        counter = format_html(' <span class="count">{}</span>', count)
    return format_html('<a href="{}" aria-current="{}">{}{}</a>', url, current, label, counter)


@register.inclusion_tag("parts/sortable.html", takes_context=True)
def sortable(context: Context, label: str, first: str, style: str = "", anchor: str = "") -> dict[str, Any]:
    """A table's heading. `first` is the sort that the first click asks for, and a second click reverses it."""
    column = first.removeprefix("-")
    chosen, is_descending = sorting.asked_for(context["request"])
    heading = {"label": label, "style": style, "anchor": anchor, "request": context["request"]}
    if chosen != column:
        return heading | {"order": "none", "next": first}
    if is_descending:
        return heading | {"order": "descending", "next": column}
    return heading | {"order": "ascending", "next": f"-{column}"}


@register.simple_tag(takes_context=True)
def action(context: Context, label: str, name: str, *args: Any, style: str = "", ask: bool = False) -> str:
    """A button that posts to a URL, for those who may. With `ask`, it has the view show what would change first."""
    url = reverse(name, args=args)
    if "request" in context and access_of(context["request"].user) < _needed_to_post(url):
        return ""
    return format_html(
        '<form method="post" action="{}"><input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<button class="{}"{}>{}</button></form>',
        url,
        context["csrf_token"],
        style,
        mark_safe(' name="ask"' if ask else ""),
        label,
    )


@lru_cache(maxsize=1024)
def _needed_to_post(url: str) -> Access:
    return needed_for(resolve(url).func, "POST")


@register.filter
def span(bounds: list[float] | None) -> str:
    if not bounds:
        return ""
    return f"{bounds[0]:.0f}–{bounds[1]:.0f}"


@register.inclusion_tag("parts/interval.html")
def interval_bar(gain: Any, verdict: str, places: int = 0, floor: float = 0) -> dict[str, Any]:
    """Draw an interval against zero, and against the floor that a margin sets."""
    if not isinstance(gain, dict):
        gain = vars(gain)
    low = min(floor, gain["low"])
    high = max(0, gain["high"])
    width = (high - low) or 1
    points = gain | {"zero": 0, "floor": floor}
    positions = {}
    for name, value in points.items():
        from_left = 6 + 88 * (value - low) / width  # A margin of 6% on each side.
        positions[name] = f"{from_left:.1f}%"
    return {"gain": gain, "verdict": verdict, "places": places, "floor": floor, "at": positions}
