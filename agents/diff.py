"""Word-level differences between two versions' files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal, NamedTuple

from agents.files import PROMPT, Files
from harness.text import TOKEN

Change = Literal["same", "removed", "added"]
# Matching is quadratic at worst. Past this many pairs, a block shows as replaced whole.
MOST_PAIRS = 4_000_000
# A number such as 0.95 or 1,000 changes as a whole.
WORD = re.compile(rf"\d{{1,20}}(?:[.,]\d{{1,20}}){{1,6}}|{TOKEN.pattern}", re.DOTALL)


@dataclass(frozen=True)
class Piece:
    change: Change
    text: str
    guard: str = ""


@dataclass(frozen=True)
class FileDiff:
    path: str
    pieces: list[Piece]


class Span(NamedTuple):
    guard: str
    start: int
    end: int
    in_old: bool


def diff_files(old: Files, new: Files) -> list[FileDiff]:
    paths = sorted(old.keys() | new.keys(), key=lambda path: (path != PROMPT, path))
    return [
        FileDiff(path, diff_text(old.get(path, ""), new.get(path, "")))
        for path in paths
        if old.get(path) != new.get(path)
    ]


def marked(diff: FileDiff, spans: list[Span]) -> FileDiff:
    """Cut the pieces at the edges of these spans, and name the guard on each piece inside one."""
    pieces: list[Piece] = []
    old_at = 0
    new_at = 0
    for piece in diff.pieces:
        pieces += _cut(piece, _relative_spans(piece, spans, old_at, new_at))
        if piece.change != "added":
            old_at += len(piece.text)
        if piece.change != "removed":
            new_at += len(piece.text)
    return FileDiff(diff.path, pieces)


def _relative_spans(piece: Piece, spans: list[Span], old_at: int, new_at: int) -> list[tuple[int, int, str]]:
    """The start, end and guard of each span on the piece's side of the diff, counted from the piece's start."""
    relative = []
    for span in spans:
        if span.in_old and piece.change != "added":
            relative.append((span.start - old_at, span.end - old_at, span.guard))
        elif not span.in_old and piece.change != "removed":
            relative.append((span.start - new_at, span.end - new_at, span.guard))
    return relative


def _cut(piece: Piece, spans: list[tuple[int, int, str]]) -> Iterator[Piece]:
    size = len(piece.text)
    inner_edges = {edge for start, end, _ in spans for edge in (start, end) if 0 < edge < size}
    for first, last in pairwise(sorted({0, size} | inner_edges)):
        guards = (guard for start, end, guard in spans if start <= first < end)
        yield Piece(piece.change, piece.text[first:last], next(guards, ""))


def diff_text(old: str, new: str) -> list[Piece]:
    """The same and removed pieces join up to `old`; the same and added ones to `new`."""
    pieces: list[Piece] = []
    for same, before, after in _blocks(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        if same:
            pieces.append(Piece("same", before))
        else:
            pieces += _diff_words(before, after)
    return [piece for piece in pieces if piece.text]


def _diff_words(old: str, new: str) -> list[Piece]:
    blocks = list(_blocks(WORD.findall(old), WORD.findall(new)))
    pieces = []
    removed = added = ""
    for position, (same, before, after) in enumerate(blocks):
        # A lone space that both sides share would chop one rewritten phrase into many.
        is_inner_space = before == " " and 0 < position < len(blocks) - 1
        if same and not is_inner_space:
            pieces += [Piece("removed", removed), Piece("added", added), Piece("same", before)]
            removed = added = ""
        else:
            removed += before
            added += after
    return [*pieces, Piece("removed", removed), Piece("added", added)]


def _blocks(old: list[str], new: list[str]) -> Iterator[tuple[bool, str, str]]:
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    before = old[start : len(old) - end]
    after = new[start : len(new) - end]
    if start:
        yield True, "".join(old[:start]), "".join(old[:start])
    if len(before) * len(after) > MOST_PAIRS:
        yield False, "".join(before), "".join(after)
    else:
        for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
            yield tag == "equal", "".join(before[a:b]), "".join(after[c:d])
    if end:
        yield True, "".join(old[-end:]), "".join(old[-end:])


def _shared_start(old: list[str], new: list[str]) -> int:
    for position, (before, after) in enumerate(zip(old, new, strict=False)):
        if before != after:
            return position
    return min(len(old), len(new))
