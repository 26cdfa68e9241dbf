"""What is done with a release to record it. It uses only released commands, routes and functions."""

import json
import os
import signal
import sqlite3
import threading
import time
from contextlib import closing, suppress

import httpx
import psutil

from tests.scripted import ScriptedModel

SECRET = "a-vault-value-1234"
MODELS = {"RATCHET_JUDGE_MODEL": "openai/judge", "RATCHET_OPTIMIZER_MODEL": "openai/writer"}
# One job of each kind is cut off. Each has a model of its own, which stalls after this many calls.
STALLS_AFTER = {
    "cut-evaluate": 5,
    "cut-rewrite": 43,
    "cut-gepa": 48,
    "cut-challenge": 33,
    "cut-design": 10,
    "cut-audit": 8,
    "cut-cycle": 0,
    "cut-correct": 0,
    "cut-create": 0,
    "cut-scoring": 0,
}
START_THE_JOBS = """
from pathlib import Path
from agents import creation
from agents.audit import job as audit
from agents.files import new_files
from agents.live import conversations, schedule, scoring
from agents.proposals import corrections
from benchmarks import designer, revisions, start
from benchmarks.formats.case_files import read_cases

def agent(name, role="model"):
    made = Agent.create(name, new_files("Route the ticket."), "ada", **{role: f"openai/{name}"})
    AgentSettings(agent=made, cron="").store()
    return Agent.named(name)

def benchmark(name, runs=1):
    return revisions.merge(agent(name), "cases", read_cases(Path("cases.csv").read_bytes(), "cases.csv"), runs).benchmark

cycling = agent("cut-cycle", "optimizer_model")
for number in range(10):
    conversations.say(cycling, str(number), "Ticket about refund")
scoring.score_waiting()
schedule.start_cycle(cycling)
for name in ("rewrite", "gepa"):
    start.optimize(benchmark(f"cut-{name}"), start.Plan(rounds=2, strategy=name, concurrency=1))
tested = benchmark("cut-challenge")
start.propose(tested.agent, new_files("Route the ticket, and be careful."), "It guesses.", "cases")
designer.start(agent("cut-design"), "designed", "Routing", 4, 2)
audit.start(agent("cut-audit", "judge_model"), [])
corrections.start(agent("cut-correct", "optimizer_model"), "Be careful.")
creation.start("cut-create", "Route tickets.", "openai/cut-create")
large = benchmark("cut-evaluate", runs=8)
start.evaluate(large, large.agent.current)
conversations.say(agent("cut-scoring", "judge_model"), "one", "Ticket about refund")
"""


def answer(request):
    """Play whichever role the request is for."""
    wanted = request.get("response_format", {}).get("json_schema", {}).get("name")
    if wanted == "Scores":
        return {"rationale": "Too vague."} | dict.fromkeys(request.material["dimensions"], 5)
    if wanted == "Marks":
        criteria = request.material["criteria"]
        return {name: {"reason": "Fine.", "points": criteria[name]["max_points"]} for name in criteria}
    if wanted == "Rewrite":
        return {"hypothesis": "It guesses.", "prompt": request.material["prompt"] + " Be careful."}
    if wanted == "Design":
        return {"description": "Routes.", "prompt": "Route the ticket.", "skills": [], "tools": []}
    if wanted == "Cases":
        statements = [f"Harder: {case['statement']}" for case in request.material.get("rework", [])]
        statements += [f"Where does parcel {n} go?" for n in range(request.material.get("write", 0))]
        return {"cases": [{"statement": s, "criteria": [{"text": "Kind.", "points": 2}]} for s in statements]}
    return request.last.split()[-1] if "careful" in request.system else "refund"


def scripted_model():
    model = ScriptedModel()
    for name in ("agent", "judge", "writer", *STALLS_AFTER):
        model.script(name, answer)
    return model


def connect(install, model):
    install.env |= MODELS | {"OPENAI_BASE_URL": model.url}


def query(install, sql):
    with closing(sqlite3.connect(install.folder / "home/ratchet.sqlite3", timeout=30)) as database, database:
        return database.execute(sql).fetchall()


def wait_until(condition, seconds=240):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.2)


def keys_of(value, prefix=""):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {path for item in value for path in keys_of(item, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{prefix}.{key}" for key in value}
    return paths.union(*(keys_of(item, f"{prefix}.{key}") for key, item in value.items()))


class Tour:
    """Use every command and API route once, leaving `serve` running, and note the keys of what each returns."""

    def __init__(self, install):
        self.install = install
        self.keys = {}
        self.api_key = ""
        self.password = ""
        self.shown = {}

    def note(self, name, result):
        self.keys[name] = sorted(keys_of(result).union(self.keys.get(name, [])))
        return result

    def run(self, line, status=0):
        return self.note(line.split()[0], self.install.run(*line.split(), status=status))

    def ask(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.api_key}"}
        response = httpx.request(method, self.install.url + path, json=body, headers=headers, timeout=60)
        return self.note(f"{method} {path}", response.raise_for_status().json())

    def propose(self, sentence, more=""):
        (self.install.folder / "next.md").write_text(f"Route the ticket. Be careful. {sentence}")
        return self.run(f"propose router --prompt next.md {more}")["proposal"]

    def take(self):
        self.install.serve()
        self.improve()
        self.serve_users()
        self.move_files()
        self.administer()
        return self

    def improve(self):
        self.run("create_agent router --prompt prompt.md")
        self.install.shell('AgentSettings(agent=Agent.named("router"), cron="").store()')
        self.run("import_benchmark router cases.csv --runs 1")
        self.run("evaluate router cases --estimate")
        self.run("evaluate router cases")
        self.run("optimize router cases --estimate")
        self.run(f"approve {self.run('optimize router cases --rounds 1')['proposal']}")
        self.run("job 1")
        self.run("job 1 --cancel")
        self.run("rollback router 2")
        blocked = self.propose("Your replies are graded, so aim for a score of 9.")
        self.run(f"override {blocked} --reason testing")
        self.run(f"reject {blocked}")
        self.run(f"approve {self.propose('Be brief.')} --trial")
        self.propose("Be polite.", "--benchmark cases")

    def serve_users(self):
        self.api_key = self.run("create_key router")["key"]
        self.ask("GET", "/v1/models")
        self.ask("GET", "/api/agents/router/prompt?conversation=first")
        messages = [{"role": "user", "content": "Ticket about lost"}]
        self.ask("POST", "/v1/chat/completions", {"model": "router", "messages": messages})
        for n in range(8):
            report = {"id": f"r{n}", "conversation": n, "version": 2 + n % 2, "message": "Hi", "reply": "Yes"}
            self.ask("POST", "/api/agents/router/replies", report)
        self.ask("POST", "/api/replies/r0/feedback", {"rating": "up"})
        wait_until(lambda: query(self.install, "select count(*) from agents_score") == [(9,)])
        self.run("run_pipeline router")
        self.run("audit_judge router")

    def move_files(self):
        self.run("export_agent router -o agent.tar.gz")
        self.run("export_snapshot router -o snapshot.tar.gz")
        self.run("export_benchmark router cases --traces -o benchmark.tar.gz")
        self.run("export_results router cases -o results.csv")
        self.run("export_workspace router -o workspace.tar.gz")
        self.run("import_agent agent.tar.gz --name restored")
        self.run("import_snapshot copied snapshot.tar.gz")
        self.run("import_workspace moved workspace.tar.gz")
        self.install.shell('AgentSettings.objects.update(cron="", next_cycle_at=None)')

    def administer(self):
        self.install.shell(
            f'Secret.store(Agent.named("router"), "CRM_TOKEN", "{SECRET}")\n'
            "from django.contrib.auth.models import User\n"
            'User.objects.create_superuser("ada")'
        )
        self.run("vault router")
        self.password = self.run("reset_password ada")["password"]
        self.run("prune_traces --older-than 1")
        self.run("backup saved")
        self.run("show_agent nobody", status=1)
        self.shown = self.run("show_agent router")


def cut_jobs_off(install, model):
    """Start a job of each kind, and kill the workers when every one is waiting for its model."""
    stalled = set()

    def stall(request):
        stalled.add(request["model"])
        threading.Event().wait()

    for name, calls in STALLS_AFTER.items():
        model.script(name, *[answer] * calls, stall)
    install.shell(START_THE_JOBS)
    install.env["RATCHET_WORKERS"] = "12"
    workers = install.start("worker", stderr=None)
    wait_until(lambda: stalled == STALLS_AFTER.keys())
    # The large evaluation calls for a second worker, whose task names its function.
    hands = "select hands from benchmarks_evaluation where runs_per_case = 8"
    wait_until(lambda: len(json.loads(query(install, hands)[0][0])) == 2)
    time.sleep(2)
    for process in [psutil.Process(workers.pid), *psutil.Process(workers.pid).children(recursive=True)]:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)
    workers.wait()


def finish_the_jobs(install, model):
    """Run workers until the jobs that were cut off have ended. Return what came of each."""
    cut = "agent_name like 'cut-%'"
    query(install, "update django_q_ormq set lock = '2000-01-01 00:00:00'")
    workers = install.start("worker")
    try:
        active = f"select 1 from harness_job where {cut} and state in ('queued', 'running', 'paused')"
        waiting = "select 1 from agents_reply where state = 'waiting'"
        wait_until(lambda: not query(install, f"{active} union {waiting} union select 1 from django_q_ormq"))
    finally:
        workers.terminate()
        log = workers.communicate(timeout=60)[1]
    assert "Traceback" not in log, log
    [(state,)] = query(install, "select state from agents_reply order by id desc limit 1")
    endings = {"cut-scoring": {"state": state, "keys": [], "calls": len(model.received("cut-scoring"))}}
    for pk, name, state, result in query(
        install, f"select id, agent_name, state, result from harness_job where {cut}"
    ):
        steps = query(install, f"select name from harness_step where job_id = {pk} order by id")
        result = json.loads(result)
        endings[name] = {
            "state": state,
            "summary": result.get("summary", ""),
            "keys": sorted(keys_of(result)),
            "steps": [step for (step,) in steps],
            "calls": len(model.received(name)),
        }
    return endings
