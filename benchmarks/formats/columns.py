"""Which of a file's columns mean what."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count, takewhile
from typing import Any

from agents.variables import keys_for
from benchmarks.cases.drafts import BESIDE_INPUT, is_private
from harness.errors import RatchetError

# Where a file has several names for one role, the first of each list wins. Among the rest it is ambiguous.
NAMES = {
    "input": ["input", "question", "prompt", "query", "message", "messages", "text", "user", "user message",
              "user input", "instruction", "statement", "utterance", "inputs", "questions", "q", "问题", "输入",
              "problem", "question stem", "question text", "input text", "user query", "conversations",
              "conversation", "contents", "sentence", "goal", "ctx"],
    "expected": ["expected", "ideal", "target", "answer", "output", "label", "reference", "expected output",
                 "expected answer", "correct answer", "ground truth", "gold", "response", "completion", "intent",
                 "answers", "a", "答案", "correct answers", "reference answer", "reference output", "ground truths",
                 "gold answer", "golden answer", "golden answers", "ideal answer", "best answer", "expected response",
                 "answer key", "answers.text", "solution", "final answer", "outputs", "labels", "targets",
                 "references", "gold label", "correct", "correct option", "correct choice", "answer index",
                 "answer idx", "cop", "label text", "label name"],
    "rubric": ["rubric", "criteria", "criterion", "grading notes"],
    "tags": ["tags", "tag", "category", "topic"],
    "split": ["split"],
    "key": ["id", "key", "case", "case id"],
    "vars_object": ["vars", "variables"],
    "tool_results": ["tool results"],
    "expected_calls": ["expected calls", "expected tool calls"],
}  # fmt: skip
# Beside expected calls, these say whether their order counts.
ORDERED = ("ordered", "in order", "calls in order")
# Names that outrank `output` and `response`, which may be what some model once said.
SAID = ("output", "response", "completion")
# Names that serve only where a file has no other for the role.
SPARE = ("problem", "question stem", "question text", "input text", "user query", "conversations", "conversation",
         "contents", "sentence", "goal", "ctx", "solution", "final answer", "outputs", "labels", "targets",
         "references", "gold label", "correct", "correct option", "correct choice", "answer index", "answer idx",
         "cop", "label text", "label name")  # fmt: skip
PASSAGES = ("context", "contexts", "retrieved contexts", "retrieved context", "retrieval context", "ctxs", "passage",
            "passages", "paragraph", "paragraphs", "document", "documents", "docs", "retrieved docs",
            "retrieved documents", "chunks", "article", "story", "premise", "background", "table")  # fmt: skip
# They are what retrieval should have found, so they are sent only where there are no others.
IDEAL_PASSAGES = ("reference contexts", "gold contexts")
CHOICES = ("choices", "options", "answer choices", "answer options", "candidates", "endings", "alternatives",
           "choices.text")  # fmt: skip
# Beside another input, these are a part of it.
PARTS = ("question", "query", "sentence", "problem")
# These may be a part of the question too, so leaving one unused is worth a warning.
MAYBE_PARTS = ("system", "system prompt", "system message", "history", "chat history", "evidence", "support",
               "hint", "facts", "source text", "schema", "tools", "functions", "task prefix", "hypothesis",
               "body", "system instruction", "incorrect answer 1", "distractor1",
               *IDEAL_PASSAGES)  # fmt: skip
# A column for each choice, such as "B", "option 2", "answer a" or "opb".
CHOICE_COLUMN = re.compile(
    r"""
    (?P<stem> options? | choices? | opt? | ending | candidate | alternative | answer | ans | sol | )
    [ .]? [(]?
    (?P<mark> [a-z] | \d{1,2} ) [).]?
    """,
    re.VERBOSE,
)
# The column in which our own exports keep what the others cannot hold.
OWN = "ratchet"


@dataclass(frozen=True)
class Mapping:
    input: list[str] = field(default_factory=list)
    expected: str = ""
    rubric: str = ""
    tags: list[str] = field(default_factory=list)
    split: str = ""
    key: str = ""
    # Columns that are each one variable, and the one that holds an object of them.
    vars: list[str] = field(default_factory=list)
    vars_object: str = ""
    tool_results: str = ""
    expected_calls: str = ""
    ordered: str = ""

    @property
    def variables(self) -> list[str]:
        """The answer and the rubric are never variables, whatever the prompt calls its own."""
        private = (self.expected, self.rubric, self.expected_calls)
        return [column for column in self.vars if column not in private and not is_private(column)]

    @property
    def structured(self) -> list[str]:
        """The columns that are known by their names alone."""
        named = [self.vars_object, self.tool_results, self.expected_calls, self.ordered]
        return [column for column in named if column]

    @property
    def used(self) -> list[str]:
        named = [*self.input, self.expected, self.rubric, *self.tags, self.split, self.key]
        named += self.variables + self.structured
        return [column for column in named if column]

    def with_choices(self, chosen: dict[str, Any]) -> "Mapping":
        """A column chosen as the answer or the rubric must leave the input, or the agent would see it."""
        private = (chosen.get("expected"), chosen.get("rubric"))
        public = [column for column in self.input if column not in private]
        lettered = choice_columns(self.input)
        if not set(lettered).isdisjoint(private):
            public = [column for column in public if column not in lettered]
        changes: dict[str, Any] = {"input": public} | chosen
        return replace(self, **changes)


@lru_cache(maxsize=4096)
def plain(column: str) -> str:
    """Expected_Output, expectedOutput and "expected output " are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    bare = spaced.casefold().strip(" \t:*\ufeff\xa0")
    return " ".join(re.split(r"[\s_-]+", bare)).strip()


def is_known(column: str) -> bool:
    if len(column) > 100:
        return False
    if column.strip().startswith("__"):
        return True
    name = plain(column)
    return len(name) > 1 and any(name in names for names in NAMES.values())


def variable_for(column: str, names: Sequence[str]) -> str:
    """The one of a prompt's variables that a column is named like, if any. `order` serves {{order.id}}."""
    wanted = keys_for(*names)
    if column in wanted:
        return column
    return next((name for name in wanted if plain(name) == plain(column)), "")


def choice_columns(columns: Sequence[str]) -> list[str]:
    """The longest run of columns that each hold one choice, in order."""
    families: dict[tuple[str, bool], dict[int, str]] = defaultdict(dict)
    for column in columns:
        if named := CHOICE_COLUMN.fullmatch(plain(column)):
            mark = named["mark"]
            position = int(mark) if mark.isdecimal() else ord(mark) - ord("a") + 1
            families[named["stem"], mark.isdecimal()][position] = column
    longest: list[str] = []
    for family in families.values():
        positions = takewhile(family.__contains__, count(0 if 0 in family else 1))
        longest = max(longest, [family[position] for position in positions], key=len)
    return longest if len(longest) > 1 else []


def guess(columns: list[str], *, variables: bool, in_prompt: Sequence[str] = ()) -> Mapping:
    """With `variables`, the file is promptfoo's, where every ordinary column feeds the prompt.

    A column that is named like one of the variables `in_prompt` fills it, and leaves the input unless it is the input.
    """
    filling = [column for column in columns if variable_for(column, in_prompt)]
    others = [column for column in columns if column not in filling]
    main = _column_for("input", others) or _column_for("input", columns)
    if variables:
        mapping = _guess_variables(columns)
        filling = [column for column in filling if column in mapping.input]
    else:
        mapping = _guess_roles(columns, main)
    inputs = [column for column in mapping.input if column not in filling or column == main]
    return replace(mapping, input=inputs, vars=filling)


def _guess_roles(columns: list[str], main: str) -> Mapping:
    lettered = choice_columns(columns)
    beside = [*BESIDE_INPUT, *PASSAGES, *CHOICES, *PARTS]
    if not any(plain(column) in PASSAGES for column in columns):
        beside += IDEAL_PASSAGES
    inputs = []
    if main:
        inputs = [
            column for column in columns if column == main or column in lettered or plain(column) in beside
        ]
    expected_calls = _column_for("expected_calls", columns)
    ordered = [column for column in columns if plain(column) in ORDERED and expected_calls]
    return Mapping(
        input=inputs,
        expected=_answer_column([column for column in columns if column not in lettered]),
        rubric=_column_for("rubric", columns),
        tags=[column for column in columns if plain(column) in NAMES["tags"]],
        split=_column_for("split", columns),
        key=_column_for("key", columns),
        vars_object=_column_for("vars_object", columns),
        tool_results=_column_for("tool_results", columns),
        expected_calls=expected_calls,
        ordered=next(iter(ordered), ""),
    )


def _answer_column(columns: list[str]) -> str:
    """A label's name outranks its number."""
    found = _column_for("expected", columns)
    named = [column for column in columns if plain(column) in ("label text", "label name")]
    return named[0] if named and plain(found) == "label" else found


def _guess_variables(columns: list[str]) -> Mapping:
    tags = [c for c in columns if re.fullmatch(r"__metadata:(tags?|category)(\[\])?", c, re.IGNORECASE)]
    ordinary = [column for column in columns if not column.startswith("__")]
    # A variable that holds the answer is there for the assertions, and the agent must not see it.
    public = [column for column in ordinary if not may_be_answer(column)]
    return Mapping(input=public or ordinary, tags=tags)


def _column_for(role: str, columns: list[str]) -> str:
    """The column that has this role, or "" if none does or it is ambiguous."""
    names = NAMES[role]
    strong_names = [name for name in names if name not in (*SAID, *BESIDE_INPUT, "a")]
    found = [column for column in columns if plain(column) in names]
    usual_names = [name for name in names if name not in SPARE]
    for preferred in (names[:1], usual_names, strong_names):
        narrowed = [column for column in found if plain(column) in preferred]
        if narrowed:
            found = narrowed
    return found[0] if len(found) == 1 else ""


def find(columns: list[str], wanted: str) -> str:
    """The column that a person means by this name."""
    if wanted in columns:
        return wanted
    for column in columns:
        if plain(column) == plain(wanted):
            return column
    raise RatchetError(f"There is no column called “{wanted}”. The columns are: {', '.join(columns)}.")


def is_input_or_answer(column: str) -> bool:
    return any(plain(column) in NAMES[role] for role in ("input", "expected", "rubric", "expected_calls"))


def is_answer(name: str) -> bool:
    """Whether a column or a variable is named as an expected answer or a rubric is."""
    return len(name) > 1 and plain(name) in (*NAMES["expected"], *NAMES["rubric"])


def may_be_answer(name: str) -> bool:
    """Also for a name such as expected_city or true_answer."""
    words = plain(name).split() or [""]
    is_marked = (
        words[0] in ("expected", "expect", "correct", "gold", "golden", "ideal") or words[-1] == "expected"
    )
    return (
        is_marked
        or (is_answer(name) and plain(name) not in SPARE)
        or (len(words) > 1 and words[-1] == "answer")
    )
