"""The Target seam: what runs an agent. Evaluations, live replies and the playground all come through here."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from agents import tool_specs
from agents.models import Version
from agents.runtime import loop, prompt
from agents.runtime.nearest import Chooser, WithNearest
from agents.runtime.own_code import OwnCode
from agents.runtime.prompt import Wording
from agents.runtime.tasks import Locate, TargetConfig, Task, as_stamped
from agents.runtime.tools import Kit
from harness.llm import gateway
from harness.llm.calls import Call, Delta, Request
from harness.llm.endpoints import Endpoint, resolve


class Target(Protocol):
    """One version, ready to answer. Making it may read the database; using it never does."""

    @property
    def is_local(self) -> bool:
        """It runs on this machine's embedded model, one call at a time."""

    @property
    def can_stream(self) -> bool: ...

    @property
    def revision(self) -> str:
        """What the user's code has said of its own state, if anything."""

    def unanswered(self, task: Task) -> Call:
        """The Call before there is a reply. An answer's messages start with its messages, and the steps follow."""

    async def answer(self, task: Task) -> Call:
        """The reply with its steps. Raise ModelError, with the calls made, for a failure that is not the agent's."""

    def stream(self, task: Task) -> AsyncGenerator[Delta | Call, None]:
        """Yield the deltas, and last the whole Call."""

    async def ping(self) -> Call | None:
        """Raise ModelError in an outage, which tells one from trouble with one task. Return any call that it took."""


@dataclass(frozen=True)
class OwnLoop:
    """Ratchet calls the model and the tools itself."""

    endpoint: Endpoint
    opening: Request
    kit: Kit
    wording: Wording = field(default_factory=Wording)
    revision: str = ""

    @classmethod
    def of(cls, version: Version, config: TargetConfig, locate: Locate) -> "OwnLoop":
        opening = prompt.opening(version, config.model)
        kit = prompt.kit(version, list(config.tools))
        if config.mcp:
            agent = version.agent
            server = as_stamped(agent.mcp_program, config.mcp, "MCP server")
            kit = replace(kit, mcp=server.opened(agent.open_vault(), "MCP server"))
        return cls(locate(config.model), opening, kit, Wording.of(version, config.model))

    @property
    def is_local(self) -> bool:
        return self.endpoint.is_local

    @property
    def can_stream(self) -> bool:
        # With tools, which turn is the last is known only once it is over.
        return not (self.kit.tools or self.kit.mcp)

    def unanswered(self, task: Task) -> Call:
        return Call(self.endpoint.name, self._request(task).messages)

    async def answer(self, task: Task) -> Call:
        kit = replace(
            self.kit, canned=task.tool_results, specs=self.kit.specs + self._unknown(task.more_tools)
        )
        return await loop.run_async(self.endpoint, self._request(task), kit, task.files)

    def stream(self, task: Task) -> AsyncGenerator[Delta | Call, None]:
        return gateway.stream_async(self.endpoint, self._request(task))

    async def ping(self) -> Call:
        return await gateway.ping_async(self.endpoint)

    def _request(self, task: Task) -> Request:
        options = self.opening.options | task.options
        if task.client_runs_tools and self.kit.specs:
            options["tools"] = self._client_tools(task.options.get("tools") or [])
        changes: dict[str, Any] = {"options": options}
        for name in ("max_tokens", "temperature"):
            if options.get(name) is not None:
                changes[name] = options.pop(name)
        if task.is_urgent:
            changes |= {"attempts": 2, "longest_wait": 2}
        if task.is_on_fallback:
            changes["extra_body"] = {}
        opening = prompt.filled(self.wording.with_examples(self.opening, task.examples), task.vars)
        return replace(prompt.continued(opening, self.wording.asked(task.messages, task.vars)), **changes)

    def _unknown(self, tools: list[tool_specs.Definition]) -> list[tool_specs.Definition]:
        known = set(map(tool_specs.name_of, self.kit.specs))
        return [tool for tool in tools if tool_specs.name_of(tool) not in known]

    def _client_tools(self, theirs: list[tool_specs.Definition]) -> list[tool_specs.Definition] | None:
        """The client's own, with the version's descriptions, and the version's that nothing here can run."""
        taken = {*map(tool_specs.name_of, theirs), *self.kit.runnable_tools}
        ours = [spec for spec in self.kit.specs if tool_specs.name_of(spec) not in taken]
        return tool_specs.with_descriptions(theirs, tool_specs.descriptions(self.kit.specs)) + ours or None


TARGETS: dict[str, Callable[[Version, TargetConfig, Locate], Target]] = {
    "loop": OwnLoop.of,
    "code": OwnCode.of,
}


def target_for(version: Version, config: TargetConfig | None = None, locate: Locate = resolve) -> Target:
    """Without a config, the version runs as its agent is set up now."""
    config = config or TargetConfig.of(version.agent)
    target = TARGETS[config.kind](version, replace(config, model=config.model_of(version)), locate)
    if version.nearest:
        return WithNearest(target, Chooser(version, version.nearest))
    return target
