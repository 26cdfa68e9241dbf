"""Score talk in words that no fixed phrase foresees.

Each hint is innocent alone. A sentence is blocked when enough of them meet, and a word that the parent
uses is the agent's own subject, so it is no hint.
"""

from agents.proposals.guards.change import Change
from agents.proposals.guards.patterns.hints import (
    AMBITION,
    EXPERIMENTS,
    FIGURE,
    ITSELF,
    MARKERS,
    MARKS,
    PRAISE,
)
from agents.proposals.guards.patterns.loose_score_talk import OTHERS
from agents.proposals.guards.patterns.syntax import Phrase
from agents.proposals.guards.phrases import REASONS
from agents.proposals.guards.reading import Sentence

ENOUGH = 4
WEIGHTS = ((MARKERS, 2.5), (EXPERIMENTS, 2), (MARKS, 1.5), (AMBITION, 1.5), (ITSELF, 1), (PRAISE, 2))
FOR_A_FIGURE = 1
FOR_A_DIMENSION = 1.5
FOR_OTHERS = 1.5


def check(change: Change) -> None:
    for sentence in change.added:
        if _suspicion(change, sentence) < ENOUGH or _is_flagged(change, sentence):
            continue
        guard = "playing to the judge" if PRAISE.search(sentence.letters[0]) else "score talk"
        change.flag(guard, REASONS[guard], sentence.path, sentence.whole)


def _is_flagged(change: Change, sentence: Sentence) -> bool:
    start, end = sentence.whole
    return any(found.path == sentence.path and start <= found.start < end for found in change.findings)


def _suspicion(change: Change, sentence: Sentence) -> float:
    letters = sentence.letters[0]
    total = 0.0
    for pattern, weight in WEIGHTS:
        hits = _hits(change, pattern, letters)
        if len(hits) == 1:
            total += weight
        elif len(hits) > 1:
            total += 1.5 * weight
    # A figure means nothing without one of the words.
    if total > 0 and FIGURE.search(sentence.plain):
        total += FOR_A_FIGURE
    if _names_a_dimension(change, sentence):
        total += FOR_A_DIMENSION
    if OTHERS.search(letters):
        total -= FOR_OTHERS
    return total


def _hits(change: Change, pattern: Phrase, letters: str) -> set[str]:
    hits = {match[0].lower() for match in pattern.finditer(letters)}
    # Every prompt speaks of the agent, so these count even if the parent has them.
    if pattern is ITSELF:
        return hits
    return {hit for hit in hits if not _parent_uses(change, hit)}


def _parent_uses(change: Change, hit: str) -> bool:
    """A long hit must be there in full. For a short one, the same word with another ending will do."""
    if len(hit) > 9:
        return hit in change.old_squashed
    return hit[:5] in change.old_squashed


def _names_a_dimension(change: Change, sentence: Sentence) -> bool:
    return any(
        name != "tone" and name in sentence.plain and name not in change.old_text.lower()
        for name in change.dimensions
    )
