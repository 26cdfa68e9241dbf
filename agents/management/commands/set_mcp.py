"""Connect an MCP server, list its tools, and offer the agent those that you name."""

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
            metavar="COMMAND|URL|none",
            help="the command that starts the server, its URL, or none to disconnect it",
        )
        parser.add_argument(
            "--mcp-tool",
            action="append",
            default=[],
            metavar="NAME",
            help="offer the agent this tool; repeat it for each",
        )
        arguments.add_program_options(parser, python=False)
        parser.epilog = "It replaces the server and all of its options at once."

    def run(self, *, name: str, address: str, **options: Any) -> Outcome:
        agent = Agent.named(name)
        if address == "none":
            connections.set_mcp(agent, None, ACTOR)
            return Outcome(f"{name} has no MCP server.", {"agent": name, "tools": []})
        program, left_out = arguments.mcp_from(address, options, agent.open_vault())
        connections.set_mcp(agent, program, ACTOR)
        for warning in agent.code_warnings():
            self.say(warning)
        ticked = agent.mcp_tools
        offered = f"{name} is offered {', '.join(ticked) or 'no tool'} from {program.label}."
        return Outcome(f"{offered} {left_out}".strip(), {"agent": name, "tools": ticked})
