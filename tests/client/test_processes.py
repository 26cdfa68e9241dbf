"""Apps in processes of their own. RATCHET_TEST_CLIENT_PYTHON names another Python to run them with."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agents.models import Reply
from tests.client.proxy import forward, hang

PYTHON = os.environ.get("RATCHET_TEST_CLIENT_PYTHON", sys.executable)
START = """
import asyncio, multiprocessing, os, sys, threading
from ratchet_client import Client, exit_hooks

ratchet = Client(os.environ["URL"], os.environ["KEY"], timeout=30)
exit_hooks.EXIT_SECONDS = 30

def answer(name):
    prompt = asyncio.run(ratchet.prompt_async("router", name))
    assert prompt.source == "server" and prompt.messages("Hi", customer=name)
    ratchet.report(prompt, "Hi", name)
"""


@pytest.fixture
def run_app(proxy, tmp_path):
    def run(code):
        (tmp_path / "app.py").write_text(START + code)
        env = {"URL": proxy.url, "KEY": proxy.key, "PYTHONPATH": str(Path(__file__).parents[2] / "client")}
        # -S leaves out every installed package.
        command = [PYTHON, "-S", tmp_path / "app.py"]
        app = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        assert app.returncode == 0 and "Traceback" not in app.stderr, app.stderr
        return app.stderr

    return run


def texts():
    return sorted(Reply.objects.values_list("text", flat=True))


def test_what_is_queued_at_exit_is_sent(run_app):
    assert run_app("answer('last')") == "" and texts() == ["last"]


def test_a_hung_server_does_not_keep_an_app_from_ending(run_app, proxy):
    proxy.fault = lambda request: hang(request) if request.body else forward(request)
    assert "dropped, unsent" in run_app("exit_hooks.EXIT_SECONDS = 0.1\nanswer('last')")


FORK_WITH_LOCKS_HELD = """
prompt = ratchet.prompt("router", "parent")
state = ratchet._state
held, released = threading.Event(), threading.Event()

def hold():
    with state.outbox.lock, state.fetcher.workers.lock, ratchet._cache.lock:
        ratchet.report(prompt, "Hi", "parent")
        held.set()
        released.wait()

threading.Thread(target=hold).start()
held.wait()
for is_idle in (True, False):
    if os.fork() == 0:
        sys.exit(None if is_idle else answer("child"))
    assert os.wait()[1] == 0
released.set()
"""


def test_a_child_neither_waits_for_its_parents_locks_nor_sends_its_queue(run_app, proxy):
    run_app(FORK_WITH_LOCKS_HELD)
    assert texts() == ["child", "parent"] and sum(path.endswith("/replies") for path in proxy.requests) == 2


CHILDREN = """
if __name__ == "__main__":
    answer("parent")
    for method in ("fork", "forkserver", "spawn"):
        child = multiprocessing.get_context(method).Process(target=answer, args=(method,))
        child.start()
        child.join()
    pool = multiprocessing.get_context("fork").Pool(2)
    pool.map(answer, ["pool 1", "pool 2"])
    pool.close()
    pool.join()
"""


def test_the_reports_of_multiprocessing_children_arrive(run_app):
    run_app(CHILDREN)
    assert texts() == ["fork", "forkserver", "parent", "pool 1", "pool 2", "spawn"]
