"""What the two OpenAI-compatible endpoints share."""

import json
import re
from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest

from agents.live.views.api_base import Refusal, conversation_key
from agents.models import Agent
from harness.llm.calls import Message
from harness.text import digest

MOST_NAMED = 20


def check_model(agent: Agent, model: str) -> None:
    if not agent.answers_to(model):
        raise Refusal(404, "model_not_found", f"This key belongs to {agent.name}. Use that as the model.")


def key_of(request: HttpRequest, messages: list[Message], *names: str | None) -> str:
    """The header, else the first of the names that is given, else a hash of how the conversation opened."""
    given = [request.META.get("HTTP_X_RATCHET_CONVERSATION"), *names]
    return conversation_key(next(filter(None, given), None) or _opening_hash(messages))


def _opening_hash(messages: list[Message]) -> str:
    """The messages up to the user's first, which stay the same as a conversation grows."""
    first = next((position for position, message in enumerate(messages) if message["role"] == "user"), 0)
    return f"opening:{digest(messages[: first + 1])}"


def unused_header(names: Iterable[str]) -> dict[str, str]:
    """OpenAI's replies have no place to say that a parameter went nowhere."""
    plain = [re.sub(r"[^A-Za-z0-9_.-]", "?", name[:60]) for name in list(names)[:MOST_NAMED]]
    return {"X-Ratchet-Unused": ", ".join(plain)} if plain else {}


def event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"
