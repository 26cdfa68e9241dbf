"""A version's bank of solved cases, and its settings for sending each message the nearest of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

from agents import variables
from harness import yamls
from harness.errors import RatchetError
from harness.text import TOKEN, as_text, count, fold, lines_of, parse_json, storable, storable_json

BANK = "ratchet/example_bank.jsonl"
NEAREST = "ratchet/nearest.yaml"
MOST_EXAMPLES = 10_000
MOST_CHARACTERS = 8_000_000
MOST_SENT = 50
ORDERS = ("nearest last", "nearest first")


@dataclass(frozen=True)
class Example:
    input: str
    output: str
    vars: variables.Vars = field(default_factory=dict, hash=False)

    @property
    def text(self) -> str:
        return variables.described(self.input, self.vars)

    @property
    def size(self) -> int:
        return len(self.text) + len(self.output)

    def to_json(self) -> dict[str, Any]:
        if self.vars:
            return {"input": self.input, "vars": self.vars, "output": self.output}
        return {"input": self.input, "output": self.output}

    def to_line(self) -> str:
        return json.dumps(self.to_json(), ensure_ascii=False) + "\n"


@dataclass(frozen=True)
class Settings:
    embedder: str
    count: int = 3
    order: str = ORDERS[0]
    # The nearest few vote for an answer, and only examples that have it are sent.
    agreeing: bool = False

    def __str__(self) -> str:
        which = " with the answer that its neighbours favour" if self.agreeing else ""
        if self.count == 1:
            return f"the nearest example{which}"
        return f"the {count(self.count, 'nearest example')}{which} ({self.order})"


def likeness(text: str) -> str:
    """The same for duplicates, which differ at most in letter case, spacing and punctuation."""
    folded = fold(text)
    return " ".join(token for token in TOKEN.findall(folded) if token.isalnum()) or folded


def settings(files: Mapping[str, str]) -> Settings | None:
    """None for a version that sends the same examples every time. Removing either file makes it one."""
    if NEAREST not in files or not files.get(BANK) or files[BANK].isspace():
        return None
    return read_settings(files[NEAREST])


@lru_cache(maxsize=64)
def read_settings(text: str) -> Settings:
    given = yamls.load(text, NEAREST)
    if (
        not isinstance(given, dict)
        or not isinstance(given.get("embedder"), str)
        or not given["embedder"].strip()
    ):
        raise RatchetError(f"{NEAREST} must name its model, as in `embedder: openai/text-embedding-3-small`.")
    if given.keys() - {"embedder", "count", "order", "agreeing"}:
        raise RatchetError(f"{NEAREST} takes only `embedder`, `count`, `order` and `agreeing`.")
    given["embedder"] = storable(given["embedder"].strip())
    read = Settings(**given)
    if type(read.agreeing) is not bool:
        raise RatchetError(f"`agreeing` in {NEAREST} must be true or false.")
    if type(read.count) is not int or not 1 <= read.count <= MOST_SENT:
        raise RatchetError(f"`count` in {NEAREST} must be a whole number from 1 to {MOST_SENT}.")
    if read.order not in ORDERS:
        raise RatchetError(f"`order` in {NEAREST} must be “{ORDERS[0]}” or “{ORDERS[1]}”.")
    return read


def examples(files: Mapping[str, str]) -> Sequence[Example]:
    return _read_bank(files.get(BANK, ""))


@lru_cache(maxsize=8)
def _read_bank(text: str) -> tuple[Example, ...]:
    if len(text) > MOST_CHARACTERS:
        raise RatchetError(f"{BANK} is longer than the limit of {MOST_CHARACTERS:,} characters.")
    found: list[Example] = []
    for number, line in lines_of(text):
        if len(found) == MOST_EXAMPLES:
            raise RatchetError(f"{BANK} has more than the limit of {MOST_EXAMPLES:,} examples.")
        found.append(read_line(line, number))
    return tuple(found)


def read_line(line: str, number: int = 1) -> Example:
    item = storable_json(parse_json(line.rstrip(), BANK, number), BANK)
    if not isinstance(item, dict) or item.keys() - {"vars"} != {"input", "output"}:
        raise RatchetError(
            f"{BANK}, line {number} needs an `input` and an `output`, and may also have `vars`."
        )
    values = item.get("vars") or {}
    if not isinstance(values, dict):
        raise RatchetError(f"{BANK}, line {number} needs an object as its `vars`.")
    example = Example(as_text(item["input"]), as_text(item["output"]), values)
    if not example.text.strip():
        raise RatchetError(f"{BANK}, line {number} has an empty `input`.")
    return example


def with_bank(files: Mapping[str, str], bank: Sequence[Example]) -> dict[str, str]:
    return {**files, BANK: "".join(example.to_line() for example in bank)}


def with_settings(files: Mapping[str, str], chosen: Settings) -> dict[str, str]:
    return {**files, NEAREST: yamls.dump(asdict(chosen))}


def without_bank(files: Mapping[str, str]) -> dict[str, str]:
    return {path: text for path, text in files.items() if path not in (BANK, NEAREST)}
