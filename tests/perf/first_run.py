"""`make run`, from a clean clone to a proposal. Run: python -m tests.perf.first_run [COMMIT TO COMPARE WITH]

It measures what is committed, with empty caches, so each run downloads every package and the model.
"""

import argparse
import json
import os
import resource
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
FOLDERS = ("RATCHET_HOME", "XDG_CACHE_HOME", "PIP_CACHE_DIR", "UV_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE")
# A newcomer has none of these.
UNSET = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV", "DATABASE_URL", "RATCHET_")


def newcomer(folder):
    env = {name: value for name, value in os.environ.items() if not name.startswith(UNSET)}
    return env | {name: str(folder / name.lower()) for name in FOLDERS}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def install(clone, env):
    started = time.monotonic()
    cpu_before = cpu_of_children()
    subprocess.run(["make", ".venv/installed-local"], cwd=clone, env=env, check=True, capture_output=True)
    return {"install, wall s": time.monotonic() - started, "install, CPU s": cpu_of_children() - cpu_before}


def first_row(env, query):
    path = Path(env["RATCHET_HOME"]) / "ratchet.sqlite3"
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return database.execute(query).fetchone()
    return None


def note_cpu(process, seconds_by_pid):
    """By sampling, since the engine and the workers outlive their parents."""
    for member in process.children(recursive=True):
        with suppress(psutil.Error):
            seconds_by_pid[member.pid] = sum(member.cpu_times()[:2])


def example(clone, env):
    started = time.monotonic()
    seconds_by_pid = {}
    ended = "SELECT id, state, error FROM harness_job WHERE state IN ('done', 'failed')"
    command = ["make", "run", f"ARGS=--port {free_port()}"]
    with (clone.parent / "serve.log").open("w") as log:
        make = psutil.Popen(command, cwd=clone, env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        while not (job := first_row(env, ended)):
            assert make.poll() is None, Path(log.name).read_text()
            time.sleep(0.5)
            note_cpu(make, seconds_by_pid)
        wall = time.monotonic() - started
    finally:
        with suppress(ProcessLookupError):
            os.killpg(make.pid, signal.SIGINT)
        make.wait()
    number, state, error = job
    assert state == "done", error
    print(json.loads(first_row(env, f"SELECT result FROM harness_job WHERE id = {number}")[0])["summary"])
    totals = "COUNT(*), SUM(input_tokens), SUM(output_tokens), SUM(duration_ms) / 1000"
    used = first_row(env, f"SELECT {totals} FROM agents_trace WHERE job_id = {number}")
    figures = {"example, wall s": wall, "example, CPU s": sum(seconds_by_pid.values())}
    return figures | dict(zip(["calls", "tokens in", "tokens out", "in calls, wall s"], used, strict=True))


def measure(commit, folder):
    clone = folder / "ratchet"
    full_name = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", full_name], cwd=clone, check=True)
    env = newcomer(folder)
    figures = install(clone, env) | example(clone, env)
    figures["both, wall s"] = figures["install, wall s"] + figures["example, wall s"]
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", help="a commit to compare with")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the clones and their data")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        ours = measure("HEAD", folder / "head")
        theirs = measure(options.other, folder / "other") if options.other else {}
    for name, value in ours.items():
        line = f"{name:<18}{value:>10,.0f}"
        if theirs:
            line += f"   against {theirs[name]:>8,.0f}   ratio {value / theirs[name]:.2f}"
        print(line)


if __name__ == "__main__":
    main()
