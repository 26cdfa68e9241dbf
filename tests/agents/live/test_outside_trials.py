"""Replies whose prompt chance did not choose are never evidence in a trial."""

import pytest

from agents.live import trials
from agents.live.scoring import score_waiting
from agents.logs import sampling
from agents.models import Judge, Reply
from tests.forms import words
from tests.helpers import converse, cycle, finish, on_trial
from tests.logs import add_logs, past


def report(api, conversation, version, reply="9", **more):
    body = {"conversation": conversation, "version": version, "message": "Hi", "reply": reply} | more
    return api.post("/api/agents/router/replies", body, "application/json")


def evidence(agent):
    score_waiting()
    trial = trials.running(agent)[0]
    periods = trials.shared_periods(trial)
    judged = list(trials._judged(trial, periods, Judge.deciding(agent)))
    missing = trials.shortfalls.observations(trial, periods)["missing"]
    return len(judged), len(missing), len(trials.feedback_metrics.observations(trial, periods))


def test_logs_that_name_versions_join_their_averages_and_no_trial(agent):
    on_trial(agent, "Route it.")
    converse(agent, 1, 5, key="c0")
    logs = [
        past(n, reply="9" if n % 2 else "1", version=1 + n % 2, feedback={"rating": n % 2}) for n in range(60)
    ]
    add_logs(agent, [*logs, past(60, reply="", error="It failed.", version=1)])
    finish(sampling.start(agent, 200))
    assert evidence(agent) == (1, 1, 0)
    assert agent.version(2).scores.count() == 30
    assert cycle(agent).result["weights"] == {"1": 0.5, "2": 0.5}
    assert agent.current.number == 1


@pytest.mark.parametrize("version, more", [(2, {"cached": True}), (None, {})])
def test_a_cached_or_fallback_prompt_takes_its_whole_conversation_out(agent, api, version, more):
    on_trial(agent, "Route it.")
    for key in ("kept", "spoiled"):
        report(api, key, 2)
    assert evidence(agent)[0] == 2
    assert report(api, "spoiled", version, **more).json()["version"] == version
    report(api, "spoiled", 2)
    assert evidence(agent)[:2] == (1, 1)
    assert [reply.conversation.key for reply in Reply.objects.filter(counts=True)] == ["kept"]


def test_a_fallbacks_reply_is_scored_for_no_version_and_shown(agent, api, owner):
    for status in (201, 200):
        assert report(api, "c", None, id="once").status_code == status
    score_waiting()
    reply = Reply.objects.get()
    assert (reply.version, reply.scores.get().version, reply.composite) == (None, None, 9)
    assert "This reply from a fallback prompt scored 9.0" in words(owner.get(reply.get_absolute_url()))
    assert "No version" in words(owner.get("/agents/router/live/"))
    assert "1 reply matches" in words(owner.get("/agents/router/replies/?version=0"))
    assert api.get("/api/agents/router/prompt?conversation=c").json()["version"] == 1
