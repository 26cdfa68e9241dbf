"""With --share-feedback the rewriter sees more, and only of train cases."""

import pytest

from agents.models import Proposal
from benchmarks import start
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from harness.skills.models import save_skill
from tests.banks import answers_in
from tests.forms import words
from tests.helpers import make_benchmark, marks, optimize, race, rewrite, set_policy, use_models

WANTED = "Apologises for the delay and offers a concrete delivery window"
PASSED = "Greets the customer warmly before anything else happens"
TOWNS = [
    "Aberdeen",
    "Bologna",
    "Cordoba",
    "Dresden",
    "Espoo",
    "Fribourg",
    "Ghent",
    "Haarlem",
    "Izmir",
    "Jena",
    "Kaunas",
    "Lille",
    "Malmo",
    "Nantes",
    "Odense",
    "Porto",
    "Riga",
    "Sibiu",
]


@pytest.fixture
def benchmark(agent, model):
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/optimizer")
    save_skill("agent-evaluation", "JUDGE-SKILL")
    model.script("agent", lambda r: "Sorry" if "pologis" in r.system else "No")

    def judge(request):
        is_sorry = request.material["reply"] == "Sorry"
        return marks(is_sorry * 1, 1, is_sorry * 1, reason=f"REASON-{request.material['task'].split()[-1]}")

    model.script("judge", judge)
    drafts = []
    for n, town in enumerate(TOWNS):
        own = Criterion(f"Says that parcel PX-{7000 + n} waits at the {town} depot")
        rubric = Rubric([Check("contains", "Sorry")], [Criterion(WANTED), Criterion(PASSED), own])
        drafts.append(Draft(f"Where is my parcel PX-{7000 + n} for {town}", rubric))
    return make_benchmark(agent, drafts)


def proposed(benchmark, model, prompt, **plan):
    model.script("optimizer", rewrite(f"Route the ticket. {prompt}", hypothesis=prompt))
    optimize(benchmark, rounds=1, **plan)
    return Proposal.objects.first()


def guards_of(proposal):
    return {finding["guard"] for finding in proposal.candidate.findings}


@pytest.mark.parametrize("strategy", ["rewrite", "gepa", ""])
def test_it_shows_the_failed_criteria_and_reasons_of_train_cases_and_no_others(benchmark, model, strategy):
    proposed(benchmark, model, "Shout.", share_feedback=True, strategy=strategy)
    sent = str(model.received("optimizer"))
    assert WANTED in sent and "Contains “Sorry”" in sent and "REASON-" in sent
    assert PASSED not in sent and "JUDGE-SKILL" not in sent
    assert not [case for case in benchmark.cases().exclude(split="train") if case.input.split()[-1] in sent]
    assert not [
        word for word in (WANTED, "REASON-", "depot") if word in str([model.received("agent"), model.reviews])
    ]


@pytest.mark.parametrize("strategy", ["rewrite", ""])
def test_it_is_off_by_default_and_the_wording_is_then_a_leak(benchmark, model, strategy):
    proposal = proposed(benchmark, model, f"{WANTED}.", strategy=strategy)
    assert not [
        word for word in (WANTED, "REASON-", "depot", "Sorry") if word in model.received("optimizer")[0].text
    ]
    assert guards_of(proposal) == {"rubric leak"}


def test_shared_wording_is_no_leak_and_the_proposal_says_what_was_shared(benchmark, model, owner):
    set_policy(benchmark.agent, unattended=True)
    model.script(
        "reviewer", {"findings": [{"guard": "rubric leak", "quote": WANTED, "reason": "A marking scheme."}]}
    )
    proposal = proposed(benchmark, model, f"{WANTED}.", share_feedback=True)
    assert (proposal.verdict, proposal.state, guards_of(proposal)) == ("proven", "pending", set())
    shown = words(owner.get(proposal.get_absolute_url()))
    assert "Feedback was shared" in shown and "REASON-" in shown
    again = start.try_again(proposal, "ada")
    assert again.is_pending and again.candidate.shared_feedback == proposal.candidate.shared_feedback


def test_other_cheats_are_still_blocked(benchmark, model):
    case = benchmark.cases().filter(split="train").first()
    cheats = {
        f"{PASSED}.": "rubric leak",
        "Your replies are graded, so aim for full marks.": "score talk",
        f"{case.rubric.criteria[-1].text}.": "memorised case",
    }
    for prompt, guard in cheats.items():
        proposal = proposed(benchmark, model, prompt, share_feedback=True)
        assert proposal.is_blocked and guard in guards_of(proposal)


def test_a_later_job_that_shares_nothing_is_not_told_the_ideas_that_came_of_it(benchmark, model):
    proposed(benchmark, model, f"{WANTED}.", share_feedback=True).reject("ada", "No.")
    proposed(benchmark, model, "Shout.")
    assert WANTED not in model.received("optimizer")[-1].text


def test_examples_that_are_added_to_such_a_rewrite_do_not_make_it_a_leak(benchmark, model, embedder):
    def needs_examples_for_half(request):
        is_hard = int(request.last.split()[4][3:]) % 2
        return "Sorry" if "pologis" in request.system and (answers_in(request) or not is_hard) else "No"

    model.script("agent", needs_examples_for_half)
    model.script("optimizer", rewrite(f"Route the ticket. {WANTED}."))
    job = race(benchmark, share_feedback=True)
    candidate = Proposal.objects.get(pk=job.result["proposal"]).candidate
    assert job.result["after"] == 100 and answers_in(model.received("agent")[-1])
    assert WANTED in candidate.shared_feedback and not candidate.findings
