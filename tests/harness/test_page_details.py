"""What settings and jobs show to each role, their words, and the order of their tables."""

import re
import time

import pytest

from harness.accounts.models import Access
from harness.jobs.models import Job
from harness.llm.models import Price
from harness.templatetags import display
from tests.harness.accounts.test_access import member
from tests.helpers import edit, evaluate

HOME = "/agents/router/"
FORMS = [
    "settings/",
    "policy/",
    "live/settings/",
    "files/edit/",
    "benchmarks/cases/settings/",
    "benchmarks/cases/improve/",
    "design-benchmark/",
]
OTHERS = ["vault/", "connect/", "files/", "playground/", "code/"]


def main_of(page):
    return page.text.partition("<main")[2]


def job_of(agent, title, **fields):
    return Job.objects.create(kind="themes", title=title, agent=agent, **fields)


def test_a_viewer_reads_settings_and_gets_no_button_to_change_them(owner, agent, benchmark):
    viewer = member(Access.VIEWER)
    for url in (HOME + path for path in FORMS):
        assert re.search("<fieldset[^>]* disabled", viewer.get(url).text), url
        assert not re.search("<fieldset[^>]* disabled", owner.get(url).text), url
    urls = [HOME + path for path in FORMS + OTHERS] + ["/settings/", "/settings/skills/live-judge/"]
    for url in [*urls, job_of(agent, "Queued").get_absolute_url()]:
        assert set(re.findall("<button[^>]*>([^<]*)", main_of(viewer.get(url)))) <= {"Download the folder"}, (
            url
        )


def test_an_editor_tests_the_model_that_is_stored(agent):
    assert f'"default": "{agent.model}"' in member(Access.EDITOR).get(f"{HOME}settings/").text


def test_an_unknown_price_links_to_prices_for_the_owner_alone(owner, agent, benchmark):
    editor = member(Access.EDITOR)
    for url in (
        f"{HOME}benchmarks/cases/improve/",
        job_of(agent, "Dear", unpriced_calls=1).get_absolute_url(),
    ):
        assert '<a href="/settings/prices/">unknown price</a>' in owner.get(url).text
        page = editor.get(url).text
        assert "unknown price" in page and "/settings/prices/" not in page


def test_a_jobs_page_keeps_v1_small_and_names_steps_plainly(owner, agent):
    job = job_of(agent, "Test", result={"summary": "v1 scores 50%"})
    job.steps.create(name="Count the challenge")
    page = owner.get(job.get_absolute_url()).text
    assert "<h1>v1 scores" in page and "Record this use of the holdout" in page


@pytest.mark.parametrize(("seconds", "is_hidden"), [(0, True), (600, False)])
def test_the_warning_of_no_worker_waits_for_them_to_start(owner, monkeypatch, seconds, is_hidden):
    monkeypatch.setattr(display, "LOADED_AT", time.monotonic() - seconds)
    assert ("hidden" in owner.get("/jobs/workers/").text) == is_hidden


def test_jobs_sort_by_cost_with_unknown_ones_last(owner, agent):
    (
        job_of(agent, "dear", known_cost=2),
        job_of(agent, "unknown", unpriced_calls=1),
        job_of(agent, "cheap", known_cost=1),
    )
    page = owner.get("/jobs/?sort=cost")
    assert [job.title for job in page.context["page"]] == ["cheap", "dear", "unknown"]
    assert 'name="sort" value="cost"' in page.text


def test_calls_activity_people_and_prices_sort(owner, agent, benchmark):
    evaluate(benchmark), edit(agent, "Second."), member(Access.VIEWER)
    job = agent.jobs().get()
    job.traces.filter(pk=job.traces.last().pk).update(output_tokens=9999)
    assert owner.get(f"/jobs/{job.pk}/traces/?sort=-tokens").context["page"][0].output_tokens == 9999
    agent.log("looked", "zoe", ""), agent.log("looked", "bob", "")
    assert owner.get("/activity/?sort=-who").context["page"][0].actor == "zoe"
    assert owner.get("/settings/people/?sort=role").context["people"][0].username == "Viewer"
    (
        Price.objects.create(model="a", input=5, output=1, cached_input=1),
        Price.objects.create(model="b", input=2, output=1),
    )
    assert owner.get("/settings/prices/?sort=-cached").context["prices"][0].model == "b"
