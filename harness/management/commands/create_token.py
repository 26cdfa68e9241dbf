"""Make a personal token for the management API. It is shown once."""

from typing import Any

from django.core.management import CommandParser

from harness.accounts import team
from harness.accounts.models import Token
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="USERNAME", help="the account that the token acts as")
        parser.add_argument("--label", default="", help="a note of what will use the token")

    def run(self, *, name: str, label: str, **options: Any) -> Outcome:
        token = Token.issue(team.named(name), label)
        return Outcome(token, {"token": token})
