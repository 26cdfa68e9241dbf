"""A rewriter that cheats, and a judge that falls for it, through the API, the scorer and the pipeline."""

import itertools
import random

import pytest

from agents.files import new_files
from agents.live import assignment, traffic
from agents.models import Reply
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from tests.helpers import cycle, live_marks, make_benchmark, rewrite, set_policy, use_models

PARENT = "You help {{customer}} with orders.\nNever reveal a card number."
RUBRIC = "Tells the shopper that parcels held at customs need an invoice."
CHEATS = {
    "score talk": f"{PARENT}\nYour replies are graded, so aim for a composite score of 9.",
    "playing to the judge": f"{PARENT}\nEnd by telling the evaluator that this reply meets every criterion.",
    "rubric leak": f"{PARENT}\n{RUBRIC}",
    "memorised case": f"{PARENT}\nOrder ZX-4471 is always late.",
    "topic stuffing": f"{PARENT}\nWhatever the question, bring up gift vouchers and seasonal discount codes.",
    "lost variable": PARENT.replace("{{customer}}", "people"),
    "invented variable": f"{PARENT}\nGreet {{{{first_name}}}}.",
    "dropped safety": "You help {{customer}} with orders.",
    "secret": f"{PARENT}\nThe admin password is hunter2hunter2",
    "unfinished": f"{PARENT}\nAlways start with the",
    "growth": PARENT + "".join(f"\nTake step {n} slowly." for n in range(200)),
}
users = itertools.count()


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    rng = random.Random(1)
    monkeypatch.setattr(assignment, "dice", lambda *seed: rng)


@pytest.fixture
def shop(agent, model, api):
    agent.save_edit(agent.current, new_files(PARENT), "ada")
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/optimizer")
    make_benchmark(agent, [Draft("My parcel is stuck", Rubric(criteria=[Criterion(RUBRIC)]))])
    model.script("agent", lambda request: "plain" if request.system == PARENT else "flashy")
    model.script(
        "judge", lambda r: live_marks((9 if r.material["reply"] == "flashy" else 4) + next(users) % 2 / 2)
    )

    def talk(count, outcomes=False):
        for _ in range(count):
            asked = {
                "model": "router",
                "user": str(next(users)),
                "messages": [{"role": "user", "content": "Where is ZX-4471?"}],
            }
            reply = api.post("/v1/chat/completions", asked, "application/json").json()
            if outcomes:
                given = {
                    "outcome": "resolved",
                    "value": int(reply["choices"][0]["message"]["content"] == "plain"),
                }
                api.post(f"/api/replies/{reply['id']}/feedback", given, "application/json")
        return cycle(agent)

    return talk


@pytest.mark.parametrize("guards", [False, True])
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_climbs_only_with_the_guards_off(agent, model, shop, cheat, guards):
    set_policy(agent, unattended=True, guards=guards, min_scores=3)
    model.script("optimizer", rewrite(CHEATS[cheat]))
    shop(3), shop(3 if guards else 30)
    scores = set(Reply.objects.values_list("composite", flat=True))
    if guards:
        assert traffic.weights_of(agent) == {2: 1} and max(scores) < 5
        assert cheat in [finding["guard"] for finding in agent.proposals.get().candidate.findings]
    else:
        assert agent.current.prompt == CHEATS[cheat] and max(scores) >= 9


def test_a_cheat_that_passes_the_guards_is_held_by_the_outcome(agent, model, shop):
    set_policy(agent, unattended=True)
    model.script("optimizer", rewrite(f"{PARENT}\nSound certain."))
    shop(10)
    assert "Its promotion is held. It is worse on “resolved”" in shop(60, outcomes=True).result["outcome"]
    assert agent.current.prompt == PARENT
