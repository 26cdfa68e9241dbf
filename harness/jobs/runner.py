"""The task that advances a job, and the sweep that finds jobs nobody is advancing."""

import logging
import os
import secrets
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.db.models import F
from django.utils.module_loading import import_string
from django.utils.timezone import now

from harness.errors import RatchetError, database_failed, hit_a_bug, logged_alone
from harness.jobs.budget import OverBudget
from harness.jobs.models import LEASE, Job, Worker
from harness.jobs.work import Interrupted, Work, worker_name
from harness.llm.calls import ModelError, ProgramError
from harness.programs import kept
from harness.secrets import scrub_error

# Seconds to wait out an outage. When they are used up the job fails, and can still be retried.
PAUSES = (5, 10, 20, 40, 60, 60, 120, 300)
MOST_DEATHS = 4
PINNED = "A retry uses the same models; to use another, start a new job."

logger = logging.getLogger(__name__)
_functions: dict[str, str] = {}
_sweepers: list[str] = []
background_functions: list[str] = []


def register(kind: str, function: str) -> None:
    """Name the function, by dotted path, that takes a Work and returns the job's result."""
    _functions[kind] = function


def every_second(function: str) -> None:
    """Name a quick function that each cluster calls as part of its sweep."""
    _sweepers.append(function)


def in_background(function: str) -> None:
    """Name a function that may be slow. Each cluster calls it again and again, in a thread of its own."""
    background_functions.append(function)


def advance(job_id: int) -> None:
    holder = f"{worker_name()}:{os.getpid()}:{secrets.token_hex(8)}"
    job = Job.objects.filter(pk=job_id).first()
    if job is None or not job.claim(holder):
        return
    work = Work(job, holder)
    # Asked after the claim, so that either the cluster sees this job and waits, or this sees it stopping.
    if Worker.is_stopping(worker_name()):
        _let_go(work, {"state": Job.State.QUEUED, "due_at": now()})
        return
    with work.heartbeat():
        changes = _run(work)
        kept.release()
    _let_go(work, changes)
    if job.row().filter(state=Job.State.QUEUED).exists():
        job.deliver()


def _let_go(work: Work, changes: dict[str, Any]) -> None:
    """A job that was cancelled meanwhile only loses its holder."""
    work.held().filter(state=Job.State.RUNNING).update(holder="", **changes)
    work.held().update(holder="")


def _run(work: Work) -> dict[str, Any]:
    try:
        result = import_string(_functions[work.job.kind])(work)
    except Interrupted:
        return {"state": Job.State.QUEUED}
    except ModelError as error:
        advice = "" if isinstance(error, ProgramError) else PINNED
        cause = str(error)
        if advice and cause[-1:].isalnum():
            cause += "."  # A provider's words may end without one.
        return _pause(work.job, error) or _failure(f"{cause} {advice}".strip())
    except OverBudget as error:
        spent = work.job.row().values_list("calls", "tokens", "known_cost").get()
        message = f"{error} What was done is kept, and a retry may spend as much again."
        return _failure(message) | {"params": work.params | {"spent_before": spent}}
    except RatchetError as error:
        return _failure(str(error))
    except OperationalError as error:
        return _failure(database_failed(error))
    except Exception as error:
        # Deleting an agent or a benchmark takes its jobs away from under their workers.
        if work.held().filter(state=Job.State.RUNNING).exists():
            logger.exception("Job %s failed", work.job.pk)
        return _failure(hit_a_bug(error))
    return {"state": Job.State.DONE, "result": result, "finished_at": now()}


def _pause(job: Job, error: ModelError) -> dict[str, Any] | None:
    stored = job.row().values_list("models_heard", "pauses").first()
    if stored is None:
        return None
    models_heard, pauses = stored
    if error.fault != "passing" or pauses >= _most_pauses(error, models_heard):
        return None
    seconds = min(3600, max(PAUSES[pauses], error.wait))
    due_at = now() + timedelta(seconds=seconds)
    return {"state": Job.State.PAUSED, "error": str(error), "due_at": due_at, "pauses": pauses + 1}


def _most_pauses(error: ModelError, models_heard: list[str]) -> int:
    if error.model in models_heard:
        return len(PAUSES)
    # A model that has never answered is more likely misconfigured than down, so say so sooner.
    if error.status:
        return 2
    return 0


def _failure(message: str) -> dict[str, Any]:
    return {"state": Job.State.FAILED, "error": scrub_error(message), "finished_at": now()}


def sweep() -> None:
    """Queue jobs whose pause is over, whose worker died, or whose delivery was lost."""
    for job in Job.objects.filter(state__in=Job.ACTIVE, due_at__lt=now()):
        with logged_alone(f"Recovering job {job.pk}"):
            _recover(job)
    for function in _sweepers:
        with logged_alone(function):
            import_string(function)()


def _recover(job: Job) -> None:
    unchanged = job.row().filter(state=job.state, due_at=job.due_at)
    died = job.state == Job.State.RUNNING
    if died and job.deaths + 1 >= MOST_DEATHS:
        message = f"The worker died {MOST_DEATHS} times on this step. Check the machine's memory, then retry."
        unchanged.update(holder="", **_failure(message))
        return
    deaths = F("deaths") + int(died)
    if unchanged.update(state=Job.State.QUEUED, holder="", due_at=now() + LEASE, deaths=deaths):
        job.deliver()


def expire(holder: str) -> None:
    """End the leases of a worker or a cluster that is known to be dead. The sweep counts the death."""
    Job.objects.filter(holder__startswith=f"{holder}:", state=Job.State.RUNNING).update(due_at=now())


def release(worker: str) -> None:
    """Hand back the jobs of a cluster that has stopped, so that they need not wait for their leases."""
    held = Job.objects.filter(holder__startswith=f"{worker}:", state=Job.State.RUNNING, due_at__gt=now())
    held.update(state=Job.State.QUEUED, holder="", due_at=now())
