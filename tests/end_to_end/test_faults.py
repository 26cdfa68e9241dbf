import random
import resource
import sqlite3
import time
from collections import Counter
from contextlib import closing

import psutil
import pytest

from agents.models import Agent
from benchmarks import start
from benchmarks.models import Run
from harness.jobs.models import Job, Worker
from tests.helpers import eventually
from tests.kills import AT_ONCE, Load, ended, family, holder_of, kill

KILLS = 20


def test_jobs_outlive_sigkill_at_random_moments(shared, model):
    shared.env["RATCHET_LEASE_SECONDS"] = "3"
    load, rng, cut_off = Load(model), random.Random(2026), Counter()
    shared.serve()
    for number in range(KILLS):
        load.top_up()
        eventually(
            lambda: all(not job.row().get().is_active or holder_of(job) for *_, job in load.jobs.values())
        )
        time.sleep(rng.uniform(0.2, 2.5))
        running = list(Job.objects.filter(state="running"))
        if number % 3 or not running:
            kill(psutil.Process(shared.server.pid), *(victims := family(shared)))
            shared.server.wait()
            psutil.wait_procs(victims, 0.5)
            running += Job.objects.filter(state="running")  # One may have started just before the kill.
            shared.serve()
        else:
            kill(*filter(None, [holder_of(rng.choice(running))]))
            time.sleep(0.2)
        cut_off.update({job.pk for job in running})
        # Random kills can by chance add up to what looks like a job that kills its worker.
        Job.objects.update(deaths=0)
    eventually(Worker.any_alive)
    for kind, jobs in load.jobs.items():
        assert any(cut_off[job.pk] for job in jobs), kind
        for job in jobs:
            assert ended(job, 60).state == "done", job.error
            agent, kills = Agent.named(job.agent_name), cut_off[job.pk]
            runs = {"evaluate": 90, "optimize": 50, "cycle": 0}[kind]
            assert Run.objects.filter(evaluation__version__agent=agent, state="scored").count() == runs
            assert job.traces.filter(role="agent").count() == runs
            assert runs <= len(model.received(agent.name)) <= runs + kills * AT_ONCE
            assert len(model.received(f"{agent.name}-writer")) <= 1 + kills
            assert agent.proposals.count() == (kind != "evaluate")


@pytest.mark.parametrize("frozen", ["everything", "the workers"])
def test_serve_restarts_a_frozen_cluster(shared, benchmark, owner, frozen):
    shared.env["RATCHET_LEASE_SECONDS"] = "3"
    assert "No worker is running" in owner.get("/").text
    shared.serve(has_owner=True)
    eventually(Worker.any_alive)
    assert "No worker is running" not in owner.get("/").text
    for process in family(shared):
        if frozen == "everything" or not process.children():
            process.suspend()
    assert ended(start.evaluate(benchmark, benchmark.agent.current)).state == "done"


def test_a_job_that_keeps_killing_its_worker_ends_as_failed(shared, benchmark, model):
    job = start.evaluate(benchmark, benchmark.agent.current, 1)
    model.script("agent", lambda request: time.sleep(30) or "late")
    shared.serve()
    while job.row().get().is_active:
        kill(*filter(None, [holder_of(job)]))
        time.sleep(0.2)
    assert "died 4 times" in job.row().get().error


def test_a_full_disk_gives_an_error_and_a_sound_database(install, model):
    install.add_router()
    model.script("agent", lambda request: "long " * 40_000)
    database = install.folder / "home/ratchet.sqlite3"
    most = database.stat().st_size + 2**20

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    process = install.start("evaluate", "router", "cases", "--concurrency", 1, preexec_fn=fill)
    assert "The database failed" in process.communicate(timeout=120)[1]
    assert process.returncode == 1
    with closing(sqlite3.connect(database)) as opened:
        assert opened.execute("pragma integrity_check").fetchall() == [("ok",)]
        scored, traces = opened.execute(
            "select count(score), (select count(*) from agents_trace) from benchmarks_run"
        ).fetchone()
    assert 0 < scored == traces < 30
    assert "30 of 30 runs" in install.run("job", 1, "--retry")["summary"]
