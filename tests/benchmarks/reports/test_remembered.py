from benchmarks.evaluator import totals
from benchmarks.reports import remembered, scoreboard
from tests.helpers import edit, evaluate, make_benchmark, router, routing_cases


def test_scores_are_read_again_once_an_evaluation_has_run_again(agent, model, django_assert_num_queries):
    model.script("agent", router)
    evaluation = evaluate(make_benchmark(agent, routing_cases(30), runs=2))
    [first] = remembered.case_scores([evaluation])
    assert first == {pk: result.score for pk, result in evaluation.results().items()}
    with django_assert_num_queries(0):
        assert remembered.case_scores([evaluation]) == [first]
    evaluation.runs.filter(number=1).update(score=1)
    evaluation.runs.filter(number=2).update(score=0)
    totals.finish(evaluation)
    assert remembered.case_scores([evaluation]) == [dict.fromkeys(first, 0.5)]
    holdout = evaluation.series.cases().filter(split="holdout").values_list("pk", flat=True)
    assert remembered.case_scores([evaluation], "holdout") == [dict.fromkeys(holdout, 0.5)]


def test_those_of_a_large_evaluation_are_not_kept(agent, model, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(remembered, "MOST_RUNS", 29)
    model.script("agent", router)
    evaluation = evaluate(make_benchmark(agent, routing_cases(30)))
    with django_assert_num_queries(2):
        assert remembered.case_scores([evaluation]) == remembered.case_scores([evaluation])


def test_a_list_and_a_lineup_follow_an_evaluation_that_has_run_again(agent, model, django_assert_num_queries):
    model.script("agent", router)
    benchmark = make_benchmark(agent, routing_cases(30))
    before = evaluate(benchmark)
    after = evaluate(benchmark, edit(agent, "Route it with care."))

    def scores():
        newest = scoreboard.listed(scoreboard.evaluations(benchmark))[0]
        return newest.label, newest.percent, remembered.lineup(before, after).compare("").after

    assert scores() == ("v2", after.percent, after.percent) and after.percent != 50
    with django_assert_num_queries(2):  # When they finished, and their series.
        scores()
    after.runs.update(score=0.5)
    totals.finish(after)
    assert scores() == ("v2", 50, 50)


def test_what_one_page_does_to_a_listed_evaluation_reaches_no_other(agent, model):
    model.script("agent", router)
    benchmark = make_benchmark(agent, routing_cases(30))
    evaluation = evaluate(benchmark)
    [first] = scoreboard.listed(scoreboard.evaluations(benchmark))
    first.score = -1
    first.subject.label = "changed"
    [second] = scoreboard.listed(scoreboard.evaluations(benchmark))
    assert (second.score, second.subject.label) == (evaluation.score, "")
