from agents.models import Proposal
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.models import Challenge
from benchmarks.reports import scoreboard, setups
from tests.helpers import (
    edit,
    evaluate,
    finish,
    make_benchmark,
    optimize,
    propose,
    right,
    router,
    routing_cases,
)
from tests.scripted import Reply


def attempts():
    return list(Challenge.objects.values_list("attempt", flat=True))


def test_the_page_shows_the_evidence(owner, benchmark):
    page = owner.get(propose(benchmark.agent, "Be careful.", benchmark).get_absolute_url()).text
    won = benchmark.cases().filter(split="holdout").exclude(expected="refund")
    for expected in (
        "beats v1",
        "<ins>Be careful</ins>",
        f"{won.count()} cases won, 0 lost",
        "Tokens per reply",
        "Latency",
    ):
        assert expected in page
    assert all(case.input in page for case in won)
    assert page.count('href="/traces/') == 2 * won.count()


def test_approving_twice_makes_one_version_and_reuses_its_runs(owner, benchmark, model):
    url = f"/proposals/{optimize(benchmark).result['proposal']}/approve/"
    paid = len(model.requests)
    owner.post(url), owner.post(url), finish()
    assert [evaluation.version.number for evaluation in scoreboard.evaluations(benchmark)] == [2, 1]
    assert len(model.requests) == paid + 10
    assert benchmark.agent.decisions.filter(action="approved", actor="ada").count() == 1


def test_a_candidate_is_not_on_the_scoreboard(benchmark):
    optimize(benchmark)
    assert setups.chart(benchmark)["labels"] == ["v1"]


def test_approving_the_unproven_asks_first(owner, benchmark):
    proposal = propose(benchmark.agent, "No better.", benchmark)
    assert "This proposal is unproven" in owner.post(f"/proposals/{proposal.pk}/approve/").text
    assert benchmark.agent.last_number() == 1
    owner.post(f"/proposals/{proposal.pk}/approve/", {"confirm": ""})
    assert benchmark.agent.last_number() == 2


def test_a_worse_prompt_is_called_worse(benchmark, model):
    model.script("agent", lambda r: "wrong" if "Bad" in r.system else right(r))
    assert propose(benchmark.agent, "Bad.", benchmark).verdict == "worse"


def test_a_rejection_keeps_its_reason_and_is_final(owner, agent):
    proposal = propose(agent, "New.")
    assert (
        "Too curt"
        in owner.post(f"/proposals/{proposal.pk}/reject/", {"reason": "Too curt"}, follow=True).text
    )
    assert (
        "already rejected"
        in owner.post(f"/proposals/{proposal.pk}/approve/", {"confirm": ""}, follow=True).text
    )


def test_a_stale_proposal_says_so_and_is_applied_to_the_new_version(owner, benchmark):
    old = Proposal.objects.get(pk=optimize(benchmark).result["proposal"])
    edit(benchmark.agent, "Edited meanwhile.")
    assert "v2 is now current" in owner.get(old.get_absolute_url()).text
    assert "have not been compared" in owner.post(f"/proposals/{old.pk}/approve/").text
    owner.post(f"/proposals/{old.pk}/reevaluate/"), finish()
    new = old.replacements.get()
    assert (new.parent.number, new.verdict, new.candidate.prompt) == (2, "proven", "Edited meanwhile.")
    assert new.candidate.examples == old.candidate.examples


def test_each_challenge_to_one_version_is_tested_more_strictly(owner, benchmark):
    proposals = [propose(benchmark.agent, f"Be careful {n}.", benchmark) for n in range(3)]
    lows = [challenge.result["gain"]["low"] for challenge in Challenge.objects.all()]
    assert attempts() == [1, 2, 3] and lows[0] > lows[1] > lows[2]
    page = owner.get(proposals[1].get_absolute_url()).text
    assert "2nd change to be tested" in page and "1.25%" in page and "fresh cases" in page


def test_the_count_survives_new_revisions_copies_and_respacing(agent, benchmark):
    propose(agent, "One.", benchmark)
    revisions.revise(benchmark, routing_cases(3, first=100))
    propose(agent, "Two.", benchmark)
    benchmark.remove()
    edit(agent, "Route  the ticket.")
    propose(agent, "Three.", make_benchmark(agent, routing_cases(), name="copy"))
    assert attempts() == [1, 2, 3]


def test_a_mostly_fresh_holdout_starts_the_count_again(agent, benchmark):
    propose(agent, "One.", benchmark)
    revisions.revise(benchmark, routing_cases(36, first=100))
    propose(agent, "Two.", benchmark)
    assert attempts() == [1, 1]


def test_an_edit_made_with_the_holdout_in_view_cannot_be_proven_on_it(owner, agent, benchmark):
    first = propose(agent, "No better.", benchmark)
    owner.post(f"/proposals/{first.pk}/edit/", {"prompt": "Be careful."}), finish()
    edited = first.replacements.get()
    assert (
        edited.verdict == "unproven"
        and "scores 100%" in edited.headline
        and "fresh holdout" in edited.headline
    )
    assert propose(agent, "Be careful.", benchmark).verdict == "unproven"


def test_such_an_edit_can_be_proven_on_fresh_cases_alone(agent, benchmark):
    first = propose(agent, "No better.", benchmark)
    revisions.revise(benchmark, routing_cases(60, first=100))
    edited = start.try_again(first, "ada", first.candidate.files | {"AGENTS.md": "Be careful."})
    finish(), edited.refresh_from_db()
    assert edited.verdict == "proven" and "on 20 unseen cases" in edited.headline


def test_a_quoted_case_is_left_out_on_both_sides(agent, benchmark, model):
    quoted = list(benchmark.cases().filter(split="holdout").exclude(expected="refund"))
    model.script("agent", lambda r: right(r) if r.last.upper() in r.system.replace("\n", " ") else "refund")
    cheat = " | ".join(case.input.upper().replace(" ", "\n", 1) for case in quoted)
    proposal = propose(agent, cheat, benchmark)
    result = proposal.challenges.get().result
    assert (result["verdict"], result["cases"], result["before"]) == (
        "unproven",
        10 - len(quoted),
        result["after"],
    )


def test_too_many_unscored_cases_decide_nothing_and_are_shown(owner, agent, benchmark, model):
    evaluate(benchmark)
    case = benchmark.cases().filter(split="holdout").first()
    model.script("agent", lambda r: Reply("Oops", status=500) if r.last == case.input else router(r))
    proposal = propose(agent, "Be careful.", benchmark)
    assert proposal.verdict == "unproven" and "1 of 10 cases could not be scored" in proposal.headline
    assert case.input in owner.get(proposal.get_absolute_url(), {"cases": "left out"}).text
    model.script("agent", router)
    (
        owner.post(f"/proposals/{proposal.pk}/measure/", {"benchmark": "cases"}),
        finish(),
        proposal.refresh_from_db(),
    )
    assert (proposal.verdict, attempts()) == ("proven", [1])


def test_proof_goes_stale_when_the_cases_change(owner, benchmark):
    proposal = propose(benchmark.agent, "Be careful.", benchmark)
    revisions.revise(benchmark, routing_cases(1, first=100))
    assert "have changed since" in owner.post(f"/proposals/{proposal.pk}/approve/").text
    assert benchmark.agent.last_number() == 1
