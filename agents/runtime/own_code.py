"""The user's own function or URL as the agent."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace
from typing import Any

from agents import variables
from agents.models import Version
from agents.runtime import code_replies, prompt
from agents.runtime.prompt import Wording
from agents.runtime.tasks import Locate, TargetConfig, Task, as_stamped
from agents.sandbox.workspace import readable
from agents.tool_specs import Definition
from harness.llm import gateway
from harness.llm.calls import (
    CRASH,
    UNSCORED_CRASH,
    Call,
    Delta,
    Message,
    ModelError,
    ProgramError,
    Request,
    last_user_turn,
    text_of,
)
from harness.llm.embedded import client as embedded
from harness.llm.endpoints import Endpoint, is_local
from harness.programs import calling
from harness.programs.program import Returned, Runnable
from harness.secrets import scrub_error
from harness.text import as_text, trim

LONGEST_REVISION = 200


class RevisionChanged(ProgramError):
    def __init__(self, runnable: Runnable, old: str, new: str) -> None:
        message = (
            f"{runnable} went from build “{old}” to “{new}”, so its runs would not match. Start a new job."
        )
        super().__init__(message, "setup")
        self.revision = new


@dataclass
class OwnCode:
    runnable: Runnable
    model: str
    # Only for the embedded model, whose address the user's code has no other way to learn.
    engine: Endpoint | None
    opening: Request
    wording: Wording
    specs: list[Definition]
    # Once it is known, a reply from any other revision is refused.
    revision: str = ""
    last_failure: ModelError | None = None

    can_stream = False

    @classmethod
    def of(cls, version: Version, config: TargetConfig, locate: Locate) -> "OwnCode":
        agent = version.agent
        program = as_stamped(agent.target_program, config.target, "target")
        runnable = program.opened(agent.open_vault(), "target")
        return cls(
            replace(runnable, fingerprint=program.fingerprint(), revision=agent.target_revision),
            config.model,
            locate(config.model) if is_local(config.model) else None,
            prompt.opening(version, config.model),
            Wording.of(version, config.model),
            prompt.kit(version, []).specs,
            config.target.get("revision", ""),
        )

    @property
    def is_local(self) -> bool:
        return self.engine is not None

    def unanswered(self, task: Task) -> Call:
        return self._unanswered(self._case(task))

    def _unanswered(self, case: dict[str, Any]) -> Call:
        messages: list[Message] = []
        if case["prompt"]:
            messages.append({"role": "system", "content": case["prompt"]})
        for name, text in case["prompts"].items():
            messages.append({"role": "system", "name": name, "content": text})
        for example in case["examples"]:
            messages.append({"role": "user", "content": example["input"]})
            messages.append({"role": "assistant", "content": example["output"]})
        return Call(self.model or self.runnable.program.label[:300], messages + case["messages"])

    def _case(self, task: Task) -> dict[str, Any]:
        """All that the user's code is given."""
        opening = self.wording.with_examples(self.opening, task.examples)
        turns = [message["content"] for message in opening.messages if message["role"] != "system"]
        messages = self.wording.asked(task.messages, task.vars)
        case = {
            "input": text_of(messages[last_user_turn(messages)]),
            "messages": messages,
            "vars": task.vars,
            "prompt": _system_prompt(prompt.filled(self.opening, task.vars)),
            "prompts": {name: variables.fill(text, task.vars) for name, text in self.wording.named.items()},
            "examples": [{"input": a, "output": b} for a, b in zip(turns[::2], turns[1::2], strict=True)],
            "model": self.model,
        }
        settings = {"max_tokens": self.opening.max_tokens, "temperature": self.opening.temperature}
        others = {"tools": self.specs or None, "extra_body": self.opening.extra_body or None}
        ours = _without_none(settings | self.opening.options | others)
        extras = {
            "options": ours | _without_none(task.options),
            "tool_results": task.tool_results,
            "files": {path: readable(data) for path, data in task.files.items()},
        }
        return case | {name: value for name, value in extras.items() if value}

    async def answer(self, task: Task) -> Call:
        case = self._case(task)
        call = self._unanswered(case)
        try:
            returned = await calling.call(self.runnable, case | await self._engine_address())
            self._take_in(call, returned, case)
        except ModelError as error:
            self.last_failure = error
            error.model = call.model
            error.calls = [replace(call, reply="", finish_reason="", error=str(error))]
            raise
        self.last_failure = None
        if call.finish_reason == CRASH and not (self.runnable.program.crashes_count or task.is_urgent):
            unscored = ProgramError(call.error.partition("\n")[0], "request")
            unscored.calls = [replace(call, finish_reason=UNSCORED_CRASH)]
            raise unscored
        return call

    async def _engine_address(self) -> dict[str, str]:
        if self.engine is None:
            return {}
        address = await embedded.connect_async(self.engine.local_id)
        return {"base_url": address.url, "api_key": address.token}

    def _take_in(self, call: Call, returned: Returned, case: dict[str, Any]) -> None:
        call.printed = returned.printed
        call.duration_ms = returned.duration_ms
        if returned.crash:
            code_replies.note_crash(call, returned.crash)
            return
        given = returned.value if isinstance(returned.value, dict) else {}
        self._hold_to_revision(scrub_error(as_text(given.get("revision"))).strip()[:LONGEST_REVISION])
        filled = {"main": case["prompt"]} | case["prompts"]
        written = {"main": _system_prompt(self.opening)} | self.wording.named
        code_replies.read(call, returned.value, code_replies.prompt_pieces(filled, written))
        if given.get("provider_error"):
            cause = trim(scrub_error(as_text(given["provider_error"])), 1000)
            raise ProgramError(
                f"{self.runnable} says that its provider failed: {cause}", "passing", status=502
            )

    def _hold_to_revision(self, reported: str) -> None:
        if reported and self.revision not in ("", reported):
            raise RevisionChanged(self.runnable, self.revision, reported)
        self.revision = self.revision or reported

    def stream(self, task: Task) -> AsyncGenerator[Delta | Call, None]:
        raise NotImplementedError("`can_stream` is false, so callers use `answer`.")

    async def ping(self) -> None:
        """There is no harmless call to someone's app. Wait as a retry would, and take a closed door for an outage."""
        failure = self.last_failure
        if failure and failure.status is None:
            raise failure
        await asyncio.sleep(max(2 * gateway.FIRST_WAIT, failure.wait if failure else 0))


def _system_prompt(opening: Request) -> str:
    return "".join(message["content"] for message in opening.messages if message["role"] == "system")


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
