"""A stored reply's request, to be asked again. No system prompt is any part of it."""

import json
from contextlib import suppress
from typing import Any

from agents import tool_specs
from agents.models import Reply
from agents.runtime import tools
from harness.llm.calls import Message

SHORTEST_QUESTION = 25


def earlier_turns(reply: Reply) -> list[Message]:
    return [turn for turn in reply.context if turn["role"] in ("user", "assistant") and turn["content"]]


def recorded_results(reply: Reply) -> list[dict[str, Any]]:
    """Its tool calls that have a result, as a case's `tool_results`. A skill is the version's own, and is read anew."""
    steps = reply.tool_calls
    if steps and reply.trace:
        # The reply has only as much of each result as the judge reads.
        steps = tools.steps(reply.trace.messages, reply.trace.as_call(), tools.LONGEST_RESULT)
    return [
        {"name": step["name"], "arguments": _arguments(step["arguments"]), "result": step["result"]}
        for step in steps
        if step["result"] and step["name"] != "read_skill" and tool_specs.NAME.fullmatch(step["name"])
    ]


def _arguments(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        # `int` refuses NaN, which no database stores.
        parsed = json.loads(text, parse_constant=int)
        if isinstance(parsed, dict):
            return parsed
    return {}


def main_message(reply: Reply) -> str:
    """What the user came for. A rating of a whole chat lands on its last reply, which may only answer “thanks”."""
    if len(reply.message) >= SHORTEST_QUESTION:
        return reply.message
    earlier = [turn["content"] for turn in earlier_turns(reply) if turn["role"] == "user"]
    return max([reply.message, *earlier], key=len)
