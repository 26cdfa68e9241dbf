"""The user's own function or URL as the agent."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from agents import variables
from agents.models import Version
from agents.runtime import prompt
from agents.runtime.prompt import Wording
from agents.runtime.tasks import Locate, TargetConfig, Task, as_stamped
from agents.sandbox.workspace import readable
from agents.tool_specs import Definition
from harness.errors import RatchetError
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
from harness.secrets import scrub
from harness.text import as_text, map_text, trim

KNOWN_KEYS = {"reply", "steps", "tokens", "cost", "revision", "provider_error"}
MOST_STEPS = 500
LONGEST_REVISION = 200
# A shorter prompt may turn up in a step by chance.
SHORTEST_HIDDEN_PROMPT = 12


class RevisionChanged(ProgramError):
    def __init__(self, runnable: Runnable, old: str, new: str) -> None:
        message = (
            f"{runnable} went from revision “{old}” to “{new}”, so its runs would not match. Start a new job."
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
            replace(runnable, fingerprint=program.fingerprint()),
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
        messages += [message for message in self.opening.messages if message["role"] != "system"]
        return Call(self.model or self.runnable.program.label[:300], messages + case["messages"])

    def _case(self, task: Task) -> dict[str, Any]:
        """All that the user's code is given."""
        opening = prompt.filled(self.opening, task.vars).messages
        turns = [message["content"] for message in opening if message["role"] != "system"]
        messages = self.wording.asked(task.messages, task.vars)
        case = {
            "input": text_of(messages[last_user_turn(messages)]),
            "messages": messages,
            "vars": task.vars,
            "prompt": "".join(message["content"] for message in opening if message["role"] == "system"),
            "prompts": {name: variables.fill(text, task.vars) for name, text in self.wording.named.items()},
            "examples": [{"input": a, "output": b} for a, b in zip(turns[::2], turns[1::2], strict=True)],
            "model": self.model,
        }
        settings = {"max_tokens": self.opening.max_tokens, "temperature": self.opening.temperature}
        ours = _without_none(settings | self.opening.options | {"tools": self.specs or None})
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
        crash = returned.crash
        if not crash:
            try:
                self._read(call, returned.value, case)
            except ModelError:
                raise
            except RatchetError as problem:
                crash = str(problem)
        if crash:
            call.finish_reason = CRASH
            summary = f"The target crashed: {trim(crash.splitlines()[-1], 300)}"
            call.error = summary if summary.endswith(crash) else f"{summary}\n\n{crash}"

    def _read(self, call: Call, value: Any, case: dict[str, Any]) -> None:
        if isinstance(value, str):
            value = {"reply": value}
        if isinstance(value, dict):
            self._hold_to_revision(as_text(value.get("revision")).strip()[:LONGEST_REVISION])
            if value.get("provider_error"):
                cause = trim(as_text(value["provider_error"]), 1000)
                raise ProgramError(
                    f"{self.runnable} says that its provider failed: {cause}", "passing", status=502
                )
        if not isinstance(value, dict) or "reply" not in value:
            shown = trim(as_text(value) or "None", 300)
            raise RatchetError(f"It must return text, or a dict with `reply`. It returned: {shown}")
        call.steps = _steps(value.get("steps"), {"main": case["prompt"]} | case["prompts"])
        call.reply = scrub(as_text(value["reply"]))
        call.finish_reason = "stop"
        unused = sorted(value.keys() - KNOWN_KEYS) + _take_usage(call, value)
        if unused:
            call.printed += f"Ratchet did not use these parts of what was returned: {', '.join(unused)}.\n"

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


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _steps(reported: Any, prompts: dict[str, str]) -> list[dict[str, Any]]:
    """A prompt's text is replaced by its name, since the judge reads steps and must never see a prompt."""
    if reported is None:
        return []
    if not isinstance(reported, list) or len(reported) > MOST_STEPS:
        raise RatchetError(f"The `steps` that it returns must be a list of at most {MOST_STEPS}.")
    longest_first = sorted(prompts.items(), key=lambda named: -len(named[1]))

    def without_prompts(text: str) -> str:
        for name, wording in longest_first:
            if len(wording) >= SHORTEST_HIDDEN_PROMPT:
                text = text.replace(wording, f"[the {name} prompt]")
        return text

    steps = [step if isinstance(step, dict) else {"result": step} for step in reported]
    return list(map_text(steps, without_prompts))


def _take_usage(call: Call, value: dict[str, Any]) -> list[str]:
    """Return the names of the figures that cannot be right, which stay unknown."""
    unusable = []
    cost: Any = value.get("cost")
    if type(cost) in (int, float) and 0 <= cost < 1e9:
        call.cost = float(cost)
    elif cost is not None:
        unusable.append("cost")
    counts = _token_counts(value.get("tokens") or 0)
    if all(type(count) in (int, float) and 0 <= count <= gateway.MOST_TOKENS for count in counts):
        call.input_tokens, call.output_tokens = map(round, counts)
    else:
        unusable.append("tokens")
    return unusable


def _token_counts(tokens: Any) -> tuple[Any, Any]:
    """One number, or the two under the names that common clients use."""
    if not isinstance(tokens, dict):
        return 0, tokens
    for sent, received in (
        ("input", "output"),
        ("input_tokens", "output_tokens"),
        ("prompt_tokens", "completion_tokens"),
    ):
        with suppress(KeyError):
            return tokens[sent], tokens[received]
    return None, None
