"""Results by check, field, tag and label, for one evaluation or for two side by side."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import TextField
from django.db.models.functions import Cast, Substr

from benchmarks.cases import choices, json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.rubric import Criterion, Rubric, name_of
from benchmarks.evaluator.models import Evaluation, Run, Series
from harness import json_values
from harness.stats.intervals import TINY, Interval, share_interval
from harness.text import count, fold

GROUPS = {"check": "checks", "field": "fields", "tag": "tags", "label": "labels"}
MOST_ROWS = 100
MOST_CONFUSIONS = 20
LINES_PER_GROUP = 12
LONGEST_LABEL = 100
MARKS_REMEMBERED = 1000
NO_LABEL = "(none of the labels)"
POSITION = re.compile(r"\[\d+\]")


class Part(NamedTuple):
    """Something that runs are added up by. A confusion is a label, with what was replied instead."""

    group: str
    name: str
    replied: str = ""


class Share(NamedTuple):
    """What one run earned of one part."""

    run_id: int
    case_id: int
    part: Part
    earned: float
    most: float

    @property
    def is_lost(self) -> bool:
        return self.earned < self.most - TINY


# A run's id, its case's id, and for each part what it earned and the most that it could.
MarkedRun = tuple[int, int, list[tuple[Part, float, float]]]


class _Marking:
    """What is read from a rubric. Cases that have the same one share it."""

    def __init__(self, rubric_text: str) -> None:
        rubric = Rubric.from_json(json.loads(rubric_text))
        self.items = [(item, Part("check", name_of(item))) for item in rubric.items]
        self.answer_check = rubric.answer_check
        self.expected_value = rubric.expected_value
        self.folded_answer = fold(rubric.expected)


class _Cases:
    """What is read from the cases of one series."""

    def __init__(self, series: Series) -> None:
        marking_of = cache(_Marking)
        tags_of = cache(lambda text: [Part("tag", tag) for tag in json.loads(text)])
        as_text = [Cast(column, TextField()) for column in ("tags", "rubric_json")]
        self.by_id = {
            pk: (tags_of(tags), points, marking_of(rubric))
            for pk, points, tags, rubric in series.cases().values_list("pk", "points", *as_text)
        }
        self.labels = _labels([marking for _, _, marking in self.by_id.values()])

    def marked_runs(self, evaluation: Evaluation, only: Collection[int] | None) -> Iterator[MarkedRun]:
        """The scored runs, with those of one case together."""
        runs = evaluation.runs.filter(state=Run.State.SCORED).order_by("case_id", "number")
        reply_start = Substr("trace__reply", 1, 2 * LONGEST_LABEL)
        rows = runs.values_list("pk", "case_id", "score", Cast("marks", TextField()), reply_start)

        # Most runs of a benchmark with checks are marked like many others.
        @lru_cache(maxsize=MARKS_REMEMBERED)
        def parts_of(marking: _Marking, marks: str, reply: str | None) -> list[tuple[Part, float, float]]:
            return list(_marked_parts(marking, json.loads(marks), reply, self.labels))

        for pk, case_id, score, marks, reply in rows.iterator():
            if case_id in self.by_id and (only is None or case_id in only):
                tags, points, marking = self.by_id[case_id]
                tagged = [(tag, score or 0, points) for tag in tags]
                yield pk, case_id, tagged + parts_of(marking, marks, reply)


def shares(evaluation: Evaluation, only: Collection[int] | None = None) -> Iterator[Share]:
    for pk, case_id, parts in _Cases(evaluation.series).marked_runs(evaluation, only):
        for part, earned, most in parts:
            yield Share(pk, case_id, part, earned, most)


def _labels(markings: list[_Marking]) -> dict[str, str]:
    """The expected answers by their folded text, if they are a few short ones that the cases share."""
    texts = [marking.expected_value for marking in markings]
    answers = [text.strip() for text in texts if isinstance(text, str) and len(text) <= LONGEST_LABEL]
    folded = {answer: fold(answer) for answer in set(answers)}
    labels = {folded[answer]: answer for answer in answers}
    return labels if 1 < len(labels) <= len(answers) / 2 else {}


def _marked_parts(
    marking: _Marking, marks: list[dict[str, Any]], reply: str | None, labels: dict[str, str]
) -> Iterator[tuple[Part, float, float]]:
    label = labels.get(marking.folded_answer)
    for (item, part), mark in zip(marking.items, marks, strict=False):
        yield part, mark["points"], item.points
        if isinstance(item, Check) and item.kind == "fields" and not (item.negate or item.others):
            # An empty or crashed run has no marks for fields, and has each of them wrong.
            names = map(json_values.name_of, json_checks.fields_in(item.value))
            for name, is_right in (mark.get("fields") or dict.fromkeys(names, False)).items():
                yield Part("field", POSITION.sub("[]", name)), is_right, 1
        if label and item is marking.answer_check:
            yield Part("label", label), mark["points"], item.points
            if mark["points"] < item.points - TINY and reply is not None:
                replied = labels.get(fold(_label_in(reply, item)), NO_LABEL)
                if replied != label:
                    yield Part("label", label, replied), 0, 1


def _label_in(reply: str, item: Check | Criterion) -> str:
    if isinstance(item, Check) and item.kind == "choice":
        return ", ".join(sorted(choices.picked(reply, item.choices)))
    return reply


@dataclass(frozen=True)
class Cell:
    """One part in one evaluation. A case is one observation, however many runs or list items it has."""

    rate: Interval
    cases: int
    runs_lost: int
    evaluation: Evaluation
    query: dict[str, str]

    @property
    def url(self) -> str:
        given = {key: value for key, value in self.query.items() if value}
        return f"{self.evaluation.get_absolute_url()}?{urlencode(given)}"


class Row(NamedTuple):
    part: Part
    # One for each evaluation. None where it has no run of the part.
    cells: list[Cell | None]

    @property
    def change(self) -> float | None:
        before = self.cells[0]
        after = self.cells[-1]
        if before is None or after is None:
            return None
        return after.rate.mean - before.rate.mean


class Breakdown:
    def __init__(
        self, sides: Sequence[Evaluation], only: Collection[int] | None = None, split: str = ""
    ) -> None:
        """`only` are the cases that count, and `split` the one that the links keep to."""
        self.sides = sides
        cases_of = cache(_Cases)
        tallies = [_cells(side, cases_of(side.series), only, split) for side in sides]
        parts = dict.fromkeys(part for cells in tallies for part in cells)
        rows = [Row(part, [cells.get(part) for cells in tallies]) for part in parts]
        confusions = [row for row in rows if row.part.replied]
        confusions.sort(key=lambda row: (-max(cell.runs_lost for cell in row.cells if cell), row.part))
        self.confusions = confusions[:MOST_CONFUSIONS]
        self.all_confusions = confusions
        self.groups: dict[str, list[Row]] = {group: [] for group in GROUPS}
        for row in sorted(rows, key=_worst_first):
            if not row.part.replied:
                self.groups[row.part.group].append(row)

    @property
    def tables(self) -> list[tuple[str, list[Row], int]]:
        """Each group that says more than the total does, with its rows and how many are left out."""
        found = []
        for group, rows in self.groups.items():
            if len(rows) > 1 or (rows and group != "check"):
                found.append((group, rows[:MOST_ROWS], max(0, len(rows) - MOST_ROWS)))
        return found

    def as_json(self) -> dict[str, Any]:
        """Of the last evaluation."""
        data: dict[str, Any] = {}
        for group, rows in self.groups.items():
            data[GROUPS[group]] = {
                row.part.name: {
                    "percent": cell.rate.mean,
                    "interval": [cell.rate.low, cell.rate.high],
                    "cases": cell.cases,
                }
                for row, cell in _last_cells(rows)
            }
        data["confusions"] = [
            {"expected": row.part.name, "replied": row.part.replied, "runs": cell.runs_lost}
            for row, cell in _last_cells(self.all_confusions)
        ]
        return data

    def lines(self) -> list[str]:
        lines = []
        for group, rows, _ in self.tables:
            lines.append(f"By {group}, worst first:")
            for row, cell in _last_cells(rows[:LINES_PER_GROUP]):
                span = f"{cell.rate.low:.0f} to {cell.rate.high:.0f}"
                lines.append(
                    f"  {cell.rate.mean:3.0f}% ({span}) on {count(cell.cases, 'case')}: {row.part.name}"
                )
            if len(rows) > LINES_PER_GROUP:
                lines.append(f"  … and {len(self.groups[group]) - LINES_PER_GROUP:,} more, which --json has.")
        for row, cell in _last_cells(self.confusions[:3]):
            lines.append(
                f"{row.part.name} was answered with {row.part.replied} in {count(cell.runs_lost, 'run')}."
            )
        return lines


def _last_cells(rows: list[Row]) -> list[tuple[Row, Cell]]:
    return [(row, cell) for row in rows if (cell := row.cells[-1])]


def _worst_first(row: Row) -> tuple[bool, float, float, Part]:
    """In a comparison: losses, then gains, then what stayed the same."""
    last = row.cells[-1]
    change = row.change or 0
    return abs(change) < TINY, change, last.rate.mean if last else 0, row.part


def _cells(
    evaluation: Evaluation, cases: _Cases, only: Collection[int] | None, split: str
) -> dict[Part, Cell]:
    earned: dict[Part, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    most: dict[Part, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    lost: dict[Part, set[int]] = defaultdict(set)
    for case_id, together in groupby(cases.marked_runs(evaluation, only), key=itemgetter(1)):
        runs = list(together)
        for pk, _, parts in runs:
            for part, points, possible in parts:
                earned[part][case_id] += points / len(runs)
                most[part][case_id] += possible / len(runs)
                if points < possible - TINY:
                    lost[part].add(pk)
    cells = {}
    for part in earned:
        rate = share_interval(list(earned[part].values()), list(most[part].values())).scaled(100)
        query = {part.group: part.name, "replied": part.replied, "split": split}
        cells[part] = Cell(rate, len(earned[part]), len(lost[part]), evaluation, query)
    return cells
