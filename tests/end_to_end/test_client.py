"""An app with nothing but the built client installed, whose server is killed and started again."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from agents.models import ApiKey, Feedback, Reply
from tests.helpers import eventually
from tests.kills import family, kill

CLIENT = Path(__file__).parents[2] / "client"
APP = """
import itertools, json, pathlib, sys, time
from ratchet_client import Client

ratchet = Client(*sys.argv[1:])
for number in itertools.count():
    if pathlib.Path("stop").exists():
        sys.exit(not ratchet.flush(60))
    message = f"Ticket {number}"
    prompt = ratchet.prompt("router", conversation=number // 3, fallback="fallback.md")
    reply = prompt.render(customer="Bo")
    reply_id = ratchet.report(prompt, message=message, reply=reply)
    ratchet.feedback(reply_id, "up")
    print(json.dumps([reply_id, prompt.source, prompt.conversation]), flush=True)
    time.sleep(0.02)
"""


def install_client(folder):
    def python(*arguments, cwd=folder):
        subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=cwd, check=True, capture_output=True)

    python("hatchling", "build", "--target", "wheel", "--directory", folder, cwd=CLIENT)
    python("venv", "--without-pip", "venv")
    python("pip", "--python", "venv/bin/python", "install", "--no-index", *folder.glob("*.whl"))
    (packages,) = folder.glob("venv/lib/*/site-packages")
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"ratchet_client"}
    assert (packages / "ratchet_client/py.typed").exists()
    return folder / "venv/bin/python"


def test_an_app_answers_while_its_server_is_killed_and_every_reply_is_stored_once(shared, agent, tmp_path):
    command = [install_client(tmp_path), "-I", "-c", APP]
    (tmp_path / "fallback.md").write_text("Help {{customer}}.")
    shared.serve(has_owner=True)
    command += [shared.url, ApiKey.issue(agent)[1]]
    log = tmp_path / "answers.jsonl"
    apps = []

    def start_app():
        with log.open("a") as out:
            apps.append(subprocess.Popen(command, cwd=tmp_path, stdout=out))

    def answers():
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]]

    def wait_for(source):
        before = len(answers())
        eventually(lambda: [answer[1] for answer in answers()[before:]].count(source) >= 20)

    try:
        start_app()
        wait_for("server")
        processes = [psutil.Process(shared.server.pid), *family(shared)]
        kill(*processes)
        psutil.wait_procs(processes, 10)
        wait_for("cache")
        start_app()
        wait_for("fallback")
        shared.serve("--port", urlsplit(shared.url).port, has_owner=True)
        wait_for("server")
        (tmp_path / "stop").touch()
        assert [app.wait(90) for app in apps] == [0, 0]
    finally:
        for app in apps:
            app.kill()

    given = answers()
    stored = Reply.objects.values_list("public_id", "version__number")
    assert sorted(stored) == sorted((id, None if source == "fallback" else 1) for id, source, _ in given)
    assert Feedback.objects.filter(name="rating").count() == len(given)
    in_outage = {key for _, source, key in given if source != "server"}
    assert not Reply.objects.filter(conversation__key__in=in_outage, counts=True).exists()
