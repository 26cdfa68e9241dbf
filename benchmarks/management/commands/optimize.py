"""Search for a better version, and test the best on cases that the search never saw."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks import start
from benchmarks.arguments import add_limits, advice, budget_from, estimated
from benchmarks.cases.models import Benchmark
from benchmarks.optimizer import strategies
from benchmarks.optimizer.plans import GOALS, USUAL_MARGIN, model_list
from benchmarks.optimizer.records import NothingProposed, Proposed
from benchmarks.reports import estimates, reach, warnings
from benchmarks.reports.evidence import Evidence
from benchmarks.verdicts import holdout
from benchmarks.verdicts.models import Challenge
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.jobs.follow import wait_for
from harness.jobs.models import Job


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="the agent's name")
        parser.add_argument("benchmark", metavar="BENCHMARK", help="the benchmark's name")
        parser.add_argument(
            "--rounds",
            type=int,
            default=start.Plan.rounds,
            metavar="N",
            help="the most rounds of making and comparing candidates (default: %(default)s)",
        )
        parser.add_argument(
            "--strategy",
            default="",
            metavar="S",
            help=f"make candidates in one way: {', '.join(strategies.NAMES)} (default: all that can run)",
        )
        parser.add_argument(
            "--target",
            type=float,
            default=100,
            metavar="PERCENT",
            help="stop once a candidate reaches this score (default: %(default)s)",
        )
        parser.add_argument(
            "--embedder",
            default="",
            metavar="MODEL",
            help="the model that finds the nearest examples (default: RATCHET_EMBEDDING_MODEL, else a "
            "local MiniLM)",
        )
        parser.add_argument(
            "--share-feedback",
            action="store_true",
            help="show the rewriter the failed criteria and the judge's reasons, for train cases",
        )
        parser.add_argument(
            "--goal",
            choices=GOALS,
            default="score",
            help="look for a higher score, or for the cheapest version that is as good (default: score)",
        )
        parser.add_argument(
            "--margin",
            type=float,
            metavar="POINTS",
            help=f"if the goal is cost: the loss to accept, in points out of 100 (default: {USUAL_MARGIN})",
        )
        parser.add_argument(
            "--models",
            nargs="+",
            default=[],
            metavar="MODEL",
            help="if the goal is cost: smaller models to try, the cheapest first",
        )
        add_limits(parser)
        parser.epilog = (
            "The result is a proposal, and nothing changes until you approve it. With --estimate, it "
            "also says how large a gain these cases could prove."
        )

    def run(self, *, agent: str, benchmark: str, **options: Any) -> Outcome:
        plan = start.Plan(
            rounds=options["rounds"],
            strategy=options["strategy"],
            target=options["target"],
            budget=budget_from(options),
            concurrency=options["concurrency"],
            embedder=options.get("embedder", "").strip(),
            share_feedback=options.get("share_feedback", False),
            goal=options.get("goal", "score"),
            margin=options.get("margin"),
            models=model_list(" ".join(options.get("models", []))),
        )
        chosen = Benchmark.named(Agent.named(agent), benchmark)
        plan.validate()
        outlook = reach.of(chosen, margin=plan.accepted_loss)
        if options["estimate"]:
            estimate = estimates.of_plan(chosen, plan)
            return estimated(f"It would take up to {estimate}.", estimate, outlook)
        job = start.optimize(chosen, plan, ACTOR)
        self.say(advice(outlook))
        stored = wait_for(job, self.say)
        data: dict[str, Any] = stored | {"job": job.pk, "warnings": warnings.about_job(job)}
        data["calls"] = job.row().values_list("calls", flat=True).get()
        for warning in data["warnings"]:
            self.say(warning)
        if not stored["proposal"]:
            return Outcome(NothingProposed.read(stored).stop_reason, data)
        result = Proposed.read(stored)
        lines = [result.stop_reason, result.summary]
        if plan.goal == "cost":
            lines += _savings(job)
        if result.state == "pending":
            lines.append(
                f"Decide with `ratchet approve {result.proposal}` or `ratchet reject {result.proposal}`."
            )
        return Outcome("\n".join(lines), data)


def _savings(job: Job) -> list[str]:
    challenge = Challenge.objects.filter(job=job).latest("pk")
    assert challenge.before and challenge.after
    evidence = Evidence(challenge.before, challenge.after, holdout.compare(challenge))
    lines = [str(change) for change in evidence.changes() if change.relative]
    if challenge.after.model != challenge.before.model:
        lines.insert(0, f"It runs on {challenge.after.model} in place of {challenge.before.model}.")
    return lines
