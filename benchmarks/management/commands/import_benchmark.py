"""Import a case file, or a benchmark folder or archive."""

from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from agents import arguments
from agents.models import Agent
from benchmarks.cases import revisions, scoring
from benchmarks.formats import prompt_import
from benchmarks.management.case_command import CaseCommand
from harness.command import ACTOR, Outcome
from harness.text import count


class Command(CaseCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "path", metavar="PATH", help="a case file, such as CSV or JSONL, or a benchmark folder or archive"
        )
        parser.add_argument(
            "--name",
            default="",
            help="the benchmark to make or add to (default: the file's or folder's name)",
        )
        parser.add_argument(
            "--runs", type=int, metavar="N", help="how often each case is run in an evaluation (default: 3)"
        )
        parser.add_argument(
            "--shares",
            default="",
            metavar="T/V/H",
            help="the shares of the train, validation and holdout splits, such as 30/20/50 (default: thirds)",
        )
        parser.add_argument(
            "--deal-again",
            action="store_true",
            help="split all the cases again, even those that a version has learnt from",
        )
        parser.add_argument(
            "--take-prompt",
            action="store_true",
            help="make a promptfoo config's prompt the agent's next version",
        )
        parser.add_argument(
            "--preview", action="store_true", help="show how the file is read, and import nothing"
        )
        self.add_case_options(parser)

    def run(self, *, agent: str, path: str, name: str, runs: int | None, **options: Any) -> Outcome:
        options = self.with_defaults(options)
        owner = Agent.named(agent)
        scorer = None
        if options["scorer"]:
            scorer = scoring.as_scorer(arguments.program_from(options["scorer"], options), owner)
        else:
            arguments.refuse_program_options(options, "--scorer")
        take_in = self.read_cases(owner, path, name, runs, options)
        if options["preview"]:
            return Outcome("Nothing was imported.", self.shown | {"unsupported": self.skipped})
        with transaction.atomic():
            taken = prompt_import.take(owner, self.file, ACTOR) if self.file else ""
            merge = take_in()
            merge.log(ACTOR)
            if scorer:
                scoring.set_scorer(merge.benchmark, scorer, ACTOR)
            if options["deal_again"]:
                revisions.deal_again(merge.benchmark)
        sizes = merge.benchmark.split_sizes()
        data = {
            "benchmark": merge.benchmark.name,
            "cases": sum(sizes.values()),
            "evaluations": merge.evaluations,
            "added": merge.added,
            "splits": sizes,
            "unsupported": self.skipped,
        }
        listed = ", ".join(f"{size:,} {split}" for split, size in sizes.items())
        runs_each = count(merge.benchmark.runs, "run")
        return Outcome(
            f"{merge} It has {listed}, with {runs_each} of each case. {taken}".strip(), data | self.shown
        )
