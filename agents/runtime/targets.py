"""The Target seam: what runs an agent. Evaluations, live replies and the playground all come through here."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from agents.models import Agent, Version
from agents.runtime import loop, prompt
from agents.runtime.tools import Kit
from harness.llm import gateway
from harness.llm.calls import Call, Delta, Message, Request
from harness.llm.endpoints import Endpoint, resolve

Locate = Callable[[str], Endpoint]


@dataclass(frozen=True)
class TargetConfig:
    """All that shapes a reply, beside the version and the task. It is part of the reply's key."""

    model: str
    tools: tuple[str, ...] = ()
    kind: str = "loop"

    @classmethod
    def of(cls, agent: Agent) -> "TargetConfig":
        return cls(agent.model_for("agent"), tuple(agent.tools))


@dataclass(frozen=True)
class Task:
    """What an agent is asked. There is no place in it for a rubric or an expected answer."""

    messages: list[Message]
    files: dict[str, bytes] = field(default_factory=dict)
    # A client's own OpenAI parameters, such as tools or max_tokens.
    options: dict[str, Any] = field(default_factory=dict)
    # A person is waiting, so give up sooner than a job would.
    is_urgent: bool = False


class Target(Protocol):
    """One version, ready to answer. Making it may read the database; using it never does."""

    @property
    def is_local(self) -> bool:
        """It runs on this machine's embedded model, one call at a time."""

    @property
    def can_stream(self) -> bool: ...

    def unanswered(self, task: Task) -> Call:
        """The Call before there is a reply. An answer's messages start with its messages, and the steps follow."""

    async def answer(self, task: Task) -> Call:
        """The reply with its steps. Raise ModelError, with the calls made, for a failure that is not the agent's."""

    def stream(self, task: Task) -> AsyncGenerator[Delta | Call, None]:
        """Yield the deltas, and last the whole Call."""

    async def ping(self) -> Call:
        """A trivial call, which tells an outage from trouble with one task."""


@dataclass(frozen=True)
class OwnLoop:
    """Ratchet calls the model and the tools itself."""

    endpoint: Endpoint
    opening: Request
    kit: Kit

    @classmethod
    def of(cls, version: Version, config: TargetConfig, locate: Locate) -> "OwnLoop":
        opening = prompt.opening(version, config.model)
        return cls(locate(config.model), opening, prompt.kit(version, list(config.tools)))

    @property
    def is_local(self) -> bool:
        return self.endpoint.is_local

    @property
    def can_stream(self) -> bool:
        # With tools, which turn is the last is known only once it is over.
        return not self.kit.tools

    def unanswered(self, task: Task) -> Call:
        return Call(self.endpoint.name, self._request(task).messages)

    async def answer(self, task: Task) -> Call:
        return await loop.run_async(self.endpoint, self._request(task), self.kit, task.files)

    def stream(self, task: Task) -> AsyncGenerator[Delta | Call, None]:
        return gateway.stream_async(self.endpoint, self._request(task))

    async def ping(self) -> Call:
        return await gateway.ping_async(self.endpoint)

    def _request(self, task: Task) -> Request:
        options = dict(task.options)
        changes: dict[str, Any] = {"options": options}
        for name in ("max_tokens", "temperature"):
            if options.get(name) is not None:
                changes[name] = options.pop(name)
        if task.is_urgent:
            changes |= {"attempts": 2, "longest_wait": 2}
        return replace(prompt.continued(self.opening, task.messages), **changes)


TARGETS: dict[str, Callable[[Version, TargetConfig, Locate], Target]] = {"loop": OwnLoop.of}


def target_for(version: Version, config: TargetConfig | None = None, locate: Locate = resolve) -> Target:
    """Without a config, the version runs as its agent is set up now."""
    config = config or TargetConfig.of(version.agent)
    return TARGETS[config.kind](version, config, locate)
