import pytest

from benchmarks import start
from benchmarks.cases import revisions, scoring
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.models import Benchmark
from harness.errors import RatchetError
from harness.programs.program import Program
from tests.helpers import (
    evaluate,
    finish,
    make_benchmark,
    marks,
    optimize,
    rewrite,
    routing_cases,
    use_models,
)


def test_the_scorer_gets_the_run_and_takes_the_place_of_equals(agent, scorer, command, tmp_path):
    (tmp_path / "c.jsonl").write_text(
        '{"input": "One", "vars": {"n": 1}, "expected": "lost"}\n{"input": "Two", "expected": {"a": 1}}\n{"input": "Three"}'
    )
    program = scorer.write("def score(run):\n  log(run)\n  return 0.25", "score")
    command("import_benchmark", "router", tmp_path / "c.jsonl", "--runs", 1, "--scorer", program.address)
    assert evaluate(Benchmark.objects.get(), concurrency=1).percent == 25
    assert scorer.calls[0] == {
        "input": "One",
        "vars": {"n": 1},
        "expected": "lost",
        "reply": "refund",
        "steps": [],
    }
    assert [run["expected"] for run in scorer.calls[1:]] == [{"a": 1}, None]


def test_what_is_a_score_and_what_leaves_a_run_unscored(agent, scorer):
    scores = {"True": 1, "False": 0, "0.5": 0.5, "{'score': 1, 'feedback': 'Good'}": 1}
    failures = ["1.01", "-1", "None", "'1'", "float('nan')", "{'feedback': 'x'}", "1 / 0", "os._exit(1)"]
    benchmark = make_benchmark(agent, [Draft(code, Rubric.expecting("x")) for code in [*scores, *failures]])
    scorer.as_scorer(benchmark, "def score(run): return eval(run['input'])")
    runs = {run.case.input: run for run in evaluate(benchmark, concurrency=2).runs.all()}
    assert {code: run.score for code, run in runs.items()} == scores | dict.fromkeys(failures)
    assert (
        "ZeroDivisionError" in runs["1 / 0"].error
        and runs["{'score': 1, 'feedback': 'Good'}"].why_lost == "Good"
    )


def test_a_scorer_at_a_url_marks_beside_checks_and_the_judge(agent, service, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(3))
    service.answer = lambda run: (200, {"score": 0.5, "feedback": "Half"})
    rubric = Rubric([Check("equals", "x", 2), Check("contains", "ref", 7)], [Criterion("Polite", 4)])
    benchmark = make_benchmark(agent, [Draft("Hello", rubric)])
    scoring.set_scorer(benchmark, Program(address=service.url), "ada")
    items = evaluate(benchmark).runs.get().marked_items()
    assert [(item["points"], item["most"]) for item in items] == [(7, 7), (1, 2), (3, 4)]


def test_a_new_scorer_check_or_judge_marks_the_stored_replies_again(agent, benchmark, scorer, model):
    assert round(evaluate(benchmark).percent) == 33
    scorer.as_scorer(benchmark, "def score(run): return 1")
    assert evaluate(benchmark).percent == 100
    scorer.write("def score(run): return 0", "score")
    assert evaluate(benchmark).percent == 0
    scoring.set_scorer(benchmark, None, "ada")
    revisions.edit(
        benchmark.cases()[0], Draft(benchmark.cases()[0].input, Rubric(criteria=[Criterion("Polite")]))
    )
    for name, points, score in (("lenient", 1, 10), ("strict", 0, 9)):
        model.script(name, marks(points))
        use_models(agent, judge_model=f"openai/{name}")
        benchmark.refresh_from_db()
        assert evaluate(benchmark).score == score
    assert len(model.received("agent")) == 30
    evaluate(benchmark)
    assert len(model.received("agent")) == 60


def test_a_reply_that_was_pruned_or_had_a_secret_hidden_is_run_again(agent, benchmark, scorer, model):
    first, second, *_ = evaluate(benchmark).runs.all()
    first.trace.delete()
    agent.traces.filter(pk=second.trace_id).update(steps=[{"result": "[secret]"}])
    scorer.as_scorer(benchmark, "def score(run): return 1")
    assert evaluate(benchmark).percent == 100
    assert len(model.received("agent")) == 32


def test_a_scorer_that_cannot_be_loaded_stops_the_job_and_wastes_no_reply(agent, benchmark, scorer, model):
    scorer.as_scorer(benchmark, "import not_there")
    assert "not_there" in finish(start.evaluate(benchmark, agent.current)).error
    scorer.write("def score(run): return 1", "score")
    assert evaluate(benchmark).percent == 100
    assert len(model.received("agent")) == 30


def test_the_optimizer_gets_the_feedback_of_train_cases_only(agent, benchmark, scorer, model):
    scorer.as_scorer(benchmark, "def score(run): return {'score': 0, 'feedback': 'About ' + run['input']}")
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("optimizer", rewrite("Be careful."))
    optimize(benchmark, rounds=1)
    shown = {item["feedback"] for item in model.received("optimizer")[0].material["evidence"]}
    assert shown == {f"About {case.input}" for case in benchmark.cases().filter(split="train")}


def test_cases_that_are_imported_later_use_the_scorer_too(agent, scorer, command, tmp_path):
    benchmark = make_benchmark(agent, routing_cases(1))
    command("set_scorer", "router", "cases", scorer.write("def score(run): return 1", "score").address)
    (tmp_path / "cases.csv").write_text("input\nNo answer")
    command("import_benchmark", "router", tmp_path / "cases.csv")
    benchmark.refresh_from_db()
    assert evaluate(benchmark).score == 2
    with pytest.raises(RatchetError, match="nothing would mark CASE-002"):
        scoring.set_scorer(benchmark, None, "ada")
