from benchmarks.evaluator import totals
from benchmarks.reports import case_scores
from tests.helpers import evaluate, make_benchmark, router, routing_cases


def test_scores_are_read_again_once_an_evaluation_has_run_again(agent, model, django_assert_num_queries):
    model.script("agent", router)
    evaluation = evaluate(make_benchmark(agent, routing_cases(30), runs=2))
    [first] = case_scores.of([evaluation])
    assert first == {pk: result.score for pk, result in evaluation.results().items()}
    with django_assert_num_queries(0):
        assert case_scores.of([evaluation]) == [first]
    evaluation.runs.filter(number=1).update(score=1)
    evaluation.runs.filter(number=2).update(score=0)
    totals.finish(evaluation)
    assert case_scores.of([evaluation]) == [dict.fromkeys(first, 0.5)]
    holdout = evaluation.series.cases().filter(split="holdout").values_list("pk", flat=True)
    assert case_scores.of([evaluation], "holdout") == [dict.fromkeys(holdout, 0.5)]


def test_those_of_a_large_evaluation_are_not_kept(agent, model, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(case_scores, "MOST_RUNS", 29)
    model.script("agent", router)
    evaluation = evaluate(make_benchmark(agent, routing_cases(30)))
    with django_assert_num_queries(2):
        assert case_scores.of([evaluation]) == case_scores.of([evaluation])
