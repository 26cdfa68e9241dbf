"""Which cases stayed the same while a benchmark was edited."""

from functools import cached_property

from django.db.models import Count, QuerySet

from benchmarks.cases.models import Benchmark, Case
from harness.text import count


def unchanged(benchmark: Benchmark, *revisions: int) -> QuerySet[Case]:
    """The cases that all these revisions have. An edited case has a new row, so it is not among them."""
    return benchmark.cases(max(revisions)).filter(added_in__lte=min(revisions))


class History:
    """Counts for any revisions, from one query."""

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark

    @cached_property
    def spans(self) -> list[tuple[int, int | None, int]]:
        spans = self.benchmark.all_cases.order_by().values_list("added_in", "removed_in")
        return list(spans.annotate(Count("pk")))

    def shared(self, *revisions: int) -> int:
        return sum(
            cases
            for added, removed, cases in self.spans
            if added <= min(revisions) and (removed is None or removed > max(revisions))
        )

    def changes(self, *revisions: int) -> str:
        """From the earliest to the latest, as in "3 cases were added or edited"."""
        shared = self.shared(*revisions)
        new = self.shared(max(revisions)) - shared
        if new:
            return f"{count(new, 'case was', 'cases were')} added or edited"
        return f"{count(self.shared(min(revisions)) - shared, 'case was', 'cases were')} removed"
