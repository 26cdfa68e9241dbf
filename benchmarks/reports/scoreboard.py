"""The scores that count: full evaluations of numbered versions."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.db.models import Q, QuerySet, Sum

from agents.models import Version
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator import twins
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.reports import remembered
from harness import fast_sql
from harness.prepared import first_value, prepared


def evaluations(benchmark: Benchmark) -> QuerySet[Evaluation]:
    numbered = Q(version__number__isnull=False) | Q(version=None)
    full = Evaluation.objects.filter(numbered, series__benchmark=benchmark, is_full=True)
    return (
        full.select_related("series", "version")
        .defer("version__files", "version__blobs")
        .order_by("-finished_at", "-pk")
    )


def listed(found: QuerySet[Evaluation]) -> list[Evaluation]:
    """The newest first, with no more than a list of scores needs. Those of one series share its object."""
    newest_first = remembered.totals(found.order_by("-finished_at", "-pk"))
    series = fast_sql.by_id(Series, {evaluation.series_id for evaluation in newest_first})
    for evaluation in newest_first:
        evaluation.series = series[evaluation.series_id]
    return newest_first


def latest(benchmark: Benchmark) -> Evaluation | None:
    """The current version's newest score on its own model, or else that of a version with the same files."""
    found = fast_sql.first(Evaluation, id=latest_id(benchmark))
    if found is None:
        return None
    found.series = fast_sql.find(Series, id=found.series_id)[0]
    found.series.benchmark = benchmark
    if found.version_id == benchmark.agent.current_version_id:
        found.version = benchmark.agent.current
    return found


def latest_id(benchmark: Benchmark) -> int | None:
    agent = benchmark.agent
    own = first_value(_newest_id(benchmark.pk, agent.current_version_id))
    return own or first_value(_newest_id(benchmark.pk, *twins.of(agent.current)))


@prepared
def _newest_id(benchmark_id: int, *version_ids: int | None) -> QuerySet[Any, Any]:
    own_model = Evaluation.objects.filter(
        series__benchmark=benchmark_id, series__imposes_model=False, is_full=True, version__in=version_ids
    )
    return own_model.order_by("-finished_at", "-pk").values_list("pk")[:1]


def latest_of_each(versions: Sequence[Version]) -> dict[int, dict[int, Evaluation]]:
    """What `latest` gives, by the id of the version and then of the benchmark."""
    same_files = twins.of_each(versions)
    wanted = set(same_files).union(*same_files.values())
    full = Evaluation.visible().filter(version__in=wanted, is_full=True, series__imposes_model=False)
    own = defaultdict(list)
    for evaluation in listed(full):
        own[evaluation.version_id].append(evaluation)
    found: dict[int, dict[int, Evaluation]] = {}
    for pk, others in same_files.items():
        borrowed = [evaluation for other in others for evaluation in own[other]]
        borrowed.sort(key=attrgetter("finished_at"), reverse=True)
        found[pk] = {}
        for evaluation in [*own[pk], *borrowed]:
            found[pk].setdefault(evaluation.series.benchmark_id, evaluation)
    return found


def spend(benchmark: Benchmark) -> dict[str, Any]:
    return benchmark.jobs().aggregate(
        made=Sum("calls"), dollars=Sum("known_cost"), unpriced=Sum("unpriced_calls")
    )
