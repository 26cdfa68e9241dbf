import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils.timezone import now

from benchmarks import start
from benchmarks.models import Run
from harness.jobs import runner
from harness.jobs.models import Job
from harness.models import Milestone
from tests.helpers import finish, right
from tests.scripted import Reply

log = []


def three_steps(work):
    work.step("one", lambda: log.append("one") or {"n": 1})

    def write_then_fail_once():
        Milestone.objects.create(name="written")
        log.append("two")
        if log.count("two") == 1:
            raise ValueError("secret detail")
        return {}

    work.atomic_step("two", write_then_fail_once)
    return {"summary": "Done."}


@pytest.fixture
def job(transactional_db):
    log.clear()
    runner.register("steps", f"{__name__}.three_steps")
    return Job.start("steps", "Steps", "router", {})


def expire(job):
    job.row().update(due_at=now() - timedelta(seconds=1))
    runner.sweep()
    job.refresh_from_db()


def test_a_retry_starts_at_the_step_that_failed_and_writes_once(job, owner):
    assert finish(job).state == "failed"
    assert "secret detail" not in job.error
    owner.post(f"/jobs/{job.pk}/retry/")
    assert finish(job).state == "done"
    assert log == ["one", "two", "two"]


def test_a_cancelled_job_does_not_run(job, owner):
    owner.post(f"/jobs/{job.pk}/cancel/")
    runner.advance(job.pk)
    assert (finish(job).state, log) == ("cancelled", [])


def test_a_job_whose_worker_died_is_queued_again_but_not_for_ever(job):
    states = []
    for _ in range(runner.MOST_DEATHS):
        assert job.claim("doomed")
        expire(job)
        states.append(job.state)
    assert states == ["queued", "queued", "queued", "failed"]


def test_a_task_delivered_to_two_workers_at_once_runs_once(benchmark, model):
    job = start.evaluate(benchmark, benchmark.agent.current)
    workers = [
        threading.Thread(target=lambda: (runner.advance(job.pk), connection.close())) for _ in range(2)
    ]
    [worker.start() for worker in workers], [worker.join() for worker in workers]
    assert (finish(job).state, job.calls, len(model.requests)) == ("done", 30, 30)


def test_an_outage_pauses_the_job_which_then_resumes_with_nothing_lost(benchmark, model):
    model.script("agent", *[right] * 10, Reply("Busy", status=429))
    job = finish(start.evaluate(benchmark, benchmark.agent.current, 1))
    assert job.state == "paused"
    assert set(Run.objects.values_list("state", flat=True)) == {"scored", "pending"}
    model.script("agent", right)
    expire(job)
    assert (finish(job).state, job.calls) == ("done", 30)


def test_a_job_that_is_cancelled_midway_keeps_its_runs(benchmark, model):
    job = start.evaluate(benchmark, benchmark.agent.current, 1)

    def cancel(request):
        job.cancel(), connection.close()
        return slowly(request)

    def slowly(request):
        threading.Event().wait(0.3)
        return right(request)

    model.script("agent", right, right, cancel, slowly)
    assert finish(job).state == "cancelled"
    assert 3 <= Run.objects.filter(state="scored").count() < 30
    model.script("agent", right)
    job.retry()
    assert (finish(job).state, len(model.requests)) == ("done", 30)
