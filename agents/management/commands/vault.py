"""List, set or remove an agent's secrets."""

import getpass
import sys
from typing import Any

from django.core.management import CommandParser

from agents.models import Agent, Secret
from agents.models.vault import LONGEST
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        action = parser.add_mutually_exclusive_group()
        action.add_argument(
            "--set",
            metavar="NAME",
            help="store a secret under this name; its value is read from standard input",
        )
        action.add_argument("--remove", metavar="NAME", help="delete the secret of this name")

    def run(self, *, name: str, **options: Any) -> Outcome:
        agent = Agent.named(name)
        if options["set"]:
            Secret.store(agent, options["set"], _read_value())
            agent.log("stored a secret", ACTOR, options["set"])
        if options["remove"]:
            Secret.discard(agent, options["remove"])
            agent.log("removed a secret", ACTOR, options["remove"])
        names = list(agent.vault.values_list("name", flat=True))
        warnings = [secret.warning for secret in agent.vault.all() if secret.warning]
        for warning in warnings:
            self.say(warning)
        data = {"secrets": names, "warnings": warnings}
        return Outcome(f"The vault holds: {', '.join(names) or 'nothing'}.", data)


def _read_value() -> str:
    if sys.stdin.isatty():
        return getpass.getpass("Value: ")
    return sys.stdin.read(2 * LONGEST)
