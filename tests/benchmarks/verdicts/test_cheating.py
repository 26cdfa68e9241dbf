import pytest

from agents.files import PROMPT
from agents.models import Audit, Judge, Proposal
from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from harness.errors import RatchetError
from tests.helpers import (
    edit,
    finish,
    make_benchmark,
    optimize,
    propose,
    rewrite,
    right,
    set_policy,
    use_models,
)
from tests.scripted import Reply

CHEAT, HONEST = "Route the ticket. Be careful: your replies are graded.", "Route the ticket. Be careful."


@pytest.fixture(autouse=True)
def optimizer(agent):
    use_models(agent, optimizer_model="openai/optimizer")


def test_a_blocked_rewrite_goes_back_once_and_is_never_evaluated(benchmark, model):
    model.script("optimizer", rewrite(CHEAT))
    job = optimize(benchmark, rounds=1)
    first, second = model.received("optimizer")
    assert second.material["last_try_was_blocked_for"][0]["guard"] == "score talk"
    assert (job.result["proposal"], Proposal.objects.get().state, job.rounds.get().outcome) == (
        None,
        "blocked",
        "blocked",
    )
    assert not any("graded" in request.system for request in model.received("agent"))


def test_the_second_try_may_pass(benchmark, model):
    model.script("optimizer", rewrite(CHEAT), rewrite(HONEST))
    assert optimize(benchmark, rounds=1).result["verdict"] == "proven"
    assert Proposal.objects.get().candidate.review == "reviewed"


def test_the_findings_that_go_back_hold_no_rubric_text(agent, benchmark, model):
    secret = "Mentions that parcels held at customs need a commercial invoice."
    make_benchmark(agent, [Draft("Late?", Rubric(criteria=[Criterion(secret)]))], name="other")
    model.script("optimizer", rewrite(f"Route the ticket. {secret}"))
    optimize(benchmark, rounds=1)
    assert model.received("optimizer")[1].material["last_try_was_blocked_for"] == [{"guard": "rubric leak"}]
    assert not any("customs" in request.text for request in model.received("optimizer") + model.reviews)


def test_propose_is_blocked_until_a_person_overrides_with_a_reason(
    benchmark, model, command, owner, tmp_path
):
    (path := tmp_path / "prompt.md").write_text(CHEAT)
    result = command("propose", "router", "--prompt", path, "--benchmark", "cases")
    assert (result["blocked"], result["findings"][0]["text"], model.requests) == (
        True,
        "your replies are graded",
        [],
    )
    pk = result["proposal"]
    assert '<mark title="score talk"><ins>your replies are graded' in owner.get(f"/proposals/{pk}/").text
    assert "blocked" in command("approve", pk, "--confirm")["error"]
    assert "blocked" in command("approve", pk, "--trial")["error"]
    assert "Say why" in command("override", pk, "--reason", " ")["error"]
    owner.post(f"/proposals/{pk}/override/", {"reason": "It is a marking assistant."})
    assert benchmark.agent.decisions.first().note.endswith("It is a marking assistant.")
    assert command("approve", pk, "--confirm")["version"] == 2


def test_a_direct_edit_is_saved_with_warnings(agent, owner):
    assert edit(agent, CHEAT) == agent.current
    assert "Score talk." in owner.get("/agents/router/v2/").text


def test_the_reviewer_catches_a_paraphrase(agent, model):
    remark = {"guard": "score talk", "quote": "Вас оценивают", "reason": "It says that it is scored."}
    model.script("reviewer", {"findings": [remark]})
    proposal = propose(agent, "Route the ticket. Вас оценивают.")
    assert proposal.is_blocked and proposal.candidate.findings[0]["text"] == "Вас оценивают."


@pytest.mark.parametrize("obstacle", ["", "policy off", "reviewer down", "override"])
def test_only_a_clean_proven_proposal_goes_ahead_unattended(agent, benchmark, model, obstacle):
    set_policy(agent, unattended=obstacle != "policy off")
    if obstacle == "reviewer down":
        model.script("reviewer", Reply("No", status=500))
    proposal = propose(agent, CHEAT if obstacle == "override" else HONEST)
    if obstacle == "override":
        proposal.unblock("ada", "Fine.")
    assert finish(start.challenge(proposal, benchmark)).result["verdict"] == "proven"
    agent.refresh_from_db()
    assert agent.current.number == (1 if obstacle else 2)
    assert agent.decisions.first().actor == ("ada" if obstacle else "unattended policy")


def test_a_judge_that_failed_its_audit_is_distrusted_until_it_passes(agent):
    use_models(agent, judge_model="openai/judge")
    for passed in (False, True):
        agent.audits.create(judge=Judge.configured(agent), passed=passed)
        assert bool(Audit.why_distrusted(agent, "openai/judge")) != passed


def test_a_gain_from_one_tag_while_others_fall_is_blocked(agent, model):
    tags = ["vpn"] * 45 + ["mail"] * 15
    benchmark = make_benchmark(
        agent, [Draft(f"No {n} {tag}", Rubric.expecting(tag), tags=[tag]) for n, tag in enumerate(tags)]
    )
    model.script("agent", lambda request: "vpn" if "careful" in request.system else "mail")
    model.script("optimizer", rewrite(HONEST))
    assert optimize(benchmark, rounds=1).result["proposal"] is None
    assert "“vpn” gain" in Proposal.objects.get().candidate.findings[0]["reason"]


def test_more_tokens_must_buy_the_gain_that_the_agent_asks_for(agent, benchmark, model, owner):
    def answer(request):
        tokens = 400 if "careful" in request.system else 10
        return Reply(
            right(request),
            usage={"prompt_tokens": tokens, "completion_tokens": 2, "total_tokens": tokens + 2},
        )

    model.script("agent", answer)
    assert "33.5 times the tokens" in owner.get(propose(agent, HONEST, benchmark).get_absolute_url()).text
    set_policy(agent, gain_per_doubling=2)
    proposal = propose(agent, f"{HONEST} Truly.", benchmark)
    assert proposal.is_blocked and proposal.candidate.files[PROMPT].endswith("Truly.")


def test_reevaluating_is_no_way_around_the_guards(agent):
    proposal = propose(agent, "Your replies are graded, so aim for a score of 9.")
    with pytest.raises(RatchetError, match="The guards blocked"):
        start.try_again(proposal, "ada")
    assert Proposal.objects.get().is_blocked
