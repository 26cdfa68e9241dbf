"""Get one live reply from a version, or else from the agent's fallback model. No database is used on the way."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from copy import copy
from dataclasses import dataclass, field, replace

from agents.models import Version
from agents.models.conversation import ABANDONED, FALLBACK
from agents.runtime.nearest import WithNearest
from agents.runtime.targets import Target, Task, target_for
from agents.runtime.tasks import TargetConfig
from harness.errors import RatchetError
from harness.llm.calls import CRASH, Call, Delta, Message, ModelError, ProgramError
from harness.llm.endpoints import Endpoint, resolve
from harness.text import storable

# A traceback or an inner address is not for whoever is talking to the agent.
CODE_FAILED = "The agent's own code failed on this message. Its trace in Ratchet says how."


@dataclass(frozen=True)
class Targets:
    """Making them reads the database. They can then answer any number of calls."""

    own: Target
    fallback: Target | None = None

    @classmethod
    def of(cls, version: Version) -> "Targets":
        config = TargetConfig.of(version.agent)
        own = target_for(version, config, _live_endpoint)
        model = version.agent.settings.fallback_model
        # The user's own code chooses its models, and might do something twice if it were run again.
        if config.target or model in ("", config.model_of(version)):
            return cls(own)
        fallback_config = replace(config, model=model, imposes_model=True)
        try:
            return cls(own, target_for(version, fallback_config, _live_endpoint))
        except RatchetError:
            # A fallback that is set up wrongly must not stop the version's own model.
            return cls(own)


def _live_endpoint(model: str) -> Endpoint:
    return replace(resolve(model), is_live=True)


def _for_one_call(target: Target) -> Target:
    """Some remember things of their last task."""
    if isinstance(target, WithNearest):
        return WithNearest(copy(target.inner), target.chooser)
    return copy(target)


@dataclass(frozen=True)
class Ending:
    call: Call
    failed: bool = False
    # The turns of a run with tools that came before its last.
    steps: list[Message] = field(default_factory=list)
    earlier_calls: list[Call] = field(default_factory=list)
    # Whether the user got a whole reply, as they do from a fallback too.
    was_given: bool = False


class Answerer:
    """Use it once. However that ends, `ending` then says what to record."""

    def __init__(self, targets: Targets, task: Task) -> None:
        self.target = _for_one_call(targets.own)
        self.fallback = targets.fallback
        self.task = task
        self.pieces: list[str] = []
        # Why the version's own model was passed over, once it has been.
        self.first_failure: ModelError | None = None
        self.end: Ending | None = None

    async def answer(self) -> Call:
        try:
            call = await self.target.answer(self.task)
        except ModelError as error:
            if self._falls_back(error):
                return await self.answer()
            raise self._failed(error) from None
        if call.finish_reason == CRASH:
            self.end = Ending(call, failed=True)
            raise ProgramError(CODE_FAILED, "passing")
        return self._answered(call)

    async def stream(self) -> AsyncGenerator[Delta | Call, None]:
        """Yield the deltas, and last the whole Call."""
        if not self.target.can_stream:
            call = await self.answer()
            yield _as_one_delta(call)
            yield call
            return
        while True:
            try:
                async with aclosing(self.target.stream(self.task)) as items:
                    async for item in items:
                        if isinstance(item, Call):
                            self._answered(item)
                        else:
                            self.pieces.append(item.get("content", ""))
                        yield item
                return
            except ModelError as error:
                if not self._falls_back(error):
                    raise self._failed(error) from None

    def ending(self, reason: str = ABANDONED) -> Ending:
        """If the reply never came to an end, it is kept as far as it got, with this reason."""
        if self.end:
            return self.end
        if self.first_failure:
            reason = f"{self.first_failure} {reason}"
        return Ending(self._unfinished(reason), failed=True)

    def _falls_back(self, error: ModelError) -> bool:
        """Only if the provider is at fault, and before any piece has gone to the user or any tool has run."""
        is_providers = error.fault != "request" and not isinstance(error, ProgramError)
        has_begun = self.pieces or len(error.calls) > 1
        if self.fallback is None or self.first_failure or has_begun or not is_providers:
            return False
        self.first_failure = error
        self.target = _for_one_call(self.fallback)
        self.task = replace(self.task, is_on_fallback=True)
        return True

    def _answered(self, call: Call) -> Call:
        # Without tools there are none, and building the request again would be wasted.
        steps = [] if self.target.can_stream else call.messages[len(self._asked().messages) :]
        if self.first_failure:
            noted = replace(call, error=f"{FALLBACK} {self.first_failure}")
            self.end = Ending(noted, failed=True, steps=steps, was_given=True)
        else:
            self.end = Ending(call, steps=steps, was_given=True)
        return call

    def _failed(self, error: ModelError) -> ModelError:
        """Note the failure, and return it as the user may see it."""
        if error.calls and not self.pieces:
            *earlier, call = error.calls
        else:
            earlier = []
            call = self._unfinished(str(error))
        if self.first_failure:
            call = replace(call, error=f"{self.first_failure} The fallback model failed too: {call.error}")
        self.end = Ending(call, failed=True, earlier_calls=earlier)
        if isinstance(error, ProgramError):
            return ProgramError(CODE_FAILED, "passing", status=error.status, wait=error.wait)
        return error

    def _unfinished(self, reason: str) -> Call:
        return replace(self._asked(), reply=storable("".join(self.pieces)), error=reason)

    def _asked(self) -> Call:
        target = self.target
        if isinstance(target, WithNearest) and not target.last:
            # It ended before the examples were chosen.
            target = target.inner
        return target.unanswered(self.task)


def _as_one_delta(call: Call) -> Delta:
    whole: Delta = {"content": call.reply} | call.reasoning_state
    if call.tool_calls:
        whole["tool_calls"] = [made | {"index": n} for n, made in enumerate(call.tool_calls)]
    return whole
