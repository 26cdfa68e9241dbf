"""Repeated tries are counted, as on a holdout."""

import pytest

from agents.files import PROMPT
from agents.live import retention
from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.formats import agent_archive
from benchmarks.replay import start as replays
from benchmarks.replay.models import Replay
from harness import archives
from harness.errors import RatchetError
from harness.jobs.budget import Budget
from tests.helpers import edit, finish, make_benchmark, propose, set_policy, use_models
from tests.logs import BETTER, add_logs, helpful, judge_of_help, past, replayed
from tests.scripted import Reply as Scripted


@pytest.mark.parametrize("sample", [5, 20, 60])
def test_another_try_is_stricter_whatever_its_size(agent, sample):
    add_logs(agent, 60)
    first, _ = replayed(agent, sample=20)
    _, job = replayed(agent, f"{BETTER} Always.", sample)
    assert job.result["attempt"] == 2
    assert set(first.replays.get().fingerprints) & set(Replay.objects.last().fingerprints)


def test_the_second_try_needs_more_than_the_first(agent):
    add_logs(agent, 9)
    assert replayed(agent)[0].verdict == "proven"
    assert replayed(agent)[0].verdict == "unproven"


def test_fresh_logs_or_a_new_version_start_the_count_again(agent):
    record = add_logs(agent, 10)
    replayed(agent)
    retention.remove_import(record, "ada")
    add_logs(agent, [past(number) for number in range(100, 110)])
    assert replayed(agent)[1].result["attempt"] == 1
    edit(agent, "Route it.")
    assert replayed(agent)[1].result["attempt"] == 1


def test_importing_the_same_requests_again_resets_nothing(agent):
    record = add_logs(agent, 10)
    replayed(agent)
    retention.remove_import(record, "ada")
    add_logs(agent, [past(number, conversation=f"other {number}") for number in range(10)])
    assert replayed(agent)[1].result["attempt"] == 2


def test_a_proposal_gets_one_verdict_from_a_replay_or_a_benchmark(agent, benchmark):
    add_logs(agent, 5)
    proposal, _ = replayed(agent)
    with pytest.raises(RatchetError, match="has its verdict"):
        replays.replay(proposal)
    with pytest.raises(RatchetError, match="has its verdict"):
        start.challenge_once(proposal, benchmark)
    with pytest.raises(RatchetError, match="has its verdict"):
        replays.replay(propose(agent, "Route it well.", benchmark))


def test_an_edit_is_tested_only_on_conversations_that_its_author_has_not_seen(agent):
    add_logs(agent, 30)
    first, _ = replayed(agent, sample=10)
    second = start.try_again(first, "ada", first.candidate.files | {PROMPT: f"{BETTER} Always."})
    finish()
    seen, fresh = (set(proposal.replays.get().fingerprints) for proposal in (first, second))
    assert len(fresh) == 10 and not seen & fresh


def test_a_verdict_is_outdated_by_another_judge_and_measured_again_as_another_try(agent, model):
    add_logs(agent, 20)
    proposal, _ = replayed(agent)
    model.script("other", judge_of_help)
    use_models(agent, judge_model="openai/other")
    proposal.agent.refresh_from_db()
    assert proposal.label == "outdated"
    again = start.try_again(proposal, "ada")
    finish()
    again.refresh_from_db()
    assert (again.label, again.replays.get().attempt) == ("proven", 2)


def test_failures_decide_nothing_and_finishing_is_not_another_try(agent, model):
    add_logs(agent, 20)

    def fussy(request):
        if "steps" in request.system and request.last.endswith(("3?", "4?")):
            return Scripted("No", status=400)
        return helpful(request)

    model.script("agent", fussy)
    proposal, job = replayed(agent)
    assert "decides nothing: 4 of 20 conversations" in proposal.headline and job.result["unfinished"]
    model.script("agent", helpful)
    job = finish(replays.replay(proposal))
    assert (job.result["verdict"], job.result["attempt"], job.calls) == ("proven", 1, 16)


def test_an_archive_keeps_the_logs_the_verdict_and_the_count_of_tries(agent):
    add_logs(agent, 20)
    replayed(agent)
    copy = agent_archive.take_in(
        archives.read_archive(agent_archive.export(agent), "a.tar.gz"), "a", "ada", "copy"
    )
    assert copy.proposals.get().label == "proven" and copy.replays.get().runs.count() == 40
    assert replayed(copy)[1].result["attempt"] == 2


def test_one_that_lost_too_many_conversations_starts_again_as_another_try(agent):
    add_logs(agent, 12)
    proposal, _ = replayed(agent, budget=Budget(calls=44))
    retention.erase(agent, "c1", "ada")
    job = finish(replays.replay(proposal))
    assert (job.result["attempt"], job.result["compared"]) == (2, 11)


def test_a_new_variable_makes_no_conversation_fresh(agent):
    set_policy(agent, guards=False)
    add_logs(agent, [past(number, vars={"plan": "free"}) for number in range(12)])
    first, _ = replayed(agent)
    assert replayed(agent, f"{BETTER} {{{{plan}}}}")[1].result["attempt"] == 2
    start.try_again(first, "ada", first.candidate.files | {PROMPT: f"{BETTER} For {{{{plan}}}}."})
    assert "12 conversations whose replay" in finish(agent.jobs().first()).error


def test_a_cancelled_challenge_cannot_be_retried_over_a_replays_verdict(agent, benchmark):
    add_logs(agent, 5)
    proposal = propose(agent, BETTER)
    challenge = start.challenge(proposal, benchmark)
    challenge.cancel()
    finish(replays.replay(proposal))
    with pytest.raises(RatchetError, match="taken this one's place"):
        challenge.retry()


def test_a_holdout_of_replayed_requests_counts_those_tries(agent):
    add_logs(agent, 20)
    replayed(agent)
    drafts = [Draft(reply.message, Rubric.expecting("x"), split="holdout") for reply in agent.replies.all()]
    assert propose(agent, "Route it.", make_benchmark(agent, drafts)).challenges.get().attempt == 2
