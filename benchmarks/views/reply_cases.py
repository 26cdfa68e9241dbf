"""Make cases of many replies at once, and give them their right answers."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.live.reply_filter import ReplyFilter
from agents.models import Agent
from benchmarks.case_forms import chosen_benchmark
from benchmarks.cases import live_cases
from benchmarks.cases.live_cases import MOST_AT_ONCE
from benchmarks.cases.models import Benchmark
from benchmarks.views.benchmarks import find
from harness.errors import RatchetError
from harness.text import count, storable
from harness.web import actor, number_in, page_of

ANSWERS_A_PAGE = 20
ANSWER = "answer-"


@require_POST
def make(request: HttpRequest, name: str) -> HttpResponse:
    """Of the ticked replies, or with `all`, of those that the address's filter finds."""
    agent = get_object_or_404(Agent, name=name)
    if "all" in request.POST:
        ids = ReplyFilter(request.GET).all_or_refuse(agent)
    else:
        ids = [number_in(text) or 0 for text in request.POST.getlist("reply")]
    replies = agent.replies.filter(pk__in=ids[:MOST_AT_ONCE]).order_by("-pk")
    chosen = list(replies.select_related("conversation", "version", "trace").prefetch_related("scores"))
    if not chosen:
        raise RatchetError("Tick the replies to make cases of.")
    made = live_cases.from_replies(agent, chosen, chosen_benchmark(request.POST, live_cases.BENCHMARK))
    if made.added:
        agent.log("made cases of replies", actor(request), str(made))
    messages.success(request, str(made))
    if len(ids) > MOST_AT_ONCE:
        messages.warning(
            request, f"Only the first {MOST_AT_ONCE:,} were taken. Narrow the dates for the others."
        )
    return redirect("right_answers", name, made.benchmark.name)


def answers(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    typed = {
        field.removeprefix(ANSWER): storable(text.replace("\r\n", "\n").strip())
        for field, text in request.POST.dict().items()
        if field.startswith(ANSWER) and text.strip()
    }
    is_exact = request.POST.get("check") == "exact"
    problem = None
    if request.method == "POST":
        try:
            clashes = live_cases.give_answers(benchmark, typed, is_exact=is_exact)
        except RatchetError as error:
            problem = error
        else:
            _tell(request, typed, clashes)
            return redirect(request.get_full_path())
    else:
        is_exact = _is_checked_without_a_judge(benchmark)
    page = page_of(request, live_cases.unanswered(benchmark).order_by("-added_in", "pk"), ANSWERS_A_PAGE)
    sources = benchmark.sources.filter(fingerprint__in=[case.fingerprint for case in page])
    replies = {source.fingerprint: source.reply for source in sources.prefetch_related("reply__scores")}
    context = {
        "agent": benchmark.agent,
        "benchmark": benchmark,
        "page": page,
        "rows": [(case, replies.get(case.fingerprint), typed.get(case.key, "")) for case in page],
        "problem": problem,
        "is_exact": is_exact,
        "has_judge": bool(benchmark.agent.model_for("judge")),
    }
    return render(request, "cases/answers.html", context)


def _is_checked_without_a_judge(benchmark: Benchmark) -> bool:
    """Going by the first of its cases that has an answer."""
    return benchmark.cases().exclude(expected="").values_list("judged", flat=True).first() is False


def _tell(request: HttpRequest, typed: dict[str, str], clashes: list[str]) -> None:
    messages.success(request, f"Saved {count(len(typed) - len(clashes), 'answer')}.")
    for key in clashes:
        messages.warning(
            request, f"Someone answered or deleted {key} meanwhile, so yours was not saved: {typed[key]}"
        )
