"""The evaluations on which two versions can be compared."""

from itertools import product
from operator import attrgetter

from agents.models import Version
from benchmarks.cases.history import unchanged
from benchmarks.evaluator import twins
from benchmarks.evaluator.models import Evaluation, Series


def in_common(old: Version, new: Version) -> list[tuple[Evaluation, Evaluation]]:
    """The pairs of their full evaluations that can be compared, those on the newest cases first.

    One in which they ran on a model that is not theirs comes last.
    """
    same_files = twins.of_each([old, new])
    if new.pk in same_files[old.pk]:
        same_files = {old.pk: [], new.pk: []}
    wanted = {old.pk, new.pk}.union(*same_files.values())
    full = Evaluation.visible().filter(version__in=wanted, is_full=True)
    oldest_first = list(full.select_related("series__benchmark").order_by("pk"))
    before = _newest_by_series(oldest_first, old, same_files[old.pk])
    after = _newest_by_series(oldest_first, new, same_files[new.pk])
    pairs = [(before[pk], after[pk]) for pk in before.keys() & after.keys()]
    for one, other in product(_on_newest_cases(before), _on_newest_cases(after)):
        earlier = min(one.series, other.series, key=attrgetter("revision"))
        has_met_there = earlier.pk in before and earlier.pk in after
        if not has_met_there and _share_cases(one.series, other.series):
            pairs.append((one, other))
    return sorted(pairs, key=_order_of_pair)


def _order_of_pair(pair: tuple[Evaluation, Evaluation]) -> tuple[bool, int]:
    return pair[0].series.imposes_model, -min(side.series_id for side in pair)


def _newest_by_series(
    oldest_first: list[Evaluation], version: Version, same_files: list[int]
) -> dict[int, Evaluation]:
    """Its own take the place of its twins'."""
    listed = [found for found in oldest_first if found.version_id in (version.pk, *same_files)]
    for evaluation in listed:  # So that the agent and the version are not read again.
        evaluation.series.benchmark.agent = version.agent
        if evaluation.version_id == version.pk:
            evaluation.version = version
    in_order = sorted(listed, key=lambda evaluation: evaluation.version_id == version.pk)
    return {evaluation.series_id: evaluation for evaluation in in_order}


def _on_newest_cases(by_series: dict[int, Evaluation]) -> list[Evaluation]:
    """One for each setup."""
    kept: list[Evaluation] = []
    for evaluation in sorted(by_series.values(), key=lambda found: -found.series.revision):
        if not any(evaluation.series.is_alike_but_for_the_cases(other.series) for other in kept):
            kept.append(evaluation)
    return kept


def _share_cases(one: Series, other: Series) -> bool:
    if not one.is_alike_but_for_the_cases(other):
        return False
    return unchanged(one.benchmark, one.revision, other.revision).exists()
