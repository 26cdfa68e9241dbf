"""Let a blocked proposal past the guards, with a recorded reason."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Proposal
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="the proposal's number")
        parser.add_argument(
            "--reason", required=True, metavar="TEXT", help="why the guards are wrong about this proposal"
        )

    def run(self, *, id: int, reason: str, **options: Any) -> Outcome:
        Proposal.numbered(id).unblock(ACTOR, reason)
        return Outcome(f"Proposal {id} now waits for a decision.", {"proposal": id, "state": "pending"})
