"""The options that every command which runs cases takes, and what it says before it starts."""

from typing import Any

from django.core.management import CommandParser

from benchmarks.reports.reach import Reach
from harness.command import Outcome
from harness.jobs.budget import Budget
from harness.jobs.estimates import Estimate


def add_limits(parser: CommandParser, *, concurrency: bool = True) -> None:
    parser.add_argument(
        "--max-calls", type=int, metavar="N", help="the most model calls that the job may make"
    )
    parser.add_argument(
        "--max-tokens", type=int, metavar="N", help="the most tokens that the job may use in all"
    )
    parser.add_argument(
        "--max-dollars",
        type=float,
        metavar="N",
        help="the most that the job may spend; a model with no known price never reaches it",
    )
    if concurrency:
        add_concurrency(parser)
    parser.add_argument("--estimate", action="store_true", help="say what it would spend, and start nothing")


def add_concurrency(parser: CommandParser) -> None:
    parser.add_argument(
        "--concurrency",
        type=int,
        metavar="N",
        help="the most model calls at once (default: as many as the provider takes)",
    )


def budget_from(options: dict[str, Any]) -> Budget:
    return Budget(options["max_calls"], options["max_tokens"], options["max_dollars"])


def advice(reach: Reach) -> str:
    if not reach.needs_more_cases:
        return str(reach)
    ways = "For more cases, make them from live replies in the browser, or add a file with `ratchet import_benchmark`"
    if reach.all_cases:
        return f"{reach} {ways}."
    return f"{reach} {ways}, whose --shares sets how many go to the holdout."


def estimated(sentence: str, estimate: Estimate, reach: Reach) -> Outcome:
    return Outcome(f"{sentence} {advice(reach)}", vars(estimate) | {"reach": vars(reach)})
