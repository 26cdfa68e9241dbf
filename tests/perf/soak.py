"""Kill web processes and workers under live traffic and jobs. Run: python -m tests.perf.soak [KILLS]

It uses SQLite. For PostgreSQL: .ci/postgres python -m tests.perf.soak
"""

# ruff: noqa: E402
import itertools
import os
import random
import re
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

import django
import httpx
import psutil

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
os.environ["RATCHET_LEASE_SECONDS"] = "3"
django.setup()

from django.conf import settings
from django.db import connection
from django.db.models import Sum

from agents.files import new_files
from agents.models import Agent, ApiKey, Score, Tally, Usage
from benchmarks.models import Run
from harness.command import migrate
from harness.jobs.models import Job
from harness.models import Milestone
from tests.helpers import closed_port, eventually
from tests.install import Install
from tests.kills import Load, ended, family, holder_of, kill, web_processes
from tests.scripted import ScriptedModel

rng = random.Random(2026)
numbers = itertools.count()


class Traffic:
    """Reports are sent again until they are acknowledged, as a careful client does."""

    def __init__(self, url, key):
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60)
        self.stopping = threading.Event()
        self.acknowledged, self.answered, self.tries = [], [], Counter()
        kinds = [self.report] * 6 + [self.complete] * 2
        self.threads = [threading.Thread(target=self.repeat, args=[kind], daemon=True) for kind in kinds]
        for thread in self.threads:
            thread.start()

    def repeat(self, action):
        while not self.stopping.wait(rng.uniform(0, 0.8)):
            action(next(numbers))

    def stop(self):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def post(self, path, body):
        try:
            response = self.http.post(path, json=body)
        except httpx.TransportError as error:
            self.tries[type(error).__name__] += 1
            time.sleep(0.1)
            return None
        self.tries[response.status_code] += 1
        return response if response.is_success else None

    def report(self, n):
        body = {"id": f"r{n}", "conversation": f"c{n // 3}", "version": 1, "message": "Hi", "reply": "5"}
        for _ in range(1000):
            if self.post("/api/agents/live/replies", body):
                self.acknowledged.append(body["id"])
                return

    def complete(self, n):
        body = {
            "model": "live",
            "messages": [{"role": "user", "content": "Hi"}],
            "user": f"u{n}",
            "stream": n % 2 == 0,
        }
        response = self.post("/v1/chat/completions", body)
        if response:
            self.answered.append(re.search(r"chatcmpl-\w+", response.text)[0])


def serving(install):
    """The web processes that have started, and have a connection open."""
    found = []
    for process in web_processes(install):
        with suppress(psutil.Error):
            if any(
                link.status == "ESTABLISHED" and link.laddr.port == PORT for link in process.net_connections()
            ):
                found.append(process)
    return found


def kill_something(install, number):
    """Return what it was."""
    if number % 20 == 19:
        kill(psutil.Process(install.server.pid), *(victims := family(install)))
        install.server.wait()
        psutil.wait_procs(victims, 2)
        install.serve("--port", PORT, "--processes", 2)
        return "everything"
    if number % 2 == 0:
        kill(rng.choice(eventually(lambda: serving(install))))
        return "a web process"
    if number % 4 == 1:
        holders = list(filter(None, map(holder_of, Job.objects.filter(state="running"))))
        if holders:
            kill(rng.choice(holders))
            return "a job's worker"
    kill(
        rng.choice(eventually(lambda: [one for one in family(install) if one not in web_processes(install)]))
    )
    return "any process of the workers"


def check_replies(agent, traffic):
    eventually(lambda: not agent.replies.filter(state="waiting").exists(), 600)
    ids = Counter(agent.replies.values_list("public_id", flat=True))
    lost = [public_id for public_id in traffic.acknowledged if not ids[public_id]]
    counts = {
        "replies": agent.replies.exclude(state="failed").count(),
        "traces": agent.traces.filter(role="agent", error="").count(),
        "usage": Usage.objects.filter(version__agent=agent).aggregate(n=Sum("replies"))["n"],
    }
    scores = {
        "scored": agent.replies.filter(state="scored").count(),
        "scores": Score.objects.filter(version__agent=agent).count(),
        "tallied": Tally.objects.filter(version__agent=agent).aggregate(n=Sum("count"))["n"],
    }
    missing = sum(not ids[public_id] for public_id in traffic.answered)
    print(f"Requests: {dict(traffic.tries)}")
    print(f"{len(traffic.acknowledged):,} reports acknowledged, {len(lost)} lost. {counts} {scores}")
    print(f"{len(traffic.answered):,} completions answered, of which {missing} have no record")
    assert not lost and max(ids.values()) == 1
    assert len(set(counts.values())) == len(set(scores.values())) == 1


def check_jobs(load):
    for kind, jobs in load.jobs.items():
        for job in jobs:
            assert ended(job, 180).state == "done", job.error
            runs = {"evaluate": 90, "optimize": 50, "cycle": 0}[kind]
            scored = Run.objects.filter(evaluation__version__agent=job.agent_id, state="scored")
            assert scored.count() == job.traces.filter(role="agent").count() == runs
    print("Jobs done, each run counted once:", {kind: len(jobs) for kind, jobs in load.jobs.items()})


def main(kills):
    model = ScriptedModel()
    os.environ["OPENAI_BASE_URL"] = model.url
    model.script("live", "6")
    migrate()
    Milestone.first_time("recording")
    agent = Agent.create("live", new_files("Hi."), "ada", model="openai/live", judge_model="openai/judge")
    install = Install(settings.HOME)
    install.share_database()
    install.env["PYTHONDONTWRITEBYTECODE"] = ""
    # Scoring here would never end, since the traffic keeps coming.
    load = Load(model, help_to_score=lambda: None)
    killed, started = Counter(), time.monotonic()
    install.serve("--port", PORT, "--processes", 2)
    try:
        traffic = Traffic(install.url, ApiKey.issue(agent)[1])
        for number in range(kills):
            load.top_up()
            time.sleep(rng.uniform(0.5, 2.5))
            killed[kill_something(install, number)] += 1
            # Random kills can add up to what looks like a job that kills its worker.
            Job.objects.update(deaths=0)
            print(f"Kill {number + 1} of {kills}", file=sys.stderr)
        traffic.stop()
        print(f"{connection.vendor}: {kills} kills in {time.monotonic() - started:.0f} s: {dict(killed)}")
        check_replies(agent, traffic)
        check_jobs(load)
    finally:
        install.stop()


PORT = closed_port()
if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
