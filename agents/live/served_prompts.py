"""A version as the prompt route gives it to the user's own code. Variables are left for that to fill in."""

from typing import Any

from agents import files as version_files
from agents import model_options
from agents.models import Version
from agents.runtime import prompt
from agents.runtime.nearest import Choice, Chooser
from harness.text import storable


class ServedPrompt:
    """Making one reads the database; using it never does."""

    def __init__(self, version: Version) -> None:
        opening = prompt.opening(version, version.model).messages
        text = "".join(message["content"] for message in opening if message["role"] == "system")
        self.parts = {"version": version.number, "prompt": text} | _other_parts(version)
        self.fixed_examples = version.examples
        self.chooser = Chooser(version, version.nearest) if version.nearest else None

    async def for_message(self, message: str) -> dict[str, Any]:
        """With the examples nearest to it, if there is one and the version has a bank. Otherwise its fixed set."""
        choice = Choice()
        if self.chooser and message.strip():
            choice = await self.chooser.choose(storable(message), {}, is_urgent=True)
        chosen = self.fixed_examples if choice.examples is None else choice.examples
        served = self.parts | {"examples": [example.to_json() for example in chosen]}
        if self.chooser:
            served["examples_are"] = "fixed" if choice.examples is None else "nearest"
        if choice.warning:
            served["warning"] = choice.warning
        return served


def _other_parts(version: Version) -> dict[str, Any]:
    """Those that the version has."""
    wording = prompt.Wording.of(version, version.model)
    parts = {
        "model": version.own_model,
        "model_options": model_options.of(version.files).model_dump(exclude_none=True),
        "prompts": wording.named,
        "message_template": wording.template,
        "response_format": version_files.response_format(version.files),
        "tools": version_files.tools(version.files),
    }
    return {name: part for name, part in parts.items() if part}
