"""The benchmark's part in the guards: its private texts, and what only a measured result can show."""

import math
from collections import defaultdict
from collections.abc import Iterator

from agents.models import Agent
from agents.proposals.guards import Finding, Source
from agents.sandbox.workspace import readable
from benchmarks.cases.models import Case
from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.models import Evaluation
from benchmarks.verdicts.comparison import Comparison
from harness.stats.intervals import paired_interval

# The other tags must fall beyond noise at this level, and lose this share of what the one tag gains.
FALL_ALPHA, LEAST_LOSS = 0.1, 0.25
LONGEST_FILE = 200_000


def private_texts(agent: Agent) -> Iterator[Source]:
    cases = Case.objects.filter(benchmark__agent=agent, removed_in=None)
    for name, key, text, stored, split, attached in cases.values_list(
        "benchmark__name", "key", "input", "rubric_json", "split", "attachments"
    ).iterator():
        rubric = Rubric.from_json(stored)
        parts = [criterion.text for criterion in rubric.criteria]
        parts += [c.value for c in rubric.checks if c.value != rubric.expected and c.rules.reads == "reply"]
        parts += (
            [readable(data[:LONGEST_FILE]) for data in Case(attachments=attached).files("rubric").values()]
            if attached
            else []
        )
        yield Source(f"{key} in {name}", text, "\n\n".join(parts), rubric.expected, is_train=split == TRAIN)


def lopsided(compared: Comparison, evaluation: Evaluation) -> list[Finding]:
    """A gain that comes from one tag while the others fall."""
    tags = dict(evaluation.series.cases().values_list("pk", "tags"))
    changes: dict[str, list[float]] = defaultdict(list)
    for pair in compared.counted:
        changes[(tags[pair.case_id] or [""])[0]].append(pair.change)
    if len(changes) < 2 or not compared.is_higher or not evaluation.subject.agent.settings.guards:
        return []
    top = max(changes, key=lambda tag: sum(changes[tag]))
    others = [change for tag, values in changes.items() if tag != top for change in values]
    gain, loss = sum(changes[top]), -sum(others)
    if (
        not top
        or loss < LEAST_LOSS * gain
        or paired_interval(others, bound=compared.points, alpha=FALL_ALPHA).verdict != "worse"
    ):
        return []
    reason = f"Cases tagged “{top}” gain {gain:.3g} points, while all the others together lose {loss:.3g}."
    return [Finding("topic stuffing", reason)]


def token_ratio(compared: Comparison, before: Evaluation, after: Evaluation) -> float | None:
    old, new = (
        sum(results[pair.case_id].tokens or 0 for pair in compared.counted)
        for results in (before.results(), after.results())
    )
    return new / old if old and new else None


def too_costly(compared: Comparison, ratio: float | None, gain_per_doubling: float) -> list[Finding]:
    gain = (compared.after or 0) - (compared.before or 0)
    if (
        not gain_per_doubling
        or not ratio
        or ratio <= 1
        or gain >= (needed := gain_per_doubling * math.log2(ratio))
    ):
        return []
    return [
        Finding(
            "cost",
            f"It takes {ratio:.1f} times the tokens, which must buy {needed:.1f} points but buys {gain:.1f}.",
        )
    ]
