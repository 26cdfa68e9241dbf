"""Give an account a new password. It is shown once."""

from typing import Any

from django.core.management import CommandParser

from harness.accounts import team
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="USERNAME", help="the account's name")

    def run(self, *, name: str, **options: Any) -> Outcome:
        password = team.reset_password(team.named(name))
        return Outcome(password, {"password": password})
