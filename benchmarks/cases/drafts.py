"""A case before it is saved."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from typing_extensions import TypedDict

from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import SPLITS
from harness.archives import check_attached
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import UNSTORABLE, digest, fold
from harness.validation import checked

LONGEST_CASE = 200_000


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
        return digest([*parts, fold(self.input), public])

    def validate(self) -> None:
        if not self.input.strip():
            raise RatchetError("The input is empty.")
        if self.split not in ("", *SPLITS):
            raise RatchetError(
                f"“{self.split}” is not a split. Use train, validation or holdout, or leave it blank."
            )
        self.rubric.validate()
        check_attached(self.attachments)
        text = self._all_text()
        if len(text) > LONGEST_CASE:
            raise RatchetError(f"The case is longer than the limit of {LONGEST_CASE:,} characters.")
        if UNSTORABLE.search(text):
            raise RatchetError("The case holds characters that are not text.")

    def _all_text(self) -> str:
        texts = [self.input, self.key, *self.tags]
        texts += [message["content"] for message in self.context]
        for check in self.rubric.checks:
            texts += [check.value, check.file, *check.others]
        texts += [criterion.text for criterion in self.rubric.criteria]
        return "".join(texts)
