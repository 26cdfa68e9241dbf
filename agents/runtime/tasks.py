"""What a target is made from, and what it is asked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agents.example_bank import Example
from agents.models import Agent, Version
from agents.tool_specs import Definition
from agents.variables import Vars
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.llm.endpoints import Endpoint
from harness.programs.program import Program
from harness.text import digest

Locate = Callable[[str], Endpoint]
# What tells one state of a user's program from another: a label, a digest, and for a target perhaps a revision.
# A series holds stamps and never a program, so nothing in an imported series can be run.
Stamp = dict[str, str]


def stamp_of(program: Program | None, revision: str = "") -> Stamp:
    if program is None:
        return {}
    stamp = {"label": program.label, "digest": digest([program | {"is_on": True}, program.fingerprint()])}
    if revision:
        stamp["revision"] = revision
    return stamp


def as_stamped(program: Program | None, stamp: Stamp, role: str) -> Program:
    """The program as it is set up now, if it is still the one that the stamp was made from."""
    if program and not program.is_on:
        return program  # Opening it says why it cannot run.
    if program is None or stamp_of(program)["digest"] != stamp["digest"]:
        raise RatchetError(
            f"The {role} has changed since this began, so its runs would not match. Start a new job."
        )
    return program


@dataclass(frozen=True)
class TargetConfig:
    """All that shapes a reply, beside the version and the task. It is part of the reply's key."""

    model: str
    tools: tuple[str, ...] = ()
    target: Stamp = field(default_factory=dict)
    mcp: Stamp = field(default_factory=dict)
    # Even a version that names a model runs on this one.
    imposes_model: bool = False

    @classmethod
    def of(cls, agent: Agent, revision: str = "") -> "TargetConfig":
        model = agent.model_for("agent")
        if agent.target:
            return cls(model, target=stamp_of(agent.target_program, revision))
        mcp = agent.mcp_program
        if mcp and not mcp.tools:
            mcp = None
        return cls(model, tuple(agent.tools), mcp=stamp_of(mcp))

    def model_of(self, version: Version) -> str:
        if self.imposes_model:
            return self.model
        return version.own_model or self.model

    @property
    def kind(self) -> str:
        return "code" if self.target else "loop"


@dataclass(frozen=True)
class Task:
    """What an agent is asked. There is no place in it for a rubric or an expected answer."""

    messages: list[Message]
    files: dict[str, bytes] = field(default_factory=dict)
    # A client's own OpenAI parameters, such as tools or max_tokens.
    options: dict[str, Any] = field(default_factory=dict)
    # A person is waiting, so give up sooner than a job would.
    is_urgent: bool = False
    vars: Vars = field(default_factory=dict)
    # A case's canned results. Each has `name`, `result` and perhaps `arguments`.
    tool_results: list[dict[str, Any]] = field(default_factory=list)
    # A call to one of the version's own tool specs goes back to the client, which can run it.
    client_runs_tools: bool = False
    # Those that were chosen for this task, in place of the version's fixed set.
    examples: list[Example] | None = None
    # The model is not the version's, so the extra fields that the version has for its own provider are left out.
    is_on_fallback: bool = False
    # For Ratchet's own loop to offer beside the version's. Only `tool_results` ever answer them.
    more_tools: list[Definition] = field(default_factory=list)
