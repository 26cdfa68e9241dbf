"""The tools of a replay. None that could have an effect is ever run: each is answered from what was recorded."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agents.live.requests import earlier_turns, recorded_results
from agents.models import Agent, Reply
from agents.runtime.tasks import TargetConfig, Task
from agents.runtime.tools import TOOLS, Kit
from agents.tool_specs import Definition, name_of

MOST_TOOLS = 64
JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


def config_of(agent: Agent) -> TargetConfig:
    """With no shell and no MCP server. The other built-in tools touch only the run's own empty workspace."""
    config = TargetConfig.of(agent)
    return replace(config, tools=tuple(name for name in config.tools if name != "shell"), mcp={})


def definitions(agent: Agent, replies: Iterable[Reply]) -> list[Definition]:
    """The agent's own tools that are not run, and any other that these replies called.

    Every request is offered them all, since offering only the one that it used would give the answer away.
    """
    found = Kit(("shell",) if "shell" in agent.tools else ()).definitions()
    if agent.mcp_program:
        found += agent.mcp_program.tools
    known = {*map(name_of, found), *(name for name in TOOLS if name in agent.tools)}
    arguments: dict[str, dict[str, Any]] = defaultdict(dict)
    for reply in replies:
        for entry in recorded_results(reply):
            arguments[entry["name"]].update(entry["arguments"])
    return found + [
        _as_called(name, arguments[name]) for name in sorted(arguments.keys() - known)[:MOST_TOOLS]
    ]


def _as_called(name: str, arguments: dict[str, Any]) -> Definition:
    """A log has a tool's name and the arguments that it got, and no description."""
    properties = {key: _schema_of(value) for key, value in arguments.items()}
    return {
        "type": "function",
        "function": {"name": name, "parameters": {"type": "object", "properties": properties}},
    }


def _schema_of(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of(value[0] if value else "")}
    if isinstance(value, dict):
        return {"type": "object"}
    return {"type": JSON_TYPES.get(type(value), "string")}


def task_of(reply: Reply, tools: list[Definition], *, has_target: bool) -> Task:
    results = recorded_results(reply)
    if not has_target:
        # A search is seldom worded the same twice, so a call that matches none gets its tool's results in turn.
        results += [entry | {"arguments": {}} for entry in results if entry["arguments"]]
    messages = [*earlier_turns(reply), {"role": "user", "content": reply.message}]
    return Task(messages, vars=reply.vars, tool_results=results, more_tools=tools)
