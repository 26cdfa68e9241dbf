"""Assign cases to train, validation and holdout."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.errors import RatchetError

TRAIN = "train"
VALIDATION = "validation"
HOLDOUT = "holdout"
SPLITS = (TRAIN, VALIDATION, HOLDOUT)
# With fewer cases than this, a third of them is too few to decide anything.
FEWEST_TO_SPLIT = 15
THIRDS = "1/1/1"

_SHARE = r"( \d{1,4} (?: \.\d{1,4} )? | \.\d{1,4} ) (?: \s? % )?"
_SEPARATOR = r"(?: \s? [/,:;-] \s? | \s )"
# Matches `40/20/40`, `2:1:2` and `40%, 20%, 40%`.
_SHARES = re.compile(f"{_SHARE} {_SEPARATOR} {_SHARE} {_SEPARATOR} {_SHARE}", re.VERBOSE | re.ASCII)


@dataclass(frozen=True)
class Card:
    """What dealing needs to know of a case. Duplicates share a fingerprint."""

    fingerprint: str
    expected: str = ""
    tag: str = ""
    split: str = ""


def tidy_shares(text: str) -> str:
    """The shares of train, validation and holdout, in the form in which they are stored."""
    match = _SHARES.fullmatch(" ".join(text.split()))
    if match is None or not float(match[3]):
        raise RatchetError(
            "Give three shares, for train, validation and holdout, such as 30/20/50. The last cannot be 0."
        )
    return "/".join(match.groups())


def _fractions(shares: str) -> dict[str, float]:
    numbers = [float(number) for number in tidy_shares(shares).split("/")]
    return {split: number / sum(numbers) for split, number in zip(SPLITS, numbers, strict=True) if number}


def deal(cards: Sequence[Card], shares: str = THIRDS) -> list[str]:
    """Return each card's split. One that has a split keeps it, and so decides for its duplicates."""
    placed = {card.fingerprint: card.split for card in cards if card.split}
    if len(cards) < FEWEST_TO_SPLIT:
        return [card.split or placed.get(card.fingerprint, TRAIN) for card in cards]

    answers_are_classes = _answers_are_classes(cards)
    groups: dict[str, list[str]] = defaultdict(list)
    in_class: Counter[tuple[str, str]] = Counter()
    in_all: Counter[str] = Counter()
    for card in cards:
        kind = card.tag
        if answers_are_classes and card.expected:
            kind = card.expected
        split = card.split or placed.get(card.fingerprint)
        if split:
            in_class[kind, split] += 1
            in_all[split] += 1
        else:
            groups[card.fingerprint].append(kind)

    fractions = _fractions(shares)
    are_equal = len(set(fractions.values())) == 1

    def fullness(kind: str, split: str) -> tuple[float, float]:
        if are_equal:
            return in_class[kind, split], in_all[split]
        # A small class cannot be divided unequally, so the whole comes first. Classes are dealt one after another,
        # so each still gets about its share.
        return (in_all[split] + 0.5) / fractions[split], in_class[kind, split]

    # Fingerprints are hashes, so their order is a shuffle that does not depend on the order of a file's rows.
    for fingerprint in sorted(groups, key=lambda key: (-len(groups[key]), min(groups[key]), key)):
        kind = min(groups[fingerprint])
        size = len(groups[fingerprint])
        split = min(fractions, key=lambda split: fullness(kind, split))
        placed[fingerprint] = split
        in_class[kind, split] += size
        in_all[split] += size
    return [card.split or placed[card.fingerprint] for card in cards]


def _answers_are_classes(cards: Sequence[Card]) -> bool:
    answers = {card.expected for card in cards}
    return any(answers) and len(answers) <= len(cards) / 3
