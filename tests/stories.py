"""Agents with a history, made through the real evaluator and a scripted model."""

import json
import random
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.timezone import now

from agents import connections
from agents.audit import job as audit
from agents.files import MESSAGE_TEMPLATE, RESPONSE_SCHEMA, new_files
from agents.live import conversations, dimension_drafts
from agents.live.scoring import score_waiting
from agents.models import Agent, ApiKey, Feedback, Secret, Tally, Usage
from agents.themes import job as themes
from benchmarks.cases import live_cases
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.marking import Marking
from benchmarks.replay import start as replays
from harness.llm.models import Price
from harness.programs.program import Program
from tests.banks import better_with_few_examples, by_queue, luck
from tests.helpers import (
    converse,
    cycle,
    edit,
    evaluate,
    finish,
    judge_by_number,
    live_marks,
    make_benchmark,
    on_trial,
    optimize,
    propose,
    race,
    rewrite,
    right,
    routing_cases,
    use_models,
)
from tests.logs import helpful, judge_of_help

INVOICE_APP = r"""
import re

def run(case):
    found = re.search(r"(.*)\nInvoice (.*) of (.*)\nNet (.*)\n.*\nTo pay (.*)", case["input"])
    head, number, date, net, total = found.groups()
    print("Reading", number)
    name, city = head.split(", ")
    vendor = {"name": name, "city": city} if number != "INV-1047" else {}[name]
    if "year-month-day" in case["prompt"]:
        date, net = "-".join(reversed(date.split("/"))), total
    reply = {"number": number, "date": date, "vendor": vendor, "total": float(net.replace(",", ""))}
    return {"reply": reply, "steps": [{"prompt": "layout", "output": head}], "tokens": 240, "cost": 0.0002}
"""


def by_skill(request):
    """The prompt says how many tickets in a hundred it gets right. The small model gets fewer."""
    skill = int(request.system.split()[-1].rstrip(".")) - 20 * (request["model"] == "small")
    return right(request) if random.Random(request.last + request.system).random() * 100 < skill else "other"


def thirty_versions(benchmark, model):
    """v17 is truly the best. Every version is measured on two priced models."""
    agent = benchmark.agent
    for number in range(2, 31):
        skill = 100 if number == 17 else 20 + number
        edit(agent, f"Route the ticket, take {number}. Skill {skill}.")
    for name, price in (("small", 10), ("agent", 100)):
        model.script(name, lambda r: by_skill(r) if "Skill" in r.system else "refund")
        Price.objects.create(model=f"openai/{name}", input=price, output=price)
        use_models(benchmark.agent, model=f"openai/{name}")
        for version in benchmark.agent.numbered.reverse():
            evaluate(benchmark, version)


LONG = "Pneumonoultramicroscopicsilicovolcanoconiosis" * 6
CHINESE = "我的包裹到现在还没有送到，请问什么时候可以退款？订单页面一直显示运输中。"


def a_busy_agent(model):
    """Something on every page, with very long and Chinese text."""
    models = {"model": "openai/wordy", "judge_model": "openai/judge", "optimizer_model": "openai/writer"}
    prompt = f"你是一家网店的客服。{CHINESE}\n\n{LONG}"
    agent = Agent.create(f"shop-{LONG}"[:80], new_files(prompt), "ada", description=CHINESE + LONG, **models)
    answer = f"**{CHINESE}**\n\n1. Open `orders`\n2. {LONG}"
    model.script("wordy", lambda r: right(r) if "careful" in r.system and "7" not in r.last else answer)
    model.script("judge", lambda r: live_marks(3 + len(model.requests) % 4, CHINESE + LONG))
    model.script("writer", rewrite(f"{prompt}\nBe careful.", f"{CHINESE} {LONG}"))
    cases = [
        replace(case, input=f"{(CHINESE, LONG, '')[n % 3]} {case.input}")
        for n, case in enumerate(routing_cases())
    ]
    benchmark = make_benchmark(agent, cases, name=LONG[:60].lower())
    optimize(benchmark, rounds=1)
    agent.proposals.get().approve(LONG[:100], confirmed=True)
    finish()
    agent.refresh_from_db()
    on_trial(agent, f"{prompt}\nBe brief and careful.")
    for number in range(30):
        conversations.say(agent, f"chat:talk{number}", (CHINESE, LONG)[number % 2]).give_feedback(
            "rating", number % 2
        )
    cycle(agent)
    finish(audit.start(agent, []))
    propose(agent, f"{prompt}\nYour replies are graded, so aim for a score of 9.")
    propose(agent, f"{prompt}\nGuess.", agent.benchmarks.get())
    Secret.store(agent, LONG[:90].upper(), "a-value-of-sorts")
    ApiKey.issue(agent, CHINESE)
    return agent


def an_agent_with_logs(agent, model, owner):
    """The pages of logs, themes, replays and right answers, by name."""
    use_models(agent, judge_model="openai/judge")
    model.script("agent", lambda request: "No." if "1" in request.last else helpful(request))
    model.script("judge", judge_of_help)
    model.script("embedder", by_queue)
    topics = [f"refund {CHINESE}", f"lost {LONG}", "close my account, and write to kim@example.com"]
    lines = [
        json.dumps(
            {"message": f"Ticket {n} is about {topics[n % 3]}", "reply": LONG, "rating": n % 2, "host": "a"}
        )
        for n in range(40)
    ]
    for _ in range(2):
        file = SimpleUploadedFile(f"{LONG[:80]}.jsonl", "\n".join([*lines, "{broken"]).encode())
        preview = owner.post("/agents/router/logs/", {"file": file}).url
        if not agent.replies.exists():
            owner.post(preview, {"mask": "on", "sample": 30})
            finish()
    finish(themes.start(agent))
    live_cases.from_replies(agent, list(agent.replies.all()[:4]), "from-live")
    replayed = propose(agent, "Route the ticket. Give steps.")
    finish(replays.replay(replayed))
    urls = {name: f"/agents/router/{name}/" for name in ("logs", "themes", "replies", "live")}
    return urls | {
        "preview": preview,
        "theme": f"/agents/router/replies/?theme={agent.themes.first().pk}",
        "reply": agent.replies.first().get_absolute_url(),
        "answers": "/agents/router/benchmarks/from-live/cases/answers/",
        "replayed": replayed.get_absolute_url(),
        "unmeasured": propose(agent, "Route the ticket well.").get_absolute_url(),
    }


def an_agent_in_its_own_code(folder):
    """Return the pages that show variables, fields, steps and crashes, by name."""
    guide = Path(__file__).parents[1] / "docs/guides/invoices"
    (folder / "app.py").write_text(INVOICE_APP)
    files = new_files((guide / "prompt.md").read_text()) | {
        MESSAGE_TEMPLATE: (guide / "message.md").read_text(),
        RESPONSE_SCHEMA: (guide / "schema.json").read_text(),
        "prompts/layout.md": "Say which lines of the scan are the invoice's head.",
    }
    agent = Agent.create("invoices", files, "ada")
    connections.set_target(
        agent, Program(address=f"{folder}/app.py:run", python=sys.executable).as_function(), "ada"
    )
    marking = Marking("fields", files[RESPONSE_SCHEMA])
    drafts = CaseFile((guide / "cases.jsonl").read_bytes(), "cases.jsonl", marking=marking).read().drafts
    benchmark = make_benchmark(agent, drafts)
    evaluation = evaluate(benchmark)
    proposal = propose(agent, (guide / "better.md").read_text(), benchmark)
    return {
        "overview": agent.get_absolute_url(),
        "evaluation": evaluation.get_absolute_url(),
        "field": evaluation.get_absolute_url() + "?field=total&show=lost",
        "proposal": proposal.get_absolute_url(),
        "trace": evaluation.runs.filter(error="")[0].trace.get_absolute_url(),
        "crash": evaluation.runs.exclude(error="")[0].trace.get_absolute_url(),
        "case": f"/cases/{benchmark.cases()[0].pk}/",
        "case_page": benchmark.cases()[0].get_absolute_url(),
    } | {name: f"/agents/invoices/{name}/" for name in ("playground", "settings", "target", "propose")}


def a_race(agent, model):
    """Return the pages that show a plot, a bank, shared feedback and drafted dimensions, by name."""
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("embedder", by_queue)
    model.script(
        "agent", lambda r: right(r) if "careful" in r.system and luck(r) > 85 else better_with_few_examples(r)
    )
    model.script("optimizer", rewrite("Route the ticket, and be careful."), rewrite("Shout."))
    cases = [
        replace(case, input=f"{(CHINESE, LONG, '')[n % 4 % 3]} {case.input}")
        for n, case in enumerate(routing_cases(150))
    ]
    job = race(make_benchmark(agent, cases), share_feedback=True)
    proposal = agent.proposals.get(pk=job.result["proposal"])
    model.script("optimizer", {"dimensions": [{"name": "Right queue", "weight": 2, "description": LONG}]})
    return {
        "job": job.get_absolute_url(),
        "proposal": proposal.get_absolute_url(),
        "candidate": proposal.candidate.get_absolute_url(),
        "baseline": proposal.challenges.get().before.get_absolute_url(),
        "benchmark": agent.benchmarks.get().get_absolute_url(),
        "overview": agent.get_absolute_url(),
        "dimensions": finish(dimension_drafts.start(agent)).result["link"],
    }


def a_week_later(model):
    """90 cases and five versions, of which v2 is the best and v4 is current, with ten days of live traffic."""
    agent = Agent.create(
        "support",
        new_files("Route the ticket. Skill 40."),
        "ada",
        model="openai/agent",
        judge_model="openai/judge",
    )
    model.script("agent", by_skill), model.script("judge", judge_by_number)
    cases = [replace(case, tags=[case.rubric.expected]) for case in routing_cases(90)]
    benchmark = make_benchmark(agent, cases, name="tickets")
    evaluate(benchmark)
    for hint, skill in [("Name the queue.", 100), ("Be brief.", 88), ("Be friendly.", 45), ("Think.", 70)]:
        evaluate(benchmark, edit(agent, f"Route the ticket. {hint} Skill {skill}."))
    evaluate(make_benchmark(agent, routing_cases(3, first=200), name="escalations"))
    agent.roll_back(agent.version(4), "ada")
    for age in range(9, -1, -1):
        number, usual = (2, 8) if age > 5 else (4, 5)
        for n in range(4 + age % 3):
            converse(agent, number, usual + n % 3 - 1, feedback={"rating": int(n % 3 > 0 or age > 5)})
        score_waiting()
        moment = now() - timedelta(days=age)
        agent.replies.filter(created_at__date=now().date()).update(created_at=moment)
        for totals in (Tally, Usage):
            totals.objects.filter(day=now().date()).update(day=moment.date())
    Feedback.copy_from_replies()
    return agent
