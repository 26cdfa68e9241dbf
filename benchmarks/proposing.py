"""Where a person's change can be tested: on a benchmark, or by replaying logged requests."""

from collections.abc import Iterable
from typing import Any

from agents.files import Files, differ_only_in_model, model
from agents.models import Agent, Proposal
from benchmarks import start
from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import HOLDOUT
from benchmarks.replay import start as replays
from benchmarks.reports import estimates, reach
from harness.jobs.budget import Budget
from harness.names import current_name

# A form's value for a replay. No benchmark can have this name.
LOGS = "(logs)"


def best_first(benchmarks: Iterable[Benchmark]) -> list[Benchmark]:
    """Those that can prove something come first, and of those the largest holdout, which proves the smallest gain."""
    return sorted(benchmarks, key=lambda found: (bool(found.why_unprovable()), -found.split_sizes()[HOLDOUT]))


def choices(agent: Agent) -> dict[str, str]:
    """Each value for a form with its label, the best first."""
    provable = {}
    others = {}
    for benchmark in best_first(agent.benchmarks.defer("files")):
        if not benchmark.why_unprovable():
            provable[benchmark.name] = benchmark.name
        elif benchmark.cases().exists():
            others[benchmark.name] = f"{benchmark.name} (too few cases held out to prove a gain)"
    if agent.model_for("judge") and agent.may_be_replayed and agent.replies.exists():
        provable[LOGS] = "Logged requests, replayed"
    return provable | others


def outlook(
    agent: Agent, choice: str | None, files: Files, margin: float | None = None, all_cases: bool = False
) -> dict[str, Any]:
    """For a form: the choices, and what the chosen one would cost and could prove. None takes the best."""
    offered = choices(agent)
    if choice is None:
        choice = next(iter(offered), "")
    choice = current_name(agent.benchmarks.all(), choice)
    shown: dict[str, Any] = {"choices": offered, "choice": choice}
    runs_on = model(files) or agent.agent_model
    if choice not in offered:
        return shown
    if choice == LOGS:
        return shown | {"estimate": replays.estimate(agent, files, runs_on, replays.USUAL_SAMPLE)}
    benchmark = Benchmark.named(agent, choice)
    all_cases = all_cases or differ_only_in_model(agent.current.files, files)
    return shown | {
        "benchmark": benchmark,
        "reach": reach.of(benchmark, all_cases=all_cases, margin=margin, model=runs_on),
        "estimate": estimates.proposal(benchmark, runs_on, all_cases),
    }


def propose(agent: Agent, files: Files, hypothesis: str, choice: str | None, **options: Any) -> Proposal:
    """Make a proposal, and start to test it on the choice, if there is one. The options are those of `start.propose`."""
    if choice != LOGS:
        return start.propose(agent, files, hypothesis, choice, **options)[0]
    # So that a replay that cannot run leaves no proposal behind.
    replays.refuse_if_impossible(agent, replays.USUAL_SAMPLE, Budget())
    replays.refuse_without_consent(agent)
    proposal, _ = start.propose(agent, files, hypothesis, None, **options)
    if proposal.is_pending and not replays.is_measured(proposal):
        replays.replay(proposal)
    return proposal
