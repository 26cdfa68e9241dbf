"""Group texts by their vectors, and name each group by its words. No database is involved."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from agents.example_bank import likeness
from harness.llm.embeddings import Vectors

MOST_GROUPS = 20
WORDS_IN_A_NAME = 3
# How much more common than elsewhere a word must be in a group, to name it.
TIMES_AS_COMMON = 2
# Short English words that say nothing of a topic. Other languages have only the rule above.
FILLERS = {
    "about", "and", "are", "but", "can", "could", "did", "does", "for", "from", "had", "has", "have", "how", "its",
    "not", "our", "please", "should", "that", "the", "their", "there", "this", "was", "were", "what", "when",
    "where", "which", "who", "why", "will", "with", "would", "you", "your",
}  # fmt: skip
UNNAMED = "No words in common"


def groups_of(vectors: Vectors) -> list[list[int]]:
    """The positions in each group. The largest group comes first, and in each the most typical position.

    It takes Ward's tree, cut where the silhouette is best, so no threshold ties it to one embedder.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    labels = np.zeros(len(vectors), int)
    if len(vectors) >= 4:
        tree = linkage(vectors, "ward")
        sizes = range(2, min(MOST_GROUPS, len(vectors) // 2) + 1)
        cuts = [fcluster(tree, size, "maxclust") for size in sizes]
        distances = 1 - vectors @ vectors.T
        labels = max(cuts, key=lambda cut: _silhouette(distances, cut))
    groups = [_most_typical_first(vectors, np.flatnonzero(labels == label)) for label in np.unique(labels)]
    return sorted(groups, key=lambda group: (-len(group), min(group)))


def _silhouette(distances: Vectors, labels: np.ndarray) -> float:
    """From -1 to 1: how much nearer each text is to its own group than to the next one, on average."""
    _, own, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return -1
    rows = np.arange(len(labels))
    totals = distances @ np.eye(len(sizes))[own]
    inside = totals[rows, own] / np.maximum(sizes[own] - 1, 1)
    means = totals / sizes
    means[rows, own] = np.inf
    outside = means.min(axis=1)
    each = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-9)
    return float(np.where(sizes[own] > 1, each, 0).mean())


def _most_typical_first(vectors: Vectors, members: np.ndarray) -> list[int]:
    closeness = vectors[members] @ vectors[members].mean(axis=0)
    return [int(position) for position in members[np.argsort(-closeness, kind="stable")]]


def names_of(groups: Sequence[Sequence[str]]) -> list[str]:
    """Words that a group's texts share, and that the other groups use much less."""
    in_groups = [_texts_with_each_word(texts) for texts in groups]
    in_all = sum(in_groups, Counter[str]())
    total = sum(map(len, groups))
    return [_name(own, len(texts), in_all, total) for own, texts in zip(in_groups, groups, strict=True)]


def _texts_with_each_word(texts: Sequence[str]) -> Counter[str]:
    return Counter(word for text in texts for word in set(likeness(text).split()) if _may_name(word))


def _may_name(word: str) -> bool:
    if word in FILLERS:
        return False
    return word.isalpha() and len(word) <= 30 and (len(word) > 2 or not word.isascii())


def _name(own: Counter[str], size: int, in_all: Counter[str], total: int) -> str:
    def weight(word: str) -> float:
        share = own[word] / size
        elsewhere = (in_all[word] - own[word] + 0.1) / (total - size + 1)
        return share * math.log(share / elsewhere / TIMES_AS_COMMON)

    # A word of one text alone may be somebody's name.
    shared = [word for word in sorted(own) if own[word] >= 2 and weight(word) > 0]
    return ", ".join(sorted(shared, key=weight, reverse=True)[:WORDS_IN_A_NAME]) or UNNAMED
