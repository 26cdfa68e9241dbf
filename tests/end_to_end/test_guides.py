"""Each guide, from start to end: its own files and commands, with only the model scripted."""

import csv
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.helpers import calling, closed_port, eventually, live_marks, results_in, rewrite
from tests.install import Install

GUIDES = Path(__file__).parents[2] / "docs/guides"


class Guide:
    def __init__(self, name, folder):
        self.folder = folder / name
        shutil.copytree(GUIDES / name, self.folder)
        self.install = Install(folder)
        self.install.env.pop("RATCHET_MODEL")
        self.env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        self.env |= self.install.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.env["OPENAI_API_KEY"] = "none"
        blocks = re.findall(
            r"^```(\w+)\n(.*?)^```", (GUIDES / f"{name}.md").read_text(), re.DOTALL | re.MULTILINE
        )
        self.commands = [text for kind, text in blocks if kind == "sh"]
        files = [path.read_text() for path in self.folder.iterdir() if path.is_file()]
        for kind, text in blocks:
            assert kind == "sh" or any(text in file for file in files), text

    def follow(self):
        done = subprocess.run(
            ["bash", "-ec", "".join(self.commands)],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done.stdout


def test_a_retrieval_app_in_its_own_environment(tmp_path, model):
    guide = Guide("retrieval", tmp_path)
    with (guide.folder / "cases.csv").open() as file:
        topics = {row["question"]: row["tags"] for row in csv.DictReader(file)}

    def app_model(request):
        if "search words" in request.system:
            return topics[request.last] if "formal" in request.system else request.last
        on_free, on_team = re.search(r"Article: (.*), and (.*)", request.last).groups()
        return on_free if "the Free plan" in request.system else on_team

    model.script("gpt-4o-mini", app_model)
    model.script(
        "gpt-4o", rewrite("Turn the question into a few search words. Use the formal terms of a manual.")
    )
    printed = guide.follow()

    assert "By tag, worst first:" in printed and "Proven." in printed
    asked = model.received("gpt-4o")[0].material
    assert asked["prompt_name"] == "search" and "{{plan}}" in asked["other_prompts"]["AGENTS.md"]
    assert "The search found the article on" in asked["evidence"][0]["feedback"]
    assert asked["evidence"][0]["steps_with_this_prompt"]
    with tarfile.open(guide.folder / "helpdesk.tar.gz") as snapshot:
        assert b"formal terms" in snapshot.extractfile("agent_state/prompts/search.md").read()
    lacks_ratchet = subprocess.run(
        [guide.folder / ".venv/bin/python", "-c", "import django"], capture_output=True
    )
    assert lacks_ratchet.returncode == 1


def test_invoices_scored_by_field(tmp_path, model):
    def extract(request):
        assert request["response_format"]["json_schema"]["schema"]["required"]
        pattern = r"\n\n(.*), (.*)\nInvoice (.*) of (\d+)/(\d+)/(\d+)\nNet (.*)\n.*\nTo pay (.*)"
        name, city, number, day, month, year, net, total = re.search(pattern, request.last).groups()
        is_told = "year-month-day" in request.system
        return {
            "number": number,
            "date": f"{year}-{month}-{day}" if is_told else f"{day}/{month}/{year}",
            "vendor": {"name": name, "city": city},
            "total": float((total if is_told else net).replace(",", "")),
        }

    model.script("gpt-4o-mini", extract)
    guide = Guide("invoices", tmp_path)
    printed = guide.follow()

    assert "v1 scores 66.7%" in printed and "Proposal 1 is proven." in printed
    fields = re.findall(r"(\d+)% .*: (.*)", printed.partition("By field")[2])[:3]
    assert fields == [("0", "date"), ("0", "total"), ("100", "number")]
    assert guide.install.run("show_agent", "invoices")["current"] == 2


def test_logs_become_a_proven_and_approved_prompt_in_three_commands(tmp_path, model):
    model.script("gpt-4o-mini", lambda request: "Open Orders." if "next step" in request.system else "Sorry.")
    model.script(
        "gpt-4o", lambda request: live_marks(8 if "Orders" in request.material.get("reply", "") else 4)
    )
    guide = Guide("logs", tmp_path)
    printed = guide.follow()

    assert [command.split()[1] for command in guide.commands] == [
        "create_agent",
        "import_logs",
        "replay",
        "approve",
    ]
    assert "Added 48 replies from logs.jsonl. Scored 20 replies." in printed
    assert "Proposal 1 is proven." in printed and "48 unseen conversations" in printed
    assert guide.install.run("show_agent", "shop")["current"] == 2
    assert not any("example.com" in request.text for request in model.requests)

    again = guide.install.run("replay", "shop", "--prompt", guide.folder / "prompt.md", "--sample", 30)
    assert (again["verdict"], again["compared"], again["proposal"]) == ("worse", 30, 2)


@pytest.fixture
def shop(tmp_path, model):
    guide = Guide("tools", tmp_path)
    port = closed_port()
    serve, *guide.commands = (text.replace("8765", str(port)) for text in guide.commands)
    guide.log = tmp_path / "server.log"
    with guide.log.open("w") as log:
        server = subprocess.Popen(
            ["bash", "-c", f"exec {serve}"], cwd=guide.folder, env=guide.env, stdout=log
        )

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_up)
        yield guide
    finally:
        server.kill()
        server.wait()


def test_a_tool_calling_agent_on_a_real_mcp_server(shop, model):
    def agent(request):
        number = {"number": int(re.search(r"\d+", request["messages"][1]["content"])[0])}
        results = results_in(request)
        if "status" not in request["tools"][0]["function"]["description"]:
            return "I cannot see that."
        if not results:
            return calling(("get_order", number))
        return calling(("refund_order", number)) if results[-1] == "lost in the post" else results[-1]

    def describe(request):
        assert "get_order" in request.material["evidence"][0]["expected_calls"]
        better = {"name": "get_order", "description": "Look up the status of a parcel, before anything else."}
        return rewrite(request.material["prompt"]) | {"tool_descriptions": [better]}

    model.script("gpt-4o-mini", agent)
    model.script("gpt-4o", describe)
    assert "Proven." in shop.follow()

    requests = model.received("gpt-4o-mini")
    assert {tool["function"]["name"] for request in requests for tool in request["tools"]} == {
        "get_order",
        "refund_order",
    }
    assert {"shipped", "refunded"} <= {result for request in requests for result in results_in(request)}
    assert "Refunded" not in shop.log.read_text()
    assert shop.install.run("show_agent", "shop")["current"] == 2
