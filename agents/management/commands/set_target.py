"""Have your own function or URL run an agent, or go back to Ratchet's own loop."""

from typing import Any

from django.core.management import CommandParser

from agents import arguments, connections
from agents.models import Agent
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "address",
            metavar="FILE.py:FUNCTION|URL|none",
            help="your function or URL, or none to have Ratchet call the model itself",
        )
        arguments.add_program_options(parser)
        arguments.add_crashes_option(parser)
        parser.epilog = "It replaces the target and all of its options at once."

    def run(self, *, name: str, address: str, **options: Any) -> Outcome:
        agent = Agent.named(name)
        program = None
        if address != "none":
            program = arguments.program_from(address, options).as_function()
        connections.set_target(agent, program, ACTOR)
        if program and program.python:
            self.say(f"It runs in {program.python}.")
        for warning in agent.model_warnings():
            self.say(warning)
        return Outcome(
            f"{name} runs on {agent.runs_on}.", {"agent": name, "target": program and program.address}
        )
