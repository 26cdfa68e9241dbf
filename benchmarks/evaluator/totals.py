"""Add an evaluation's runs up, and say what they showed."""

import math
from collections.abc import Sequence
from typing import Any

from django.utils.timezone import now

from benchmarks.cases.quotes import Quotes
from benchmarks.cases.splits import SPLITS, TRAIN
from benchmarks.evaluator.models import CaseResult, Evaluation, Run
from benchmarks.evaluator.train_results import diagnose, lessons
from harness.stats.intervals import share_interval, total_interval
from harness.text import count


def finish(evaluation: Evaluation) -> None:
    evaluation.refresh_from_db()
    add_up(evaluation)
    complete = not evaluation.runs.filter(state__in=[*Run.OPEN, Run.State.SKIPPED]).exists()
    covers_all = evaluation.cases_total == evaluation.series.cases().count()
    evaluation.is_full = complete and covers_all and evaluation.cases_scored > 0
    evaluation.finished_at = now()
    evaluation.summary_title = evaluation.summary_title or _title(evaluation)
    evaluation.summary = _summary(evaluation, complete)
    fields = [field.name for field in Evaluation._meta.fields if field.name not in ("id", "hands", "splits")]
    evaluation.save(update_fields=fields)


def add_up(evaluation: Evaluation) -> None:
    results = list(evaluation.results().values())
    scored = [result for result in results if result.scored]
    evaluation.cases_quoted = _count_quoted(evaluation)
    evaluation.cases_total = len(results)
    evaluation.cases_scored = len(scored)
    evaluation.runs_total = sum(result.runs for result in results)
    evaluation.runs_scored = sum(result.scored for result in results)
    if not scored:
        return
    evaluation.score = math.fsum(result.score or 0 for result in scored)
    evaluation.max_score = math.fsum(result.points for result in scored)
    evaluation.ranges = {"percent": _share(scored)["range"]}
    evaluation.cost, evaluation.ranges["cost"] = _total([result.cost for result in scored])
    durations = [result.duration_ms for result in scored]
    evaluation.duration_ms, evaluation.ranges["duration_ms"] = _total(durations)
    by_split = {split: [result for result in scored if result.split == split] for split in SPLITS}
    evaluation.by_split = {split: _share(part) for split, part in by_split.items() if part}


def _count_quoted(evaluation: Evaluation) -> int:
    quotes = Quotes(evaluation.version) if evaluation.version else Quotes()
    return len(quotes.among(evaluation.series.cases(), evaluation.splits))


def _total(values: list[Any]) -> tuple[float | None, list[float] | None]:
    """The sum and its range. Neither is known if a value is missing."""
    if None in values:
        return None, None
    total = total_interval(values)
    return total.mean, [total.low, total.high]


def _share(results: Sequence[CaseResult]) -> dict[str, Any]:
    scores = [result.score or 0 for result in results]
    points = [result.points for result in results]
    share = share_interval(scores, points).scaled(100)
    return {"percent": share.mean, "range": [share.low, share.high], "cases": len(results)}


def _title(evaluation: Evaluation) -> str:
    others = evaluation.series.evaluations.filter(is_full=True).exclude(pk=evaluation.pk)
    if others.exists():
        return f"Evaluation of {evaluation.version}"
    return f"Baseline of {evaluation.version}"


def _score_on(evaluation: Evaluation, split: str) -> str:
    share = evaluation.by_split[split]
    if split in evaluation.splits:
        return f"{share['percent']:.0f}% on {split}"
    return f"{share['percent']:.0f}% on a sample of {count(share['cases'], f'{split} case')}"


def _summary(evaluation: Evaluation, complete: bool) -> str:
    if evaluation.percent is None:
        return "No run was scored."
    parts = []
    if evaluation.subject.note:
        parts.append(f"Tested: {evaluation.subject.note.rstrip('.')}.")
    by_split = evaluation.by_split
    scores = [_score_on(evaluation, split) for split in SPLITS if split in by_split]
    if complete and evaluation.why_unreliable:
        return " ".join([*parts, f"It decides nothing: {evaluation.why_unreliable}."])
    if complete:
        parts.append(f"Scored {', '.join(scores)}.")
    else:
        parts.append(f"Scored {', '.join(scores)}, before it was stopped early.")
    if complete and evaluation.cases_unscored:
        parts.append(f"{count(evaluation.cases_unscored, 'case')} could not be scored.")
    if TRAIN in by_split:
        parts.append(f"Next hypothesis: {diagnose(lessons(evaluation))}")
    return " ".join(parts)
