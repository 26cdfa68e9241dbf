"""Make an earlier version the current one."""

from typing import Any

from django.core.management import CommandParser

from agents.arguments import version_number
from agents.live import trials
from agents.models import Agent
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument("number", metavar="N", help="the number of the version to go back to")
        parser.epilog = "It lists the lines that the agent loses by going back."

    def run(self, *, name: str, number: str, **options: Any) -> Outcome:
        agent = Agent.named(name)
        previous = agent.current
        agent.roll_back(agent.version(version_number(number)), ACTOR)
        for warning in trials.consequences(agent, previous):
            self.say(warning)
        return Outcome(f"{name} now runs {agent.current}.", {"agent": name, "current": agent.current.number})
