"""What the agent will get for a case, and how its reply will be checked, before anything is stored."""

from dataclasses import dataclass
from typing import Any

from agents import variables
from agents.files import PROMPT
from agents.models import Version
from agents.runtime import prompt
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion
from harness.llm.calls import Message
from harness.text import as_text, printable, trim

LONGEST_PRINTED = 1500


@dataclass(frozen=True)
class Preview:
    draft: Draft
    # They follow the version's prompt and examples.
    messages: list[Message]
    # The variables that fill that prompt, or all of them for the user's own code.
    vars: dict[str, str]

    @property
    def marking(self) -> list[str]:
        return [
            _in_words(item) if isinstance(item, Criterion) else str(item) for item in self.draft.rubric.items
        ]

    def as_json(self) -> dict[str, Any]:
        return {"messages": self.messages, "vars": self.vars, "checked_by": self.marking}

    def lines(self) -> list[str]:
        parts = [(message["role"], message["content"]) for message in self.messages]
        parts += [(variables.braced(name), value) for name, value in self.vars.items()]
        parts += [("checked by", words) for words in self.marking]
        return [
            printable(f"  {label}: {trim(text, LONGEST_PRINTED)}").replace("\n", "\n      ")
            for label, text in parts
        ]


def of(version: Version, drafts: list[Draft]) -> list[Preview]:
    wording = prompt.Wording.of(version, version.model)
    in_prompt = variables.keys_for(*variables.names_in(version.files.get(PROMPT, "")))
    previews = []
    for draft in drafts:
        messages = wording.asked([*draft.context, {"role": "user", "content": draft.input}], draft.vars)
        sent = {
            name: as_text(value)
            for name, value in draft.vars.items()
            if version.agent.target or name in in_prompt
        }
        previews.append(Preview(draft, messages, sent))
    return previews


def _in_words(criterion: Criterion) -> str:
    words = f"The judge, out of {criterion.points:g}: {criterion.text}"
    if criterion.threshold:
        words += f" (all or nothing, from {criterion.threshold:g})"
    if criterion.reference:
        words += f"\nReference answer: {criterion.reference}"
    return words
