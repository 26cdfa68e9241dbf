"""The list of an agent's replies, and its export."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from agents.live.reply_export import FORMATS, MOST_EXPORTED
from agents.live.reply_filter import MOST_LISTED, ReplyFilter
from agents.live.reply_query import in_order
from agents.models import Agent, Reply, Score
from harness.errors import RatchetError
from harness.web import download, number_in, page_of

A_PAGE = 25
# Finding more takes longer, so that waits until someone has paged this far. As many can become cases at once.
FIRST_LISTED = 1000
FIRST_LISTED_IF_SLOW = 250
FOLDED_FIELDS = ("since", "until", "version", "at_least", "at_most", "state")
# Each completes “The ... 1,000 replies”.
FIRST_BY_SORT = {"": "newest", "-time": "newest", "time": "oldest", "score": "worst", "-score": "best"}


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = ReplyFilter(request.GET)
    last = Reply.objects.order_by("pk").values_list("pk", flat=True).last()
    reached = (number_in(request.GET.get("page")) or 1) * A_PAGE
    if reached < min(FIRST_LISTED, FIRST_LISTED_IF_SLOW):
        found = form.find(agent, FIRST_LISTED, FIRST_LISTED_IF_SLOW)
    else:
        found = form.find(agent, MOST_LISTED)
    page = page_of(request, found.ids, A_PAGE)
    given = form.given
    sort = form.cleaned_data.get("sort", "")
    context = {
        "agent": agent,
        "form": form,
        "given": given,
        "folded": [form[name] for name in FOLDED_FIELDS],
        "is_unfolded": any(request.GET.get(name) for name in FOLDED_FIELDS),
        "sort": sort,
        "first": FIRST_BY_SORT.get(sort, "first"),
        "found": found,
        "last": last,
        "page": page,
        "replies": in_order(list(page)),
        "theme": "theme" in given and agent.themes.filter(pk=given["theme"]).first(),
        "log_import": "log" in given and agent.log_imports.filter(pk=given["log"]).first(),
        "first_listed": FIRST_LISTED,
        "most_exported": MOST_EXPORTED,
    }
    return render(request, "live/replies.html", context)


def export(request: HttpRequest, name: str) -> HttpResponseBase:
    agent = get_object_or_404(Agent, name=name)
    kind = request.GET.get("format", "csv")
    if kind not in FORMATS:
        raise RatchetError("Replies are exported as csv or jsonl. Give one of those as the format.")
    form = ReplyFilter(request.GET)
    form.check()
    found = form.find(agent, MOST_EXPORTED)
    part = f"-first-{MOST_EXPORTED}" if found.is_cut else ""
    return download(FORMATS[kind](agent, found.ids), f"{agent.name}-replies{part}.{kind}")


def imported(request: HttpRequest, name: str, number: int) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    scores = Score.objects.filter(version__agent=agent, version__number=number, reply=None).order_by("-pk")
    context = {"agent": agent, "number": number, "page": page_of(request, scores)}
    return render(request, "live/imported.html", context)
