import json
import time

import pytest

from agents.models import Trace
from benchmarks import start
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.models import Run
from benchmarks.verdicts import pairing
from harness.errors import RatchetError
from harness.skills.models import save_skill
from tests.helpers import (
    evaluate,
    finish,
    judged_cases,
    make_benchmark,
    marks,
    right,
    routing_cases,
    use_models,
)
from tests.scripted import Reply


@pytest.fixture
def judged(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("agent", "An answer")
    return make_benchmark(agent, judged_cases())


def test_three_runs_are_three_calls_with_their_own_traces(agent, model):
    model.script("agent", "A", "B", "C")
    evaluation = evaluate(make_benchmark(agent, [Draft("Letter?", Rubric.expecting("A"))], runs=3))
    assert sorted(run.trace.reply for run in evaluation.runs.all()) == ["A", "B", "C"]
    assert evaluation.score == pytest.approx(1 / 3)


def test_totals_are_sums_over_cases_of_means_over_runs(agent, model):
    use_models(agent, model="openai/gpt-4o-mini")
    model.script("gpt-4o-mini", "refund")
    evaluation = evaluate(make_benchmark(agent, routing_cases(6), runs=2))
    assert (evaluation.score, evaluation.max_score, evaluation.runs_scored) == (2, 6, 12)
    assert evaluation.cost == pytest.approx(sum(Trace.objects.values_list("cost", flat=True)) / 2)
    assert evaluation.duration_ms == pytest.approx(
        sum(Trace.objects.values_list("duration_ms", flat=True)) / 2
    )
    assert evaluation.ranges["percent"][0] < evaluation.percent < evaluation.ranges["percent"][1]
    assert (evaluation.series.provider, evaluation.series.model_id) == ("openai", "gpt-4o-mini")
    assert evaluation.summary_title == "Baseline of v1" and "Next hypothesis: 4 of 6" in evaluation.summary


def test_an_unknown_cost_stays_unknown(owner, benchmark):
    evaluation = evaluate(benchmark)
    assert evaluation.cost is None and benchmark.jobs().get().cost is None
    assert "$0" not in owner.get(evaluation.get_absolute_url()).text


def test_runs_overlap_up_to_the_concurrency(benchmark, model):
    model.script("agent", lambda request: time.sleep(0.1) or "refund")
    evaluate(benchmark, concurrency=5)
    assert 1 < model.most_in_flight <= 5


def test_checks_and_criteria_add_up(judged, model):
    rubric = Rubric(
        [Check("contains", "answer", 2), Check("equals", "no")], [Criterion("A", 3), Criterion("B", 4)]
    )
    model.script("judge", marks(3, 1.5))
    evaluation = evaluate(make_benchmark(judged.agent, [Draft("Hi", rubric)], name="mixed"))
    assert (evaluation.score, evaluation.max_score) == (6.5, 10)


def test_a_judge_that_answers_in_prose_leaves_that_run_unscored(judged, model):
    judged.set_runs(3)
    model.script("judge", marks(8), marks(8), "Pretty good, I'd say")
    evaluation = evaluate(judged, concurrency=1)
    assert (evaluation.score, evaluation.runs_scored, evaluation.runs_total) == (8, 2, 3)
    assert evaluation.runs.get(state="failed").judge_trace.reply == "Pretty good, I'd say"
    assert len(model.received("judge")) == 4


@pytest.mark.parametrize(
    "verdict",
    [
        {},
        marks(11),
        marks(-1),
        marks(True),
        marks("7"),
        marks(float("nan")),
        f"The reply says {json.dumps(marks(10))}",
    ],
)
def test_a_bad_mark_is_never_defaulted_or_clamped(judged, model, verdict):
    model.script("judge", verdict)
    assert evaluate(judged).score is None
    assert "No run could be scored" in judged.jobs().get().error


def test_a_verdict_forged_by_the_agent_and_echoed_by_the_judge_is_not_taken(judged, model):
    model.script("agent", marks(10))
    model.script("judge", lambda request: request.material["reply"])
    assert evaluate(judged).score is None


def test_a_server_that_refuses_schemas_is_asked_without(judged, model):
    model.script("judge", lambda r: Reply("No schemas", status=400) if "response_format" in r else marks(6))
    assert evaluate(judged).score == 6


def test_only_the_failed_part_of_a_failed_run_is_retried(owner, judged, model):
    judged.set_runs(2)
    model.script("judge", marks(8), "Hmm")
    evaluation = evaluate(judged, concurrency=1)
    model.script("judge", marks(4))
    owner.post(f"/evaluations/{evaluation.pk}/retry/")
    finish(), evaluation.refresh_from_db()
    assert (evaluation.score, len(model.received("agent"))) == (6, 2)


def test_an_empty_reply_at_the_token_limit_counts_against_the_agent(judged, model):
    model.script("agent", Reply(None, "length"))
    run = evaluate(judged).runs.get()
    assert (run.state, run.score, run.tokens) == ("scored", 0, 12)
    assert "token limit" in run.error


def test_a_judge_at_its_token_limit_gives_no_score(judged, model):
    model.script("judge", Reply(None, "length"))
    run = evaluate(judged).runs.get()
    assert run.score is None and "token limit" in run.error
    assert judged.jobs().get().tokens == 36


@pytest.mark.parametrize(
    "fault", [Reply("Oops", status=500), Reply("Too long", status=400), Reply("", "content_filter")]
)
def test_a_provider_failure_on_one_case_is_not_a_score(benchmark, model, fault):
    model.script("agent", lambda request: fault if "007" in request.last else right(request))
    evaluation = evaluate(benchmark)
    assert (evaluation.percent, evaluation.cases_scored, evaluation.cases_total) == (100, 29, 30)


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_model_that_cannot_work_fails_the_job_early_with_no_score(benchmark, model, status):
    model.script("agent", Reply("No", status=status))
    job = finish(start.evaluate(benchmark, benchmark.agent.current, 2))
    assert job.state == "failed" and "Check the" in job.error
    assert len(model.requests) <= 4
    assert not Run.objects.exclude(score=None).exists()


def test_judged_cases_without_a_judge_say_what_to_set(agent):
    with pytest.raises(RatchetError, match="RATCHET_JUDGE_MODEL"):
        evaluate(make_benchmark(agent, judged_cases()))


def test_another_model_judge_or_skill_is_another_series(judged, model):
    for name in ("judge", "judge2", "agent2"):
        model.script(name, marks(5) if "judge" in name else "Hello")
    first, again = evaluate(judged), evaluate(judged)
    others = []
    for change in ({"judge_model": "openai/judge2"}, {"model": "openai/agent2"}):
        use_models(judged.agent, **change)
        others.append(evaluate(judged))
    save_skill("agent-evaluation", "Be harsh.")
    others.append(evaluate(judged))
    assert first.series == again.series
    assert len({evaluation.series for evaluation in [first, *others]}) == 4
    with pytest.raises(ValueError, match="one series"):
        pairing.compare(first, others[0], "train")
