"""Ratchet's default job beside DSPy's optimizers, with one real model, the same cases and the same number of calls.

    python -m tests.perf.optimizers --dspy PYTHON [--only METHOD]... TASK...

A task is `bookings`, or a CSV file with input, expected and split, whose prompt is the .md file beside it.
PYTHON has `dspy==3.5.1 optuna onnxruntime tokenizers<1 huggingface_hub` installed.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import fmean

import httpx

from benchmarks.cases.rubric import Rubric
from harness.llm.embedded import client as embedded
from tests.install import Install
from tests.perf import bookings

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
OWN_FORMAT = "BootstrapFewShot-own-format"
METHODS = ["Ratchet", "KNNFewShot", "KNNFewShot-searched", "BootstrapFewShot", "MIPROv2", OWN_FORMAT]


@dataclass
class Task:
    path: Path
    calls: int = 400
    max_tokens: int = 16
    match: str = "equals"

    @property
    def rows(self):
        with self.path.open(newline="") as file:
            return list(csv.DictReader(file))

    def share(self, reply, expected):
        """By Ratchet's own checks, whoever made the reply."""
        rubric = Rubric.expecting(expected)
        if self.match == "fields":
            rubric = rubric.by_field()
        return rubric.checks[0].mark(reply, {}, set(), "[]")["points"] / rubric.points


@contextmanager
def counted_engine():
    """Yield the URL of the embedded model, and a list that gains an item for each call that reaches it."""
    engine = embedded.connect(MODEL)
    calls = []

    class Forward(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(self.path)
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {"Authorization": f"Bearer {engine.token}"}
            answer = httpx.post(f"{engine.url}/chat/completions", content=body, headers=headers, timeout=900)
            self.send_response(answer.status_code)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(answer.content)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", calls
        server.shutdown()


def run_dspy(python, method, task, folder):
    exchange = folder / "exchange.json"
    with counted_engine() as (url, calls):
        given = {
            "method": method,
            "own_format": method == OWN_FORMAT,
            "url": url,
            "rows": task.rows,
            "prompt": task.path.with_suffix(".md").read_text(),
            "calls": task.calls,
            "max_tokens": task.max_tokens,
        }
        exchange.write_text(json.dumps(given))
        env = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        subprocess.run(
            [python, "-P", Path(__file__).with_name("dspy_peer.py"), exchange], check=True, env=env
        )
    expected = [row["expected"] for row in task.rows if row["split"] == "holdout"]
    shares = map(task.share, json.loads(exchange.read_text()), expected)
    return f"{fmean(shares):.0%} in {len(calls)} calls"


def run_ratchet(task, folder):
    install = Install(folder)
    install.env["RATCHET_MODEL"] = f"local/{MODEL}"
    install.run(
        "create_agent", "agent", "--prompt", task.path.with_suffix(".md"), "--max-tokens", task.max_tokens
    )
    install.run("import_benchmark", "agent", task.path, "--name", "cases", "--runs", 1, "--match", task.match)
    job = install.start("optimize", "agent", "cases", "--max-calls", task.calls, "--json", stderr=None)
    result = json.loads(job.communicate()[0])
    calls = result["calls"]
    if not result["proposal"]:
        return f"no proposal in {calls} calls"
    return f"{result['after']:.0f}% in {calls} calls, {result['verdict']} against {result['before']:.0f}%"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--dspy")
    parser.add_argument("--only", action="append", choices=METHODS)
    parser.add_argument("--keep", help="a folder in which to leave Ratchet's data, to look at its jobs")
    options = parser.parse_args()
    for method in options.only or METHODS:
        for name in options.tasks:
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(options.keep or temporary).resolve() / f"{method}-{Path(name).stem}"
                folder.mkdir(parents=True)
                task = Task(Path(name).resolve())
                if name == "bookings":
                    task = Task(bookings.write(folder), calls=240, max_tokens=64, match="fields")
                if method == "Ratchet":
                    found = run_ratchet(task, folder)
                else:
                    found = run_dspy(options.dspy, method, task, folder)
                print(f"RESULT {task.path.stem}, {method}: {found}", flush=True)


if __name__ == "__main__":
    main()
