"""The whole `evaluate` command, beside its peers. Run: python -m tests.perf.evaluate [peers] [latency] [scale] [limit]

`peers` needs `promptfoo` and `inspect` on the path. promptfoo reports home, so run it with no network.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import psutil

from tests.perf import mock
from tests.perf.common import scratch

CASES, AT_ONCE, LATENCY, ROUNDS = 2000, 32, 0.5, 3
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import csv_dataset
from inspect_ai.scorer import exact
from inspect_ai.solver import generate, system_message

@task
def route():
    return Task(dataset=csv_dataset("inspect.csv"), solver=[system_message("Route the ticket."), generate()], scorer=exact())
"""


def write_cases(path, answer, cases):
    path.write_text(
        f"input,{answer}\n"
        + "".join(f"Ticket {n} is about queue{n % 7},queue{n % 7}\n" for n in range(cases))
    )


@dataclass
class Timing:
    seconds: float
    to_first_call: float
    after_last_call: float
    seen: mock.Seen
    # The most megabytes (RSS) that any one worker held.
    peak: float

    def __str__(self):
        return (
            f"{self.seconds:.1f} s, of which {self.to_first_call:.2f} before the first call and "
            f"{self.after_last_call:.2f} after the last was sent; at most {self.seen.most_at_once} at once"
        )


def add_cases(install, cases):
    write_cases(install.folder / f"n{cases}.csv", "expected", cases)
    install.run("import_benchmark", "router", f"n{cases}.csv", "--runs", 1)


def start(install, cases, at_once):
    limit = ["--concurrency", at_once] if at_once else []
    return install.start("evaluate", "router", f"n{cases}", *limit, "--json", stderr=subprocess.DEVNULL)


def ratchet(install, look, cases, at_once=AT_ONCE):
    add_cases(install, cases)
    started, peak = time.time(), 0
    process = start(install, cases, at_once)
    while True:
        try:
            printed, _ = process.communicate(timeout=1)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                family = psutil.Process(process.pid).children(recursive=True)
                peak = max([peak, *(member.memory_info().rss / 2**20 for member in family)])
    ended, result, seen = time.time(), json.loads(printed), look()
    assert (result["percent"], result["runs_scored"]) == (100, cases)
    return Timing(ended - started, seen.first_at - started, ended - seen.last_at, seen, peak)


def timed(command, folder):
    env = os.environ | {
        "OPENAI_API_KEY": "none",
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "HOME": str(folder),
    }
    started = time.perf_counter()
    subprocess.run(command.split(), cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def one_round():
    with scratch() as (install, look):
        install.add_router()
        timing = ratchet(install, look, CASES)
        print(f"Ratchet: {timing}", flush=True)
        seconds, folder = {"ratchet": timing.seconds}, install.folder
        write_cases(folder / "promptfoo.csv", "__expected", CASES)
        write_cases(folder / "inspect.csv", "target", CASES)
        prompt = json.dumps(
            [{"role": "system", "content": "Route the ticket."}, {"role": "user", "content": "{{input}}"}]
        )
        config = {"prompts": [prompt], "providers": ["openai:chat:agent"], "tests": "file://promptfoo.csv"}
        (folder / "promptfooconfig.json").write_text(json.dumps(config))
        (folder / "task.py").write_text(INSPECT_TASK)
        for command in (
            f"promptfoo eval -j {AT_ONCE} --no-cache --no-table --no-progress-bar",
            f"inspect eval task.py --model openai/agent -M responses_api=false --max-connections {AT_ONCE} --display none",
        ):
            seconds[command.split()[0]] = timed(command, folder)
    return seconds


def peers():
    """One run of the same command can take a third longer than the next, so the tools take turns."""
    rounds = [one_round() for _ in range(ROUNDS)]
    ours = median(seconds["ratchet"] for seconds in rounds)
    for tool in rounds[0]:
        times = [seconds[tool] for seconds in rounds]
        each = ", ".join(f"{taken:.1f}" for taken in times)
        print(f"{tool}: {median(times):.1f} s ({each}), {median(times) / ours:.2f} times as long", flush=True)


def latency():
    for how in ("starting its own workers", "beside a running serve"):
        for _ in range(ROUNDS):
            with scratch(LATENCY) as (install, look):
                install.add_router()
                if "serve" in how:
                    install.serve()
                    time.sleep(5)
                timing = ratchet(install, look, CASES)
            ratio = timing.seconds / (CASES * LATENCY / AT_ONCE)
            print(f"Slow model, {how}: {ratio:.3f} times the limit. {timing}", flush=True)


def scale():
    with scratch(2) as (install, look):
        install.add_router()
        for cases in (CASES, 10 * CASES):
            timing = ratchet(install, look, cases, 256)
            print(
                f"{cases:,} cases: {timing.seconds / (cases * 2 / 256):.3f} times the limit, "
                f"and a worker holds {timing.peak:.0f} MB. {timing}",
                flush=True,
            )


def limit():
    """With no --concurrency, against a model that allows 50 calls a second and does not say so."""
    for kind, seconds, jobs in [
        (mock.Bucket, 0, 1),
        (mock.Bucket, 0.5, 1),
        (mock.Window, 0, 1),
        (mock.Window, 0.5, 1),
        (mock.Window, 0.5, 2),
    ]:
        with scratch(seconds, kind(50)) as (install, look):
            install.add_router()
            add_cases(install, CASES // jobs)
            if jobs > 1:
                install.serve()
                time.sleep(5)
            for process in [start(install, CASES // jobs, None) for _ in range(jobs)]:
                assert json.loads(process.communicate()[0])["runs_scored"] == CASES // jobs
            seen = look()
            print(
                f"{kind.__name__}, {seconds} s of latency, {jobs} at a time: "
                f"{seen.accepted / (seen.last_at - seen.first_at) / 50:.0%} of the limit, "
                f"{seen.refused / (seen.accepted + seen.refused):.1%} refused",
                flush=True,
            )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["peers", "latency", "scale", "limit"]:
        globals()[name]()
