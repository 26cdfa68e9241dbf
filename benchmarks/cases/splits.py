"""Deal cases into train, validation and holdout."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

TRAIN = "train"
VALIDATION = "validation"
HOLDOUT = "holdout"
SPLITS = (TRAIN, VALIDATION, HOLDOUT)
# With fewer cases than this, a third of them is too few to decide anything.
FEWEST_TO_SPLIT = 15


@dataclass(frozen=True)
class Card:
    """What dealing needs to know of a case. Duplicates share a fingerprint."""

    fingerprint: str
    expected: str = ""
    tag: str = ""
    split: str = ""


def deal(cards: Sequence[Card]) -> list[str]:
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

    # Fingerprints are hashes, so their order is a shuffle that does not depend on the order of a file's rows.
    for fingerprint in sorted(groups, key=lambda key: (-len(groups[key]), min(groups[key]), key)):
        kind = min(groups[fingerprint])
        size = len(groups[fingerprint])
        split = min(SPLITS, key=lambda split: (in_class[kind, split], in_all[split]))
        placed[fingerprint] = split
        in_class[kind, split] += size
        in_all[split] += size
    return [card.split or placed[card.fingerprint] for card in cards]


def _answers_are_classes(cards: Sequence[Card]) -> bool:
    answers = {card.expected for card in cards}
    return any(answers) and len(answers) <= len(cards) / 3
