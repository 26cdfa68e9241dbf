"""Keep each series to one revision of a target that reports its own. A revision is learnt only from a reply."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from django.db import IntegrityError, transaction

from agents.models import Agent, Trace
from agents.runtime.own_code import RevisionChanged
from agents.runtime.targets import target_for
from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.models import Run, Series
from harness.jobs.work import Work
from harness.llm import event_loop
from harness.llm.calls import CRASH, UNSCORED_CRASH, ModelError
from harness.records import Record
from harness.text import digest

STEP = "revision"


@dataclass(frozen=True, kw_only=True)
class Asked(Record):
    series: int


def settle(work: Work, series: Series) -> Series:
    """The series to work in. If the target is known to report a revision, a job's first step asks it, with one case."""
    has_begun = work.job.steps.exists() and not work.job.steps.filter(key=STEP).exists()
    if has_begun or not series.target.target.get("revision"):
        return series
    asked = work.step("Ask the target for its revision", lambda: _ask(work, series), key=STEP)
    return Series.objects.get(pk=Asked.read(asked).series)


def _ask(work: Work, series: Series) -> Asked:
    agent = series.benchmark.agent
    config = series.target
    target = target_for(
        agent.current, replace(config, target=config.target | {"revision": ""}), work.endpoint
    )
    case = series.cases().filter(split=TRAIN).first() or series.cases()[0]
    # The runs will meet any failure too, and know what to do about it.
    with suppress(ModelError):
        call = event_loop.run(target.answer(case.task()))
        Trace.record([call], Trace.Role.AGENT, agent, work.job)
    if not target.revision:
        return Asked(series=series.pk)
    _remember(series, target.revision)
    return Asked(series=series.stored_with(_at(series, target.revision)).pk)


def adopt(series: Series, revision: str) -> bool:
    """Call in a transaction, before saving replies of this revision. Return whether they belong in the series."""
    if revision in ("", series.target.target.get("revision")):
        return True
    series.refresh_from_db(from_queryset=Series.objects.select_for_update())
    known = series.target.target.get("revision")
    if known:
        return known == revision
    _remember(series, revision)
    answered = Run.objects.filter(evaluation__series=series, state=Run.State.SCORED)
    if answered.exclude(trace__finish_reason__in=[CRASH, UNSCORED_CRASH]).exists():
        return False
    changes = _at(series, revision)
    try:
        with transaction.atomic():
            Series.objects.filter(pk=series.pk).update(key=digest(series.identity_with(changes)), **changes)
    except IntegrityError:
        return False
    series.refresh_from_db()
    return True


def note_change(series: Series, stopped_by: Exception | None) -> None:
    if isinstance(stopped_by, RevisionChanged):
        _remember(series, stopped_by.revision)


def _at(series: Series, revision: str) -> dict[str, Any]:
    return {"programs": series.programs | {"target": series.programs["target"] | {"revision": revision}}}


def _remember(series: Series, revision: str) -> None:
    Agent.objects.filter(pk=series.benchmark.agent_id).update(target_revision=revision)
