import pytest
from django.db import connection
from django.utils.timezone import now

from agents.live import schedule, traffic
from agents.live.scoring import score_waiting
from agents.models import Agent, AgentSettings, Proposal
from benchmarks.formats import agent_archive
from harness import archives
from harness.errors import RatchetError
from tests.helpers import converse, cycle, edit, finish, on_trial, rewrite
from tests.scripted import Reply

STEPS = "load-scores aggregate-stats load-registry promote-winners enforce-cap check-rewrites save-summary save-registry"


def talk(agent, number, mean, conversations=10):
    for n in range(conversations):
        converse(agent, number, mean + (n % 2 - 0.5))


def shares(agent):
    return {number: round(100 * weight) for number, weight in traffic.weights_of(agent).items()}


def test_a_low_version_gets_one_rewrite_from_its_averages_and_rationales(agent, model):
    talk(agent, 1, 5)
    job = cycle(agent)
    assert [step.name for step in job.steps.all() if step.input and step.output] == STEPS.split()
    sent = model.received("optimizer")[0]
    assert "Too vague." in sent.text and sent.material["evidence"][0]["averages_out_of_10"]["tone"] == 5
    assert "Be strict" not in sent.text
    assert (Proposal.objects.count(), shares(agent)) == (1, {1: 100})


@pytest.mark.parametrize(
    ("mean", "conversations", "why"), [(5, 9, "9 of the 10 scores"), (7, 10, "meets the target")]
)
def test_too_few_scores_or_a_good_composite_need_none(agent, mean, conversations, why):
    talk(agent, 1, mean, conversations)
    assert why in cycle(agent).result["rewrites"]["v1"]


def test_no_second_child_while_one_waits_or_is_on_trial_or_without_new_scores(agent):
    talk(agent, 1, 5), cycle(agent)
    assert "is waiting" in cycle(agent).result["rewrites"]["v1"]
    Proposal.objects.get().reject("ada")
    assert "no new scores" in cycle(agent).result["rewrites"]["v1"]
    talk(agent, 1, 5, 1), cycle(agent)
    Proposal.objects.first().approve_for_trial("ada")
    talk(agent, 1, 5, 1)
    assert "v2, is on trial" in cycle(agent).result["rewrites"]["v1"]


def test_a_version_above_the_target_but_well_behind_the_best_is_rewritten(agent):
    on_trial(agent, "New.")
    for n in range(10):
        converse(agent, 1, 9), converse(agent, 2, 10 if n % 2 else 5.5)
    assert cycle(agent).result["rewrites"]["v2"].startswith("Made proposal")


def test_trials_take_half_and_the_weakest_makes_room(agent):
    history = [on_trial(agent, f"New {n}.") and shares(agent) for n in range(5)]
    assert history[:3] == [{1: 50, 2: 50}, {1: 25, 2: 25, 3: 50}, {1: 25, 2: 8, 3: 17, 4: 50}]
    assert list(history[4]) == [1, 3, 4, 5, 6]
    assert agent.decisions.filter(action="approved for trial", actor="ada").count() == 5


def test_a_leader_gets_more_traffic_but_is_not_promoted_without_proof(owner, agent):
    on_trial(agent, "New.")
    talk(agent, 1, 7), talk(agent, 2, 7.4), cycle(agent)
    assert (agent.current.number, shares(agent)) == (1, {1: 40, 2: 60})
    assert "not enough evidence yet: roughly" in owner.get("/agents/router/live/").text
    assert "| v2 | 60% | 10 |" in owner.get("/agents/router/live/summary.md").getvalue().decode()


def test_a_proven_trial_is_promoted_and_a_rollback_takes_the_traffic_back(agent):
    on_trial(agent, "New.")
    talk(agent, 1, 5, 20), talk(agent, 2, 8, 20), cycle(agent)
    assert (agent.current.number, shares(agent), agent.trials.get().state) == (2, {2: 100}, "promoted")
    agent.roll_back(agent.version(1), "ada")
    assert shares(agent) == {1: 100}


def test_a_worse_trial_retires_without_waiting_for_a_cycle(agent):
    on_trial(agent, "New.")
    talk(agent, 1, 8), talk(agent, 2, 4), score_waiting()
    assert (shares(agent), agent.trials.get().state) == ({1: 100}, "worse")


def test_an_undecided_trial_ends_at_its_limit(agent):
    on_trial(agent, "New.")
    AgentSettings.objects.update(max_conversations=20)
    talk(agent, 1, 7), talk(agent, 2, 7), cycle(agent)
    assert (shares(agent), agent.trials.get().state) == ({1: 100}, "undecided")


def test_scores_from_before_both_served_are_no_evidence(agent):
    talk(agent, 1, 2, 30)
    on_trial(agent, "New.")
    talk(agent, 1, 8), talk(agent, 2, 8), cycle(agent)
    assert agent.current.number == 1


def test_a_model_that_is_down_at_step_six_resumes_there(agent, model):
    talk(agent, 1, 5)
    model.script("optimizer", Reply("Down", status=503))
    job = cycle(agent)
    finished = list(job.steps.exclude(finished_at=None).values_list("name", "finished_at"))
    assert (job.state, len(finished), schedule.start_cycle(agent)) == ("paused", 5, job)
    model.script("optimizer", rewrite("Better."))
    job.retry()
    assert finish(job).state == "done" and list(job.steps.values_list("name", "finished_at")[:5]) == finished


def test_an_old_cycle_cannot_be_retried_beside_a_new_one(agent):
    old = schedule.start_cycle(agent)
    old.cancel(), schedule.start_cycle(agent)
    with pytest.raises(RatchetError, match="newer job"):
        old.retry()


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda a: traffic.reweight(a, {1: 9, 2: 1}, "ada"), {1: 90, 2: 10}),
        (lambda a: edit(a, "Mine."), {2: 50, 3: 50}),
    ],
)
def test_a_cycle_never_undoes_what_a_person_changed_meanwhile(agent, model, change, left):
    on_trial(agent, "New.")
    talk(agent, 1, 2, 20), talk(agent, 2, 6, 20)
    model.script(
        "optimizer", lambda request: (change(Agent.objects.get()), connection.close(), rewrite("Next."))[-1]
    )
    assert "left it alone" in cycle(agent).result["summary"]
    assert shares(agent) == left and agent.current.number != 2


def test_a_due_slot_starts_one_cycle(agent):
    talk(agent, 1, 8, 1), score_waiting()
    AgentSettings.objects.update(next_cycle_at=now())
    schedule.start_due_cycles(), finish(), schedule.start_due_cycles()
    assert agent.jobs().count() == 1 and AgentSettings.objects.get().next_cycle_at.hour % 6 == 0


def test_weights_are_edited_in_the_browser_but_the_current_version_stays(owner, agent):
    on_trial(agent, "New.")
    assert (
        "cannot be retired"
        in owner.post("/agents/router/live/weights/", {"v1": "", "v2": 5}, follow=True).text
    )
    owner.post("/agents/router/live/weights/", {"v1": 30, "v2": 10})
    assert shares(agent) == {1: 75, 2: 25}


def test_a_trial_survives_a_move_to_another_install(agent):
    on_trial(agent, "New.")
    talk(agent, 1, 5, 20), talk(agent, 2, 8, 20), score_waiting()
    tree = archives.read_archive(agent_archive.export(agent), "file")
    copy = agent_archive.take_in(tree, "file", "ada", "copy")
    cycle(copy)
    assert copy.current.number == 2


def test_a_refused_key_for_the_rewriter_does_not_hold_up_a_promotion(agent, model):
    on_trial(agent, "New.")
    talk(agent, 1, 2, 20), talk(agent, 2, 6, 20)
    model.script("optimizer", Reply("No", status=401))
    assert "The rewrite failed" in cycle(agent).result["rewrites"]["v2"] and agent.current.number == 2


def test_a_version_that_retires_gets_no_trial_against_the_winner(agent):
    on_trial(agent, "New."), on_trial(agent, "Newer.")
    AgentSettings.objects.update(max_conversations=20)
    talk(agent, 1, 4, 30), talk(agent, 2, 9, 30), talk(agent, 3, 4), cycle(agent)
    assert [trial.state for trial in agent.trials.all()] == ["promoted", "undecided"]


def test_a_trial_gets_its_cycles_without_a_judge(agent):
    on_trial(agent, "New.")
    AgentSettings.objects.update(next_cycle_at=now())
    schedule.start_due_cycles()
    assert not agent.judges.exists() and agent.jobs().get().kind == "cycle"
