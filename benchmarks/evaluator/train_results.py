"""What the optimizer may know of an evaluation. Nothing else about cases reaches it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F
from django.db.models.functions import Substr

from agents import variables
from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.models import Evaluation, Run
from harness.llm.calls import Message
from harness.stats.intervals import TINY
from harness.text import count, fold, trim

# Enough to choose from, whatever the size of the benchmark or of a reply.
MOST_RUNS = 1000
LONGEST_REPLY = 4000


@dataclass(frozen=True)
class Lesson:
    """A train case and its worst run. There is no rubric text and no word from the judge."""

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

    @property
    def text(self) -> str:
        return variables.described(self.input, self.vars)

    @property
    def lost(self) -> bool:
        return self.score < self.points - TINY


def lessons(evaluation: Evaluation, only: Collection[int] = ()) -> list[Lesson]:
    runs = evaluation.runs.filter(state=Run.State.SCORED, case__split=TRAIN, trace__isnull=False)
    if only:
        runs = runs.filter(case__in=only)
    # A fingerprint is a hash, so a cut in this order is a fair sample.
    rows = runs.order_by("case__fingerprint", "case_id", F("score").asc()).select_related("case")
    rows = rows.defer("case__attachments").annotate(
        reply=Substr("trace__reply", 1, LONGEST_REPLY), finish_reason=F("trace__finish_reason")
    )
    worst: dict[int, Lesson] = {}
    for run in rows[:MOST_RUNS]:
        if run.case_id not in worst:
            worst[run.case_id] = _lesson(run)
    return list(worst.values())


def _lesson(run: Any) -> Lesson:
    case = run.case
    wanted = [check for check in case.rubric.checks if check.rules.reads == "calls" and not check.negate]
    calls = wanted[0].value if wanted else ""
    return Lesson(
        input=case.input,
        context=case.context,
        expected=case.expected,
        tags=case.tags,
        reply=run.reply,
        cut_off=run.finish_reason == "length" or len(run.reply) == LONGEST_REPLY,
        score=run.score or 0,
        points=case.points,
        trace_id=run.trace_id,
        vars=case.vars,
        expected_calls=calls,
        uses_tools=bool(case.tool_results) or calls not in ("", "[]"),
        feedback=next((mark["reason"] for mark in run.marks if mark.get("by") == "scorer"), ""),
        wrong_fields=[
            name for mark in run.marks for name, right in mark.get("fields", {}).items() if not right
        ],
    )


def diagnose(studied: list[Lesson]) -> str:
    """Say where points were lost and what may be behind it, without a model."""
    lost = [lesson for lesson in studied if lesson.lost]
    if not lost:
        return "No train case lost points, so harder cases would teach more."
    opening = f"{len(lost):,} of {count(len(studied), 'train case')} lost points"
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
    if tags:
        commonest, _ = tags.most_common(1)[0]
        return f"{opening}, most often under the tag “{trim(commonest, 40)}”: that is the weak spot."
    return f"{opening}, with no one pattern: the agent may not know what a good reply looks like."


def _diagnose_classes(lost: list[Lesson], answers: set[str]) -> str:
    """The rest of the sentence, for cases that share a few expected answers."""
    strays = sum(fold(lesson.reply) not in answers for lesson in lost)
    if strays > len(lost) / 2:
        return f"{strays:,} by replying with none of the expected answers: the format is not landing."
    confused = [lesson for lesson in lost if fold(lesson.reply) in answers]
    mistakes = Counter((fold(lesson.expected), fold(lesson.reply)) for lesson in confused)
    (wanted, given), times = mistakes.most_common(1)[0]
    mistake = f"“{trim(given, 40)}” for “{trim(wanted, 40)}” ({count(times, 'case')})"
    return f"most often by answering {mistake}: the answers are being confused."
