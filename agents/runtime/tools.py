"""The tools that an agent can be given. Whatever goes wrong in one goes back to the agent as its result."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from agents.sandbox import shell
from agents.sandbox.workspace import Workspace
from agents.tool_specs import Definition, name_of
from harness.llm.calls import Call, Message, last_user_turn, text_of
from harness.programs.program import Runnable
from harness.secrets import HIDDEN, is_ordinary, scrub
from harness.text import as_text, storable, trim

LONGEST_RESULT = 12_500


@dataclass(frozen=True)
class Tool:
    label: str
    description: str
    arguments: type[BaseModel]


def _tool(label: str, description: str, **arguments: Any) -> Tool:
    return Tool(label, description, create_model("Arguments", **arguments))


TOOLS = {
    "list_files": _tool(
        "List files", "List the files in your workspace, or in one folder of it.", path=(str, ".")
    ),
    "read_file": _tool("Read files", "Read a text file, from a character offset.", path=str, offset=(int, 0)),
    "search_files": _tool(
        "Search files", "Find the lines that contain this text.", text=str, path=(str, ".")
    ),
    "write_file": _tool("Write files", "Create or replace a text file.", path=str, content=str),
    "edit_file": _tool(
        "Edit files", "Replace the one occurrence of `old` in a file.", path=str, old=str, new=str
    ),
    "read_skill": _tool(
        "Read skills",
        "Read one of the skills that your instructions list, before a task that it covers.",
        name=str,
    ),
    "shell": _tool("Shell", "Run a bash command in your workspace. There is no network.", command=str),
}
CHOICES = [(name, tool.label) for name, tool in TOOLS.items()]


@dataclass(frozen=True)
class Kit:
    """What a version runs with. It is plain data, so threads can share it."""

    tools: tuple[str, ...] = ()
    skills: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    max_turns: int = 1
    # The version's own tool definitions, the case's results for them, and the agent's MCP server.
    specs: list[Definition] = field(default_factory=list)
    canned: list[dict[str, Any]] = field(default_factory=list)
    mcp: Runnable | None = None

    @property
    def runnable_tools(self) -> set[str]:
        ticked = self.mcp.program.tools if self.mcp else []
        return {*self.tools, *map(name_of, ticked)}

    def definitions(self) -> list[dict[str, Any]]:
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": TOOLS[name].description,
                    "parameters": TOOLS[name].arguments.model_json_schema(),
                },
            }
            for name in self.tools
        ]

    def use(self, workspace: Workspace, name: str, arguments: str) -> str:
        try:
            result = self._use(workspace, name, arguments)
        except ValidationError as error:
            first = error.errors()[0]
            problem = ": ".join([*map(str, first["loc"]), first["msg"]])
            result = f"Error: bad arguments. {problem}."
        except (OSError, ValueError, RecursionError) as error:
            result = f"Error: {getattr(error, 'strerror', None) or error}."
        return trim(storable(self._hidden(result)), LONGEST_RESULT)

    def _hidden(self, result: str) -> str:
        """The model is never told a value that the shell was given. An ordinary one is hidden as a whole word only."""
        values = self.variables.values()
        result = scrub(result, [value for value in values if not is_ordinary(value)])
        for word in filter(is_ordinary, values):
            result = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", HIDDEN, result)
        return result

    def _use(self, workspace: Workspace, name: str, arguments: str) -> str:
        if name not in self.tools:
            raise ValueError(f"There is no tool called {trim(name, 80)}. Yours are: {', '.join(self.tools)}")
        given = TOOLS[name].arguments.model_validate_json(arguments or "{}").model_dump()
        if name == "shell":
            return shell.run(workspace, given["command"], self.variables)
        if name == "read_skill":
            return self._read_skill(given["name"])
        return str(getattr(workspace, name)(**given))

    def _read_skill(self, name: str) -> str:
        if name not in self.skills:
            raise ValueError(f"There is no such skill. Yours are: {', '.join(self.skills) or 'none'}")
        return self.skills[name]


def steps(messages: list[Message], call: Call, longest: int) -> list[dict[str, str]]:
    """The calls since the user last spoke, with their results. A skill's text is left out, as part of the version."""
    last = last_user_turn(messages)
    found: list[dict[str, str]] = []
    waiting: dict[str, dict[str, str]] = {}
    for message in [*messages[last:], {"role": "assistant", "tool_calls": call.tool_calls}]:
        for made in message.get("tool_calls") or []:
            step = {
                "name": made["function"]["name"],
                "arguments": trim(made["function"]["arguments"], longest),
                "result": "",
            }
            found.append(step)
            waiting[made["id"]] = step
        answered = waiting.pop(message.get("tool_call_id", ""), None)
        if answered:
            answered["result"] = _shown_result(answered["name"], text_of(message), longest)
    return found + [brief(step, longest) for step in call.steps if not _is_model_call(step, call)]


def _is_model_call(step: dict[str, Any], call: Call) -> bool:
    """It names a prompt, under `prompt` or as its own name. A tool of that name has `arguments`."""
    prompts = ["main", *(message.get("name") for message in call.messages if message["role"] == "system")]
    has_prompts_name = bool(step.get("name")) and step["name"] in prompts
    return bool(step.get("prompt")) or (has_prompts_name and "arguments" not in step)


def brief(step: dict[str, Any], longest: int) -> dict[str, str]:
    """A step that a target reported, in the form of Ratchet's own."""
    if isinstance(step.get("function"), dict):
        step = step | step["function"]
    result = _first_of(step, "result", "output")
    if step.get("error"):
        result = f"Error: {as_text(step['error'])}"
    return {
        "name": _first_of(step, "name", "tool", "prompt"),
        "arguments": trim(_first_of(step, "arguments", "args", "input"), longest),
        "result": trim(result, longest),
    }


def _first_of(step: dict[str, Any], *keys: str) -> str:
    return next((as_text(step[key]) for key in keys if key in step), "")


def _shown_result(tool: str, result: str, longest: int) -> str:
    if tool == "read_skill" and not result.startswith("Error"):
        return "(the skill's text)"
    return trim(result, longest)
