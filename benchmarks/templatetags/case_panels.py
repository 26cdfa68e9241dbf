from django import template

from agents.models import Trace
from benchmarks.cases.models import Case
from benchmarks.evaluator import single_run
from benchmarks.evaluator.models import Run
from harness.jobs.models import Job

register = template.Library()


@register.filter
def single_runs(trace: Trace) -> list[Run]:
    """The run behind a trace that is in no evaluation, if it was started on a case's page."""
    if trace.job_id is None:
        return []
    runs = [run for _, run in single_run.finished(Job.objects.filter(pk=trace.job_id))]
    return [
        run
        for run in runs
        if trace.pk in (run.trace_id, run.judge_trace_id) and Case.visible().filter(pk=run.case_id).exists()
    ]
