"""A case that the optimizer has seen never becomes proof."""

from dataclasses import replace

import pytest

from agents.models import Agent, Proposal
from benchmarks.cases import revisions
from benchmarks.formats import agent_archive
from benchmarks.models import Benchmark
from benchmarks.reports import standings
from harness import archives
from tests.forms import press, words
from tests.helpers import evaluate, finish, make_benchmark, optimize, propose, routing_cases


@pytest.fixture
def seen(benchmark):
    """The inputs of the train and validation cases, after a search."""
    optimize(benchmark)
    return set(benchmark.cases().exclude(split="holdout").values_list("input", flat=True))


def present(name="cases"):
    return Benchmark.objects.get(name=name).cases()


def held_out(name="cases"):
    return set(present(name).filter(split="holdout").values_list("input", flat=True))


def to_all(owner, name, action, **fields):
    page = owner.get(f"/agents/router/benchmarks/{name}/cases/")
    return press(page, "Apply to the ticked", all=page.context["stamp"], action=action, confirm="", **fields)


def for_holdout():
    return [replace(draft, split="holdout") for draft in routing_cases()]


def test_only_unseen_cases_move_to_the_holdout(benchmark, seen, owner):
    revisions.revise(benchmark, [replace(routing_cases(1, first=30)[0], split="train")])
    page = words(to_all(owner, "cases", "split", to_split="holdout"))
    assert "Moved 1 case" in page and "Left out 20 cases" in page and "seen by the optimizer" in page
    assert len(held_out()) == 11 and not held_out() & seen


def test_nor_by_way_of_another_benchmark_and_back(seen, owner):
    to_all(owner, "cases", "move", benchmark="+", new_benchmark="other")
    to_all(owner, "other", "split", to_split="holdout")
    assert len(held_out("other")) == 10
    to_all(owner, "other", "move", benchmark="cases")
    to_all(owner, "cases", "split", to_split="holdout")
    assert present().count() == 30 and len(held_out()) == 10 and not held_out() & seen


def test_nor_when_a_small_copy_grows_large_enough_to_split(agent, seen, owner):
    train = [case.pk for case in present().filter(split="train")]
    page = owner.get("/agents/router/benchmarks/cases/cases/")
    press(page, "Apply to the ticked", case=train, action="copy", new_benchmark="other")
    make_benchmark(agent, routing_cases(20, first=30), name="other")
    assert len(held_out("other")) == 10 and not held_out("other") & seen


def test_nor_by_deleting_and_importing_again(agent, seen, owner):
    to_all(owner, "cases", "delete")
    merge = revisions.merge(agent, "cases", for_holdout())
    assert "20 cases stay out of the holdout" in str(merge) and not held_out() & seen
    assert revisions.merge(agent, "cases", for_holdout()).unchanged == 30


def test_nor_after_the_benchmark_is_deleted_erased_and_its_agent_archived(agent, benchmark, seen):
    benchmark.trash("ada")
    make_benchmark(agent, for_holdout(), name="second")
    assert len(held_out("second")) == 10
    benchmark.erase("ada")
    agent_archive.take_in(archives.read_archive(agent_archive.export(agent), "a.zip"), "a.zip", "ada", "copy")
    make_benchmark(Agent.objects.get(name="copy"), for_holdout(), name="third")
    assert len(held_out("third")) == 10 and not held_out("third") & seen


def test_nor_by_editing_one_case_even_if_it_is_reworded(seen, owner):
    def save(**typed):
        return words(press(owner.get(f"/cases/{present().get(key=key).pk}/"), "Save", **typed))

    key = present().filter(split="validation").first().key
    assert "cannot go to the holdout" in save(split="holdout", input="Reworded")
    save(input="Reworded")
    assert "cannot go to the holdout" in save(split="holdout")
    assert present().get(input="Reworded").split == "validation"


def test_nor_by_typing_it_in_again(seen, owner):
    case = present().filter(split="train").first()
    page = owner.get("/agents/router/benchmarks/cases/cases/new/")
    page = press(page, "Save", input=case.input.upper(), split="holdout", **{"checks-0-value": "x"})
    assert "1 case stays out of the holdout" in words(page)
    assert [twin.split for twin in present().filter(fingerprint=case.fingerprint)] == ["train", "train"]


def test_nor_by_splitting_again(benchmark, seen, owner):
    revisions.revise(benchmark, [replace(draft, split="train") for draft in routing_cases(6, first=30)])
    benchmark.set_shares("0/0/1")
    owner.post("/agents/router/benchmarks/cases/cases/deal/", {"confirm": ""})
    assert len(held_out()) == 16 and not held_out() & seen


def test_a_holdout_that_was_learnt_from_elsewhere_afterwards_proves_nothing(agent, benchmark, owner):
    other = make_benchmark(agent, [replace(draft, split="train") for draft in routing_cases()], name="other")
    revisions.revise(other, routing_cases(1, first=30))
    first = evaluate(benchmark)
    Proposal.objects.get(pk=optimize(other).result["proposal"]).approve("ada", confirmed=True)
    finish(), agent.refresh_from_db()
    evaluate(benchmark, agent.current)
    page = owner.get("/agents/router/compare/", {"old": 1, "new": 2, "series": first.series.key})
    assert page.context["ruling"].verdict == "unproven" and "fresh holdout" in page.context["ruling"].headline
    assert standings.of(benchmark)[0].lead is None
    assert len(propose(agent, "Be careful.", benchmark).challenges.get().seen) == 10


def test_a_later_search_takes_nothing_from_an_earlier_proof(agent, benchmark, seen, model):
    Proposal.objects.get().approve("ada")
    finish(), agent.refresh_from_db()
    model.script("agent", "refund")
    other = make_benchmark(agent, [replace(draft, split="train") for draft in routing_cases()], name="other")
    assert optimize(other).rounds.exists()
    assert standings.of(benchmark)[0].lead["rivals"] == []
