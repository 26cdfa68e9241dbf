"""Changes to a benchmark's cases. Each makes a new revision and leaves the old rows as they were.

Tags are the exception. No score depends on them, so they are changed in place.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from django.db import transaction

from agents.models import Agent
from agents.models.agent import check_name
from benchmarks.cases import seen, splits
from benchmarks.cases.drafts import Draft
from benchmarks.cases.matching import pair_up
from benchmarks.cases.models import Benchmark, Case
from harness.errors import RatchetError
from harness.names import current_name
from harness.text import count, fold, listed

MOST_CASES = 100_000
KEYS_LISTED = 10


@dataclass(frozen=True)
class Merge:
    benchmark: Benchmark
    added: int
    changed: int
    unchanged: int
    # The case that each draft became, or already was.
    cases: list[Case]
    evaluations: int = 0
    # In words: what it replaced, which someone may have edited here.
    replaced: str = ""

    def __str__(self) -> str:
        parts = [f"Added {count(self.added, 'case')} to {self.benchmark.name}."]
        if self.changed:
            parts.append(f"Updated {self.changed:,}.")
        if self.unchanged:
            parts.append(f"{count(self.unchanged, 'was', 'were')} already there.")
        if self.evaluations:
            parts.append(f"Imported {count(self.evaluations, 'evaluation')}.")
        return " ".join([*parts, self.replaced]).strip()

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
        _retire(benchmark, remove)
        undealt = _undealt(benchmark, len(add))
        _retire(benchmark, undealt)
        redealt = [_moved(case, "") for case in undealt]
        drafts = seen.kept_out_of_holdout(benchmark, benchmark.revision - 1, [*add, *redealt], remove)
        cases = _dealt_cases(benchmark, drafts)
        _assign_keys(benchmark, cases)
        _restore_unchanged(cases, [*remove, *undealt])
        new = [case for case in cases if case.pk is None]
        Case.objects.bulk_create(new, batch_size=1000)
        if new or len(cases) < len(remove) + len(undealt):
            benchmark.save(update_fields=["revision"])
        else:
            benchmark.revision -= 1
        return cases[: len(add)]


def _restore_unchanged(cases: list[Case], retired: list[Case]) -> None:
    """A case that differs from a retired one only in its tags gets that row back, and with it its results."""
    by_key = {case.key: case for case in retired}
    rows = []
    for case in cases:
        old = by_key.get(case.key)
        if old and old.draft() == replace(case.draft(), tags=old.tags):
            case.pk = old.pk
            case.added_in = old.added_in
            rows.append(case)
    Case.objects.bulk_update(rows, ["tags", "removed_in"], batch_size=200)


def retag(benchmark: Benchmark, tags_by_case: Mapping[int, list[str]]) -> int:
    """By the ids of its present cases. Return how many were changed."""
    changed = []
    for pk, case in benchmark.cases().in_bulk(list(tags_by_case)).items():
        if case.tags != tags_by_case[pk]:
            case.tags = tags_by_case[pk]
            case.draft().validate()
            changed.append(case)
    return Case.objects.bulk_update(changed, ["tags"], batch_size=200)


def _moved(case: Case, split: str) -> Draft:
    """The case in another split. A blank one has it dealt again."""
    return replace(case.draft(), split=split)


def _dealt_cases(benchmark: Benchmark, drafts: list[Draft]) -> list[Case]:
    """Unsaved cases for the drafts, each with a split."""
    kept = benchmark.cases().values_list("fingerprint", "expected", "tags", "split")
    kept_cards = [_card(*row) for row in kept.iterator()]
    if len(kept_cards) + len(drafts) > MOST_CASES:
        raise RatchetError(f"A benchmark may have at most {MOST_CASES:,} cases.")
    cases = [Case.of(draft, benchmark) for draft in drafts]
    new_cards = [_card(case.fingerprint, case.expected, case.tags, case.split) for case in cases]
    dealt = splits.deal(kept_cards + new_cards, benchmark.shares)
    for case, split in zip(cases, dealt[len(kept_cards) :], strict=True):
        case.split = split
    return cases


def _undealt(benchmark: Benchmark, arriving: int) -> list[Case]:
    """Cases that are in train only because there were too few, now that there are enough and none was learnt from."""
    few = list(benchmark.cases()[: splits.FEWEST_TO_SPLIT])
    crossing = len(few) < splits.FEWEST_TO_SPLIT <= len(few) + arriving
    was_small = benchmark.cases(benchmark.revision - 1).count() < splits.FEWEST_TO_SPLIT
    all_in_train = all(case.split == splits.TRAIN for case in few)
    untouched = all_in_train and not benchmark.series.filter(rounds__isnull=False).exists()
    if crossing and was_small and untouched:
        return few
    return []


def _retire(benchmark: Benchmark, cases: Sequence[Case]) -> None:
    for start in range(0, len(cases), 500):
        ids = [case.pk for case in cases[start : start + 500]]
        retired = Case.objects.filter(pk__in=ids, removed_in=None).update(removed_in=benchmark.revision)
        if retired != len(ids):
            raise RatchetError("Someone changed this case meanwhile. Open it again from the list of cases.")


def _card(fingerprint: str, expected: str, tags: list[str], split: str) -> splits.Card:
    first_tag = tags[0] if tags else ""
    return splits.Card(fingerprint, fold(expected), first_tag, split)


def _assign_keys(benchmark: Benchmark, cases: list[Case]) -> None:
    taken = set(benchmark.cases().values_list("key", flat=True))
    ever = set(benchmark.all_cases.values_list("key", flat=True)) | {case.key for case in cases}
    unused = _unused_keys(ever)
    for case in cases:
        if not case.key or case.key in taken:
            case.key = next(unused)
        taken.add(case.key)


def _unused_keys(used: set[str]) -> Iterator[str]:
    for number in itertools.count(1):
        key = f"CASE-{number:03}"
        if key not in used:
            yield key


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
    moving = [twin for twin in twins if draft.split and twin not in old]
    moved = [_moved(twin, draft.split) for twin in moving]
    return revise(benchmark, [draft, *moved], old + moving)[0]


def deal_again(benchmark: Benchmark) -> None:
    with transaction.atomic():
        cases = list(benchmark.cases())
        revise(benchmark, [_moved(case, "") for case in cases], cases)


@transaction.atomic
def merge(
    agent: Agent,
    name: str,
    drafts: Sequence[Draft],
    runs: int | None = None,
    *,
    by_key: bool = False,
    shares: str = "",
) -> Merge:
    """Bring cases into a benchmark, new or not, and remove none.

    A case with the same statement is updated. With `by_key`, for our own exports, so is one with the same key.
    """
    check_name(name)
    benchmark, is_new = agent.benchmarks.get_or_create(name=current_name(agent.benchmarks.all(), name))
    notes = []
    if runs is not None:
        if not is_new and runs != benchmark.runs:
            notes.append(f"Runs per case went from {benchmark.runs} to {runs}.")
        benchmark.set_runs(runs)
    if shares and splits.tidy_shares(shares) != benchmark.shares:
        benchmark.set_shares(shares)
        if benchmark.cases().exists():
            notes.append("The cases that it had keep their splits until you split the cases again.")
        if any(draft.split for draft in drafts):
            notes.append("The cases for which the file names a split keep it.")
    pairs, kept_out = _paired(benchmark, drafts, by_key)
    if kept_out:
        notes.append(seen.note(kept_out))
    changed = [(old, new) for old, new in pairs if not old or new != old.draft()]
    remove = [old for old, _ in changed if old]
    if remove:
        notes.append(f"It replaced {_keys_of(remove)}.")
    saved = iter(revise(benchmark, [new for _, new in changed], remove))
    cases = []
    for old, new in pairs[: len(drafts)]:
        if old and new == old.draft():
            cases.append(old)
        else:
            cases.append(next(saved))
    return Merge(
        benchmark,
        added=len(changed) - len(remove),
        changed=len(remove),
        unchanged=len(pairs) - len(changed),
        cases=cases,
        replaced=" ".join(notes),
    )


def _paired(
    benchmark: Benchmark, drafts: Sequence[Draft], by_key: bool
) -> tuple[list[tuple[Case | None, Draft]], int]:
    """As `pair_up` gives them, and how many were kept out of the holdout because the optimizer has seen them."""
    pairs = pair_up(list(benchmark.cases()), drafts, by_key)
    olds = [old for old, _ in pairs]
    asked = [new for _, new in pairs]
    placed = seen.kept_out_of_holdout(benchmark, benchmark.revision, asked, [old for old in olds if old])
    kept_out = sum(new.split != wanted.split for new, wanted in zip(placed, asked, strict=True))
    return list(zip(olds, placed, strict=True)), kept_out


def would_replace(benchmark: Benchmark, drafts: Sequence[Draft], *, by_key: bool = False) -> str:
    """The cases that a merge would change, in words."""
    pairs, _ = _paired(benchmark, drafts, by_key)
    return _keys_of([old for old, new in pairs if old and new != old.draft()])


def _keys_of(cases: list[Case]) -> str:
    return listed([case.key for case in cases], KEYS_LISTED)
