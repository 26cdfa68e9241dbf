"""A case before it is saved."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from typing_extensions import TypedDict

from agents import variables
from agents.variables import Vars
from benchmarks.cases import json_checks
from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import SPLITS
from harness.archives import check_attached
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import UNSTORABLE, as_text, digest, fold, map_text, storable_json
from harness.validation import checked

LONGEST_CASE = 200_000
MOST_VARIABLES = 200
# Columns of these names add to the input, and are not another name for it.
BESIDE_INPUT = ("instruction", "context", "passage", "choices", "options")
# In any letter case, and with or without a space, hyphen or underscore between the words.
PRIVATE_NAME = re.compile(
    "expected(answer|output|reply|response|calls|toolcalls)?|correctanswer|groundtruth|ideal|rubric|gradingnotes"
)


class TooLong(RatchetError):
    """A case that is past its limit."""


class Turn(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Stored(TypedDict, total=False):
    input: str
    rubric: Rubric
    context: list[Turn]
    tags: list[str]
    split: str
    key: str
    attachments: dict[str, str]
    vars: dict[str, Any]
    tool_results: list[dict[str, Any]]


@dataclass(frozen=True)
class Draft:
    """`input` is the user's last message, and `context` holds any messages before it."""

    input: str
    rubric: Rubric
    context: list[Message] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    split: str = ""
    key: str = ""
    # Files beside the statement or the rubric: "statement/notes.txt" to its bytes in base64.
    attachments: dict[str, str] = field(default_factory=dict)
    vars: Vars = field(default_factory=dict)
    # As `canned_results` gives them.
    tool_results: list[dict[str, Any]] = field(default_factory=list)
    # For an import into a benchmark that may have the case. Its messages, as other readings of its row give them:
    other_readings: list[list[Message]] = field(default_factory=list, compare=False, repr=False)
    # A person said how to check the answer, so that replaces the way in which it is checked there.
    is_check_chosen: bool = field(default=False, compare=False, repr=False)

    @classmethod
    def from_json(cls, data: Any, base: "Draft | None" = None) -> "Draft":
        """Take whichever of a case's fields a file gives. The others stay as in `base`."""
        stored: dict[str, Any] = dict(checked(Stored, data, "Its Ratchet data"))
        return replace(base or cls("", Rubric()), **stored)

    @property
    def fingerprint(self) -> str:
        """The same for statements that differ only in letter case, spacing or closing punctuation."""
        parts: list[Any] = [fold(message["content"]) for message in self.context]
        public = {path: data for path, data in self.attachments.items() if path.startswith("statement/")}
        parts += [fold(self.input), public]
        # Only where there are any, so that other cases keep the fingerprints that they were stored with.
        if self.vars or self.tool_results:
            parts += [map_text(self.vars, fold), self.tool_results]
        return digest(parts)

    @property
    def text(self) -> str:
        return variables.described(self.input, self.vars)

    def validate(self) -> None:
        if not (self.input.strip() or any(as_text(value).strip() for value in self.vars.values())):
            raise RatchetError("The input is empty.")
        self._validate_data()
        if self.split not in ("", *SPLITS):
            raise RatchetError(
                f"“{self.split}” is not a split. Use train, validation or holdout, or leave it blank."
            )
        self.rubric.validate()
        check_attached(self.attachments)
        text = self.all_text()
        if len(text) > LONGEST_CASE:
            raise TooLong(f"The case is longer than the limit of {LONGEST_CASE:,} characters.")
        if UNSTORABLE.search(text):
            raise RatchetError("The case holds characters that are not text.")

    def _validate_data(self) -> None:
        if not (self.vars or self.tool_results):
            return
        data = [self.vars, self.tool_results]
        if storable_json(data, "The case") != data:
            raise RatchetError("A variable or a tool result holds something that is not text or JSON.")
        if len(self.vars) > MOST_VARIABLES:
            raise RatchetError(f"A case may have at most {MOST_VARIABLES} variables.")
        private = [name for name in self.vars if is_private(name)]
        if private:
            raise RatchetError(
                f"“{private[0]}” cannot be a variable, since the agent must never see the answer."
            )
        if canned_results(self.tool_results) != self.tool_results:
            raise RatchetError("Each tool result needs `name`, `arguments` and `result`.")

    def all_text(self) -> str:
        texts = [self.text, self.key, *self.tags, *map(as_text, self.tool_results)]
        texts += [item.name for item in self.rubric.items]
        texts += [message["content"] for message in self.context]
        for check in self.rubric.checks:
            texts += [check.value, check.file, *check.others, *check.choices]
        texts += [criterion.text + criterion.reference for criterion in self.rubric.criteria]
        return "".join(texts)


def is_private(name: str) -> bool:
    """Whether a variable of this name would be an expected answer or a rubric."""
    return bool(PRIVATE_NAME.fullmatch(re.sub(r"[\s_-]", "", name.casefold())))


def canned_results(given: Any) -> list[dict[str, Any]]:
    """From an object of results by tool, or a list of {name, result}, each perhaps for some `arguments` only."""
    if isinstance(given, dict) and {"name", "result"} <= given.keys():
        given = [given]
    if isinstance(given, dict):
        given = [{"name": name, "result": result} for name, result in given.items()]
    if not isinstance(given, list):
        raise RatchetError('Give the tool results by tool, as in {"get_order": {"status": "shipped"}}.')
    results = [json_checks.named_call(item, "A tool result", "result") for item in given]
    for entry in results:
        if "result" not in entry:
            raise RatchetError(f"The tool result for {entry['name']} has no `result`.")
    return results
