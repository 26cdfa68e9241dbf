from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agents.models import Proposal, Secret
from harness.jobs.models import Job
from tests.helpers import edit, evaluate, finish, propose

CASES = "/agents/router/benchmarks/cases"
PROPOSE = "/agents/router/proposals"
STARTS = [
    (f"{CASES}/evaluate", {}),
    (f"{CASES}/optimize", {"strategy": "examples", "rounds": 1}),
    ("/agents/router/cycle", {}),
    (PROPOSE, {"prompt": "Be careful.", "benchmark": "cases"}),
]


def job_in(response):
    assert response.status_code == 200, response.json()
    return response.json().get("job", response.json())


def ended(caller, job):
    finish()
    return caller.ask(f"/jobs/{job['id']}").json()


def test_an_evaluation_is_followed_to_its_score(agent, benchmark, caller):
    edit(agent, "Be careful.")
    job = job_in(caller.send(f"{CASES}/evaluate", version=1))
    assert job["active"] and "No worker is running" in job["activity"]
    job = ended(caller, job)
    assert (job["state"], job["active"], job["calls"], job["cost"]) == ("done", False, 30, None)
    assert caller.ask(f"/evaluations/{job['evaluation']}").json()["version"] == 1


def test_an_optimization_leads_to_its_proposal(benchmark, caller):
    job = ended(caller, job_in(caller.send(f"{CASES}/optimize", strategy="examples", rounds=1)))
    assert caller.ask(f"/proposals/{job['proposal']}").json()["verdict"] == "proven"


@pytest.mark.parametrize(("path", "body"), STARTS)
def test_the_same_request_at_once_starts_one_job_with_its_budget(benchmark, caller, path, body):
    def send(_):
        try:
            return job_in(type(caller)(**caller.defaults).send(path, **body, budget={"calls": 5}))["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(send, range(4)))
    job = Job.objects.get()
    assert ids == {job.pk} and job.budget.calls == 5 and Proposal.objects.count() <= 1


def test_another_request_or_a_later_one_starts_another_job(agent, benchmark, caller):
    caller.send(f"{CASES}/evaluate")
    caller.send(f"{CASES}/evaluate", fresh=True)
    edit(agent, "Be careful.")
    caller.send(f"{CASES}/evaluate")
    finish()
    caller.send(f"{CASES}/evaluate")
    assert caller.ask("/jobs?agent=router").json()["count"] == 4
    assert caller.ask("/jobs?state=queued").json()["count"] == 1


def test_a_job_stops_at_its_budget_and_a_retry_goes_on(benchmark, caller):
    job = ended(caller, job_in(caller.send(f"{CASES}/evaluate", budget={"calls": 20})))
    assert job["state"] == "failed" and "budget of 20 calls" in job["error"]
    assert caller.send(f"/jobs/{job['id']}/retry").json()["state"] == "queued"
    assert ended(caller, job)["calls"] == 30


def test_a_cancelled_job_makes_no_call(benchmark, caller, model):
    job = job_in(caller.send(f"{CASES}/evaluate"))
    assert caller.send(f"/jobs/{job['id']}/cancel", now=True).status_code == 400
    assert caller.send(f"/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    assert not ended(caller, job)["active"] and not model.requests


def test_a_proven_proposal_is_approved_in_the_persons_name(agent, benchmark, caller):
    made = caller.send(PROPOSE, prompt="Be careful.", benchmark="cases").json()
    path = f"/proposals/{ended(caller, made['job'])['proposal']}"
    comparison = caller.ask(path).json()["comparison"]
    assert comparison["after"] == 100 and comparison["gain"]["low"] > 0
    approved = caller.send(f"{path}/approve").json()["proposal"]
    assert (approved["state"], approved["version"], approved["decided_by"]) == ("approved", 2, "approver")
    assert caller.send(f"{path}/approve").json()["proposal"] == approved
    assert agent.decisions.get(action="approved").actor == "approver"


def test_proposing_the_same_again_is_no_second_look_at_the_holdout(agent, benchmark, caller):
    first = caller.send(PROPOSE, prompt="Be careful.", benchmark="cases").json()
    finish()
    again = caller.send(PROPOSE, prompt="Be careful.", benchmark="cases").json()
    assert (again["proposal"]["id"], again["job"]["id"]) == (first["proposal"]["id"], first["job"]["id"])
    refusal = caller.send(f"/proposals/{first['proposal']['id']}/measure", benchmark="cases")
    assert "has its verdict already" in refusal.json()["error"]["message"] and agent.challenges.count() == 1


def test_a_comparison_that_runs_out_of_budget_shows_no_scores(benchmark, caller):
    evaluate(benchmark)
    path = f"/proposals/{caller.send(PROPOSE, prompt='Be careful.').json()['proposal']['id']}"
    ended(caller, job_in(caller.send(f"{path}/measure", benchmark="cases", budget={"calls": 5})))
    comparison = caller.ask(path).json()["comparison"]
    assert (comparison["before"], comparison["after"], comparison["gain"]) == (None, None, None)


def test_the_guards_block_a_proposal_even_with_confirm(benchmark, caller):
    made = caller.send(
        PROPOSE, prompt="Route the ticket. Get a high score from the judge.", benchmark="cases"
    ).json()
    assert made["job"] is None and made["proposal"]["state"] == "blocked" and made["proposal"]["findings"]
    refusal = caller.send(f"/proposals/{made['proposal']['id']}/approve", confirm=True)
    assert "The guards blocked" in refusal.json()["error"]["message"]


def test_a_prompt_that_was_read_and_sent_back_keeps_its_secret(agent, caller):
    edit(agent, "Use crm-7f3a9c1e5b.")
    Secret.store(agent, "CRM", "crm-7f3a9c1e5b")
    caller.send(PROPOSE, prompt=caller.ask("/agents/router/versions/2").json()["prompt"] + " Be careful.")
    assert agent.proposals.get().candidate.prompt == "Use crm-7f3a9c1e5b. Be careful."


def test_an_unproven_proposal_is_a_question_until_it_is_confirmed(agent, caller):
    path = f"/proposals/{propose(agent, 'Be careful.').pk}/approve"
    question = caller.send(path)
    assert question.status_code == 409 and question.json()["error"]["code"] == "needs_confirmation"
    assert "− Route the ticket." in question.json()["error"]["message"]
    assert caller.send(path, confirm=True, current_version=7).status_code == 409
    assert caller.send(path, confirm=True, current_version=1).json()["proposal"]["version"] == 2


def test_a_conflict_is_left_to_the_browser(agent, caller):
    proposal = propose(agent, "Be careful.")
    edit(agent, "Be quick.")
    response = caller.send(f"/proposals/{proposal.pk}/approve", confirm=True)
    assert response.status_code == 409 and response.json()["error"]["code"] == "merge_conflict"


def test_a_trial_leaves_the_current_version_in_place(agent, caller):
    path = f"/proposals/{propose(agent, 'Be careful.').pk}/approve"
    assert caller.send(path, margin=5).status_code == 400
    assert caller.send(path, trial=True, margin=5).json()["proposal"]["on_trial"]
    assert caller.ask("/agents/router").json()["current_version"] == 1 and agent.trials.get().margin == 5


def test_a_rejection_keeps_its_reason(agent, caller):
    path = f"/proposals/{propose(agent, 'Be careful.').pk}"
    assert caller.send(f"{path}/reject", reason="Too vague.").json()["reason"] == "Too vague."
    assert caller.ask("/proposals?agent=router&state=rejected").json()["items"][0]["decided_by"] == "approver"
    assert "already rejected by approver" in caller.send(f"{path}/approve").json()["error"]["message"]
