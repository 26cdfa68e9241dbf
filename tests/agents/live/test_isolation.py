"""One bad reply, judge or agent costs only its own work."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils.timezone import now

from agents.files import new_files
from agents.live import schedule, scoring
from agents.models import Agent, AgentSettings, Judge
from tests.helpers import converse, eventually, judge_by_number, live_marks, use_models
from tests.scripted import Reply


def judged_by(name, judge):
    return Agent.create(name, new_files("Hi."), "ada", model="openai/agent", judge_model=f"openai/{judge}")


def states(agent):
    return set(agent.replies.values_list("state", flat=True))


@pytest.mark.parametrize("tokens", [-5, 2**70])
def test_an_impossible_count_of_tokens_is_unknown_and_costs_no_score(agent, model, tokens):
    usage = {"prompt_tokens": tokens, "completion_tokens": 2, "total_tokens": 0}
    model.script("odd", Reply(str(live_marks(5)).replace("'", '"'), usage=usage))
    model.script("judge", judge_by_number)
    use_models(agent, judge_model="openai/odd")
    other = judged_by("other", "judge")
    converse(agent, 1, 5), converse(other, 1, 5, 6)
    scoring.score_waiting()
    assert states(agent) == states(other) == {"scored"}
    trace = agent.replies.get().judge_trace
    assert (trace.tokens, trace.cost) == (0, None)


def test_a_reply_that_cannot_be_saved_costs_no_other_its_score(agent, model):
    model.script("judge", judge_by_number)
    use_models(agent, judge_model="openai/judge")
    other = judged_by("other", "judge")
    converse(agent, 1, 5), converse(other, 1, 5)
    agent.replies.update(judgement={"judge": "one that is gone"})
    scoring.score_waiting()
    assert (states(agent), states(other)) == ({"unscored"}, {"scored"})


@pytest.fixture
def hung(model):
    released = threading.Event()
    model.script("hung", lambda request: released.wait(60) and live_marks(5))
    yield released
    released.set()


@pytest.mark.parametrize("places", [128, 16])
def test_hung_judges_leave_room_for_another_agents(agent, model, hung, monkeypatch, places):
    monkeypatch.setattr(scoring, "AT_ONCE", min(places, scoring.AT_ONCE))
    model.script("judge", judge_by_number)
    for name in ("first", "second"):
        converse(judged_by(name, "hung"), 1, *[5] * 10)
    worker = threading.Thread(target=lambda: (scoring.score_waiting(), connection.close()))
    worker.start()
    try:
        eventually(lambda: model.in_flight >= 16, 30)
        use_models(agent, judge_model="openai/judge")
        converse(agent, 1, 5, 6, 7)
        eventually(lambda: states(agent) == {"scored"}, 20)
    finally:
        hung.set(), worker.join()


def test_a_hung_judge_does_not_keep_the_next_turn_from_starting(agent, hung, monkeypatch):
    monkeypatch.setattr(scoring, "TURN_SECONDS", 0.5)
    monkeypatch.setattr(scoring, "GRACE_SECONDS", 0, raising=False)
    use_models(agent, judge_model="openai/hung")
    converse(agent, 1, 5)
    scoring.score_waiting()
    reply = agent.replies.get()
    assert (reply.state, reply.hand) == ("waiting", "") and reply.due_at > now()


def test_one_broken_schedule_stops_no_other(agent):
    other = judged_by("other", "judge")
    for each in (agent, other):
        each.settings.store()
    Judge.configured(other)
    AgentSettings.objects.update(next_cycle_at=now() - timedelta(minutes=1))
    AgentSettings.objects.filter(agent=agent).update(
        cron="0 0 30 2 *", next_cycle_at=now() - timedelta(days=1)
    )
    schedule.start_due_cycles()
    assert other.jobs().filter(kind="cycle").exists()
