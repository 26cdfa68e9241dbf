"""Ask the optimizer model for a better version. Both loops come through here."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agents.files import Files
from agents.models import Trace, Version
from agents.proposals import edits, references
from agents.proposals.screening import NOTHING_SHARED, Idea, Shared, screen
from agents.skill_calls import Pinned, consult
from harness.errors import RatchetError
from harness.jobs.work import Work
from harness.llm.calls import ModelError
from harness.llm.endpoints import is_local
from harness.text import storable, trim

EVIDENCE_TOKENS = 5000
# An embedded model has a context of a few thousand tokens, and reads slowly.
LOCAL_EVIDENCE_TOKENS = 1200


def room_for_evidence(model: str) -> int:
    return LOCAL_EVIDENCE_TOKENS if is_local(model) else EVIDENCE_TOKENS


class NoIdea(Exception):
    """There is no candidate this time. If `final`, a later try would have none either."""

    def __init__(self, reason: str, *, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final


@dataclass(frozen=True)
class Rewriter:
    work: Work
    # The guards judge a rewrite against this version. `files` may be a few kept rounds ahead of it.
    parent: Version
    files: Files
    is_new: Callable[[Files], bool]
    # The named prompt to rewrite. Blank is the main one.
    focus: str = ""
    shared: Shared = NOTHING_SHARED
    # The loss that a person would accept for a shorter prompt.
    margin: float | None = None

    def rewrite(self, material: dict[str, Any]) -> Idea:
        """A rewrite that the guards block goes back once, with the findings."""
        first = self._ask(material)
        if not first.screening.blocks(self.margin):
            return first
        try:
            return self._ask(material | {"last_try_was_blocked_for": first.screening.for_the_rewriter()})
        except NoIdea:
            return first

    def _ask(self, material: dict[str, Any]) -> Idea:
        work = self.work
        agent = self.parent.agent
        tools = agent.tools + agent.mcp_tools
        shown = edits.shown(self.files, tools, agent.secret_values, self.focus) | material
        passages = references.passages(agent, json.dumps(material, ensure_ascii=False))
        if passages:
            shown["references"] = passages
        try:
            answer = consult(work, Trace.Role.OPTIMIZER, agent, shown, edits.Rewrite)
        except ModelError as error:
            if error.fault != "request" or error.status:
                raise
            raise NoIdea(str(error)) from None
        try:
            files = edits.applied(self.files, answer, agent.secret_values, self.focus)
        except RatchetError as problem:
            raise NoIdea(f"{Pinned.read(work.params).optimizer_model} wrote {problem}.") from None
        if not self.is_new(files):
            raise NoIdea("The optimizer model offered a prompt that has already been tried.")
        hypothesis = trim(storable(answer.hypothesis).strip(), 2000)
        found = screen(
            self.parent, files, Version.Origin.REWRITE, work.job, margin=self.margin, shared=self.shared
        )
        return Idea(hypothesis, files, found)
