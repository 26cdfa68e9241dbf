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
    evaluation.save(
        update_fields=[f.name for f in Evaluation._meta.fields if f.name not in ("id", "hands", "splits")]
    )


def add_up(evaluation: Evaluation) -> None:
    results = list(evaluation.results().values())
    scored = [result for result in results if result.scored]
    quotes = Quotes(*filter(None, [evaluation.version]))
    inputs = evaluation.series.cases().filter(split__in=evaluation.splits).values_list("input", flat=True)
    evaluation.cases_quoted = sum(text in quotes for text in inputs.iterator())
    evaluation.cases_total, evaluation.cases_scored = len(results), len(scored)
    evaluation.runs_total, evaluation.runs_scored = (
        sum(r.runs for r in results),
        sum(r.scored for r in results),
    )
    if not scored:
        return
    evaluation.score = math.fsum(result.score or 0 for result in scored)
    evaluation.max_score = math.fsum(result.points for result in scored)
    evaluation.ranges = {"percent": _share(scored)["range"]}
    for name in ("cost", "duration_ms"):
        values = [getattr(result, name) for result in scored]
        total = None if None in values else total_interval(values)
        setattr(evaluation, name, total and total.mean)
        evaluation.ranges[name] = total and [total.low, total.high]
    by_split = {split: [result for result in scored if result.split == split] for split in SPLITS}
    evaluation.by_split = {split: _share(part) for split, part in by_split.items() if part}


def _share(results: Sequence[CaseResult]) -> dict[str, Any]:
    share = share_interval([r.score or 0 for r in results], [r.points for r in results]).scaled(100)
    return {"percent": share.mean, "range": [share.low, share.high], "cases": len(results)}


def _title(evaluation: Evaluation) -> str:
    first = not evaluation.series.evaluations.filter(is_full=True).exclude(pk=evaluation.pk).exists()
    return f"{'Baseline' if first else 'Evaluation'} of {evaluation.version}"


def _summary(evaluation: Evaluation, complete: bool) -> str:
    if evaluation.percent is None:
        return "No run was scored."
    parts = [f"Tested: {evaluation.subject.note.rstrip('.')}."] if evaluation.subject.note else []
    scores = [f"{evaluation.by_split[s]['percent']:.0f}% on {s}" for s in SPLITS if s in evaluation.by_split]
    parts.append(f"Scored {', '.join(scores)}" + ("." if complete else ", before it was stopped early."))
    if complete and evaluation.cases_unscored:
        parts.append(f"{count(evaluation.cases_unscored, 'case')} could not be scored.")
    if TRAIN in evaluation.by_split:
        parts.append(f"Next hypothesis: {diagnose(lessons(evaluation))}")
    return " ".join(parts)
