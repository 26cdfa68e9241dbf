from dataclasses import replace

import pytest

from benchmarks.cases import revisions
from tests.helpers import evaluate, make_benchmark, right, routing_cases

WAYS = {
    "edit": lambda case: revisions.edit(case, replace(case.draft(), tags=["urgent"])),
    "import": lambda case: revisions.merge(
        case.benchmark.agent, "cases", [replace(case.draft(), tags=["urgent"])]
    ),
    "retag": lambda case: revisions.retag(case.benchmark, {case.pk: ["urgent"]}),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_change_of_tags_outdates_no_score(agent, model, way):
    benchmark = make_benchmark(agent, routing_cases())
    model.script("agent", right)
    evaluation = evaluate(benchmark)
    case = benchmark.cases().first()
    WAYS[way](case)
    benchmark.refresh_from_db()
    assert (benchmark.revision, benchmark.all_cases.count()) == (1, 30)
    assert benchmark.cases().get(pk=case.pk).tags == ["urgent"]
    assert not type(evaluation).objects.get(pk=evaluation.pk).series.why_outdated()


def test_an_import_that_changes_one_case_and_the_tags_of_another_replaces_only_the_first(agent):
    benchmark = make_benchmark(agent, routing_cases())
    first, second, third = benchmark.cases()[:3]
    rubric = next(case.rubric for case in benchmark.cases() if case.expected != first.expected)
    drafts = [replace(first.draft(), rubric=rubric), replace(second.draft(), tags=["urgent"]), third.draft()]
    merge = revisions.merge(agent, "cases", drafts)
    assert [case.pk == old.pk for case, old in zip(merge.cases, [first, second, third], strict=True)] == [
        False,
        True,
        True,
    ]
    assert (merge.changed, merge.benchmark.revision, merge.benchmark.cases().count()) == (2, 2, 30)


def test_splitting_again_keeps_the_rows_of_cases_that_stay_in_their_split(agent):
    benchmark = make_benchmark(agent, routing_cases())
    before = {case.key: case for case in benchmark.cases()}
    benchmark.set_shares("50,25,25")
    revisions.deal_again(benchmark)
    kept = {
        (case.pk == before[case.key].pk, case.split == before[case.key].split) for case in benchmark.cases()
    }
    assert kept == {(True, True), (False, False)}
