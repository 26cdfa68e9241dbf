"""A form that is sent twice acts once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils.timezone import now

from agents.models import ApiKey, Proposal, Reply, Version
from benchmarks import start
from benchmarks.models import Case
from harness.jobs.models import Job
from harness.jobs.runner import advance
from tests.forms import form_on, press, words
from tests.helpers import eventually, use_models

FORMS = {
    "Evaluate": ("/agents/router/", {}, Job),
    "Draft the edit": ("/agents/router/", {"correction": "Be kind."}, Job),
    "Propose": ("/agents/router/propose/", {"prompt": "Be careful."}, Proposal),
    "Draft it": ("/new/describe/", {"name": "new", "requirement": "Helps.", "model": "openai/m"}, Job),
    "Save": ("/agents/router/benchmarks/cases/cases/new/", {"input": "Hi", "checks-0-value": "Ho"}, Case),
    "Save without testing": ("/agents/router/v1/edit/", {"prompt": "Be careful."}, Version),
    "Create a key": ("/agents/router/connect/", {}, ApiKey),
    "Send": ("/agents/router/chat/abc/", {"message": "Hi"}, Reply),
    "Audit the judge": ("/agents/router/judge/", {}, Job),
}


def at_once(owner, *sends):
    """Each is given a client of its own, in the owner's session."""
    ready = threading.Barrier(len(sends))

    def run(send):
        client = Client()
        client.cookies.load({name: cookie.value for name, cookie in owner.cookies.items()})
        ready.wait()
        try:
            return send(client)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(sends)) as pool:
        return list(pool.map(run, sends))


@pytest.mark.parametrize("button", FORMS)
def test_a_form_that_is_sent_again_or_twice_at_once_makes_one(owner, benchmark, button):
    use_models(benchmark.agent, optimizer_model="openai/optimizer", judge_model="openai/judge")
    url, typed, rows = FORMS[button]
    form = form_on(owner.get(url), button)
    before = rows.objects.count()
    pages = at_once(owner, *[lambda client: form.send(button, client, **typed)] * 2)
    pages.append(form.send(button, **typed))
    assert rows.objects.count() == before + 1
    assert len({page.wsgi_request.path for page in pages}) == 1 and "It counted once" in pages[-1].text


def test_two_tabs_that_save_the_same_edit_at_once_make_one_version(owner, agent):
    forms = [form_on(owner.get("/agents/router/v1/edit/"), "Save without testing") for _ in range(2)]
    at_once(
        owner, *[lambda client, form=form: form.send(None, client, prompt="Be careful.") for form in forms]
    )
    assert agent.last_number() == 2


def test_a_page_that_was_loaded_again_may_do_it_again(owner, benchmark):
    for _ in range(2):
        press(owner.get("/agents/router/"), "Evaluate")
    assert Job.objects.count() == 2


def test_a_form_that_was_refused_may_be_sent_again(owner, agent):
    form = form_on(owner.get("/agents/router/"), "Draft the edit")
    assert "needs an optimizer model" in form.send(correction="Be kind.").text
    use_models(agent, optimizer_model="openai/optimizer")
    form.send(correction="Be kind.")
    assert Job.objects.count() == 1


def test_another_file_in_the_same_form_is_another_post(owner, agent):
    form = form_on(owner.get("/agents/router/files/"), "Attach")
    for text in (b"One", b"Two"):
        page = form.send(documents=SimpleUploadedFile("guide.md", text))
    assert agent.references.get().text == "Two" and "replaces the document" in page.text


def test_a_script_may_repeat_itself_after_another_post_or_a_pause(owner, benchmark):
    def evaluate():
        owner.post("/agents/router/benchmarks/cases/evaluate/")
        return Job.objects.count()

    assert [evaluate(), evaluate()] == [1, 1]
    owner.post("/checklist/")
    assert evaluate() == 2
    apps.get_model("harness", "Submission").objects.update(expires_at=now() - timedelta(seconds=1))
    assert evaluate() == 3


def test_a_post_that_was_cut_off_is_not_run_again_unasked(owner, benchmark, monkeypatch):
    monkeypatch.setattr("harness.once.WAIT_SECONDS", 0.2)
    form = form_on(owner.get("/agents/router/"), "Evaluate")
    form.send()
    apps.get_model("harness", "Submission").objects.update(location="")
    assert "See if it worked" in form.send().text and Job.objects.count() == 1


@pytest.mark.parametrize("kind", ["optimize", "evaluate"])
def test_a_cancelled_job_is_not_retried_beside_a_new_one(owner, benchmark, kind):
    def begin():
        if kind == "optimize":
            return start.optimize(benchmark, start.Plan())
        return start.evaluate(benchmark, benchmark.agent.current)

    old = begin()
    old.cancel()
    new = begin()
    page = owner.post(f"/jobs/{old.pk}/retry/", follow=True)
    assert list(Job.objects.filter(state="queued")) == [new] and f"Job {new.pk} is already" in page.text
    new.cancel()
    owner.post(f"/jobs/{old.pk}/retry/")
    assert list(Job.objects.filter(state="queued")) == [old]


def test_a_job_that_waits_for_its_old_calls_says_so(owner, benchmark, model):
    released = threading.Event()
    model.script("agent", lambda request: released.wait(60) and "refund")
    job = start.evaluate(benchmark, benchmark.agent.current)
    worker = threading.Thread(target=lambda: (advance(job.pk), connection.close()))
    worker.start()
    try:
        eventually(lambda: model.in_flight)
        job.cancel(), job.retry()
        assert "calls that were in flight" in words(owner.get(job.get_absolute_url()))
    finally:
        released.set(), worker.join()


def test_one_form_may_save_a_value_then_another_then_the_first_again(owner, agent):
    form = form_on(owner.get("/agents/router/vault/"), "Store")
    for value in ("value-1", "value-2", "value-1"):
        form.send(name="CRM", value=value)
    assert agent.open_vault() == {"CRM": "value-1"}
