"""A version never gains by failing."""

from datetime import timedelta
from itertools import count

import pytest
from django.utils.timezone import now

from agents.live.conversations import rng
from agents.live.date_range import DateRange
from agents.models import Conversation, Reply
from tests.forms import words
from tests.helpers import converse, cycle, fail, judge_by_number, on_trial, use_models
from tests.scripted import Reply as Scripted


@pytest.fixture
def trial(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    on_trial(agent, "Be brief.")
    return agent.trials.get()


def v2_scores_higher(agent):
    for n in range(20):
        converse(agent, 1, 5 + n % 2), converse(agent, 2, 9)


def test_a_version_that_fails_most_requests_is_retired_and_the_page_counts_them(
    owner, api, agent, model, trial
):
    turns = count()

    def answer(request):
        turn = next(turns)
        if "brief" not in request.system:
            return str(7 + turn % 2)
        return Scripted("Refused", status=400) if turn % 10 < 7 else "9"

    model.script("agent", answer)
    rng.seed(1)
    for n in range(130):
        body = {"model": "router", "messages": [{"role": "user", "content": "Hi"}], "user": f"c{n}"}
        api.post("/v1/chat/completions", body, content_type="application/json")
    cycle(agent)
    trial.refresh_from_db()
    assert (agent.current.number, trial.state) == (1, "worse")
    assert "of v2's replies fail, against 0% of v1's" in trial.conclusion
    failed = agent.replies.filter(state="failed").count()
    assert f'?version=2&since={DateRange.last(30).since}&state=failed">{failed} failed' in words(
        owner.get("/agents/router/live/")
    )


def test_a_version_that_always_fails_is_retired_without_one_score(owner, agent, trial):
    for _ in range(15):
        converse(agent, 1, 7)
    fail(agent, 2, 15)
    cycle(agent)
    assert agent.trials.get().state == "worse"
    assert "15 failed" in words(owner.get("/agents/router/live/"))


def test_a_few_more_failures_hold_a_promotion_and_its_traffic(agent, trial):
    v2_scores_higher(agent), fail(agent, 2, 5)
    assert "promotion is held. 20% of v2's replies fail" in cycle(agent).result["outcome"]
    assert agent.current.number == 1 and agent.periods.last().shares[2] <= 0.5


def test_replies_that_clients_abandon_hold_a_promotion(owner, agent, trial):
    v2_scores_higher(agent), fail(agent, 2, 20, "The client left before the reply was complete.")
    assert "50% of v2's replies are abandoned" in cycle(agent).result["outcome"]
    assert agent.current.number == 1 and "20 abandoned" in words(owner.get("/agents/router/live/"))
    listed = [owner.get(f"/agents/router/replies/?state={state}") for state in ("abandoned", "failed")]
    assert [len(page.context["replies"]) for page in listed] == [20, 0]


def test_conversations_that_fetch_a_prompt_and_go_silent_hold_a_promotion(agent, trial):
    v2_scores_higher(agent)
    for _ in range(20):
        converse(agent, 2)
    Conversation.objects.update(created_at=now() - timedelta(hours=1))
    assert "are abandoned" in cycle(agent).result["outcome"] and agent.current.number == 1


def test_replies_that_the_judge_cannot_score_hold_a_promotion(owner, agent, model, trial):
    model.script("judge", lambda r: "No." if r.material["reply"] == "odd" else judge_by_number(r))
    v2_scores_higher(agent)
    for _ in range(10):
        converse(agent, 2, "odd")
    assert "33% of v2's replies cannot be scored" in cycle(agent).result["outcome"]
    assert agent.current.number == 1 and "10 unscored" in words(owner.get("/agents/router/live/"))


def test_an_outage_that_hits_both_alike_decides_nothing(agent, trial):
    fail(agent, 1, 30), fail(agent, 2, 30)
    cycle(agent)
    assert agent.trials.get().state == "running"
    v2_scores_higher(agent)
    cycle(agent)
    assert agent.current.number == 2


def test_the_current_version_does_not_win_by_failing_either(agent, trial):
    for n in range(20):
        converse(agent, 2, 7 + n % 2), converse(agent, 1, 9)
    fail(agent, 1, 40)
    cycle(agent)
    assert agent.trials.get().state == "running" and Reply.objects.filter(state="scored").count() == 40


def test_a_few_failures_of_the_current_version_do_not_save_a_far_worse_one(agent, trial):
    for n in range(30):
        converse(agent, 2, 1 + n % 2), converse(agent, 1, 9)
    fail(agent, 1, 5)
    cycle(agent)
    assert agent.trials.get().state == "worse"


def test_shortfalls_of_several_kinds_add_up(agent, model, trial):
    model.script("judge", lambda r: "No." if r.material["reply"] == "odd" else judge_by_number(r))
    (
        v2_scores_higher(agent),
        fail(agent, 2, 2),
        fail(agent, 2, 2, "The client left before the reply was complete."),
    )
    converse(agent, 2, "odd"), converse(agent, 2, "odd")
    assert "23% of v2's replies get no score" in cycle(agent).result["outcome"] and agent.current.number == 1
