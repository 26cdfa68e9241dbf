"""The bar of seven sections, and the pages that it leads to."""

import re

from agents.files import new_files
from agents.models import Agent
from benchmarks.views.sections import PLACES, SECTIONS
from benchmarks.views.whereabouts import ROWS
from harness.accounts.models import Access
from tests.harness.accounts.test_access import member
from tests.helpers import converse, edit, evaluate, eventually, make_benchmark, propose, routing_cases
from tests.routes import pages_of, routes

HOME = "/agents/router/"
NOT_AN_AGENTS = (
    "/($|new/|import/|activity/|proposals/$|jobs/$|jobs/workers/|settings/|account/|deleted/"
    "|login/|logout/|setup/|healthz|metrics|checklist/|example/)"
)


def links(page, bar="Sections"):
    """Each link's address and whether it is marked, by its label."""
    found = re.search(rf'<nav [^>]*aria-label="{bar}">(.*?)</nav>', page.text, re.DOTALL)
    every = re.findall(
        r'href="([^"]*)"\s+aria-current="(\w+)">(.*?)</a>', found[1] if found else "", re.DOTALL
    )
    return {" ".join(re.sub("<.*?>", "", text).split()): (url, mark == "true") for url, mark, text in every}


def row(page):
    return links(page, "Pages of this section")


def marked(page):
    return [label for label, (_, is_marked) in [*links(page).items(), *row(page).items()] if is_marked]


def test_every_route_of_an_agent_has_a_section():
    for name, path in routes():
        if name and not re.match(NOT_AN_AGENTS, path):
            assert name in PLACES, f"Add {name} to SECTIONS."
            assert path.startswith(("/agents/", *(f"/{prefix}" for prefix in ROWS))), f"Add {path} to ROWS."


def test_every_page_of_an_agent_has_the_seven_sections_and_marks_one(owner, agent, benchmark):
    evaluate(benchmark), converse(agent, 1, 5), propose(agent, "Be careful.").reject("ada", "")
    for name, url in pages_of(agent, owner).items():
        if name in PLACES and name != "import_agent":
            bar = links(owner.get(url))
            assert list(bar) == list(SECTIONS) and sum(mark for _, mark in bar.values()) == 1, name


def test_rows_outside_the_agents_address_mark_their_own_section(owner, agent, benchmark):
    evaluation = evaluate(benchmark)
    job = agent.jobs().get()
    for page in (evaluation, job, job.traces.first()):
        assert marked(owner.get(page.get_absolute_url())) == ["Results", "cases", "Scoreboard"]
    assert marked(owner.get(benchmark.cases().first().get_absolute_url())) == ["Cases", "cases"]
    assert marked(owner.get("/import/?name=router")) == ["Prompt", "Versions"]
    assert not links(owner.get("/import/")) and not links(owner.get("/jobs/"))


def test_a_trace_outside_a_job_stands_with_what_made_it(owner, agent, api):
    api.post(
        "/v1/chat/completions",
        {"model": "router", "messages": [{"role": "user", "content": "Hi"}]},
        "application/json",
    )
    trace = eventually(agent.traces.first)
    assert marked(owner.get(trace.get_absolute_url())) == ["Live", "Replies"]
    owner.post(f"{HOME}playground/", {"message": "Hi", "old": 1, "new": 1})
    assert marked(owner.get(agent.traces.last().get_absolute_url())) == ["Prompt", "Playground"]


def test_a_question_a_refusal_and_a_missing_page_keep_the_bar(owner, agent, benchmark):
    question = owner.post(f"{HOME}benchmarks/cases/delete/")
    assert "Go ahead?" in question.text and marked(question) == ["Cases", "cases", "Options"]
    refusal = member(Access.VIEWER).post(f"/proposals/{propose(agent, 'Be careful.').pk}/approve/")
    assert refusal.status_code == 403 and marked(refusal) == ["Proposals 1"]
    assert marked(owner.get(f"{HOME}v99/")) == ["Prompt", "Versions"]
    for url in ("/agents/nobody/", f"/jobs/{10**30}/"):
        assert owner.get(url).status_code == 404


def test_cases_and_results_stay_on_the_same_benchmark(owner, agent, benchmark):
    make_benchmark(agent, routing_cases(3), name="other")
    other = f"{HOME}benchmarks/other/"
    assert links(owner.get(f"{other}cases/"))["Results"][0] == other
    health = owner.get(f"{other}health/")
    assert links(health)["Cases"][0] == f"{other}cases/"
    assert row(health)["cases"][0] == f"{HOME}benchmarks/cases/health/"


def test_cases_leads_to_advice_then_to_the_only_benchmark_then_to_a_list(owner, agent):
    for section in ("cases", "results"):
        assert f"has no {section} yet" in owner.get(f"{HOME}{section}/").text
    make_benchmark(agent, routing_cases(3), name="few")
    assert owner.get(f"{HOME}cases/").url == f"{HOME}benchmarks/few/cases/"
    evaluate(make_benchmark(agent, routing_cases(), name="many"))
    listed = owner.get(f"{HOME}cases/?sort=-cases").context["rows"]
    assert [(found["name"], found["cases"]) for found in listed] == [("many", 30), ("few", 3)]
    assert owner.get(f"{HOME}results/").url == f"{HOME}benchmarks/many/"


def test_compare_takes_the_current_version_and_the_one_before(owner, agent):
    assert "v1 is the only version" in owner.get(f"{HOME}compare/").text
    edit(agent, "Second."), edit(agent, "Third.")
    assert owner.get(f"{HOME}compare/").url == f"{HOME}compare/?old=2&new=3"
    assert owner.get(f"{HOME}compare/?new=1").url == f"{HOME}compare/?new=2&old=1"


def test_compare_stays_on_the_benchmark(owner, agent, benchmark):
    other = make_benchmark(agent, routing_cases(3), name="other")
    for version in (agent.current, edit(agent, "Second.")):
        evaluate(benchmark, version), evaluate(other, version)
    for chosen in (benchmark, other):
        url = row(owner.get(chosen.get_absolute_url()))["Compare"][0]
        assert marked(owner.get(url, follow=True)) == ["Results", chosen.name, "Compare"]


def test_an_agents_proposals_are_its_own(owner, agent):
    own = propose(agent, "Be careful.")
    propose(Agent.create("other", new_files("Hi."), "ada"), "Hello.")
    page = owner.get(f"{HOME}proposals/?agent=other")
    assert list(page.context["page"]) == [own] and marked(page) == ["Proposals 1"]
