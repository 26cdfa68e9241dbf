"""Jobs that keep a server busy, and the means to kill its processes."""

import time
from contextlib import suppress

import psutil

from agents.files import new_files
from agents.live.schedule import start_cycle
from agents.live.scoring import score_waiting
from agents.models import Agent
from benchmarks import start
from tests.helpers import converse, eventually, judge_by_number, make_benchmark, rewrite, right, routing_cases

AT_ONCE = 4


def family(install):
    with suppress(psutil.Error):
        return psutil.Process(install.server.pid).children(recursive=True)
    return []


def holder_of(job):
    holder = job.row().filter(state="running").values_list("holder", flat=True).first()
    return holder and psutil.pid_exists(pid := int(holder.split(":")[1])) and psutil.Process(pid)


def kill(*processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def ended(job, seconds=90):
    eventually(lambda: job.refresh_from_db() or not job.is_active, seconds)
    return job


class Load:
    """An evaluation, an optimization and a cycle, each with its own agent and model, and each renewed when it ends."""

    def __init__(self, model, help_to_score=score_waiting):
        self.help_to_score = help_to_score
        self.model, self.jobs = model, {"evaluate": [], "optimize": [], "cycle": []}
        model.script("judge", judge_by_number)

    def top_up(self):
        for kind, jobs in self.jobs.items():
            if not jobs or not jobs[-1].row().get().is_active:
                jobs.append(self.begin(kind, f"{kind}{len(jobs)}"))

    def begin(self, kind, name):
        self.model.script(
            name, lambda r: time.sleep(0.15) or (right(r) if "careful" in r.system else "refund")
        )
        self.model.script(f"{name}-writer", lambda r: time.sleep(1) or rewrite("Be careful."))
        models = {
            "model": f"openai/{name}",
            "judge_model": "openai/judge",
            "optimizer_model": f"openai/{name}-writer",
        }
        agent = Agent.create(name, new_files("Route the ticket."), "ada", **models)
        if kind == "cycle":
            converse(agent, 1, *[4] * 10)
            eventually(lambda: not agent.replies.filter(state="waiting").exists() or self.help_to_score())
            return start_cycle(agent)
        benchmark = make_benchmark(agent, routing_cases(90 if kind == "evaluate" else 30))
        if kind == "evaluate":
            return start.evaluate(benchmark, agent.current, AT_ONCE)
        return start.optimize(benchmark, start.Plan(strategy="rewrite", concurrency=AT_ONCE))


def web_processes(install):
    found = []
    for process in family(install):
        with suppress(psutil.Error):
            if "harness.web_process" in process.cmdline():
                found.append(process)
    return found
