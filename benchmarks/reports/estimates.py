"""Estimate a benchmark's jobs: from the runs of its newest evaluation, or failing that from the texts' length."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from django.db.models import Count

from agents import example_bank, variables
from agents.files import model_settings
from agents.models import Agent, Trace, Version
from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import HOLDOUT, TRAIN, VALIDATION
from benchmarks.evaluator.models import Run, Series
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
# A prompt with one of these may read otherwise than when its stored replies were made.
CHANGING_SLOT = re.compile(r"\{\{(DATE|AGENT_ID|VAULT_KEYS|PLATFORM|OS_VERSION)\}\}")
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
    evaluation_id = scoreboard.latest_id(benchmark) or 0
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
    run = _measured_answer(benchmark, model)
    if run is None:
        run = _answer(agent, statement, model)
    if share_judged:
        run += _mark(agent, statement) * share_judged
    return run * benchmark.runs


def evaluation(benchmark: Benchmark, model: str = "") -> Estimate:
    """On the current version's model, unless another is given."""
    return _case(benchmark, model) * sum(benchmark.split_sizes().values())


def missing(benchmark: Benchmark, versions: Sequence[Version]) -> Estimate:
    """What full evaluations of these take at most, given the results that they can reuse."""
    sources = _reusable(benchmark, versions)
    stored = Run.objects.filter(evaluation__in=list(sources.values()), state=Run.State.SCORED)
    kept = stored.filter(number__lte=benchmark.runs, case__removed_in=None).exclude(trace=None)
    runs_kept = dict(kept.values_list("evaluation").annotate(Count("pk")))
    cases = benchmark.cases().count()
    by_model: dict[str, float] = defaultdict(float)
    for version in versions:
        by_model[version.model] += cases - runs_kept.get(sources.get(version.pk), 0) / benchmark.runs
    return sum((_case(benchmark, model) * left for model, left in by_model.items() if left), Estimate())


def _reusable(benchmark: Benchmark, versions: Sequence[Version]) -> dict[int, int]:
    """By version id: the id of the evaluation whose runs it can count on."""
    known = scoreboard.latest_of_each(versions)

    @cache
    def is_todays_setup(series: Series) -> bool:
        series.benchmark = benchmark
        return not series.why_outdated(counting_cases=False)

    sources = {}
    for version in versions:
        found = known[version.pk].get(benchmark.pk)
        if found is None or not is_todays_setup(found.series):
            continue
        stands = found.version_id == version.pk and found.series.revision == benchmark.revision
        if stands or not any(CHANGING_SLOT.search(text) for text in version.files.values()):
            sources[version.pk] = found.pk
    return sources


def challenge(benchmark: Benchmark, rounds: int = 0) -> Estimate:
    """What the baseline lacks, every round in full, and the holdout."""
    sizes = benchmark.split_sizes()
    runs = _case(benchmark) * (rounds * (sizes[TRAIN] + sizes[VALIDATION]) + sizes[HOLDOUT])
    return runs + _baseline(benchmark)


def _baseline(benchmark: Benchmark) -> Estimate:
    return missing(benchmark, [benchmark.agent.current])


def proposal(benchmark: Benchmark, model: str, all_cases: bool) -> Estimate:
    """A challenge by a candidate that runs on this model."""
    sizes = benchmark.split_sizes()
    return _case(benchmark, model) * (sum(sizes.values()) if all_cases else sizes[HOLDOUT]) + _baseline(
        benchmark
    )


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
    case = _case(benchmark)
    baseline = min(case * (deciding + sizes[HOLDOUT]), _baseline(benchmark), key=lambda found: found.calls)
    most = case * cases + baseline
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
