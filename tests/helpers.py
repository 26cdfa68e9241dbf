"""A small routing task, and ways to run jobs in the test's own process."""

import io
import json
import os
import socket
import time
import zipfile
from contextlib import contextmanager
from uuid import uuid4

import pytest
from django.db import connections, transaction

from agents.files import PROMPT
from agents.live.conversations import Exchange, conversation_for
from agents.live.schedule import start_cycle
from agents.live.scoring import score_waiting
from agents.models import Agent
from agents.proposals import screening
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.models import Evaluation
from harness.jobs.models import Job
from harness.jobs.runner import advance
from harness.llm.calls import Call
from tests.scripted import Reply

QUEUES = ("refund", "lost", "close")


def routing_cases(count=30, first=0):
    return [
        Draft(f"Ticket {n:03} is about {QUEUES[n % 3]}", Rubric.expecting(QUEUES[n % 3]))
        for n in range(first, first + count)
    ]


def judged_cases(count=1, points=10):
    return [
        Draft(f"Question {n:03} please", Rubric(criteria=[Criterion(f"RUBRIC-{n}", points)]))
        for n in range(count)
    ]


def right(request):
    return request.last.split()[-1]


def router(request):
    """Right if it has been told to be careful or been shown examples. Otherwise it always says refund."""
    return right(request) if "careful" in request.system or len(request["messages"]) > 2 else "refund"


def marks(*points, reason="Because."):
    return {f"criterion_{n}": {"reason": reason, "points": value} for n, value in enumerate(points, 1)}


def rewrite(prompt, hypothesis="It guesses."):
    return {"hypothesis": hypothesis, "prompt": prompt}


def make_benchmark(agent, drafts, runs=1, name="cases"):
    return revisions.merge(agent, name, drafts, runs).benchmark


def finish(job=None):
    while queued := Job.objects.filter(state="queued").last():
        advance(queued.pk)
    if job:
        job.refresh_from_db()
    return job


def evaluate(benchmark, version=None, concurrency=None):
    job = finish(start.evaluate(benchmark, version or benchmark.agent.current, concurrency))
    return Evaluation.objects.get(pk=job.params["evaluation"])


def optimize(benchmark, **plan):
    """With one strategy: the one that is named, or else rewrite if there is an optimizer model, or else examples."""
    usual = start.default_strategy(Agent.objects.get(pk=benchmark.agent_id))
    return race(benchmark, **{"strategy": usual} | plan)


def race(benchmark, **plan):
    return finish(start.optimize(benchmark, start.Plan(**plan)))


def propose(agent, prompt, benchmark=None):
    proposal = screening.propose(agent.current, agent.current.files | {PROMPT: prompt}, "")
    if benchmark:
        finish(start.challenge(proposal, benchmark))
        proposal.refresh_from_db()
    return proposal


def edit(agent, prompt):
    return agent.save_edit(agent.current, agent.current.files | {PROMPT: prompt}, "ada")


def use_models(agent, **models):
    for name, value in models.items():
        setattr(agent, name, value)
    agent.save(update_fields=list(models))


def set_policy(agent, **settings):
    vars(agent.settings).update(settings)
    agent.settings.store()


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def needs(found, what):
    """Skip for want of a program, except in CI, where everything must run."""
    if not found:
        (pytest.fail if os.environ.get("RATCHET_TEST_EVERYTHING") else pytest.skip)(
            f"{what} is not installed"
        )
    return found


def zipped(tree):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in tree.items():
            archive.writestr(path, data)
    return buffer.getvalue()


@contextmanager
def undone():
    """Give one example of a property test a database of its own."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def live_marks(value, rationale="Too vague."):
    return {"rationale": rationale} | dict.fromkeys(
        ("relevance", "completeness", "tool_efficiency", "tone"), value
    )


def judge_by_number(request):
    """The reply is the score that it deserves."""
    return live_marks(float(request.material["reply"]))


def converse(agent, number, *scores, key=None, feedback=None):
    """A conversation that drew this version, with a reply for each score."""
    agent.refresh_from_db()
    version = agent.version(number)
    conversation = conversation_for(agent, key or uuid4().hex, reported=version)
    for score in scores:
        call = Call("m", reply=str(score), finish_reason="stop")
        reply = Exchange(conversation, version, [{"role": "user", "content": "Hi"}]).record(call)
        for name, value in (feedback or {}).items():
            reply.feedback.create(name=name, value=value)


def on_trial(agent, prompt):
    return propose(agent, prompt).approve_for_trial("ada")


def cycle(agent):
    score_waiting()
    job = finish(start_cycle(agent))
    agent.refresh_from_db()
    return job


def eventually(condition, seconds=90):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.1)
    return result


def calling(*calls):
    """A reply that calls tools. Each is (name, arguments)."""
    made = [
        {
            "id": f"call_{n}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for n, (name, given) in enumerate(calls)
    ]
    return Reply(None, "tool_calls", tool_calls=made)


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def fail(agent, number, times, error="It refused."):
    version = agent.version(number)
    for _ in range(times):
        conversation = conversation_for(agent, uuid4().hex, reported=version)
        Exchange(conversation, version, [{"role": "user", "content": "Hi"}]).record(
            Call("m", error=error), failed=True
        )


@contextmanager
def locked_database():
    """Another connection holds the write lock. On PostgreSQL, the live tables cannot be read either."""
    other = connections.create_connection("default")
    with other.cursor() as cursor:
        if other.vendor == "sqlite":
            cursor.execute("BEGIN IMMEDIATE")
        else:
            cursor.execute("BEGIN; LOCK agents_apikey, agents_conversation, agents_reply, agents_secret")
    try:
        yield
    finally:
        other.close()
