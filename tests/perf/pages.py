"""Every page and a pipeline cycle, on a small agent and a very large one. Run: python -m tests.perf.pages"""

import os
import time
from statistics import quantiles

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402

from agents.files import new_files  # noqa: E402
from agents.live.schedule import start_cycle  # noqa: E402
from agents.models import Agent  # noqa: E402
from harness import gc_tuning  # noqa: E402
from harness.llm.library import litellm  # noqa: E402
from tests.helpers import finish, propose, rewrite, router  # noqa: E402
from tests.perf.big_agent import fill  # noqa: E402
from tests.routes import pages_of  # noqa: E402
from tests.scripted import ScriptedModel  # noqa: E402

REQUESTS = 20


def visit(client, url):
    """Return the milliseconds and the count of queries."""
    queries, started = [], time.perf_counter()
    with connection.execute_wrapper(lambda execute, *query: queries.append(1) or execute(*query)):
        assert client.get(url).status_code == 200, url
    return 1000 * (time.perf_counter() - started), len(queries)


def measure(client, name, **sizes):
    agent = Agent.create(
        name,
        new_files("Route."),
        "ada",
        model="openai/agent",
        judge_model="openai/judge",
        optimizer_model="openai/writer",
    )
    fill(agent, **sizes)
    started = time.perf_counter()
    assert finish(start_cycle(agent)).state == "done"
    print(f"{sizes}: a cycle takes {time.perf_counter() - started:.1f} s", flush=True)
    propose(agent, "Be careful.", agent.benchmarks.get())
    found = {}
    for page, url in pages_of(agent, client).items():
        times, queries = zip(*(visit(client, url) for _ in range(REQUESTS)), strict=True)
        found[page] = (quantiles(times, n=20, method="inclusive")[-1], queries[-1])
    return found


if __name__ == "__main__":
    model = ScriptedModel()
    model.script("agent", router), model.script("writer", rewrite("Route it with care."))
    os.environ["OPENAI_BASE_URL"] = model.url
    call_command("migrate", verbosity=0), litellm()
    gc_tuning.settle()  # As a web process does.
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_superuser("ada"))
    small = measure(client, "small", versions=5, scores=500, runs=150)
    large = measure(client, "large", versions=200, scores=1_000_000, runs=100_000)
    for page, (milliseconds, queries) in sorted(large.items(), key=lambda item: item[1]):
        print(
            f"{page:<44}{milliseconds:5.0f} ms (small: {small[page][0]:3.0f}) {queries:3} queries (small: {small[page][1]})"
        )
