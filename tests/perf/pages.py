"""Every page and a pipeline cycle, on a small agent and a very large one. Run: python -m tests.perf.pages

Pages are timed over HTTP, from a running `serve`, and so is each panel that a page fetches after it has come.
Every round asks for each once, so that a slow spell of the machine is shared out as it would be among real visits.
A fixed loop shows how much the machine's speed varied.
"""

import os
import time
from http.client import HTTPConnection
from statistics import median, quantiles
from urllib.parse import urlsplit

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402

from agents.files import new_files  # noqa: E402
from agents.live.schedule import start_cycle  # noqa: E402
from agents.models import Agent  # noqa: E402
from harness.llm.library import litellm  # noqa: E402
from tests.helpers import finish, propose, rewrite, router  # noqa: E402
from tests.install import Install  # noqa: E402
from tests.perf.big_agent import fill  # noqa: E402
from tests.routes import pages_of, panel_of  # noqa: E402
from tests.scripted import ScriptedModel  # noqa: E402

ROUNDS = 60
PANEL = ", its panel"
TARGET_MS = 100


def milliseconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - started)


def fixed_loop():
    """In small pieces, since getting fresh memory from the system varies in a way that pages do not."""
    for _ in range(20):
        sorted(str(number) for number in range(1_000))


def make_agent(name, **sizes):
    models = {"model": "openai/agent", "judge_model": "openai/judge", "optimizer_model": "openai/writer"}
    agent = Agent.create(name, new_files("Route."), "ada", **models)
    fill(agent, **sizes)
    started = time.perf_counter()
    assert finish(start_cycle(agent)).state == "done"
    print(f"{sizes}: a cycle takes {time.perf_counter() - started:.1f} s", flush=True)
    propose(agent, "Be careful.", agent.benchmarks.get())
    return agent


def count_queries(client, url):
    queries = []
    with connection.execute_wrapper(lambda execute, *query: queries.append(1) or execute(*query)):
        client.get(url)
    return len(queries)


def panels_of(client, urls):
    found = {page: panel_of(client.get(url)) for page, url in urls.items()}
    return {page + PANEL: url for page, url in found.items() if url}


def time_pages(address, session, urls):
    """Return each page's times by its name, and the fixed loop's."""
    server = HTTPConnection(urlsplit(address).netloc)

    def visit(url):
        server.request("GET", url, headers={"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}"})
        response = server.getresponse()
        assert response.status == 200 and response.read(), url

    times = {page: [] for page in urls}
    loops = []
    for _ in range(ROUNDS):
        for page, url in urls.items():
            times[page].append(milliseconds(visit, url))
            loops.append(milliseconds(fixed_loop))
    return times, loops


def report(times, loops, queries, small_queries):
    slow = {page: quantiles(own, n=20, method="inclusive")[-1] for page, own in times.items()}
    print(f"{'':<44}  p95 median  first  queries (on a small agent)")
    for page in sorted(slow, key=slow.get):
        figures = f"{slow[page]:5.0f}{median(times[page]):7.0f}{times[page][0]:7.0f}"
        print(f"{page:<44}{figures}  {queries[page]} ({small_queries.get(page, '–')})")
    within = sum(value <= TARGET_MS for value in slow.values())
    print(f"{within} of {len(slow)} pages and panels answer within {TARGET_MS} ms at the 95th percentile")
    for page in times:
        if page + PANEL in times:
            both = map(sum, zip(times[page], times[page + PANEL], strict=True))
            print(f"{page} and then its panel: {median(both):.0f} ms at the median")
    print(
        f"The fixed loop took {min(loops):.1f} ms at best, and {median(loops) / min(loops):.1f} times that as a rule"
    )


if __name__ == "__main__":
    model = ScriptedModel()
    model.script("agent", router), model.script("writer", rewrite("Route it with care."))
    os.environ["OPENAI_BASE_URL"] = model.url
    call_command("migrate", verbosity=0), litellm()
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_superuser("ada"))
    small = pages_of(make_agent("small", versions=5, scores=500, runs=150), client)
    small |= panels_of(client, small)
    small_queries = {page: count_queries(client, url) for page, url in small.items()}
    large = pages_of(make_agent("large", versions=200, scores=1_000_000, runs=100_000), client)
    large |= panels_of(client, large)
    queries = {page: count_queries(client, url) for page, url in large.items()}
    install = Install(settings.HOME)
    install.share_database()
    try:
        install.serve(has_owner=True)
        report(*time_pages(install.url, client.session.session_key, large), queries, small_queries)
    finally:
        install.stop()
