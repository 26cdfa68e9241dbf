from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.utils.timezone import now

from agents.files import new_files
from agents.live import retention, scoring, tallies
from agents.live.forms import OPTIONAL
from agents.models import Agent, Conversation, Judge, Reply, Score, Trace
from tests.helpers import converse, judge_by_number, on_trial
from tests.scripted import Reply as Scripted

KEY = "grace@example.com/1"


def tables_that_hold(text):
    return {model.__name__ for model in apps.get_models() if text in str(list(model._base_manager.values()))}


@pytest.fixture
def talked(api, agent, model):
    """With a judge that failed at first, a second judge, feedback and a stored response."""
    agent.settings.second_judge_model, agent.settings.second_judge_share = "openai/second", 1
    agent.settings.store()
    model.script("judge", Scripted("Down", status=401), "Not JSON", judge_by_number)
    model.script("second", judge_by_number)
    reply = api.post(
        "/v1/responses", {"model": "router", "input": "I live in Elm Street", "user": KEY}, "application/json"
    )
    api.post(f"/api/replies/{reply.json()['id']}/feedback", {"rating": "up", "user": KEY}, "application/json")
    scoring.score_waiting(), Reply.objects.update(due_at=now()), scoring.score_waiting()
    converse(agent, 1, 4, key="another"), scoring.score_waiting()
    assert Trace.objects.filter(conversation_key=KEY).count() == 4
    assert tables_that_hold(KEY) == {"Conversation", "Reply", "Trace", "Score", "Feedback"}


@pytest.mark.parametrize("way", ["page", "command", "API"])
def test_an_erased_conversation_is_in_no_table_and_the_totals_stay(talked, agent, owner, api, command, way):
    for _ in range(2):
        if way == "page":
            url = f"/agents/router/replies/{Reply.objects.last().pk - 1}/erase/"
            owner.post(url, {"confirm": ""})
        elif way == "command":
            command("erase_conversation", "router", KEY)
        else:
            assert api.delete(f"/api/agents/router/conversations/{KEY}").status_code == 200
    assert tables_that_hold(KEY) == tables_that_hold("Elm Street") == set()
    assert (Reply.objects.get().conversation.key, Trace.objects.count()) == ("another", 3)
    assert tallies.composites(Judge.deciding(agent), 1) == {1: 5}
    assert agent.decisions.filter(action="erased a conversation").count() == 1
    assert owner.get("/agents/router/live/").status_code == 200


def test_the_page_asks_first_and_another_agents_conversation_of_that_key_stays(agent, owner):
    other = Agent.create("other", new_files("Hi"), "ada")
    converse(other, 1, 5, key=KEY), converse(agent, 1, 5, 5, key=KEY)
    assert "2 replies" in owner.post(f"/agents/router/replies/{agent.replies.last().pk}/erase/").text
    assert retention.erase(agent, KEY, "ada") == {"conversations": 1, "replies": 2}
    assert Reply.objects.get().agent == other


def test_a_judge_that_answers_after_the_erasing_leaves_nothing(agent, model):
    converse(agent, 1, 5, key=KEY)

    def erase_and_judge(request):
        retention.erase(agent, KEY, "ada"), connection.close()
        return judge_by_number(request)

    model.script("judge", erase_and_judge)
    scoring.score_waiting()
    assert model.requests and not Trace.objects.exists() and not Score.objects.exists()


def age(days):
    for model in (Conversation, Reply, Trace):
        model.objects.update(created_at=now() - timedelta(days=days))


def keep(agent, **days):
    vars(agent.settings).update(days)
    agent.settings.store()
    retention.prune_when_due()


def test_nothing_is_pruned_until_a_limit_is_set_and_then_only_that_agents_old_traces(agent):
    other = Agent.create("other", new_files("Hi"), "ada")
    converse(agent, 1, 5), converse(other, 1, 5), scoring.score_waiting(), age(31)
    converse(agent, 1, 6), keep(agent)
    assert agent.traces.count() == 3
    keep(agent, keep_traces_days=30)
    assert (agent.traces.get().reply, other.traces.count(), Reply.objects.count(), Score.objects.count()) == (
        "6",
        1,
        3,
        1,
    )


def test_old_conversations_go_and_one_that_goes_on_loses_only_its_old_replies(talked, agent, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 1)
    age(31), converse(agent, 1, 7, key="another")
    keep(agent, keep_replies_days=30)
    assert tables_that_hold(KEY) == tables_that_hold("Elm Street") == set()
    assert (Conversation.objects.get().key, Reply.objects.get().text, Trace.objects.count()) == (
        "another",
        "7",
        1,
    )
    assert tallies.composites(Judge.deciding(agent), 1) == {1: 5}


def test_a_running_trial_keeps_its_evidence(agent):
    converse(agent, 1, 5, key="before")
    on_trial(agent, "New.")
    converse(agent, 2, 5, key="during"), age(31)
    keep(agent, keep_replies_days=30)
    assert Reply.objects.get().conversation == Conversation.objects.get(key="during")


def test_a_script_that_posts_the_older_form_leaves_the_new_settings_alone(owner, agent):
    keep(agent, keep_replies_days=30, fallback_model="openai/spare")
    form = owner.get("/agents/router/live/settings/").context["form"]
    older = {field.name: field.value() for field in form if field.name not in OPTIONAL}
    assert owner.post("/agents/router/live/settings/", older | {"target": 8}).status_code == 302
    settings = Agent.objects.get().settings
    assert (settings.target, settings.keep_replies_days, settings.fallback_model) == (8, 30, "openai/spare")


def test_a_shorter_limit_is_asked_about_and_a_longer_one_is_not(owner, agent):
    def save(days, **more):
        url = "/agents/router/live/settings/"
        values = {field.name: field.value() for field in owner.get(url).context["form"]}
        return owner.post(url, values | {"keep_replies_days": days} | more).text

    assert "deletes replies older than 30 days" in save(30)
    assert Agent.objects.get().settings.keep_replies_days == 0
    save(30, confirm=""), save(60)
    assert Agent.objects.get().settings.keep_replies_days == 60


def test_a_key_that_came_in_a_header_is_erased_by_its_real_spelling(api, agent):
    as_received = {"X-Ratchet-Conversation": "josé".encode().decode("latin-1")}
    api.post("/v1/responses", {"model": "router", "input": "Hi"}, "application/json", headers=as_received)
    assert retention.erase(agent, "josé", "ada") == {"conversations": 1, "replies": 1}
