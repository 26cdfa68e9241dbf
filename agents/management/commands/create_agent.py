"""Create an agent from a prompt file."""

from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import transaction

from agents import arguments, connections
from agents.files import new_files
from agents.models import Agent
from agents.runtime.tools import TOOLS
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.programs.program import Program


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="a name for the new agent")
        arguments.add_version_options(parser)
        arguments.add_model_option(parser)
        parser.add_argument(
            "--judge-model",
            default="",
            metavar="M",
            help="the model that marks replies (default: RATCHET_JUDGE_MODEL)",
        )
        parser.add_argument(
            "--optimizer-model",
            default="",
            metavar="M",
            help="the model that rewrites prompts (default: RATCHET_OPTIMIZER_MODEL)",
        )
        parser.add_argument(
            "--tools",
            nargs="+",
            choices=TOOLS,
            default=[],
            metavar="TOOL",
            help=f"built-in tools that the agent may call: {', '.join(TOOLS)}",
        )
        parser.add_argument("--max-tokens", type=int, metavar="N", help="the longest reply, in tokens")
        runs_on = parser.add_mutually_exclusive_group()
        runs_on.add_argument(
            "--target",
            metavar="FILE.py:FUNCTION|URL",
            help="a function or URL of your own that runs the agent",
        )
        runs_on.add_argument(
            "--mcp",
            metavar="COMMAND|URL",
            help="an MCP server that has tools for the agent; not with --target",
        )
        parser.add_argument(
            "--mcp-tool",
            action="append",
            default=[],
            metavar="NAME",
            help="offer the agent this tool of the MCP server; repeat it for each",
        )
        arguments.add_program_options(parser)
        arguments.add_crashes_option(parser)
        parser.epilog = "Give at least --prompt or --named-prompt. They become version 1."

    def run(self, *, name: str, prompt: str | None, max_tokens: int | None, **options: Any) -> Outcome:
        options = self.with_defaults(options)
        models = {key: options[key].strip() for key in ("model", "judge_model", "optimizer_model")}
        if not (prompt or options["named_prompt"]):
            raise CommandError("Give the agent a prompt with --prompt FILE.", returncode=2)
        files = arguments.with_version_options(new_files("", max_tokens), prompt, options)
        target, mcp = self.programs(options)
        tools = [tool for tool in TOOLS if tool in options["tools"]]
        with transaction.atomic():
            agent = Agent.create(name, files, ACTOR, tools=tools, **models)
            connections.set_target(agent, target, ACTOR)
            connections.set_mcp(agent, mcp, ACTOR)
        if target and target.python:
            self.say(f"Its target runs in {target.python}.")
        for warning in agent.model_warnings():
            self.say(warning)
        model = agent.model_for("agent")
        return Outcome(
            f"Created {name} v1 on {agent.runs_on}.", {"agent": name, "version": 1, "model": model}
        )

    def programs(self, options: dict[str, Any]) -> tuple[Program | None, Program | None]:
        if options["target"]:
            arguments.refuse_program_options({"mcp_tool": options["mcp_tool"]}, "--mcp")
            return arguments.program_from(options["target"], options).as_function(), None
        if not options["mcp"]:
            arguments.refuse_program_options(options, "--target or --mcp")
            return None, None
        arguments.refuse_program_options({name: options[name] for name in ("python", "crashes")}, "--target")
        if options["env"] or "{{" in "".join(options["header"]):
            raise RatchetError(
                "A new agent has no vault yet. Create it, then use `ratchet vault` and `ratchet set_mcp`."
            )
        mcp, left_out = arguments.mcp_from(options["mcp"], options, {})
        if left_out:
            self.say(left_out)
        return None, mcp
