"""Records from JSONL, or from JSON of any size. Each is cut out before it is parsed, so a bad one costs only itself."""

import re
from collections.abc import Iterator
from itertools import count
from typing import TextIO

from agents.logs.past_replies import Unreadable
from agents.logs.readers.records import LONGEST_RECORD, Record, from_json
from agents.logs.readers.streams import next_line

CHUNK = 2**16
_IN_WRAPPER = -1
_UP_TO_A_BRACKET = re.compile(
    r"""
    (?: [^"\[\]{}]++
      | " (?: [^"\\]++ | \\. )*+ "  # A whole string, whose brackets do not count.
    )*+
    """,
    re.VERBOSE | re.DOTALL,
)
_LIST_KEY = r' " (data | records | rows | items | logs | traces | runs) " \s{0,20} : \s{0,20} \[ '
# The end of `{"object": "list", "data": [`.
_OPENS_THE_LIST = re.compile(_LIST_KEY + r"\Z", re.VERBOSE)
_STARTS_WITH_THE_LIST = re.compile(r"\{ \s*+" + _LIST_KEY, re.VERBOSE)


def has_a_record_a_line(start: str, ending: str) -> bool:
    """People use either file ending for both kinds, so the start of the file comes first."""
    first, _, rest = start.strip().partition("\n")
    first = first.strip()
    if first.startswith("["):
        return first.endswith("]") and bool(rest)
    if first == "{" or _STARTS_WITH_THE_LIST.match(first):
        return False
    return ending != ".json" or rest.lstrip().startswith("{")


def by_line(text: TextIO) -> Iterator[Record | Unreadable]:
    for number in count(1):
        line = next_line(text, LONGEST_RECORD)
        if not line:
            return
        if len(line) <= LONGEST_RECORD:
            # Files that were joined have a byte-order mark each.
            line = line.lstrip("\ufeff").strip().removesuffix(",")
        if line:
            yield from_json(f"line {number}", line)


def by_item(text: TextIO) -> Iterator[Record | Unreadable]:
    cutter = _Cutter()
    for piece, bracket in _pieces(text):
        yield from cutter.add(piece, bracket)
    if cutter.depth:
        problem = "the file ends before this is closed. It was cut short, or a quote or bracket is missing."
        yield Unreadable(cutter.place, problem)


def _pieces(text: TextIO) -> Iterator[tuple[str, str]]:
    """The text, cut after each bracket that is outside a string. A piece that ends with its chunk has no bracket."""
    reopened = ""
    while chunk := _next_chunk(text):
        chunk = reopened + chunk
        start = len(reopened)
        end = _next_mark(chunk, 0)
        while chunk[end : end + 1] not in ("", '"'):
            yield chunk[start : end + 1], chunk[end]
            start = end + 1
            end = _next_mark(chunk, start)
        yield chunk[start:], ""
        reopened = chunk[end : end + 1]


def _next_mark(chunk: str, start: int) -> int:
    """Where a bracket is, or a string that goes on in the next chunk, or else the end."""
    skipped = _UP_TO_A_BRACKET.match(chunk, start)
    assert skipped
    return skipped.end()


def _next_chunk(text: TextIO) -> str:
    """It never ends in the middle of an escape."""
    chunk = text.read(CHUNK)
    backslashes = len(chunk) - len(chunk.rstrip("\\"))
    return chunk + text.read(backslashes % 2)


class _Cutter:
    """Gathers pieces into records: the items of a list, bare or in a wrapper, or objects that follow one another."""

    def __init__(self) -> None:
        self.depth = 0
        # How many brackets are open around each record.
        self.around = 0
        self.pieces: list[str] = []
        self.size = 0
        self.latest = ""
        self.line = 1
        self.items = 0
        self.place = "line 1"

    def add(self, piece: str, bracket: str) -> Iterator[Record | Unreadable]:
        self.line += piece.count("\n")
        self.latest = (self.latest + piece)[-60:]
        if self.pieces:
            self._keep(piece)
        elif self.depth == self.around and piece.removesuffix(bracket).strip(", \t\n\ufeff"):
            yield Unreadable(f"line {self.line}", "there is text here that is not part of a record.")
        if bracket in ("[", "{"):
            self._open(bracket)
        elif bracket:
            yield from self._close()

    def _keep(self, piece: str) -> None:
        if self.size <= LONGEST_RECORD:
            self.pieces.append(piece)
            self.size += len(piece)

    def _open(self, bracket: str) -> None:
        if bracket == "[" and self._is_the_list():
            self.around = self.depth + 1
            self.pieces = []
        elif self.depth == self.around:
            self.items += 1
            self.place = f"item {self.items}, on line {self.line}"
            self.pieces = [bracket]
            self.size = 1
        self.depth += 1

    def _is_the_list(self) -> bool:
        if self.around or self.depth > 1:
            return False
        return not self.depth or bool(_OPENS_THE_LIST.search(self.latest))

    def _close(self) -> Iterator[Record | Unreadable]:
        self.depth = max(0, self.depth - 1)
        if self.pieces and self.depth == self.around:
            yield from_json(self.place, "".join(self.pieces))
            self.pieces = []
        elif self.depth < self.around:
            # The list is over. Nothing more is a record until its wrapper has closed too.
            self.around = _IN_WRAPPER if self.depth else 0
        elif not self.depth:
            self.around = 0
