import io
import json
from collections import deque

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.core.management import call_command
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import Client
from hypothesis import settings

from agents.files import new_files
from agents.models import Agent, ApiKey
from harness import secrets
from harness.llm import gateway, habits, pace, pacing
from tests.banks import by_queue
from tests.helpers import make_benchmark, router, routing_cases
from tests.scripted import ScriptedModel

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# Django would make these again after each test, and Ratchet reads neither.
post_migrate.disconnect(create_contenttypes)
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """The API's threads keep their connections, and PostgreSQL drops no database that has any."""
    yield
    if connection.vendor == "postgresql":
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
            cursor.execute(f"SELECT pg_terminate_backend(pid) FROM {others}")


@pytest.fixture(autouse=True)
def own_secrets(monkeypatch):
    """A process hides a secret for as long as it lives, and some tests' secrets are other tests' words."""
    monkeypatch.setattr(secrets, "_known", set(secrets._known))
    monkeypatch.setattr(secrets, "_opened", set())


@pytest.fixture
def model(monkeypatch):
    server = ScriptedModel()
    server.script("agent", router)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("RATCHET_EMBEDDING_MODEL", "openai/embedder")
    monkeypatch.setattr(gateway, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(pace, "WINDOW", 0.01)
    monkeypatch.setattr(pacing, "_gates", {})
    monkeypatch.setattr(habits, "_unsaved", deque())
    yield server
    server.close()


@pytest.fixture(params=["direct", "litellm"])
def transport(request, monkeypatch):
    """Run the test through each."""
    monkeypatch.setenv("RATCHET_TRANSPORT", request.param)
    return request.param


@pytest.fixture
def embedder(model):
    model.script("embedder", by_queue)
    return model.embedded


@pytest.fixture
def agent(transactional_db, model):
    return Agent.create("router", new_files("Route the ticket."), "ada", model="openai/agent")


@pytest.fixture
def benchmark(agent):
    return make_benchmark(agent, routing_cases())


@pytest.fixture
def owner(transactional_db, client, django_user_model):
    client.force_login(django_user_model.objects.create_superuser("ada"))
    return client


@pytest.fixture
def api(agent):
    return Client(headers={"Authorization": f"Bearer {ApiKey.issue(agent)[1]}"})


@pytest.fixture
def command(transactional_db):
    """Run a command that needs no worker in this process, and return its JSON."""

    def run(*arguments):
        out = io.StringIO()
        try:
            call_command(*map(str, arguments), "--json", stdout=out, stderr=io.StringIO())
        except SystemExit as exit:
            assert exit.code == 1 and "error" in json.loads(out.getvalue())
        return json.loads(out.getvalue())

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "end_to_end":
            item.add_marker("slow")
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker("database")
