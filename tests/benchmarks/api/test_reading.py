import pytest

from agents.files import new_files
from agents.live.scoring import score_waiting
from agents.logs import storing
from agents.logs.past_replies import PastReply
from agents.models import Agent, Secret
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.models import Evaluation
from tests.helpers import (
    converse,
    edit,
    evaluate,
    judge_by_number,
    make_benchmark,
    on_trial,
    propose,
    right,
    routing_cases,
    use_models,
)
from tests.scripted import Reply

CASES = "/agents/router/benchmarks/cases"
SECRET = "crm-7f3a9c1e5b"


@pytest.fixture
def judged(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)


def test_versions_come_in_pages_the_newest_first(agent, caller):
    edit(agent, "Two.")
    edit(agent, "Three.")
    first = caller.ask("/agents/router/versions?page_size=2").json()
    assert [(item["number"], item["is_current"]) for item in first["items"]] == [(3, True), (2, False)]
    assert (first["count"], first["next_page"]) == (3, 2)
    last = caller.ask("/agents/router/versions?page_size=2&page=2").json()
    assert [item["number"] for item in last["items"]] == [1] and last["next_page"] is None
    assert caller.ask("/agents/router/versions/2").json()["prompt"] == "Two."


def test_a_score_has_its_interval_and_says_when_it_is_outdated(agent, benchmark, caller):
    low, high = evaluate(benchmark).ranges["percent"]
    score = caller.ask(CASES).json()["score"]
    assert score["percent"] == {"mean": pytest.approx(100 / 3), "low": low, "high": high}
    assert score["reliable"] and not score["outdated"] and "holdout" in score["by_split"]
    revisions.merge(agent, "cases", routing_cases(3, first=30))
    (score,) = caller.ask(f"{CASES}/scores?version=1").json()["items"]
    assert score["outdated"] and "cases of cases have changed" in score["why_outdated"]
    assert caller.ask(f"{CASES}/scores?version={10**30}").json()["items"] == []


def test_a_result_that_decides_nothing_has_no_number(benchmark, model, caller):
    model.script("agent", lambda r: Reply("Refused", status=400) if right(r) == "lost" else right(r))
    score = caller.ask(f"/evaluations/{evaluate(benchmark).pk}").json()
    assert (score["reliable"], score["percent"], score["by_split"]) == (False, None, {})
    assert score["why_unreliable"] == "10 of 30 runs have no score" and score["cost"] is None


def test_an_unfinished_evaluation_has_no_score(agent, benchmark, caller):
    job = start.evaluate(benchmark, agent.current)
    assert caller.ask(f"/evaluations/{job.params['evaluation']}").status_code == 404
    assert caller.ask(CASES).json()["score"] is None


def test_an_imported_score_names_no_version_and_may_lack_an_interval(benchmark, caller):
    evaluate(benchmark)
    Evaluation.objects.update(version=None, imported={"version": 7}, ranges={})
    (score,) = caller.ask(f"{CASES}/scores").json()["items"]
    assert score["version"] is None and score["percent"]["low"] is None


def test_live_scores_are_those_of_the_page(agent, judged, caller, owner):
    on_trial(agent, "Be careful.")
    for number, score in ((1, 4), (1, 6), (2, 9)):
        converse(agent, number, score, feedback={"rating": 1})
    score_waiting()
    live = caller.ask("/agents/router/live").json()
    page = owner.get("/agents/router/live/").context
    assert [row["composite"] for row in live["versions"]] == [vars(row.main.score) for row in page["rows"]]
    control = live["versions"][1]
    assert (control["version"], control["scores"], control["dimensions"]["tone"]["mean"]) == (1, 2, 5)
    assert control["signals"]["rating"]["conversations"] == 2
    assert live["trials"] == [{"version": 2, "control": 1, "standing": page["running"][0]["sentence"]}]


def test_a_reply_that_names_no_version_is_credited_to_none(agent, judged, caller):
    storing.add(
        agent, [PastReply(id="a", conversation="c", messages=[{"role": "user", "content": "Hi"}], reply="7")]
    )
    agent.replies.update(state="waiting")
    score_waiting()
    assert agent.replies.get().scores.exists()
    versions = caller.ask("/agents/router/live").json()["versions"]
    assert {row["version"]: row["scores"] for row in versions if row["version"] is not None} == {1: 0}


def test_a_secret_stays_hidden(agent, caller):
    agent.save_edit(agent.current, new_files(f"Use {SECRET}."), "ada", f"Adds {SECRET}.")
    proposal = propose(agent, f"Use {SECRET} with care.")
    Secret.store(agent, "CRM", SECRET)
    for path in ("/agents/router/versions", "/agents/router/versions/2", f"/proposals/{proposal.pk}"):
        text = caller.ask(path).text
        assert SECRET not in text and "[secret]" in text, path


def test_what_is_deleted_is_absent(agent, benchmark, caller):
    evaluation = evaluate(benchmark)
    proposal = propose(agent, "Be careful.", benchmark)
    job = agent.jobs().first()
    benchmark.trash("ada")
    assert caller.ask("/agents/router/benchmarks").json()["items"] == []
    for path in (CASES, f"/agents/router/benchmarks/{benchmark.name}", f"/evaluations/{evaluation.pk}"):
        assert caller.ask(path).status_code == 404
    shown = caller.ask(f"/proposals/{proposal.pk}").json()
    assert (shown["verdict"], shown["comparison"]) == ("outdated", None)
    agent.trash("ada")
    assert [caller.ask(path).json()["count"] for path in ("/agents", "/jobs", "/proposals")] == [0, 0, 0]
    for path in ("/agents/router", f"/agents/{agent.name}", f"/jobs/{job.pk}", f"/proposals/{proposal.pk}"):
        assert caller.ask(path).status_code == 404


def test_a_list_takes_a_fixed_number_of_queries(agent, benchmark, caller, django_assert_num_queries):
    for number in range(3):
        Agent.create(f"other-{number}", new_files("Hi."), "ada")
        make_benchmark(agent, routing_cases(3), name=f"more-{number}")
        evaluate(benchmark, edit(agent, f"Edit {number}."))
    for number in range(3):
        propose(agent, f"Be careful, {number}.", benchmark)
    queries = {
        "/agents": 3,
        "/agents/router/versions": 5,
        "/agents/router/benchmarks": 4,
        f"{CASES}/scores": 5,
        "/jobs": 3,
        "/proposals": 5,
    }
    for path, expected in queries.items():
        for size in (1, 3):
            with django_assert_num_queries(expected):
                assert len(caller.ask(f"{path}?page_size={size}").json()["items"]) == size
