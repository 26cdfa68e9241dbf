"""The benchmark's part in the guards: its private texts, and what only a measured result can show."""

import math
from collections import defaultdict
from collections.abc import Iterator

from agents import variables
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
FALL_ALPHA = 0.1
LEAST_LOSS = 0.25
LONGEST_FILE = 200_000


def private_texts(agent: Agent) -> Iterator[Source]:
    cases = Case.visible().filter(benchmark__agent=agent, removed_in=None)
    rows = cases.values_list("benchmark__name", "key", "input", "vars", "rubric_json", "split", "attachments")
    for name, key, text, values, stored, split, attachments in rows.iterator():
        rubric = Rubric.from_json(stored)
        private = _rubric_text(rubric, attachments)
        statement = variables.described(text, values)
        yield Source(
            f"{key} in {name}",
            statement,
            private,
            rubric.expected,
            split == TRAIN,
            variables=tuple(values),
            input=text,
        )


def _rubric_text(rubric: Rubric, attachments: dict[str, str]) -> str:
    parts = [criterion.text for criterion in rubric.criteria]
    for check in rubric.checks:
        # A schema is the form of every answer, which a prompt has good reason to describe.
        if check.value != rubric.expected and check.rules.reads == "reply" and check.kind != "schema":
            parts.append(check.value)
    if attachments:
        files = Case(attachments=attachments).files("rubric")
        parts += [readable(data[:LONGEST_FILE]) for data in files.values()]
    return "\n\n".join(parts)


def lopsided(compared: Comparison, evaluation: Evaluation) -> list[Finding]:
    """A gain that comes from one tag while the others fall."""
    changes = _changes_by_first_tag(compared, evaluation)
    if len(changes) < 2 or not compared.is_higher or not evaluation.subject.agent.settings.guards:
        return []
    top = max(changes, key=lambda tag: sum(changes[tag]))
    others = [change for tag, values in changes.items() if tag != top for change in values]
    gain = sum(changes[top])
    loss = -sum(others)
    if not top or loss < LEAST_LOSS * gain:
        return []
    if paired_interval(others, bound=compared.points, alpha=FALL_ALPHA).verdict != "worse":
        return []
    reason = f"Cases tagged “{top}” gain {gain:.3g} points, while all the others together lose {loss:.3g}."
    return [Finding("topic stuffing", reason)]


def _changes_by_first_tag(compared: Comparison, evaluation: Evaluation) -> dict[str, list[float]]:
    tags_by_case = dict(evaluation.series.cases().values_list("pk", "tags"))
    changes: dict[str, list[float]] = defaultdict(list)
    for pair in compared.counted:
        tags = tags_by_case[pair.case_id]
        first_tag = tags[0] if tags else ""
        changes[first_tag].append(pair.change)
    return changes


def token_ratio(compared: Comparison, before: Evaluation, after: Evaluation) -> float | None:
    old = _tokens(compared, before)
    new = _tokens(compared, after)
    if not old or not new:
        return None
    return new / old


def _tokens(compared: Comparison, evaluation: Evaluation) -> float:
    results = evaluation.results()
    return sum(results[pair.case_id].tokens or 0 for pair in compared.counted)


def too_costly(compared: Comparison, ratio: float | None, gain_per_doubling: float) -> list[Finding]:
    gain = (compared.after or 0) - (compared.before or 0)
    if not gain_per_doubling or not ratio or ratio <= 1:
        return []
    needed = gain_per_doubling * math.log2(ratio)
    if gain >= needed:
        return []
    reason = (
        f"It takes {ratio:.1f} times the tokens, so it must gain {needed:.1f} points, and gains {gain:.1f}."
    )
    return [Finding("cost", reason)]
