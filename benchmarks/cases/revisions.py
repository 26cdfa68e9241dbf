"""Changes to a benchmark's cases. Each makes a new revision and leaves the old rows as they were."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction

from agents.models import Agent
from agents.models.agent import check_name
from benchmarks.cases import splits
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Benchmark, Case
from benchmarks.cases.rubric import Rubric
from harness.errors import RatchetError
from harness.text import count, fold

MOST_CASES = 100_000


@dataclass(frozen=True)
class Merge:
    benchmark: Benchmark
    added: int
    changed: int
    unchanged: int
    # The case that each draft became, or already was.
    cases: list[Case]
    evaluations: int = 0

    def __str__(self) -> str:
        parts = [f"Added {count(self.added, 'case')} to {self.benchmark.name}."]
        parts += [f"Updated {self.changed:,}."] if self.changed else []
        parts += [f"{count(self.unchanged, 'was', 'were')} already there."] if self.unchanged else []
        parts += [f"Imported {count(self.evaluations, 'evaluation')}."] if self.evaluations else []
        return " ".join(parts)

    def log(self, actor: str) -> None:
        self.benchmark.agent.decisions.create(action="imported cases", actor=actor, note=str(self))


def revise(benchmark: Benchmark, add: Sequence[Draft] = (), remove: Sequence[Case] = ()) -> list[Case]:
    """Return the added cases. To change a case, remove it and add a draft with its key and split."""
    if not add and not remove:
        return []
    for draft in add:
        draft.validate()
    with transaction.atomic():
        benchmark.refresh_from_db(from_queryset=Benchmark.objects.select_for_update())
        benchmark.revision += 1
        benchmark.save(update_fields=["revision"])
        _retire(benchmark, remove)
        undealt = _undealt(benchmark, len(add))
        _retire(benchmark, undealt)
        asked, add = len(add), [*add, *(replace(case.draft(), split="") for case in undealt)]
        kept = benchmark.cases().values_list("fingerprint", "expected", "tags", "split")
        cards = [_card(*row) for row in kept.iterator()]
        if len(cards) + len(add) > MOST_CASES:
            raise RatchetError(f"A benchmark may have at most {MOST_CASES:,} cases.")
        cases = [Case.of(draft, benchmark) for draft in add]
        cards += [_card(case.fingerprint, case.expected, case.tags, case.split) for case in cases]
        for case, split in zip(cases, splits.deal(cards)[len(cards) - len(cases) :], strict=True):
            case.split = split
        _assign_keys(benchmark, cases)
        return Case.objects.bulk_create(cases, batch_size=1000)[:asked]


def _undealt(benchmark: Benchmark, arriving: int) -> list[Case]:
    """Cases that are in train only because there were too few, now that there are enough and none was learnt from."""
    few = list(benchmark.cases()[: splits.FEWEST_TO_SPLIT])
    crossing = len(few) < splits.FEWEST_TO_SPLIT <= len(few) + arriving
    was_small = benchmark.cases(benchmark.revision - 1).count() < splits.FEWEST_TO_SPLIT
    untouched = (
        all(case.split == splits.TRAIN for case in few)
        and not benchmark.series.filter(rounds__isnull=False).exists()
    )
    return few if crossing and was_small and untouched else []


def _retire(benchmark: Benchmark, cases: Sequence[Case]) -> None:
    for start in range(0, len(cases), 500):
        ids = [case.pk for case in cases[start : start + 500]]
        if Case.objects.filter(pk__in=ids, removed_in=None).update(removed_in=benchmark.revision) != len(ids):
            raise RatchetError("Someone changed this case meanwhile. Open it again from the list of cases.")


def _card(fingerprint: str, expected: str, tags: list[str], split: str) -> splits.Card:
    return splits.Card(fingerprint, fold(expected), tags[0] if tags else "", split)


def _assign_keys(benchmark: Benchmark, cases: list[Case]) -> None:
    taken = set(benchmark.cases().values_list("key", flat=True))
    ever = set(benchmark.all_cases.values_list("key", flat=True)) | {case.key for case in cases}
    number = 0
    for case in cases:
        if not case.key or case.key in taken:
            while (key := f"CASE-{(number := number + 1):03}") in ever:
                pass
            case.key = key
        taken.add(case.key)


def add(benchmark: Benchmark, draft: Draft) -> Case:
    return _save_one(benchmark, draft, [])


def edit(case: Case, draft: Draft) -> Case:
    draft = replace(draft, key=case.key, split=draft.split or case.split)
    if draft == case.draft():
        return case
    twin = case.benchmark.cases().filter(fingerprint=draft.fingerprint).exclude(pk=case.pk).first()
    if twin and draft.split == case.split:
        draft = replace(draft, split=twin.split)
    return _save_one(case.benchmark, draft, [case])


def _save_one(benchmark: Benchmark, draft: Draft, old: list[Case]) -> Case:
    """If the draft names a split, its duplicates go there with it."""
    twins = benchmark.cases().filter(fingerprint=draft.fingerprint).exclude(split=draft.split)
    moved = [twin for twin in twins if draft.split and twin not in old]
    return revise(
        benchmark, [draft, *(replace(twin.draft(), split=draft.split) for twin in moved)], old + moved
    )[0]


def deal_again(benchmark: Benchmark) -> None:
    with transaction.atomic():
        cases = list(benchmark.cases())
        revise(benchmark, [replace(case.draft(), split="") for case in cases], cases)


@transaction.atomic
def merge(
    agent: Agent, name: str, drafts: Sequence[Draft], runs: int | None = None, *, by_key: bool = False
) -> Merge:
    """Bring cases into a benchmark, new or not, and remove none.

    A case with the same statement is updated. With `by_key`, for our own exports, so is one with the same key.
    """
    check_name(name)
    benchmark, _ = agent.benchmarks.get_or_create(name=name)
    if runs is not None:
        benchmark.set_runs(runs)
    present = list(benchmark.cases())
    prints = [draft.fingerprint for draft in drafts]
    olds = _counterparts(present, drafts, prints, by_key)
    # Duplicates stay together: in the split that the file first names for them, or else where they are.
    homes = {case.fingerprint: case.split for case in present}
    homes |= {
        mark: draft.split for mark, draft in zip(prints[::-1], drafts[::-1], strict=True) if draft.split
    }
    news = [
        replace(_updated(old, draft) if old else draft, split=homes.get(mark, old.split if old else ""))
        for old, draft, mark in zip(olds, drafts, prints, strict=True)
    ]
    matched = {old.pk for old in olds if old}
    twins = [case for case in present if case.pk not in matched and case.split != homes[case.fingerprint]]
    pairs = [
        *zip(olds, news, strict=True),
        *((c, replace(c.draft(), split=homes[c.fingerprint])) for c in twins),
    ]
    changed = [(old, new) for old, new in pairs if not old or new != old.draft()]
    remove = [old for old, _ in changed if old]
    saved = iter(revise(benchmark, [new for _, new in changed], remove))
    cases = [old if old and new == old.draft() else next(saved) for old, new in pairs[: len(drafts)]]
    return Merge(benchmark, len(changed) - len(remove), len(remove), len(pairs) - len(changed), cases)


def _counterparts(
    present: list[Case], drafts: Sequence[Draft], prints: list[str], by_key: bool
) -> list[Case | None]:
    keyed = {case.key: case for case in present} if by_key else {}
    olds = [keyed.pop(draft.key, None) for draft in drafts]
    taken = {old.pk for old in olds if old}
    waiting: dict[str, list[Case]] = defaultdict(list)
    for case in reversed(present):
        waiting[case.fingerprint] += [] if case.pk in taken else [case]
    return [
        old or (waiting[mark].pop() if waiting.get(mark) else None)
        for old, mark in zip(olds, prints, strict=True)
    ]


def _updated(old: Case, draft: Draft) -> Draft:
    """What the file does not speak of, such as criteria added in the browser, stays."""
    answer = draft.rubric.expected
    kept = Rubric(draft.rubric.checks or old.rubric.checks, draft.rubric.criteria or old.rubric.criteria)
    rubric = old.rubric.with_expected(answer) if draft.rubric == Rubric.expecting(answer) else kept
    return replace(
        draft,
        key=old.key,
        rubric=rubric,
        tags=draft.tags or old.tags,
        attachments=draft.attachments or old.attachments,
    )
