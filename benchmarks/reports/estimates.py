"""Estimate a benchmark's jobs: from the runs of its newest evaluation, or failing that from the texts' length."""

from statistics import fmean

from agents.files import model_settings
from agents.models import Agent, Trace
from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import HOLDOUT, TRAIN, VALIDATION
from benchmarks.optimizer.strategies import STRATEGIES
from benchmarks.reports import scoreboard
from harness.jobs.estimates import CHARACTERS_PER_TOKEN, USUAL_REPLY_TOKENS, Estimate

SAMPLE = 100
# In characters: a role's skill with its schema, and the evidence for a rewrite.
SKILL, EVIDENCE = 2500, 8000
USUAL_REPLY = USUAL_REPLY_TOKENS * CHARACTERS_PER_TOKEN


def _length(agent: Agent) -> int:
    return sum(len(text) for path, text in agent.current.files.items() if not path.startswith("skills/"))


def _answer(agent: Agent, statement: float) -> Estimate:
    reply = min(
        model_settings(agent.current.files).get("max_tokens") or USUAL_REPLY_TOKENS, USUAL_REPLY_TOKENS
    )
    return Estimate.of_call(agent.agent_model, _length(agent) + statement, reply)


def _mark(agent: Agent, statement: float) -> Estimate:
    return Estimate.of_call(agent.model_for("judge"), SKILL + statement + USUAL_REPLY)


def _case(benchmark: Benchmark) -> Estimate:
    """All the runs of one case."""
    agent, cases = benchmark.agent, list(benchmark.cases().values_list("input", "judged")[:SAMPLE])
    if not cases:
        return Estimate()
    statement, judged = fmean(len(text) for text, _ in cases), fmean(judged for _, judged in cases)
    answer, latest = _answer(agent, statement), scoreboard.latest(benchmark)
    traces = Trace.objects.filter(runs__evaluation=latest.pk if latest else 0, model=agent.agent_model)
    if seen := list(traces.values_list("turns", "input_tokens", "output_tokens")[:SAMPLE]):
        turns, sent, received = map(fmean, zip(*seen, strict=True))
        answer = Estimate(
            turns, Estimate.of_call(agent.agent_model, sent * CHARACTERS_PER_TOKEN, received).dollars
        )
    return (answer + _mark(agent, statement) * judged if judged else answer) * benchmark.runs


def evaluation(benchmark: Benchmark) -> Estimate:
    return _case(benchmark) * benchmark.cases().count()


def challenge(benchmark: Benchmark, rounds: int = 0) -> Estimate:
    """The baseline if it is missing, every round in full, and the holdout."""
    sizes, latest = benchmark.split_sizes(), scoreboard.latest(benchmark)
    baseline = 0 if latest and not latest.series.why_outdated() else sum(sizes.values())
    return _case(benchmark) * (baseline + rounds * (sizes[TRAIN] + sizes[VALIDATION]) + sizes[HOLDOUT])


def optimization(benchmark: Benchmark, rounds: int, strategy: str) -> Estimate:
    agent, runs = benchmark.agent, challenge(benchmark, rounds)
    if strategy in STRATEGIES and not STRATEGIES[strategy].needs_optimizer_model:
        return runs
    rewrite = Estimate.of_call(
        agent.model_for("optimizer"), SKILL + EVIDENCE + _length(agent), _length(agent) / CHARACTERS_PER_TOKEN
    )
    return runs + rewrite * (2 * rounds)  # Each rewrite is also reviewed.


def design(agent: Agent, cases: int, runs: int, passes: int, batch: int) -> Estimate:
    writing = Estimate.of_call(
        agent.model_for("optimizer"), SKILL + _length(agent), batch * USUAL_REPLY_TOKENS
    )
    return (
        writing * -(-cases // batch)
        + (_answer(agent, USUAL_REPLY) + _mark(agent, USUAL_REPLY)) * (cases * runs)
    ) * passes
