"""A case's lasting page. The id of any row that the case has had leads to it, so its address survives every edit."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Reply, Trace
from benchmarks.cases.models import Case
from benchmarks.evaluator import single_run
from benchmarks.reports.case_history import Answer, CaseHistory
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.sorting import sort_list
from harness.web import number_in, page_of

REPLIES_PER_PAGE = 25
COLUMNS: dict[str, Callable[[Answer], Any]] = {
    "version": lambda answer: answer.version,
    "score": lambda answer: answer.share,
}


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    history = _history(pk)
    page = page_of(request, sort_list(request, history.answers(), COLUMNS), REPLIES_PER_PAGE)
    last_job = history.jobs.first()
    jobs = list(history.jobs.filter(state__in=Job.ACTIVE))
    if last_job and last_job.state == Job.State.FAILED:
        jobs.append(last_job)
    last_run = history.single_runs[:1] if last_job and last_job.state == Job.State.DONE else []
    context = {
        "agent": history.agent,
        "benchmark": history.benchmark,
        "history": history,
        "case": history.case,
        "outcome": history.outcome(),
        "can_change": access_of(request.user) >= Access.EDITOR and not history.is_deleted,
        "source": _source(history),
        "opened": history.states.get(number_in(request.GET.get("earlier")) or 0),
        "numbers": history.agent.numbered.values_list("number", flat=True),
        "chosen": number_in(request.GET.get("version")) or history.agent.current.number,
        "jobs": jobs,
        "last_run": _with_traces(last_run),
        "page": page,
        "rows": _with_traces(list(page)),
    }
    return render(request, "cases/detail.html", context)


@require_POST
def run(request: HttpRequest, pk: int) -> HttpResponse:
    history = _history(pk)
    case = history.case
    if history.is_deleted:
        raise RatchetError(f"{case.key} has been deleted, so it cannot be run.")
    number = number_in(request.POST.get("version", history.agent.current.number))
    if number is None:
        raise RatchetError("Choose a version to run.")
    single_run.start(case, history.agent.version(number))
    return redirect(f"{case.get_absolute_url()}?version={number}#run")


def _history(pk: int) -> CaseHistory:
    cases = Case.visible().select_related("benchmark__agent").defer("benchmark__files")
    return CaseHistory(get_object_or_404(cases, pk=pk))


def _source(history: CaseHistory) -> Reply | None:
    """The live reply that it was made from."""
    fingerprints = {row.fingerprint for row in history.rows}
    source = history.benchmark.sources.filter(fingerprint__in=fingerprints).first()
    return source.reply if source else None


def _with_traces(answers: list[Answer]) -> list[tuple[Answer, Trace | None]]:
    """A trace may have been pruned."""
    traces = Trace.objects.only("reply", "model", "created_at")
    found = traces.in_bulk([answer.run.trace_id for answer in answers if answer.run.trace_id])
    for answer in answers:
        answer.run.case = answer.state.case
    return [(answer, found.get(answer.run.trace_id)) for answer in answers]
