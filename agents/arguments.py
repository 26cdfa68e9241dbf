"""Command-line arguments that name agents, versions, prompts and the user's own code."""

from collections.abc import Callable
from typing import Any

from django.core.management import CommandParser

from agents import connections
from agents import files as version_files
from agents.files import LONGEST_PROMPT, MESSAGE_TEMPLATE, PROMPT, RESPONSE_SCHEMA, Files, with_file
from agents.model_options import MODEL_OPTIONS
from agents.models import Agent, Version
from agents.tool_specs import name_of
from harness.errors import RatchetError
from harness.programs.program import USUAL_SECONDS, Program
from harness.text import decode, read_file


def version_number(text: str) -> int:
    digits = text.lower().removeprefix("v")
    if not digits.isdecimal() or len(digits) > 18:
        raise RatchetError(f"“{text}” is not a version. Give its number, such as 2.")
    return int(digits)


def find_version(reference: str) -> Version:
    """AGENT is the current version, and AGENT@N is version N."""
    name, at, number = reference.partition("@")
    agent = Agent.named(name)
    if not at:
        return agent.current
    return agent.version(version_number(number))


def read_prompt(path: str) -> str:
    prompt = decode(read_file(path, LONGEST_PROMPT * 4), path).replace("\r\n", "\n")
    if not prompt.strip():
        raise RatchetError(f"{path} is empty. Write the prompt in it.")
    return prompt


def add_version_options(parser: CommandParser) -> None:
    parser.add_argument("--prompt", metavar="FILE", help="a text file that holds the system prompt")
    parser.add_argument(
        "--named-prompt",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="one more prompt, for your own code to use; repeat it for each",
    )
    parser.add_argument(
        "--message-template", metavar="FILE", help="a template for the user's message, with {{variables}}"
    )
    parser.add_argument(
        "--response-schema",
        metavar="FILE",
        help="a JSON Schema for the reply, sent to the model as response_format",
    )
    parser.add_argument(
        "--model-options", metavar="FILE", help="YAML with reasoning_effort, top_p, seed, stop or extra_body"
    )
    parser.add_argument("--tool-specs", metavar="FILE", help="OpenAI tool definitions, as JSON")


def with_version_options(files: Files, prompt: str | None, options: dict[str, Any]) -> Files:
    paths = {
        PROMPT: prompt,
        MESSAGE_TEMPLATE: options["message_template"],
        RESPONSE_SCHEMA: options["response_schema"],
        MODEL_OPTIONS: options.get("model_options"),
    }
    for pair in options["named_prompt"]:
        name, _, source = pair.partition("=")
        if not source:
            raise RatchetError(
                f"Give --named-prompt a name and a file, such as router=router.md, not “{pair}”."
            )
        path = version_files.prompt_path(name.strip())
        if path in paths:
            raise RatchetError(f"Two prompts are called {name}. Give each its own name.")
        paths[path] = source
    for path, source in paths.items():
        if source:
            files = with_file(files, path, read_prompt(source))
    if options["tool_specs"]:
        files = version_files.with_tool_specs(files, read_prompt(options["tool_specs"]))
    return files


def names_a_change(prompt: str | None, options: dict[str, Any]) -> bool:
    parts = ("named_prompt", "message_template", "response_schema", "tool_specs", "model_options", "model")
    return bool(prompt) or any(options.get(part) for part in parts)


def proposed_files(
    agent: Agent, prompt: str | None, options: dict[str, Any], say: Callable[[str], None]
) -> Files:
    """The current version's, with the version options and --model applied."""
    current = agent.current
    files = with_version_options(current.files, prompt, options)
    if options["model"] and options["model"].strip() != current.model:
        files = version_files.with_model(files, options["model"])
    for name in version_files.named_prompts(files).keys() - version_files.named_prompts(current.files).keys():
        say(f"{current} has no prompt called {name}, so this adds one.")
    return files


def add_model_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--model",
        default="",
        metavar="M",
        help="the model that answers, such as openai/gpt-4o-mini (default: RATCHET_MODEL, else the embedded model)",
    )


def add_proposal_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--hypothesis",
        default="",
        metavar="TEXT",
        help="why this should be better, for whoever decides on the proposal",
    )
    add_margin_option(parser, "test whether it is as good, meaning that it loses fewer points than this")


def add_margin_option(parser: CommandParser, help: str) -> None:
    parser.add_argument("--no-worse-than", type=float, metavar="POINTS", help=f"{help}, out of 100")


def add_program_options(parser: CommandParser, *, python: bool = True) -> None:
    if python:
        parser.add_argument(
            "--python",
            default="",
            metavar="PATH",
            help="the Python that runs your function (default: a .venv near its file, else python3)",
        )
    parser.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="LINE",
        help="a header for your URL, such as 'Authorization: Bearer {{APP_TOKEN}}', where APP_TOKEN is"
        " in the vault",
    )
    parser.add_argument(
        "--env",
        action="append",
        default=[],
        metavar="NAME",
        help="pass this secret from the vault as an environment variable; repeat it for each",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"how long one call to your code may take (default: {USUAL_SECONDS})",
    )


def add_crashes_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--crashes",
        choices=["zero", "unscored"],
        help="whether a run that crashes your target scores zero or is left unscored (default: zero)",
    )


def refuse_program_options(options: dict[str, Any], without: str) -> None:
    for name in ("python", "header", "env", "timeout", "crashes", "mcp_tool"):
        if options.get(name):
            raise RatchetError(f"--{name.replace('_', '-')} does nothing without {without}.")


def program_from(address: str, options: dict[str, Any]) -> Program:
    return Program(
        address=address.strip(),
        python=options.get("python", ""),
        headers=options["header"],
        env=options["env"],
        seconds=USUAL_SECONDS if options["timeout"] is None else options["timeout"],
        crashes_count=options.get("crashes") != "unscored",
    )


def mcp_from(address: str, options: dict[str, Any], vault: dict[str, str]) -> tuple[Program, str]:
    """The server with the named tools ticked, and a sentence about the others."""
    program = program_from(address, options).as_command()
    offered = connections.offered_tools(program, vault)
    program = connections.with_ticked(program, offered, options["mcp_tool"])
    others = [name_of(tool) for tool in offered if tool not in program.tools]
    if not others:
        return program, ""
    return program, f"Not offered to the agent: {', '.join(others)}. To tick one, name it with --mcp-tool."
