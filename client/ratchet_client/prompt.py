"""A version of an agent's prompt, as one conversation got it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ratchet_client import variables
from ratchet_client.json_values import snapshot
from ratchet_client.rendered_vars import RenderedVars

Source = Literal["server", "cache", "fallback"]
Message = dict[str, Any]
SYSTEM_ROLES = ("system", "developer")
# What the prompt route may give beside `version` and `prompt`, each with its type.
OPTIONAL_PARTS = {
    "examples": list,
    "examples_are": str,
    "prompts": dict,
    "message_template": str,
    "model": str,
    "model_options": dict,
    "response_format": dict,
    "tools": list,
    "on_trial": bool,
    "warning": str,
}


@dataclass(frozen=True)
class Prompt:
    agent: str
    conversation: str
    source: Source
    # None for a fallback.
    version: int | None
    # The system prompt, with its {{variables}} unfilled.
    text: str
    examples: list[dict[str, Any]] = field(default_factory=list)
    examples_are: str = "fixed"
    prompts: dict[str, str] = field(default_factory=dict)
    message_template: str = ""
    model: str | None = None
    model_options: dict[str, Any] = field(default_factory=dict)
    response_format: dict[str, Any] | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    on_trial: bool = False
    warning: str = ""
    _rendered: RenderedVars = field(default_factory=RenderedVars, repr=False, compare=False)

    def render(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> str:
        """The system prompt with its variables filled in. One without a value stays as it is."""
        return variables.fill(self.text, self._remember(values, more))

    def render_named(self, name: str, values: Mapping[str, Any] | None = None, /, **more: Any) -> str:
        """One of `prompts`, filled in. Raises KeyError if there is none of that name, as in a fallback."""
        if name not in self.prompts:
            raise KeyError(
                f"This prompt, from the {self.source}, has no {name!r}. Check `prompt.prompts` first."
            )
        return variables.fill(self.prompts[name], self._remember(values, more))

    def messages(
        self, chat: str | Sequence[Mapping[str, Any]], values: Mapping[str, Any] | None = None, /, **more: Any
    ) -> list[Any]:
        """OpenAI's `messages`: the system prompt, the examples as turns, and then `chat`.

        `chat` is the user's message, or the conversation so far. Its own system messages follow the prompt,
        and the user's last message goes through the message template.
        """
        given = self._remember(values, more)
        said = [{"role": "user", "content": chat}] if isinstance(chat, str) else snapshot(chat)
        system = [variables.fill(self.text, given)] if self.text else []
        system += [_text_of(message) for message in said if message["role"] in SYSTEM_ROLES]
        turns = [message for message in said if message["role"] not in SYSTEM_ROLES]
        asked = [message for message in turns if message["role"] == "user"]
        if asked:
            asked[-1]["content"] = self._through_template(asked[-1], given)
        head = [{"role": "system", "content": "\n\n".join(system)}] if system else []
        return [*head, *self._example_turns(), *turns]

    def _remember(self, values: Mapping[str, Any] | None, more: dict[str, Any]) -> dict[str, Any]:
        given: dict[str, Any] = snapshot({**(values or {}), **more})
        self._rendered.add(given)
        return given

    def _through_template(self, message: Message, values: dict[str, Any]) -> Any:
        content = message.get("content") or ""
        if isinstance(content, str):
            return variables.message(self.message_template, content, values)
        if not self.message_template:
            return content
        text = variables.message(self.message_template, _text_of(message), values)
        return [{"type": "text", "text": text}, *(part for part in content if "text" not in part)]

    def _example_turns(self) -> list[Message]:
        turns = []
        for example in self.examples:
            asked = variables.message(self.message_template, example["input"], example.get("vars", {}))
            turns.append({"role": "user", "content": asked})
            turns.append({"role": "assistant", "content": example["output"]})
        return turns


def _text_of(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(str(part["text"]) for part in content if "text" in part)


def from_served(agent: str, conversation: str, source: Source, served: dict[str, Any]) -> Prompt:
    """It shares nothing with `served`, so the app may change its lists."""
    parts = {name: snapshot(served[name]) for name in OPTIONAL_PARTS if name in served}
    return Prompt(agent, conversation, source, served["version"], served["prompt"], **parts)


def is_served_prompt(body: dict[str, Any]) -> bool:
    if type(body.get("version")) is not int or not isinstance(body.get("prompt"), str):
        return False
    if not all(isinstance(body[name], kind) for name, kind in OPTIONAL_PARTS.items() if name in body):
        return False
    if not all(isinstance(text, str) for text in body.get("prompts", {}).values()):
        return False
    return all(_is_example(example) for example in body.get("examples", []))


def _is_example(example: Any) -> bool:
    if not isinstance(example, dict) or not isinstance(example.get("vars", {}), dict):
        return False
    return isinstance(example.get("input"), str) and isinstance(example.get("output"), str)
