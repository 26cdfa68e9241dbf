import math
import threading
from collections import Counter
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils.timezone import now

from agents.files import new_files
from agents.live import scoring, tallies, trials
from agents.live.assignment import draw, is_sampled
from agents.models import Agent, AgentSettings, Conversation, Judge, Period, Reply, Score
from harness.skills.models import save_skill
from tests.helpers import converse, live_marks, on_trial
from tests.scripted import Reply as Scripted


def score_now():
    Reply.objects.update(due_at=now())
    scoring.score_waiting()


def test_the_judge_sees_the_exchange_and_its_tools_but_not_the_version(api, model):
    call = {"id": "1", "function": {"name": "lookup", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Earlier"},
        {"role": "assistant", "content": "Before"},
        {"role": "user", "content": "Now"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Found"},
    ]
    api.post("/v1/chat/completions", {"model": "router", "messages": messages}, "application/json")
    assert not model.received("judge")
    scoring.score_waiting()
    (request,) = model.received("judge")
    assert (request.material["message"], len(request.material["context"])) == ("Now", 2)
    assert request.material["tool_calls"] == [{"name": "lookup", "arguments": "{}", "result": "Found"}]
    assert not [word for word in ("Route the ticket", "v1", "router") if word in request.text]


def test_dimensions_and_weights_are_the_agents_own(owner, agent, model):
    form = owner.get("/agents/router/live/settings/").context["form"]
    owner.post(
        "/agents/router/live/settings/",
        form.initial | {"dimensions": "Kind words | 3 | Polite\njson | 1 | Valid"},
    )
    model.script("judge", {"rationale": "Curt.", "kind_words": 2, "json": 10})
    converse(agent, 1, "Hello"), scoring.score_waiting()
    assert Score.objects.get().composite == 4


@pytest.mark.parametrize(
    "change", [{"cron": "0 0 30 2 *"}, {"cron": "often"}, {"dimensions": "tone"}, {"trial_share": 0.9}]
)
def test_impossible_settings_are_refused(owner, agent, change):
    form = owner.get("/agents/router/live/settings/").context["form"]
    assert owner.post("/agents/router/live/settings/", form.initial | change).context["form"].errors


def test_the_sampled_share_takes_whole_conversations(agent):
    agent.settings.sampled_share = 0.25
    agent.settings.store()
    for _ in range(40):
        converse(agent, 1, 5, 5, 5)
    states = [set(talk.replies.values_list("state", flat=True)) for talk in Conversation.objects.all()]
    assert {frozenset(found) for found in states} == {frozenset(["waiting"]), frozenset(["skipped"])}


def test_the_sample_and_the_versions_follow_their_shares_and_owe_nothing_to_each_other():
    agent, first, second = Agent(pk=1), *(Period(pk=pk, weights={"1": 0.7, "2": 0.3}) for pk in (1, 2))
    agent.stored_settings = AgentSettings(sampled_share=0.25)
    keys = [f"user-{n}" for n in range(20_000)]
    cells = Counter((is_sampled(agent, key), draw(first, key), draw(second, key)) for key in keys)
    assert len(cells) == 8
    for (sampled, *numbers), seen in cells.items():
        expected = (0.25 if sampled else 0.75) * math.prod(first.shares[number] for number in numbers)
        assert seen / len(keys) == pytest.approx(expected, abs=0.01)


def test_a_large_backlog_does_not_stand_before_another_agents_replies(agent, model):
    converse(agent, 1, *[5] * 60)
    other = Agent.create("other", new_files("Hi."), "ada", judge_model="openai/judge")
    converse(other, 1, 7)
    scoring.score_waiting()
    assert [request.material["reply"] for request in model.requests].index("7") < 20
    assert Score.objects.count() == 61


def test_an_agent_that_may_have_every_place_still_leaves_others_their_share(agent, model, monkeypatch):
    monkeypatch.setattr(scoring, "AT_ONCE", 8)
    converse(agent, 1, *[5] * 10)
    converse(Agent.create("other", new_files("Hi."), "ada", judge_model="openai/judge"), 1, *[7] * 10)
    assert Counter(reply.agent.name for reply in scoring.Scorer()._claim()) == {"router": 4, "other": 4}


def test_an_agent_sets_how_many_calls_its_judge_has_at_once(agent, model):
    together = threading.Barrier(12, timeout=30)
    model.script("judge", lambda request: (together.wait(), live_marks(5))[1])
    agent.settings.judge_calls = 12
    agent.settings.store()
    converse(agent, 1, *[5] * 24), scoring.score_waiting()
    assert (model.most_in_flight, Score.objects.count()) == (12, 24)


def test_the_backlog_and_its_age_are_shown(owner, agent, command):
    converse(agent, 1, 5, 5, 5)
    Reply.objects.filter(pk=Reply.objects.first().pk).update(
        created_at=now() - timedelta(hours=2, seconds=20)
    )
    page = " ".join(owner.get("/agents/router/live/").text.split())
    assert "3 replies wait for a score" in page and "given 2 h 0 min ago" in page
    assert command("show_agent", "router")["backlog"] == {
        "replies": 3,
        "seconds": pytest.approx(7220, abs=30),
    }
    scoring.score_waiting()
    assert "for a score" not in owner.get("/agents/router/live/").text


def test_two_workers_give_one_score(agent, model):
    converse(agent, 1, *[5] * 10)
    workers = [
        threading.Thread(target=lambda: (scoring.score_waiting(), connection.close())) for _ in range(2)
    ]
    [worker.start() for worker in workers], [worker.join() for worker in workers]
    assert Score.objects.count() == len(model.requests) == sum(tallies.score_counts(agent).values()) == 10


def test_a_failed_save_does_not_pay_for_a_second_verdict(agent, model):
    def full_disk(execute, sql, *rest):
        if sql.startswith('INSERT INTO "agents_score"'):
            raise OperationalError("disk full")
        return execute(sql, *rest)

    converse(agent, 1, 5)
    with connection.execute_wrapper(full_disk):
        scoring.score_waiting()
    assert not Score.objects.exists()
    score_now()
    assert (Score.objects.get().composite, len(model.requests)) == (5, 1)


def test_a_judge_that_is_down_is_tried_again_later_and_the_page_says_why(owner, agent, model):
    model.script("judge", Scripted("Down", status=503))
    converse(agent, 1, 5), scoring.score_waiting()
    assert "failed with status 503" in owner.get("/agents/router/live/").text
    model.script("judge", live_marks(5))
    score_now()
    assert Reply.objects.get().state == "scored"


def test_a_bad_verdict_is_no_score_and_can_be_asked_for_again(owner, agent, model):
    model.script("judge", live_marks(11))
    converse(agent, 1, 5), scoring.score_waiting()
    assert (Reply.objects.get().state, Score.objects.count()) == ("unscored", 0)
    model.script("judge", live_marks(4))
    owner.post("/agents/router/live/score/"), scoring.score_waiting()
    assert Score.objects.get().composite == 4


def test_scores_of_different_judges_are_not_pooled(agent):
    converse(agent, 1, 2), scoring.score_waiting()
    save_skill("live-judge", "Be kind.")
    converse(agent, 1, 8), scoring.score_waiting()
    assert tallies.composites(Judge.deciding(agent), 1) == {1: 8}


def test_a_conversation_counts_once_up_to_its_first_long_pause(agent):
    on_trial(agent, "New.")
    for n in range(10):
        converse(agent, 1, 5), converse(agent, 2, 4, 8, key=f"c{n}")
    Conversation.objects.update(last_reply_at=now() - timedelta(minutes=31))
    converse(agent, 2, 0, 0, key="c0"), scoring.score_waiting()
    found = trials.standing(agent.trials.get(), Judge.deciding(agent))
    assert (found.challenger_count, found.gain.mean) == (10, 1)


def test_replies_are_filtered_and_a_poor_one_becomes_a_case(owner, agent):
    converse(agent, 1, 2, 9), scoring.score_waiting()
    (poor,) = owner.get(
        "/agents/router/replies/", {"version": 1, "at_most": 5, "since": now().date()}
    ).context["replies"]
    assert "Too vague." in owner.get(poor.get_absolute_url()).text
    owner.post(f"/replies/{poor.pk}/case/"), owner.post(f"/replies/{poor.pk}/case/")
    case = agent.benchmarks.get().cases().get()
    assert case.input == "Hi" and "Too vague." in case.rubric.criteria[0].text
