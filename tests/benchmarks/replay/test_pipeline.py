"""The pipeline learns from logs, and what it learned from never counts as proof."""

from agents.live import retention
from agents.live.schedule import start_cycle
from agents.logs import sampling
from agents.proposals import corrections
from benchmarks import start
from benchmarks.cases import live_cases, revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.replay import start as replays
from tests.helpers import cycle, edit, finish, make_benchmark, propose, rewrite, set_policy
from tests.logs import add_logs, past


def scored_logs(agent, replies=50):
    add_logs(agent, replies)
    finish(sampling.start(agent, 200))


def noted_messages(model):
    notes = model.received("optimizer")[0].material["evidence"][0]["recent_notes"]
    return {note.removeprefix("On: ") for note in notes}


def test_a_rewrite_is_made_from_logs_and_replayed_on_the_other_conversations(agent, model):
    scored_logs(agent)
    finish(start_cycle(agent, replay=True))
    proposal = agent.proposals.get()
    assert proposal.verdict == "proven" and proposal.is_pending
    assert proposal.replays.get().left_out == {"that a rewriter learned from": 20}
    replayed = {request.last for request in model.received("agent")}
    assert len(replayed) == 30 and not replayed & noted_messages(model)


def test_they_stay_out_when_the_text_comes_back_changed_and_when_the_conversation_goes_on(agent):
    scored_logs(agent, 20)
    cycle(agent)
    add_logs(agent, [past(100 + number, conversation=f"c{number}") for number in range(20)])
    job = finish(replays.replay(propose(agent, "Route the ticket. Give clear steps.")))
    assert job.state == "failed" and "20 conversations that a rewriter learned from" in job.error


def test_the_conversation_of_a_correction_is_left_out(agent):
    add_logs(agent, 5)
    finish(corrections.start(agent, "Give steps.", agent.replies.first()))
    assert finish(replays.replay(agent.proposals.get())).result["compared"] == 4


def test_they_go_to_train_as_cases_and_are_left_out_if_they_reach_a_holdout(agent, model):
    scored_logs(agent)
    cycle(agent)
    learned = noted_messages(model)
    made = live_cases.from_replies(agent, list(agent.replies.all()), "made")
    assert {case.split for case in made.benchmark.cases() if case.input in learned} == {"train"}

    drafts = [Draft(reply.message, Rubric.expecting("x"), split="holdout") for reply in agent.replies.all()]
    benchmark = make_benchmark(agent, drafts)
    assert benchmark.split_sizes()["holdout"] == 30
    benchmark.cases().update(split="holdout")
    job = finish(start.challenge(propose(agent, "Route the ticket. Give steps!"), benchmark))
    assert job.result["cases"] == 30


def test_the_rewriter_reads_no_note_about_a_holdout_case(agent, model):
    scored_logs(agent, 12)
    revisions.merge(agent, "cases", [Draft("Where is order 3?", Rubric.expecting("x"), split="holdout")])
    cycle(agent)
    assert len(noted_messages(model)) == 11 and "Where is order 3?" not in noted_messages(model)


def test_logs_from_before_the_current_version_prompt_no_rewrite_of_it(agent):
    scored_logs(agent)
    edit(agent, "Route it.")
    assert "0 of the 10 scores" in cycle(agent).result["rewrites"]["v2"]


def test_a_worse_rewrite_is_rejected_before_any_user_gets_it(agent, model):
    set_policy(agent, unattended=True, replays_first=True)
    model.script("optimizer", rewrite("Route the ticket. Be curt."))
    scored_logs(agent)
    cycle(agent)
    proposal = agent.proposals.get()
    assert (proposal.state, proposal.decided_by, agent.trials.count()) == ("rejected", "pipeline", 0)


def test_one_that_scores_lower_waits_and_a_better_one_gets_a_trial_and_no_more(agent, model):
    set_policy(agent, unattended=True, replays_first=True)
    model.script("optimizer", rewrite("Route the ticket. Be curt."))
    scored_logs(agent, 21)
    cycle(agent)
    lower = agent.proposals.get()
    assert (lower.verdict, lower.state, agent.trials.count()) == ("unproven", "pending", 0)

    lower.reject("ada")
    model.script("optimizer", rewrite("Route the ticket. Give steps."))
    scored_logs(agent, [past(number) for number in range(100, 150)])
    cycle(agent)
    assert agent.current.number == 1 and agent.trials.get().version.number == 2


def test_one_that_cannot_be_replayed_gets_no_trial(agent):
    set_policy(agent, unattended=True, replays_first=True)
    scored_logs(agent, 12)
    cycle(agent)
    assert agent.proposals.get().is_pending and not agent.trials.exists()


def test_a_rewrite_that_copies_a_message_from_deep_in_a_log_is_blocked(agent, model, monkeypatch):
    monkeypatch.setattr("agents.proposals.screening.CONVERSATIONS_READ", 12)
    told = "I am Ann Lee of 12 Mill Lane and my insulin has not come since last Tuesday morning"
    scored_logs(agent, [past(0, told, "No.")])
    add_logs(agent, [past(number) for number in range(1, 30)])
    assert propose(agent, f"Route the ticket. {told}.").is_blocked


def test_removing_an_import_does_not_stall_the_pipeline(agent, model):
    scored_logs(agent)
    cycle(agent)
    agent.proposals.get().reject("ada")
    retention.remove_import(agent.log_imports.get(), "ada")
    scored_logs(agent, [past(number) for number in range(100, 120)])
    model.script("optimizer", rewrite("Route the ticket. Give clear steps."))
    assert cycle(agent).result["rewrites"]["v1"].startswith("Made")
