"""Fit texts into a number of tokens, keeping what a reader needs most: each one's start, its end and its question."""

import re
from collections.abc import Mapping

# Of UTF-8. Models differ, and this is near enough for English, code and Chinese alike.
BYTES_PER_TOKEN = 4
# No text is cut shorter than this, however many share the room.
FEWEST_TOKENS = 30
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？\n])")
_QUESTION_LABELS = ("question:", "query:", "q:")


def tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def fitted(texts: Mapping[str, str], room: int) -> dict[str, str]:
    """Short texts go whole, and the long ones share the room that is left."""
    cut = {}
    shortest_first = sorted(texts, key=lambda name: tokens(texts[name]))
    for position, name in enumerate(shortest_first):
        share = max(FEWEST_TOKENS, room // (len(texts) - position))
        cut[name] = ends_of(texts[name], share)
        room -= min(share, tokens(texts[name]))
    return {name: cut[name] for name in texts}


def ends_of(text: str, room: int) -> str:
    """The head and the tail, and between them the question, if that is where it stands."""
    size = tokens(text)
    if size <= room:
        return text
    kept = max(3, len(text) * room // size)
    third = kept // 3
    question = _question_in(text)
    if not question or question in text[: kept // 2] or question in text[-(kept // 2) :]:
        return f"{text[: kept // 2]} [… {len(text) - kept:,} characters …] {text[-(kept // 2) :]}"
    return f"{text[:third]} […] {question[:kept]} […] {text[-third:]}"


def _question_in(text: str) -> str:
    """The last line that is labelled as one, or else the last sentence that asks one."""
    labelled = [line for line in text.split("\n") if line.lstrip(" *#").lower().startswith(_QUESTION_LABELS)]
    asking = [sentence for sentence in _SENTENCE_END.split(text) if sentence.rstrip().endswith(("?", "？"))]
    return (labelled or asking or [""])[-1].strip()
