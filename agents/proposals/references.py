"""Choose the passages of an agent's reference documents that bear on what went wrong."""

import math
from collections import Counter

from agents.models import Agent
from agents.proposals.guards.reading import stems

PASSAGE = 1500
MOST_PASSAGES = 20


def passages(agent: Agent, about: str) -> list[dict[str, str]]:
    found = [
        {"document": name, "text": passage}
        for name, text in agent.references.values_list("name", "text")
        for passage in _cut(agent.hide(text))
    ]
    wanted = stems(about)
    shared = [stems(passage["text"]) & wanted for passage in found]
    spread = Counter(stem for some in shared for stem in some)
    # A word that few passages have says more about which one is needed.
    relevance = [math.fsum(1 / spread[stem] for stem in some) for some in shared]
    ranked = sorted(range(len(found)), key=lambda position: -relevance[position])
    return [found[position] for position in sorted(ranked[:MOST_PASSAGES])]


def _cut(text: str) -> list[str]:
    pieces = []
    start = 0
    while start < len(text):
        end = start + PASSAGE
        line_break = text.rfind("\n", start + PASSAGE // 2, end)
        if line_break != -1:
            end = line_break + 1
        pieces.append(text[start:end])
        start = end
    return pieces
