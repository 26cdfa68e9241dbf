"""Every page, light and dark, wide and narrow. Set RATCHET_TEST_SHOTS to a folder to keep screenshots."""

import os
from pathlib import Path

import pytest

from benchmarks.cases import revisions
from tests.browser import visit
from tests.helpers import evaluate, make_benchmark, needs, routing_cases
from tests.routes import pages_of
from tests.stories import a_busy_agent, a_race, a_week_later, an_agent_in_its_own_code, an_agent_with_logs

# Colours do not depend on the width, nor the layout on the colours, so two looks check all four.
CHECKED = [("light", 1440), ("dark", 390)]
SHOTS = os.environ.get("RATCHET_TEST_SHOTS")
LOOKS = [*CHECKED, ("dark", 1440), ("light", 390)] if SHOTS else CHECKED
AUDIT = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .map(found => `${found.id}: ${found.nodes[0].html.slice(0, 150)}`)"""


def every_page(agent, owner):
    urls = {name: url for name, url in pages_of(agent, owner).items() if "?" not in name}
    urls["chat"] = f"/agents/{agent.name}/chat/talk1/"
    if blocked := agent.proposals.filter(state="blocked").first():
        urls["blocked"] = blocked.get_absolute_url()
    assert len(urls) > 30
    return urls


def pages_of_a_week(agent):
    """Those that change most with several versions and benchmarks, live traffic, and an edit of the cases."""
    tickets = agent.benchmarks.get(name="tickets")
    revisions.revise(tickets, routing_cases(1, first=300))
    evaluate(tickets, agent.version(5))
    paths = {"overview": "", "versions": "versions/", "benchmarks": "cases/", "live": "live/"}
    paths |= {
        "compare": "compare/?old=2&new=4",
        "worst": "replies/?sort=score",
        "scoreboard": "benchmarks/tickets/",
    }
    return {"home": "/"} | {name: f"/agents/{agent.name}/{path}" for name, path in paths.items()}


@pytest.mark.parametrize("state", ["empty", "full", "own code", "race", "logs", "week"])
def test_each_page_fits_its_window_and_passes_axe(shared, agent, model, owner, page, state, tmp_path):
    axe = Path(needs(os.environ.get("RATCHET_TEST_AXE"), "axe-core (RATCHET_TEST_AXE)")).read_text()
    if state == "own code":
        urls = an_agent_in_its_own_code(tmp_path)
    elif state == "race":
        urls = a_race(agent, model)
    elif state == "week":
        urls = pages_of_a_week(a_week_later(model))
    elif state == "logs":
        urls = an_agent_with_logs(agent, model, owner)
    else:
        urls = every_page(a_busy_agent(model) if state == "full" else make_benchmark(agent, []).agent, owner)
    problems = []
    shared.serve(has_owner=True)
    page.context.add_cookies(
        [{"name": "ratchet_session", "value": owner.session.session_key, "url": shared.url}]
    )
    for name, url in urls.items():
        for scheme, width in LOOKS:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            visit(page, shared.url + url)
            if page.evaluate("document.documentElement.scrollWidth") > width:
                problems.append(f"{name} is wider than {width}")
            if (scheme, width) in CHECKED:
                page.evaluate(axe)
                problems += [f"{name}, {scheme}: {found}" for found in page.evaluate(AUDIT)]
            if SHOTS:
                page.screenshot(path=f"{SHOTS}/{state}-{scheme}-{width}/{name}.png", full_page=True)
    assert not problems, "\n".join(problems)
