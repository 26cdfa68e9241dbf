"""Search for a better version, and test the best on the holdout."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks import start
from benchmarks.arguments import add_limits, budget_from
from benchmarks.cases.models import Benchmark
from benchmarks.optimizer import strategies
from benchmarks.reports import estimates
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT")
        parser.add_argument("benchmark", metavar="BENCHMARK")
        parser.add_argument(
            "--rounds", type=int, default=start.Plan.rounds, metavar="N", help="default: %(default)s"
        )
        parser.add_argument(
            "--strategy",
            default="",
            metavar="S",
            help=f"{', '.join(strategies.NAMES)} (default: rewrite if there is an optimizer model, else examples)",
        )
        parser.add_argument("--target", type=float, default=100, metavar="PERCENT", help="stop at this score")
        add_limits(parser)

    def run(self, *, agent: str, benchmark: str, **options: Any) -> Outcome:
        budget = budget_from(options)
        plan = start.Plan(
            options["rounds"], options["strategy"], options["target"], budget, options["concurrency"]
        )
        chosen = Benchmark.named(Agent.named(agent), benchmark)
        if options["estimate"]:
            plan.validate()
            estimate = estimates.optimization(
                chosen, plan.rounds, plan.strategy or start.default_strategy(chosen.agent)
            )
            return Outcome(f"It would take up to {estimate}.", vars(estimate))
        job = start.optimize(chosen, plan)
        result: dict[str, Any] = wait_for(job, self.say) | {"job": job.pk}
        if not (proposal := result["proposal"]):
            return Outcome(result["stop_reason"], result)
        next_step = f"Decide with `ratchet approve {proposal}` or `ratchet reject {proposal}`."
        lines = [result["stop_reason"], result["summary"], *[next_step] * (result["state"] == "pending")]
        return Outcome("\n".join(lines), result)
