"""Create an agent from a prompt file."""

from typing import Any

from django.core.management import CommandParser

from agents.arguments import read_prompt
from agents.files import new_files
from agents.models import Agent
from agents.runtime.tools import TOOLS
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--prompt", required=True, metavar="FILE")
        parser.add_argument("--model", default="", help="default: RATCHET_MODEL, else the embedded model")
        parser.add_argument("--judge-model", default="", help="default: RATCHET_JUDGE_MODEL")
        parser.add_argument("--optimizer-model", default="", help="default: RATCHET_OPTIMIZER_MODEL")
        parser.add_argument(
            "--tools", nargs="+", choices=TOOLS, default=[], metavar="TOOL", help=", ".join(TOOLS)
        )
        parser.add_argument("--max-tokens", type=int, metavar="N", help="the longest reply")

    def run(self, *, name: str, prompt: str, max_tokens: int | None, **options: Any) -> Outcome:
        models = {key: options[key].strip() for key in ("model", "judge_model", "optimizer_model")}
        files = new_files(read_prompt(prompt), max_tokens)
        tools = [tool for tool in TOOLS if tool in options["tools"]]
        agent = Agent.create(name, files, ACTOR, tools=tools, **models)
        for warning in agent.model_warnings():
            self.say(warning)
        model = agent.model_for("agent")
        return Outcome(f"Created {name} v1 on {model}.", {"agent": name, "version": 1, "model": model})
