"""Data migrations, on whichever database the tests use."""

from datetime import date

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents.live import thumbs
from harness.jobs.models import Job
from tests.helpers import converse

NAMES = ["Evaluate the candidate", "Evaluate v2", "Measure v12", "Round 3: try validation cases (0a1b2c)"]


def migrate(*targets):
    executor = MigrationExecutor(connection)
    return executor.migrate(targets or executor.loader.graph.leaf_nodes()).apps


def test_old_steps_get_their_keys_and_old_jobs_their_agent(agent):
    try:
        jobs = migrate(("harness", "0001_initial")).get_model("harness", "Job").objects
        for kind, name in (("optimize", "router"), ("a user's own", "router"), ("create", "unsaved")):
            job = jobs.create(kind=kind, agent_name=name)
            for step in NAMES:
                job.steps.create(name=step)
    finally:
        migrate()
    ours, theirs, draft = Job.objects.order_by("pk")
    assert (ours.agent, theirs.agent, draft.agent) == (agent, agent, None)
    assert [step.key for step in ours.steps.all()] == [
        NAMES[0],
        "evaluate",
        "baseline-12",
        "round-3-try-0a1b2c",
    ]
    assert [step.key for step in theirs.steps.all()] == NAMES


def test_old_ratings_get_their_replys_version_and_day(agent):
    converse(agent, 1, 5, feedback={"rating": 0})
    agent.replies.update(created_at="2025-03-02T23:59:00Z")
    try:
        migrate(("agents", "0009_spans"))
    finally:
        migrate()
    assert thumbs.by_version(agent, date(2025, 3, 2), date(2025, 3, 2)) == {1: thumbs.Thumbs(0, 1)}
