"""A reply is reused wherever its key is the same, and so are its marks."""

from dataclasses import replace
from itertools import count

import pytest

from agents.models import Secret, Trace
from benchmarks import start
from benchmarks.cases import checks, revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.models import Series
from benchmarks.verdicts import hindsight
from harness.skills.models import save_skill
from tests.helpers import (
    calling,
    edit,
    evaluate,
    finish,
    judged_cases,
    make_benchmark,
    marks,
    optimize,
    propose,
    results_in,
    routing_cases,
    use_models,
)
from tests.scripted import Reply


def measure(benchmark, model, version=None):
    """Measure what is missing, as a comparison does. Return the evaluation, and the agent's and the judge's calls."""
    model.requests.clear()
    benchmark.refresh_from_db()
    version = version or benchmark.agent.current
    start.measure_missing(benchmark, [version])
    finish()
    evaluation = Series.current(benchmark).evaluations.get(version=version)
    assert evaluation.is_full
    judged = len([request for request in model.requests if request["model"].startswith("judge")])
    return evaluation, len(model.requests) - judged, judged


def change(benchmark, **changes):
    case = benchmark.cases().first()
    return revisions.edit(case, replace(case.draft(), **changes))


def move_a_case(benchmark):
    case = benchmark.cases().filter(split="train").first()
    revisions.edit(case, replace(case.draft(), split="validation"))


@pytest.fixture
def judged(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(4))
    benchmark = make_benchmark(agent, judged_cases(3))
    evaluate(benchmark)
    return benchmark


def test_moving_a_case_costs_nothing_and_changes_no_figure(benchmark, model):
    before = evaluate(benchmark)
    move_a_case(benchmark)
    after, calls, _ = measure(benchmark, model)
    assert after.series != before.series and calls == 0
    assert (after.score, after.runs_scored) == (before.score, 30)
    assert after.duration_ms == pytest.approx(before.duration_ms)


@pytest.mark.parametrize(
    "changes",
    [
        {"input": "TICKET 000 is about refund"},
        {"context": [{"role": "system", "content": "In French."}]},
        {"attachments": {"statement/a.txt": "YQ=="}},
    ],
)
def test_only_a_case_whose_statement_changed_is_run_again(benchmark, model, changes):
    evaluate(benchmark)
    change(benchmark, **changes)
    assert measure(benchmark, model)[1] == 1


def test_another_expected_answer_marks_the_stored_reply_again(benchmark, model, owner):
    before = evaluate(benchmark)
    case = change(benchmark, rubric=Rubric.expecting("neither"))
    after, calls, _ = measure(benchmark, model)
    assert (calls, after.score) == (0, before.score - 1)
    page = owner.get(after.runs.get(case=case).trace.get_absolute_url()).text
    assert "Equals “refund”" in page and "Equals “neither”" in page
    assert page.count("marked it again") == 1


def test_another_criterion_asks_the_judge_about_that_case_alone(judged, model):
    model.script("judge", marks(9))
    change(judged, rubric=Rubric(criteria=[Criterion("Is kind.", 10)]))
    after, calls, judge_calls = measure(judged, model)
    assert (calls, judge_calls, after.score) == (0, 1, 17)


@pytest.mark.parametrize("what", ["model", "skill", "checks"])
def test_another_judge_or_version_of_the_checks_marks_every_reply_again(judged, model, monkeypatch, what):
    model.script("judge", marks(9))
    model.script("judge2", marks(9))
    if what == "model":
        use_models(judged.agent, judge_model="openai/judge2")
    elif what == "skill":
        save_skill("agent-evaluation", "Be kind.")
    else:
        monkeypatch.setattr(checks, "CHECKS_VERSION", checks.CHECKS_VERSION + 1)
    assert judged.series.get().why_outdated()
    after, calls, judge_calls = measure(judged, model)
    assert (calls, judge_calls, after.score) == (0, 3, 27)


def test_a_reply_that_the_judge_failed_on_is_marked_by_the_next_judge(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", "Hmm")
    model.script("judge2", marks(9))
    benchmark = make_benchmark(agent, judged_cases())
    evaluate(benchmark)
    use_models(agent, judge_model="openai/judge2")
    assert measure(benchmark, model)[1:] == (0, 1)


@pytest.mark.parametrize("changes", [{"model": "openai/other"}, {"tools": ["read_file"]}])
def test_another_model_or_target_is_never_taken_for_this_one(benchmark, model, changes):
    model.script("other", "lost")
    evaluate(benchmark)
    use_models(benchmark.agent, **changes)
    assert measure(benchmark, model)[1] == 30


def test_a_version_counts_by_its_exact_content(benchmark, model):
    agent = benchmark.agent
    evaluate(benchmark)
    assert measure(benchmark, model, edit(agent, "Route  the ticket."))[1] == 30
    assert measure(benchmark, model, edit(agent, "Route the ticket."))[1] == 0


def test_no_reply_counts_twice_in_one_evaluation(agent, model):
    numbers = count()
    model.script("agent", lambda request: str(next(numbers)))
    draft = Draft("A number?", Rubric.expecting("0"))
    benchmark = make_benchmark(agent, [draft], runs=2)
    evaluate(benchmark)
    move_a_case(benchmark)
    measure(benchmark, model)
    benchmark.set_runs(3)
    revisions.add(benchmark, draft)
    after, calls, _ = measure(benchmark, model)
    assert (calls, sorted(run.trace.reply for run in after.runs.all())) == (4, list("012345"))


def test_a_reply_that_a_search_could_choose_by_never_enters_the_holdout(benchmark, model):
    evaluate(benchmark)
    case = benchmark.cases().filter(split="validation").first()
    revisions.edit(case, replace(case.draft(), split="holdout"))
    measure(benchmark, model)
    assert [request.last for request in model.requests] == [case.input]


def test_a_proposal_is_not_proven_by_the_replies_that_it_was_picked_for(benchmark, model):
    agent = benchmark.agent
    evaluate(benchmark, edit(agent, "Be careful."))
    evaluate(benchmark, edit(agent, "Guess."))
    model.requests.clear()
    propose(agent, "Be careful.", benchmark)
    assert len(model.requests) == benchmark.split_sizes()["holdout"]


def test_a_failed_pruned_or_hidden_reply_is_made_again(agent, model):
    model.script("agent", "pruned", "It is [secret]", Reply("", "content_filter"), "kept")
    benchmark = make_benchmark(agent, routing_cases(4))
    evaluate(benchmark, concurrency=1)
    Trace.objects.filter(reply="pruned").delete()
    make_benchmark(agent, [replace(draft, rubric=Rubric.expecting("kept")) for draft in routing_cases(4)])
    after, calls, _ = measure(benchmark, model)
    assert (calls, after.percent) == (3, 100)


def test_evaluate_runs_every_case_afresh_when_told_to(benchmark, model):
    evaluate(benchmark)
    move_a_case(benchmark)
    finish(start.evaluate(benchmark, benchmark.agent.current, fresh=True))
    assert len(model.requests) == 60


def test_an_improvement_job_pays_only_for_the_new_case_of_its_baseline(benchmark):
    evaluate(benchmark)
    revisions.add(benchmark, routing_cases(1, first=30)[0])
    job = optimize(benchmark, rounds=1)
    assert job.traces.filter(version=benchmark.agent.current).count() == 1


def test_a_tag_does_not_turn_a_later_challenge_into_a_first_one(benchmark, model):
    agent = benchmark.agent
    first = agent.current
    propose(agent, "Guess.", benchmark)
    second = propose(agent, "Be careful.", benchmark).approve("ada", confirmed=True)
    finish()
    move_a_case(benchmark)
    before, after = (measure(benchmark, model, version)[0] for version in (first, second))
    assert not model.requests and hindsight.looking_back(before, after).attempt == 2


def test_a_reply_to_a_prompt_that_is_now_filled_in_otherwise_is_not_reused(benchmark, model):
    evaluate(benchmark, edit(benchmark.agent, "You may use: {{VAULT_KEYS}}"))
    Secret.store(benchmark.agent, "CRM_TOKEN", "a-value-1234")
    move_a_case(benchmark)
    assert measure(benchmark, model)[1] == 30


def test_another_benchmark_gets_its_own_holdout_replies(benchmark, model):
    evaluate(benchmark)
    again = make_benchmark(benchmark.agent, routing_cases(), name="again")
    assert measure(again, model)[1] == again.split_sizes()["holdout"]


def test_a_file_with_a_secret_hidden_is_not_marked_again(agent, model):
    Secret.store(agent, "KEY", "sk-abc123456789xyz")
    use_models(agent, tools=["write_file"])
    write = calling(("write_file", {"path": "a.txt", "content": "sk-abc123456789xyz"}))
    model.script("agent", lambda request: "Done." if results_in(request) else write)
    no_key = checks.Check("contains", "sk-", negate=True, file="a.txt")
    benchmark = make_benchmark(agent, [Draft("Write it.", Rubric([no_key]))])
    assert evaluate(benchmark).percent == 0
    change(benchmark, rubric=Rubric([replace(no_key, points=2)]))
    assert measure(benchmark, model)[0].percent == 0


def test_pruning_keeps_the_replies_that_the_current_version_reuses(benchmark, model):
    agent = benchmark.agent
    evaluate(benchmark)
    evaluate(benchmark, edit(agent, "Guess."))
    evaluation, _, _ = measure(benchmark, model, edit(agent, "Route the ticket."))
    assert Trace.prune(0) == 30
    assert not evaluation.runs.filter(trace=None).exists()
