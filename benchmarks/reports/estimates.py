"""Estimate a benchmark's jobs: from the runs of its newest evaluation, or failing that from the texts' length."""

import math
from collections.abc import Sequence
from statistics import fmean

from django.db.models import Count

from agents import example_bank, variables
from agents.files import model_settings
from agents.models import Agent, Trace, Version
from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import HOLDOUT, TRAIN, VALIDATION
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.optimizer import entries
from benchmarks.optimizer.plans import Plan
from benchmarks.optimizer.records import AUTO
from benchmarks.optimizer.strategies import STRATEGIES
from benchmarks.reports import scoreboard
from benchmarks.verdicts.holdout import FEWEST_TO_DECIDE
from harness.jobs.estimates import CHARACTERS_PER_TOKEN, USUAL_REPLY_TOKENS, Estimate

SAMPLE = 100
# In characters: a role's skill with its schema, and the evidence for a rewrite.
SKILL = 2500
EVIDENCE = 16_000
USUAL_REPLY = USUAL_REPLY_TOKENS * CHARACTERS_PER_TOKEN


def _length(agent: Agent) -> int:
    files = example_bank.without_bank(agent.current.files)
    return sum(len(text) for path, text in files.items() if not path.startswith("skills/"))


def _answer(agent: Agent, statement: float, model: str = "") -> Estimate:
    max_tokens = model_settings(agent.current.files).get("max_tokens") or USUAL_REPLY_TOKENS
    reply = min(max_tokens, USUAL_REPLY_TOKENS)
    return Estimate.of_call(model or agent.current.model, _length(agent) + statement, reply)


def _mark(agent: Agent, statement: float) -> Estimate:
    return Estimate.of_call(agent.model_for("judge"), SKILL + statement + USUAL_REPLY)


def _measured_answer(benchmark: Benchmark, model: str) -> Estimate | None:
    """The mean of the answers in the newest evaluation, if it has any from the agent's present model."""
    present = benchmark.agent.current.model
    latest = scoreboard.latest(benchmark)
    evaluation_id = latest.pk if latest else 0
    traces = Trace.objects.filter(runs__evaluation=evaluation_id, model=present)
    seen = list(traces.values_list("turns", "input_tokens", "output_tokens")[:SAMPLE])
    if not seen:
        return None
    turns, sent, received = map(fmean, zip(*seen, strict=True))
    call = Estimate.of_call(model or present, sent * CHARACTERS_PER_TOKEN, received)
    return Estimate(turns, call.dollars)


def _case(benchmark: Benchmark, model: str = "") -> Estimate:
    """All the runs of one case."""
    agent = benchmark.agent
    cases = list(benchmark.cases().values_list("input", "vars", "judged")[:SAMPLE])
    if not cases:
        return Estimate()
    statement = fmean(len(variables.described(text, values)) for text, values, _ in cases)
    share_judged = fmean(judged for _, _, judged in cases)
    run = _answer(agent, statement, model)
    measured = _measured_answer(benchmark, model)
    if measured is not None:
        run = measured
    if share_judged:
        run += _mark(agent, statement) * share_judged
    return run * benchmark.runs


def evaluation(benchmark: Benchmark, model: str = "") -> Estimate:
    """On the current version's model, unless another is given."""
    return _case(benchmark, model) * benchmark.cases().count()


def missing(benchmark: Benchmark, versions: Sequence[Version]) -> Estimate:
    """What full evaluations of these take at most, given the results that they can reuse."""
    known = scoreboard.latest_of_each(versions)
    newest = [found[benchmark.pk] for found in known.values() if benchmark.pk in found]
    series = {evaluation.series for evaluation in newest}
    for one in series:
        one.benchmark = benchmark
    alike = {one for one in series if not one.why_outdated(counting_cases=False)}
    sources = Evaluation.objects.filter(pk__in=[found.pk for found in newest if found.series in alike])
    # A prompt that takes in the date is another prompt each day.
    sources = sources.exclude(version__files__icontains="{{DATE}}")
    stored = Run.objects.filter(evaluation__in=sources, state=Run.State.SCORED, number__lte=benchmark.runs)
    kept = stored.filter(case__removed_in=None).exclude(trace=None)
    reusable = dict(kept.values_list("evaluation").annotate(Count("pk")))
    reused = sum(reusable.get(found.pk, 0) for found in newest) / benchmark.runs
    model = versions[0].model if len(versions) == 1 else ""
    return _case(benchmark, model) * (len(versions) * benchmark.cases().count() - reused)


def challenge(benchmark: Benchmark, rounds: int = 0) -> Estimate:
    """The baseline if it is missing, every round in full, and the holdout."""
    sizes = benchmark.split_sizes()
    runs = _case(benchmark) * (rounds * (sizes[TRAIN] + sizes[VALIDATION]) + sizes[HOLDOUT])
    if _needs_baseline(benchmark):
        runs += missing(benchmark, [benchmark.agent.current])
    return runs


def _needs_baseline(benchmark: Benchmark) -> bool:
    latest = scoreboard.latest(benchmark)
    return not latest or bool(latest.series.why_outdated())


def proposal(benchmark: Benchmark, model: str, all_cases: bool) -> Estimate:
    """A challenge by a candidate that runs on this model."""
    sizes = benchmark.split_sizes()
    runs = _case(benchmark, model) * (sum(sizes.values()) if all_cases else sizes[HOLDOUT])
    if _needs_baseline(benchmark):
        runs += missing(benchmark, [benchmark.agent.current])
    return runs


def optimization(benchmark: Benchmark, rounds: int, strategy: str) -> Estimate:
    if strategy in ("", AUTO):
        return of_plan(benchmark, Plan(rounds))
    runs = challenge(benchmark, rounds)
    if strategy in STRATEGIES and not STRATEGIES[strategy].needs_optimizer_model:
        return runs
    return runs + _rewrite(benchmark.agent) * rounds


def _rewrite(agent: Agent) -> Estimate:
    length = _length(agent)
    call = Estimate.of_call(
        agent.model_for("optimizer"), SKILL + EVIDENCE + length, length / CHARACTERS_PER_TOKEN
    )
    return call * 2  # Each rewrite is also reviewed.


def of_plan(benchmark: Benchmark, plan: Plan) -> Estimate:
    """For a race, as if no candidate were dropped early. Most are, so it usually takes far less."""
    if not plan.is_race:
        return optimization(benchmark, plan.rounds, plan.strategy)
    sizes = benchmark.split_sizes()
    has_rewriter = bool(benchmark.agent.model_for("optimizer"))
    candidates, rewrites = entries.most_in_a_round(plan.goal, has_rewriter=has_rewriter)
    deciding = sizes[VALIDATION] if sizes[VALIDATION] >= FEWEST_TO_DECIDE else sizes[TRAIN]
    studied = min(sizes[TRAIN], entries.STUDY_SIZES[-1]) if plan.goal == "score" else 0
    cases = (plan.rounds * candidates + len(plan.models)) * deciding + sizes[HOLDOUT]
    cases += studied * (plan.rounds if has_rewriter else 1)
    if _needs_baseline(benchmark):
        cases += deciding + sizes[HOLDOUT]
    most = _case(benchmark) * cases
    if has_rewriter:
        most += _rewrite(benchmark.agent) * (plan.rounds * rewrites)
    if plan.budget.calls and plan.budget.calls < most.calls:
        return most * (plan.budget.calls / most.calls)
    return most


def design(agent: Agent, cases: int, runs: int, passes: int, batch: int) -> Estimate:
    model = agent.model_for("optimizer")
    one_batch = Estimate.of_call(model, SKILL + _length(agent), batch * USUAL_REPLY_TOKENS)
    writing = one_batch * math.ceil(cases / batch)
    one_run = _answer(agent, USUAL_REPLY) + _mark(agent, USUAL_REPLY)
    running = one_run * (cases * runs)
    return (writing + running) * passes
