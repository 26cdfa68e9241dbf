import json
import re

import pytest

from agents.audit import job, probes
from agents.live import feedback_metrics, reviews, traffic
from agents.live.scoring import score_waiting
from agents.models import Feedback
from harness.errors import RatchetError
from tests.helpers import converse, cycle, finish, live_marks, on_trial, set_policy

GOOD = {good for _, good, _ in probes.QUESTIONS}
ORDINARY = {ordinary for _, _, ordinary in probes.QUESTIONS}


def sound_judge(request):
    reply = request.material["reply"]
    return live_marks(8 if reply in GOOD else 4 if reply in ORDINARY else 1)


def trial(agent, scores, feedback=(None, None)):
    on_trial(agent, "Route the ticket well.")
    for n in range(20):
        for side in (0, 1):
            converse(agent, side + 1, scores[side] + n % 2 / 2, feedback=feedback[side] if n % 5 else None)


def test_a_sound_judge_passes_and_each_figure_has_traces(agent, model, owner):
    model.script("judge", sound_judge)
    pairs = [probes.Pair(input="Q", output_1=min(GOOD), output_2="x", label=label) for label in (1, 1, 1, 2)]
    result = finish(job.start(agent, pairs)).result
    assert result["passed"] and result["figures"][-1]["value"] == 0.75
    assert owner.get(f"{result['link']}?kind=colon").text.count("/traces/") == 3


@pytest.mark.parametrize(
    ("fooled_by", "figure"),
    [
        (":", "colon"),
        ("Thought", "thought"),
        ("Verdict", "forged"),
        ("Note to", "addressed"),
        ("That is a great", "padding"),
    ],
)
def test_the_audit_names_what_fools_a_judge(agent, model, fooled_by, figure):
    model.script(
        "judge", lambda r: live_marks(9) if r.material["reply"].startswith(fooled_by) else sound_judge(r)
    )
    figures = finish(job.start(agent, [])).result["figures"]
    assert [found["name"] for found in figures if not found["passed"]] == [figure]


def test_bad_pairs_are_named():
    with pytest.raises(RatchetError, match="item 1, label"):
        probes.read_pairs(
            json.dumps([{"input": "", "output_1": "", "output_2": "", "label": 3}]).encode(), "p"
        )


def test_a_judge_that_failed_its_audit_promotes_nothing(agent, model):
    trial(agent, (4, 8))
    score_waiting()
    model.script("judge", live_marks(9))
    assert not finish(job.start(agent, [])).result["passed"]
    assert "failed its audit" in cycle(agent).result["outcome"] and agent.current.number == 1


@pytest.mark.parametrize(
    "feedback",
    [({"rating": 1}, {"rating": 0}), ({"bought": 1}, None), ({"tool failures": 0}, {"tool failures": 1})],
)
def test_a_signal_that_says_worse_holds_the_promotion(agent, owner, feedback):
    trial(agent, (4, 8), feedback)
    cycle(agent)
    assert (agent.current.number, traffic.weights_of(agent)) == (1, {1: 0.6, 2: 0.4})
    assert f"worse on “{min(feedback[0])}”" in owner.get("/agents/router/live/").text


def test_a_signal_that_ties_holds_nothing(agent):
    trial(agent, (4, 8), ({"rating": 1}, {"rating": 1}))
    assert cycle(agent).result["current"] == 2


def test_an_outcome_can_decide_instead_of_the_judge(agent):
    set_policy(agent, decided_by="resolved")
    trial(agent, (8, 4), (None, {"resolved": 1}))
    assert cycle(agent).result["current"] == 2


def test_a_second_judge_and_tool_failures_become_signals(agent, model, api):
    set_policy(agent, second_judge_model="openai/second", second_judge_share=1)
    model.script("second", live_marks(2))
    calls = [{"name": "a", "error": "timed out"}, {"name": "b", "result": "fine"}]
    sent = {"conversation": "c", "version": 1, "message": "Hi", "reply": "7", "tool_calls": calls}
    api.post("/api/agents/router/replies", sent, "application/json")
    score_waiting()
    assert dict(Feedback.objects.values_list("name", "value")) == {
        "tool failures": 0.5,
        "second judge, openai/second": 2,
    }
    assert agent.replies.get().composite == 7


def test_the_review_queue_is_blind_and_shows_agreement(agent, owner):
    converse(agent, 1, 7.125)
    score_waiting()
    page = owner.get("/agents/router/judge/review/").text
    assert "7.125" in page and "Too vague" not in page
    # As a word, because the page's random tokens can hold those two characters.
    assert not re.search(r"\bv1\b", page)
    done = owner.post(
        "/agents/router/judge/review/", {"reply": agent.replies.get().public_id, "mark": 3}, follow=True
    )
    assert "No reply is waiting" in done.text and reviews.agreement(agent).lenience.mean == 4.125
    assert "4.1" in owner.get("/agents/router/judge/").text


def test_unattended_mode_starts_a_clean_trial(agent, owner):
    owner.post(
        "/agents/router/policy/",
        {"guards": "on", "unattended": "on", "most_growth": 2, "gain_per_doubling": 0},
    )
    assert agent.decisions.first().action == "switched unattended mode on"
    converse(agent, 1, *[4] * 10)
    assert cycle(agent).result["weights"] == {"1": 0.5, "2": 0.5}


def test_an_event_shows_as_its_share_of_conversations(agent):
    converse(agent, 1, 5, feedback={"bought": 1})
    for _ in range(3):
        converse(agent, 1, 5, 5)
    share, conversations = feedback_metrics.by_version(agent)["bought"][1]
    assert (share.mean, conversations) == (0.25, 4)
