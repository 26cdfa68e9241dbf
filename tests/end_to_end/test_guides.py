"""Each guide, from start to end: its own files and commands, with only the model scripted."""

import csv
import itertools
import re
import shutil
import subprocess
import tarfile

from tests.guides import EXAMPLE, Guide
from tests.helpers import calling, eventually, live_marks, needs, results_in, rewrite

with (EXAMPLE / "cases.csv").open() as file:
    QUEUES = {row["input"]: row["expected"] for row in csv.DictReader(file)}


def test_a_first_agent_gets_an_unproven_edit_and_then_a_proven_rewrite(tmp_path, model):
    def route(request):
        queue = QUEUES[request.last]
        is_told = "sending goods back" in request.system or queue in request.last.lower()
        if "exchange" in request.system and "back" in request.last:
            return queue
        return queue if is_told or queue not in ("return", "stock") else "shipping"

    def explain(request):
        meanings = "Use return for sending goods back, and stock for whether goods can be had."
        return rewrite(f"{request.material['prompt']}{meanings}")

    model.script("gpt-4o-mini", route)
    model.script("gpt-4o", explain)
    guide = Guide("first-agent", tmp_path)
    guide.follow()

    with tarfile.open(guide.folder / "router.tar.gz") as snapshot:
        assert b"sending goods back" in snapshot.extractfile("agent_state/AGENTS.md").read()


def test_a_cheaper_model_is_as_good_and_a_shorter_prompt_is_not_shown_to_be(tmp_path, model):
    def wrong_on(*words):
        def route(request):
            missed = words if "online shop" in request.system else (*words, "captcha", "PayPal")
            return "stock" if any(word in request.last for word in missed) else QUEUES[request.last]

        return route

    model.script("gpt-4o-mini", wrong_on("gift", "customs", "jeans"))
    model.script("gpt-4.1-nano", wrong_on("gift", "customs", "mattress"))
    guide = Guide("cheaper-model", tmp_path)
    guide.follow()

    shown = guide.install.run("show_agent", "router")
    assert (shown["current"], shown["model"]) == (2, "openai/gpt-4.1-nano")


def test_the_gate_fails_a_pull_request_and_passes_its_fix(tmp_path, model):
    def route(request):
        if "If in doubt" in request.system and "back" in request.last:
            return "shipping"
        return QUEUES[request.last]

    model.script("gpt-4o-mini", route)
    guide = Guide("pull-requests", tmp_path)
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nname = Test\nemail = test@example.com\n")
    guide.env["GIT_CONFIG_GLOBAL"] = str(settings)
    guide.follow()

    assert len(model.received("gpt-4o-mini")) == 3 * len(QUEUES)


def test_live_replies_become_a_rewrite_that_wins_its_trial(tmp_path, model):
    needs(shutil.which("curl"), "curl")
    wobble = itertools.cycle([0, 0.5, 1])

    def judge_or_rewrite(request):
        if "reply" not in request.material:
            return rewrite(f"{request.material['prompt']}Always give the next step.")
        return live_marks((9 if "Orders" in request.material["reply"] else 2) + next(wobble))

    model.script("gpt-4o-mini", lambda request: "Open Orders." if "next step" in request.system else "Sorry.")
    model.script("gpt-4o", judge_or_rewrite)
    guide = Guide("live", tmp_path)
    guide.follow(until="ratchet serve")
    guide.install.shell('AgentSettings.objects.update(cron="", next_cycle_at=None)')
    with guide.serving(8000):
        while guide.steps:
            guide.follow(until="run_pipeline")
            eventually(lambda: not guide.install.run("show_agent", "shop")["backlog"]["replies"])

    assert guide.install.run("show_agent", "shop")["current"] == 2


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
    guide.follow()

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
    guide.follow()

    assert guide.install.run("show_agent", "invoices")["current"] == 2


def test_logs_become_a_proven_and_approved_prompt_in_three_commands(tmp_path, model):
    model.script("gpt-4o-mini", lambda request: "Open Orders." if "next step" in request.system else "Sorry.")
    model.script(
        "gpt-4o", lambda request: live_marks(8 if "Orders" in request.material.get("reply", "") else 4)
    )
    guide = Guide("logs", tmp_path)
    guide.follow()

    assert guide.install.run("show_agent", "shop")["current"] == 2
    assert not any("example.com" in request.text for request in model.requests)

    again = guide.install.run("replay", "shop", "--prompt", guide.folder / "prompt.md", "--sample", 30)
    assert (again["verdict"], again["compared"], again["proposal"]) == ("worse", 30, 2)


def test_a_tool_calling_agent_on_a_real_mcp_server(tmp_path, model):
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
    shop = Guide("tools", tmp_path)
    with shop.serving(8765):
        shop.follow()

    requests = model.received("gpt-4o-mini")
    assert {tool["function"]["name"] for request in requests for tool in request["tools"]} == {
        "get_order",
        "refund_order",
    }
    assert {"shipped", "refunded"} <= {result for request in requests for result in results_in(request)}
    assert "Refunded" not in shop.log.read_text()
    assert shop.install.run("show_agent", "shop")["current"] == 2
