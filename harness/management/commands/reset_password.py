"""Give an account a new password. It is shown once."""

from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from harness.accounts import team
from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="USERNAME")

    def run(self, *, name: str, **options: Any) -> Outcome:
        user = User.objects.filter(username=name).first()
        if user is None:
            known = ", ".join(User.objects.values_list("username", flat=True)[:20])
            raise RatchetError(f"There is no account called {name}. The accounts are: {known or 'none'}.")
        password = team.reset_password(user)
        return Outcome(password, {"password": password})
