"""Delete old traces. Scores stay as they are."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Trace
from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.text import count


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--older-than",
            required=True,
            type=int,
            metavar="DAYS",
            help="delete the traces that are more than this many days old",
        )

    def run(self, *, older_than: int, **options: Any) -> Outcome:
        if not 1 <= older_than <= 36_500:
            raise RatchetError("--older-than takes a number of days from 1 to 36,500.")
        pruned = Trace.prune(older_than)
        return Outcome(f"Deleted {count(pruned, 'trace')}.", {"pruned": pruned})
