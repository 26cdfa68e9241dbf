"""What Ratchet adds to one call of a user's function or URL: python -m tests.perf.own_code"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import django

from tests.scripted import Reply, ScriptedModel

CALLS = 2000
APP = """
import time

def instant(case):
    print("working on", case["input"])
    return {"reply": "refund", "steps": [{"prompt": "main", "output": "refund"}], "tokens": 12}

def waiting(case):
    time.sleep(0.1)
    return instant(case)
"""


def target_at(address):
    from agents import connections
    from agents.files import new_files
    from agents.models import Agent
    from agents.runtime.targets import target_for
    from harness.programs.program import Program

    agent = Agent.create(f"agent-{Agent.objects.count()}", new_files("Serve {{customer}}. " * 100), "perf")
    python = "" if "://" in address else sys.executable
    connections.set_target(agent, Program(address=address, python=python).as_function(), "perf")
    return target_for(agent.current)


async def timed(target, calls, at_once):
    """Each call's seconds, and the seconds for all, once the children have started."""
    from agents.runtime.targets import Task

    task = Task([{"role": "user", "content": "Where is my order? " * 20}], vars={"customer": "Kim"})
    times = []

    async def one_after_another(count):
        for _ in range(count):
            started = perf_counter()
            assert (await target.answer(task)).reply == "refund"
            times.append(perf_counter() - started)

    await asyncio.gather(*(one_after_another(2) for _ in range(at_once)))
    times.clear()
    started = perf_counter()
    await asyncio.gather(*(one_after_another(calls // at_once) for _ in range(at_once)))
    return times, perf_counter() - started


def main(folder):
    os.environ |= {"RATCHET_HOME": str(folder), "DJANGO_SETTINGS_MODULE": "harness.settings"}
    django.setup()
    from harness.command import migrate
    from harness.llm import event_loop

    migrate()
    (folder / "app.py").write_text(APP)
    server = ScriptedModel()
    server.answer = lambda request: Reply(body=b'"refund"')
    for name, address in (("function", f"{folder}/app.py:instant"), ("URL", server.url)):
        times, _ = event_loop.run(timed(target_at(address), CALLS, 1))
        slow = quantiles(times, n=100)[98]
        print(
            f"An instant {name}: {median(times) * 1000:.2f} ms at the median, {slow * 1000:.2f} ms at the 99th"
        )
    _, seconds = event_loop.run(timed(target_at(f"{folder}/app.py:waiting"), 1600, 32))
    print(f"A function that waits 0.1 s, 32 at once: {seconds / (1600 * 0.1 / 32):.3f} times the limit")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
