import re
from collections import Counter
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Agent, Proposal, Trace
from benchmarks import example
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from harness.jobs.models import Job
from tests.forms import press, words
from tests.helpers import edit, evaluate, finish, make_benchmark, optimize, propose, right, routing_cases
from tests.routes import panel_of

MARKUP = "<img src=x onerror=alert(1)>"


def crawl(client):
    """Follow every link, visiting at most three pages for each kind of address and each choice in a query."""
    queue, seen, shapes = ["/"], {"/"}, Counter()
    while queue:
        url = queue.pop(0)
        response = client.get(url, follow=True)
        assert response.status_code == 200, url
        if "html" not in response["Content-Type"]:
            continue
        panel = panel_of(response)
        text = response.text + (client.get(panel).text if panel else "")
        yield url, text
        for link in map(unescape, re.findall(r'<a [^>]*?href="([/?][^"#]*)', text)):
            link = url.partition("?")[0] + link if link.startswith("?") else link
            path, _, query = re.sub(r"\d+", "N", link).partition("?")
            choices = [(path, choice) for choice in query.split("&")]
            if link not in seen and min(shapes[choice] for choice in choices) < 3:
                seen.add(link), queue.append(link)
                shapes.update(choices)


def test_every_link_works_and_text_stays_text(owner, agent, model):
    model.script("agent", lambda r: right(r) if len(r["messages"]) > 2 else MARKUP)
    drafts = [Draft(f"{MARKUP} {d.input}", d.rubric, tags=[MARKUP]) for d in routing_cases()]
    benchmark = make_benchmark(agent, [*drafts, Draft("Odd one", Rubric.expecting(MARKUP))])
    edit(agent, MARKUP)
    propose(agent, "Unmeasured " + MARKUP)
    Proposal.objects.get(pk=optimize(benchmark).result["proposal"]).approve(MARKUP)
    finish()
    revisions.revise(benchmark, remove=list(benchmark.cases()[:1]))
    pages = dict(crawl(owner))
    assert len(pages) > 40
    assert not [url for url, text in pages.items() if "<img src=x" in text]


def test_a_score_leads_to_its_runs_and_traces(owner, benchmark):
    evaluation = evaluate(benchmark)
    assert f'href="{evaluation.get_absolute_url()}"><b>33%' in owner.get(benchmark.get_absolute_url()).text
    page = "".join(owner.get(evaluation.get_absolute_url(), {"page": number}).text for number in (1, 2))
    assert all(f'href="{trace.get_absolute_url()}"' in page for trace in Trace.objects.all())


@pytest.mark.parametrize(
    "url", ["/", "/jobs/", "/proposals/", "/agents/router/versions/", "/agents/router/benchmarks/cases/"]
)
def test_lists_take_no_more_queries_as_they_grow(owner, agent, benchmark, url):
    counts = []
    evaluate(benchmark, agent.current)
    for n in range(3):
        propose(agent, f"Proposal {n}."), evaluate(benchmark, edit(agent, f"Version {n}."))
        with CaptureQueriesContext(connection) as queries:
            owner.get(url)
        counts.append(len(queries))
    assert len(set(counts)) == 1


@pytest.mark.parametrize("url", ["/", "/proposals/", "/agents/router/"])
def test_lists_of_proven_and_outdated_proposals_take_no_more_queries_as_they_grow(
    owner, agent, benchmark, url
):
    def queries_with_one_more(n):
        Proposal.objects.filter(pk=propose(agent, f"Proposal {n}.", benchmark).pk).update(verdict="proven")
        with CaptureQueriesContext(connection) as queries:
            page = owner.get(url)
        return len(queries), page.text.count(">proven<"), page.text.count(">outdated<")

    count = queries_with_one_more(0)[0]
    assert queries_with_one_more(1) == (count, 2, 0)
    edit(agent, "Second.")
    count = queries_with_one_more(2)[0]
    Proposal.objects.filter(pk=Proposal.objects.last().pk).delete()
    assert queries_with_one_more(3) == (count, 2, 1)


def test_the_example_is_added_once_and_stays_deleted(owner):
    job = example.install()
    assert example.install() == job
    assert Agent.named(example.NAME).benchmarks.get().split_sizes() == {
        "train": 15,
        "validation": 15,
        "holdout": 30,
    }
    owner.post(f"/agents/{example.NAME}/delete/", {"confirm": ""})
    assert example.install() is None
    assert Agent.objects.get().recorded and not Job.objects.exists()


@pytest.mark.parametrize("url", ["/evaluations/{}/?case=", "/agents/router/compare/?new=1&old="])
def test_a_number_too_long_to_read_is_no_500(owner, benchmark, url):
    assert owner.get(url.format(evaluate(benchmark).pk) + "9" * 5000).status_code in (200, 404)


def test_a_check_with_no_value_is_not_dropped_in_silence(owner, benchmark):
    page = owner.get("/agents/router/benchmarks/cases/cases/new/")
    typed = {"input": "Hi", "checks-0-others": "Ho", "criteria-0-text": "Is kind"}
    assert (
        "Give this check a value" in words(press(page, "Save", **typed)) and benchmark.all_cases.count() == 30
    )
