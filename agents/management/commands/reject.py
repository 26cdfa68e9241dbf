"""Reject a proposal."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Proposal
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="the proposal's number")
        parser.add_argument("--reason", default="", metavar="TEXT", help="why, for the record")

    def run(self, *, id: int, reason: str, **options: Any) -> Outcome:
        Proposal.numbered(id).reject(ACTOR, reason)
        return Outcome(f"Rejected proposal {id}.", {"proposal": id, "state": "rejected"})
