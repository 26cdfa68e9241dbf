"""Is it better, is it as good, and is it safe to merge: through the real commands and workers."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import yaml
from playwright.sync_api import expect

from harness.llm.models import Price
from tests.browser import follow, press, press_twice
from tests.helpers import QUEUES, eventually, make_benchmark, right, router, routing_cases


def test_models_are_compared_and_the_cheaper_one_is_shown_to_be_as_good(install, model):
    rows = [f"Ticket {n:03} is about {QUEUES[n % 3]},{QUEUES[n % 3]}\n" for n in range(60)]
    (install.folder / "cases.csv").write_text("input,expected\n" + "".join(rows))
    model.script("agent", right), model.script("small", right)
    install.add_router()
    compared = install.run(
        "evaluate", "router", "cases", "--model", "openai/agent", "--model", "openai/small"
    )
    assert [(row["model"], row["percent"]) for row in compared["table"]] == [
        ("openai/agent", 100),
        ("openai/small", 100),
    ]
    result = install.run(
        "propose", "router", "--model", "openai/small", "--benchmark", "cases", "--no-worse-than", 5
    )
    assert (result["verdict"], result["as_good"], result["likely"], result["cases"]) == (
        "as_good",
        True,
        False,
        60,
    )
    assert result["changes"]["duration_ms"]["after"] > 0 and "cost" in result["changes"]


def test_from_the_plot_of_models_to_approving_the_cheaper_one(shared, agent, model, page, sign_up):
    make_benchmark(agent, routing_cases(60))
    model.script("agent", right), model.script("small", right), model.script("tiny", "refund")
    for name, price in {"agent": 250, "small": 40, "tiny": 10}.items():
        Price.objects.create(model=f"openai/{name}", input=price, output=4 * price)
    sign_up()
    page.goto(f"{shared.url.rstrip('/')}/agents/router/benchmarks/cases/models/")
    page.get_by_label("Models").fill("openai/agent\nopenai/small\nopenai/tiny")
    press_twice(page, "Evaluate")
    expect(page.get_by_role("heading", level=1)).to_contain_text("3 models compared on cases")
    plotted = page.evaluate(
        "Chart.getChart('chart').data.datasets.map(({data: [{x, y}]}) => [100 * x, y].map(Math.round))"
    )
    assert plotted == [[450, 100], [72, 100], [18, 33]]
    follow(page, "Test with a margin")
    expect(page.locator("#outlook")).to_contain_text(
        "A margin of 5 points takes 86 cases with 2 other models"
    )
    page.get_by_label("No worse than").fill("10")
    expect(page.locator("#outlook")).to_contain_text("A margin of 10 points takes 42 cases")
    press_twice(page, "Propose")
    expect(page.get_by_role("heading", level=1)).to_contain_text("is as good as v1, to within 10 points")
    expect(page.locator(".tile", has_text="Cost per reply")).to_contain_text("−84%")
    press(page, "Approve")
    expect(page.get_by_text("Model: openai/small")).to_be_visible()
    assert (agent.proposals.count(), len(model.received("tiny"))) == (1, 60)


def test_the_gate_needs_no_set_up_and_leaves_nothing_behind_even_when_it_is_stopped(install, model):
    (install.folder / "careful.md").write_text("Be careful.")
    (install.folder / "tmp").mkdir()
    install.env |= {
        "TMPDIR": str(install.folder / "tmp"),
        "DATABASE_URL": f"sqlite:///{install.folder}/theirs.db",
    }
    before = set(install.folder.rglob("*"))
    assert (
        install.run("gate", "cases.csv", "--base", "careful.md", "--prompt", "prompt.md", status=3)["passed"]
        is False
    )
    model.requests.clear()
    model.script("agent", lambda request: time.sleep(2) or "refund")
    process = install.start("gate", "cases.csv", "--base", "prompt.md", "--prompt", "careful.md")
    eventually(lambda: model.requests)
    process.send_signal(signal.SIGHUP)
    assert process.communicate(timeout=60)[1].endswith("Cancelled.\n") and process.returncode == 1
    assert set(install.folder.rglob("*")) == before


def test_the_manuals_workflow_fails_a_worse_prompt_and_fills_the_cache(install, model):
    manual = (Path(__file__).parents[2] / "docs/guides/pull-requests.md").read_text()
    workflow = yaml.safe_load(manual.partition("```yaml")[2].partition("```")[0])
    step = next(step for step in workflow["jobs"]["gate"]["steps"] if step.get("name") == "Gate")
    model.script("gpt-4o-mini", router)
    set_up = """
        echo "Be careful." > prompt.md
        git init -q && git add prompt.md && git -c user.name=Test -c user.email=test@example.com commit -qm Base
        echo "Guess." > prompt.md
    """
    env = os.environ | {
        "BASE": "HEAD",
        "RUNNER_TEMP": str(install.folder),
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", set_up + step["run"]], cwd=install.folder, env=env, capture_output=True
    )
    assert done.returncode == 3, done.stderr
    assert (install.folder / "summary.md").read_text().startswith("## Failed: worse")
    assert (install.folder / "gate.xml").exists() and any((install.folder / ".ratchet-cache").iterdir())
