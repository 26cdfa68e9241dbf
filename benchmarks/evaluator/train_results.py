"""What the optimizer may know of an evaluation. Nothing else about cases reaches it."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Substr

from agents import variables
from agents.example_bank import Example, likeness
from benchmarks.cases import choices, json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.models import Case
from benchmarks.cases.rubric import Criterion, name_of
from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.models import Evaluation, Run, Series
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.stats.intervals import TINY
from harness.text import count, fold, trim

# Enough to choose from, whatever the size of the benchmark or of a reply.
MOST_RUNS = 1000
LONGEST_REPLY = 4000


@dataclass(frozen=True)
class Lesson:
    """A train case and its worst run. There is no rubric text and no word from the judge, but in `shared`."""

    input: str
    context: list[Message]
    expected: str
    tags: list[str]
    reply: str
    cut_off: bool
    score: float
    points: float
    trace_id: int = 0
    vars: variables.Vars = field(default_factory=dict)
    # The part of the expected answer that is about tools, as JSON.
    expected_calls: str = ""
    uses_tools: bool = False
    # From the user's own scorer.
    feedback: str = ""
    wrong_fields: list[str] = field(default_factory=list)
    # Other answers that are as right as `expected`, and what it stands for or allows.
    also_right: list[str] = field(default_factory=list)
    expected_means: str = ""
    # Each check's name or kind, and whether it earned all its points.
    checks: list[tuple[str, bool]] = field(default_factory=list)
    # The text of each criterion that failed, and why. It is empty unless a person chose to share them.
    shared: list[tuple[str, str]] = field(default_factory=list)
    has_files: bool = False
    was_run: bool = True

    @property
    def text(self) -> str:
        return variables.described(self.input, self.vars)

    @property
    def as_example(self) -> Example | None:
        """With its expected answer, or else with a reply that earned full marks."""
        if self.context or self.has_files:
            return None  # It would make no sense without the messages before it, or its files.
        if self.uses_tools:
            return None  # It would teach the agent to answer without its tools.
        answer = self.expected
        if not answer and not (self.lost or self.cut_off):
            answer = self.reply
        return Example(self.input, answer, self.vars) if answer else None

    @property
    def lost(self) -> bool:
        return self.score < self.points - TINY


def lessons(
    evaluation: Evaluation, only: Collection[int] = (), *, share_feedback: bool = False
) -> list[Lesson]:
    runs = evaluation.runs.filter(state=Run.State.SCORED, case__split=TRAIN, trace__isnull=False)
    if only:
        runs = runs.filter(case__in=only)
    # A fingerprint is a hash, so a cut in this order is a fair sample.
    rows = runs.order_by("case__fingerprint", "case_id", F("score").asc()).select_related("case")
    rows = rows.defer("case__attachments").annotate(
        reply=Substr("trace__reply", 1, LONGEST_REPLY), finish_reason=F("trace__finish_reason")
    )
    with_files = _with_files(evaluation.series)
    worst: dict[int, Lesson] = {}
    for run in rows[:MOST_RUNS]:
        if run.case_id not in worst:
            worst[run.case_id] = _lesson(run, run.case_id in with_files, share_feedback)
    return list(worst.values())


class TrainSet:
    """The train cases as they stand, for a strategy that needs their answers and no runs."""

    def __init__(self, series: Series) -> None:
        self._series = series

    @cached_property
    def cases(self) -> list[Lesson]:
        with_files = _with_files(self._series)
        cases = self._series.cases().filter(split=TRAIN).defer("attachments").order_by("fingerprint", "pk")
        return [_unrun(case, case.pk in with_files) for case in cases.iterator()]

    def beside(self, studied: list[Lesson]) -> list[Lesson]:
        """Every train case, with its run if it is among these."""
        known = {lesson.text for lesson in studied}
        return studied + [lesson for lesson in self.cases if lesson.text not in known]

    def is_held_out(self, text: str) -> bool:
        """A train case that repeats a validation or holdout case would give it away."""
        return likeness(text) in self._held_out

    def has_been_a_case(self, text: str) -> bool:
        return likeness(text) in self._ever

    @cached_property
    def _held_out(self) -> set[str]:
        """With those of the agent's other benchmarks."""
        others = Case.visible().filter(benchmark__agent=self._series.benchmark.agent_id, removed_in=None)
        return _likenesses(self._series.cases().exclude(split=TRAIN)) | _likenesses(
            others.exclude(split=TRAIN)
        )

    @cached_property
    def _ever(self) -> set[str]:
        return _likenesses(self._series.benchmark.all_cases.all())


def _likenesses(cases: QuerySet[Case]) -> set[str]:
    rows = cases.values_list("input", "vars").iterator()
    return {likeness(variables.described(text, values)) for text, values in rows}


def _with_files(series: Series) -> set[int]:
    rows = series.cases().filter(split=TRAIN).exclude(attachments={}).values_list("pk", "attachments")
    return {pk for pk, paths in rows.iterator(20) if any(path.startswith("statement/") for path in paths)}


def _unrun(case: Case, has_files: bool) -> Lesson:
    wanted = [check for check in case.rubric.checks if check.rules.reads == "calls" and not check.negate]
    calls = wanted[0].value if wanted else ""
    answer = case.rubric.answer_check
    return Lesson(
        input=case.input,
        context=case.context,
        expected=case.rubric.expected,
        tags=case.tags,
        reply="",
        cut_off=False,
        score=0,
        points=case.points,
        vars=case.vars,
        expected_calls=calls,
        uses_tools=bool(case.tool_results) or calls not in ("", "[]"),
        also_right=answer.others if answer else [],
        expected_means=_meaning_of(answer) if answer else "",
        has_files=has_files,
        was_run=False,
    )


def _meaning_of(answer: Check) -> str:
    if answer.choices:
        return choices.spelt_out(answer.value, answer.choices)
    if answer.tolerance:
        return f"within {answer.tolerance:g}"
    return ""


def _lesson(run: Any, has_files: bool, share_feedback: bool) -> Lesson:
    marked = list(zip(run.case.rubric.items, run.marks, strict=False))
    failed = [(item, mark) for item, mark in marked if mark["points"] < item.points - TINY]
    shared = [(getattr(item, "text", str(item)), mark["reason"]) for item, mark in failed]
    return replace(
        _unrun(run.case, has_files),
        reply=run.reply,
        cut_off=run.finish_reason == "length" or len(run.reply) == LONGEST_REPLY,
        score=run.score or 0,
        trace_id=run.trace_id,
        feedback=next((mark["reason"] for mark in run.marks if mark.get("by") == "scorer"), ""),
        wrong_fields=[name for item, mark in failed for name in _wrong_fields(item, mark, run.reply)],
        checks=[(name_of(item), (item, mark) not in failed) for item, mark in marked],
        shared=shared if share_feedback else [],
        was_run=True,
    )


def _wrong_fields(item: Check | Criterion, mark: dict[str, Any], reply: str) -> list[str]:
    """A check of the whole JSON keeps no marks for its fields, so they are worked out here."""
    fields = mark.get("fields", {})
    if isinstance(item, Check) and item.kind in ("json", "scorer_json") and not (item.negate or item.file):
        with suppress(RatchetError):
            fields = json_checks.right_fields(reply, item.value, match_case=item.match_case)
    return [name for name, is_right in fields.items() if not is_right]


def diagnose(studied: list[Lesson]) -> str:
    """Say where points were lost and what may be behind it, without a model."""
    lost = [lesson for lesson in studied if lesson.lost]
    if not lost:
        return "No train case was wrong, so harder cases would teach more."
    opening = f"{len(lost):,} of {count(len(studied), 'train case')} had a wrong or partly wrong reply"
    unanswered = [lesson for lesson in lost if lesson.cut_off and not lesson.reply.strip()]
    if len(unanswered) > len(lost) / 2:
        return f"{opening}, mostly by reaching the token limit before any answer: raise max tokens."
    answers = {fold(lesson.expected) for lesson in studied if lesson.expected}
    if 1 < len(answers) <= len(studied) / 2:
        return f"{opening}, {_diagnose_classes(lost, answers)}"
    if sum(lesson.cut_off for lesson in lost) > len(lost) / 2:
        return f"{opening}, mostly with replies that were cut off: they need to be shorter, or given more tokens."
    fields = Counter(name for lesson in lost for name in lesson.wrong_fields)
    if fields:
        commonest, times = fields.most_common(1)[0]
        return f"{opening}, {times:,} of them on the field “{trim(commonest, 40)}”: that is the weak spot."
    tags = Counter(tag for lesson in lost for tag in lesson.tags)
    everywhere = set(studied[0].tags).intersection(*(lesson.tags for lesson in studied))
    commonest = next((tag for tag, _ in tags.most_common() if tag not in everywhere), "")
    if commonest:
        return f"{opening}, most often under the tag “{trim(commonest, 40)}”: that is the weak spot."
    return f"{opening}, with no one pattern: the agent may not know what a good reply looks like."


def _diagnose_classes(lost: list[Lesson], answers: set[str]) -> str:
    """The rest of the sentence, for cases that share a few expected answers."""
    strays = sum(fold(lesson.reply) not in answers for lesson in lost)
    if strays > len(lost) / 2:
        return f"and {strays:,} gave none of the expected answers: the prompt may not make the format clear."
    confused = [lesson for lesson in lost if fold(lesson.reply) in answers]
    mistakes = Counter((fold(lesson.expected), fold(lesson.reply)) for lesson in confused)
    (wanted, given), times = mistakes.most_common(1)[0]
    mistake = f"“{trim(given, 40)}” for “{trim(wanted, 40)}” ({count(times, 'case')})"
    return f"most often by answering {mistake}: the answers are being confused."
