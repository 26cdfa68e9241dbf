"""Make the API key with which an app calls an agent. It is shown once."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Agent, ApiKey
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument("--label", default="", help="a note of what will use the key")

    def run(self, *, name: str, label: str, **options: Any) -> Outcome:
        row, key = ApiKey.issue(Agent.named(name), label)
        row.agent.log("made an API key", ACTOR, f"Ending in {row.ending}.")
        return Outcome(key, {"key": key})
