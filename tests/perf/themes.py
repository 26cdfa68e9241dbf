"""How well themes match labels that they never see, with the default embedder.

python -m tests.perf.themes CASES.csv ...    Each file has the columns `input` and `expected`.
"""

import csv
import os
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import django
import numpy as np

DRAWS = 20


def agreement(groups, labels):
    """The share of texts that have their theme's commonest label, and the share that are in their label's main theme."""
    counts = [Counter(labels[position] for position in group) for group in groups]
    pure = sum(max(found.values()) for found in counts)
    together = sum(max(found[label] for found in counts) for label in set(labels))
    return pure / len(labels), together / len(labels)


def main(paths):
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "harness.settings")
    django.setup()
    from agents.themes import grouping
    from harness.llm import embeddings, event_loop
    from harness.llm.endpoints import resolve

    texts = defaultdict(set)
    for path in paths:
        for row in csv.DictReader(Path(path).read_text().splitlines()):
            texts[row["expected"]].add(row["input"])
    endpoint = resolve(embeddings.LOCAL_EMBEDDER)
    vectors = {
        text: event_loop.run(embeddings.embed_async(endpoint, [text]))[0][0]
        for text in set().union(*texts.values())
    }
    rng = random.Random(0)
    for wanted in (3, 6, 12):
        found = []
        for _ in range(DRAWS):
            chosen = rng.sample(sorted(texts), wanted)
            rows = [
                (text, label)
                for label in chosen
                for text in rng.sample(sorted(texts[label]), rng.randint(4, len(texts[label])))
            ]
            groups = grouping.groups_of(np.stack([vectors[text] for text, _ in rows]))
            found.append((len(groups), *agreement(groups, [label for _, label in rows])))
        themes, pure, together = (fmean(column) for column in zip(*found, strict=True))
        print(f"{wanted} labels: {themes:.1f} themes, {pure:.0%} pure, {together:.0%} kept together")
    print(*grouping.names_of([[rows[position][0] for position in group] for group in groups]), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
