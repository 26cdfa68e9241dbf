"""Find a benchmark's cases by their words, their tags and how the current version did on them."""

import json
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import F, Func, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import Exact, IContains, Lookup
from django.urls import reverse

from benchmarks.cases.models import Benchmark, Case
from benchmarks.evaluator.models import Evaluation, Run

# Worst first. A case that was run several times has the result of its worst run.
RESULTS = {
    "wrong": "Wrong or partly wrong",
    "errors": "Errors, not scored",
    "not-run": "Not run",
    "right": "Right",
}
RANKS = {name: rank for rank, name in enumerate(RESULTS)}
MOST_TAGS_OFFERED = 200
CASES_READ_FOR_TAGS = 5000


class AnyTag(Func):
    """Whether any tag of a case passes a lookup. Django cannot look inside a JSON list on SQLite."""

    output_field = models.BooleanField()
    arg_joiner = ") AS tag WHERE ("
    template = "EXISTS (SELECT 1 FROM json_each(%(expressions)s))"

    def __init__(self, lookup: "type[Lookup[Any]]", text: str) -> None:
        tag = Func(template="tag.value", output_field=models.TextField())
        super().__init__("tags", lookup(tag, text))

    def as_postgresql(self, compiler: Any, connection: Any, **options: Any) -> Any:
        template = "EXISTS (SELECT 1 FROM jsonb_array_elements_text(%(expressions)s))"
        return self.as_sql(compiler, connection, template=template, **options)


def tagged(tag: str) -> Q:
    return Q(AnyTag(Exact, tag))


def holding(text: str) -> Q:
    # SQLite ignores the case of ASCII letters only, and stores the other letters of a JSON field as escapes.
    spellings = {text} if text.isascii() else {text, text.lower(), text.upper(), text.capitalize()}
    found = Q()
    for spelling in spellings:
        found |= Q(input__icontains=spelling) | Q(expected__icontains=spelling) | Q(key__icontains=spelling)
        found |= Q(AnyTag(IContains, spelling))
        for stored in {spelling, json.dumps(spelling)[1:-1]}:
            found |= Q(vars__icontains=stored)
    return found


def tags_of(benchmark: Benchmark) -> set[str]:
    """For a menu. In a huge benchmark the others are found by searching."""
    lists = benchmark.cases().values_list(Cast("tags", models.TextField()), flat=True)
    tags = {tag for text in set(lists[:CASES_READ_FOR_TAGS]) for tag in json.loads(text)}
    return set(sorted(tags)[:MOST_TAGS_OFFERED])


def with_results(benchmark: Benchmark, cases: QuerySet[Case]) -> QuerySet[Case]:
    """With `result`, a rank, to filter or sort by."""
    worst = _newest_runs(benchmark).filter(case=OuterRef("pk")).values("rank")[:1]
    return cases.alias(result=Coalesce(Subquery(worst), RANKS["not-run"]))


def _newest_runs(benchmark: Benchmark) -> QuerySet[Any]:
    """The current version's on its own model: the newest evaluation first, and in it the worst run."""
    evaluations = Evaluation.objects.filter(
        version=benchmark.agent.current_version_id, series__benchmark=benchmark, series__imposes_model=False
    )
    rank = models.Case(
        When(state=Run.State.FAILED, then=Value(RANKS["errors"])),
        When(score__lt=F("case__points"), then=Value(RANKS["wrong"])),
        default=Value(RANKS["right"]),
    )
    runs = Run.objects.filter(evaluation__in=list(evaluations.values_list("pk", flat=True)))
    finished = runs.exclude(state__in=[*Run.OPEN, Run.State.SKIPPED])
    return finished.annotate(rank=rank).order_by("-evaluation", "rank", "score")


@dataclass(frozen=True)
class Result:
    label: str
    tone: str
    link: str


def results_of(benchmark: Benchmark, cases: list[Case]) -> dict[int, Result]:
    """By case id, for those that have been run."""
    newest: dict[int, list[Any]] = {}
    runs = _newest_runs(benchmark).filter(case__in=cases)
    for run in runs.values_list("case", "evaluation", "trace", "score", "rank", named=True):
        own = newest.setdefault(run.case, [])
        if not own or own[0].evaluation == run.evaluation:
            own.append(run)
    return {pk: _result(own) for pk, own in newest.items()}


def _result(runs: list[Any]) -> Result:
    worst = runs[0]
    if worst.trace:
        link = reverse("trace", args=[worst.trace])
    else:
        link = f"{reverse('evaluation', args=[worst.evaluation])}?case={worst.case}"
    if worst.rank == RANKS["right"]:
        return Result("right", "good", link)
    if worst.rank == RANKS["errors"]:
        return Result("error", "warn", link)
    if any(run.score for run in runs):
        return Result("partly wrong", "bad", link)
    return Result("wrong", "bad", link)
