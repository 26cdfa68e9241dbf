"""Change many cases at once."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from django.db.models import QuerySet

from agents.models.agent import check_name
from benchmarks.cases import revisions, seen
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Benchmark, Case, CaseSource
from benchmarks.cases.splits import HOLDOUT
from harness.names import called
from harness.text import count, digest, listed

KEYS_NAMED = 5


@dataclass
class Change:
    """One action on some cases of a benchmark. Use it in a transaction, with the benchmark locked."""

    benchmark: Benchmark
    cases: QuerySet[Case]
    actor: str
    # Is given the question before anything is moved or deleted, and raises unless the user has agreed.
    ask: Callable[[str], None]
    # In words: what was done, and what was left out or came out otherwise than asked.
    done: str = ""
    notes: list[str] = field(default_factory=list)

    def add_tags(self, tags: list[str]) -> None:
        old = dict(self.cases.values_list("pk", "tags"))
        new = {pk: own + [tag for tag in tags if tag not in own] for pk, own in old.items()}
        changed = self._retag(old, new, "already had it")
        if changed:
            self._log("tagged cases", f"Added {_quoted(tags)} to {count(changed, 'case')}.")

    def remove_tags(self, tags: list[str]) -> None:
        old = dict(self.cases.values_list("pk", "tags"))
        new = {pk: [tag for tag in own if tag not in tags] for pk, own in old.items()}
        changed = self._retag(old, new, "did not have it")
        if changed:
            self._log("untagged cases", f"Removed {_quoted(tags)} from {count(changed, 'case')}.")

    def _retag(self, old: dict[int, list[str]], new: dict[int, list[str]], why_not: str) -> int:
        changed = revisions.retag(self.benchmark, {pk: tags for pk, tags in new.items() if tags != old[pk]})
        if changed < len(old):
            self.notes.append(f"{count(len(old) - changed, 'case')} {why_not}.")
        return changed

    def move_to_split(self, split: str) -> None:
        cases = self._without(list(self.cases), lambda case: case.split == split, f"already in {split}")
        if split == HOLDOUT:
            barred = seen.among(self.benchmark.agent, [case.draft() for case in cases])
            reason = "seen by the optimizer, so a score in the holdout would prove nothing"
            cases = self._without(cases, lambda case: case.fingerprint in barred, reason)
        if not cases:
            return
        twins = self._duplicates_of(cases)
        if twins:
            self.notes.append(f"Duplicates stay in one split, so that takes in {_named(twins)}.")
        cases += twins
        self._ask(f"Move {count(len(cases), 'case')} to {split}?")
        revisions.revise(self.benchmark, [replace(case.draft(), split=split) for case in cases], cases)
        self._log("moved cases to a split", f"Moved {count(len(cases), 'case')} to {split}.")

    def _duplicates_of(self, cases: list[Case]) -> list[Case]:
        ids = {case.pk for case in cases}
        fingerprints = {case.fingerprint for case in cases}
        rows = self.benchmark.cases().values_list("pk", "fingerprint")
        twins = [pk for pk, fingerprint in rows if fingerprint in fingerprints and pk not in ids]
        return list(Case.objects.in_bulk(twins).values())

    def delete(self) -> None:
        cases = list(self.cases)
        if not cases:
            return
        self._ask(f"Delete {count(len(cases), 'case')}? Earlier evaluations keep their results.")
        revisions.revise(self.benchmark, remove=cases)
        self._log("deleted cases", f"Deleted {count(len(cases), 'case')}: {_named(cases)}.")

    def copy_to(self, target: Benchmark) -> None:
        cases = self._fit_for(target)
        if cases:
            self._add_to(target, cases)
            self._log("copied cases", f"Copied {count(len(cases), 'case')} to {target.name}.")

    def move_to(self, target: Benchmark) -> None:
        cases = self._fit_for(target)
        if cases:
            self._ask(f"Move {count(len(cases), 'case')} to {target.name}? Earlier results stay here.")
            self._add_to(target, cases)
            revisions.revise(self.benchmark, remove=cases)
            self._log("moved cases", f"Moved {count(len(cases), 'case')} to {target.name}.")

    def _fit_for(self, target: Benchmark) -> list[Case]:
        cases = list(self.cases)
        if target.scorer != self.benchmark.scorer:
            reason = f"marked by a scorer that {target.name} lacks, which the owner can set in its settings"
            cases = self._without(cases, lambda case: case.needs_scorer, reason)
        if target.pk is None:
            return cases
        there = set(map(digest, target.cases().values_list("fingerprint", "rubric_json")))
        return self._without(
            cases,
            lambda case: digest([case.fingerprint, case.rubric_json]) in there,
            f"already in {target.name}",
        )

    def _add_to(self, target: Benchmark, cases: list[Case]) -> None:
        if target.pk is None:
            target.save()
        added = revisions.revise(target, _drafts_for(target, cases))
        fingerprints = {case.fingerprint for case in cases}
        sources = [
            CaseSource(benchmark=target, fingerprint=source.fingerprint, reply_id=source.reply_id)
            for source in self.benchmark.sources.all()
            if source.fingerprint in fingerprints
        ]
        CaseSource.objects.bulk_create(sources, ignore_conflicts=True, batch_size=200)
        pairs = list(zip(cases, added, strict=True))
        renamed = [f"{old.key} is {new.key}" for old, new in pairs if old.key != new.key]
        if renamed:
            self.notes.append(
                f"Some names were taken in {target.name}, so there {listed(renamed, KEYS_NAMED)}."
            )
        for split, moved in Counter(new.split for old, new in pairs if old.split != new.split).items():
            self.notes.append(
                f"{count(moved, 'case')} went to {split} there, since duplicates stay in one split "
                "and what the optimizer has seen stays out of the holdout."
            )

    def _without(self, cases: list[Case], is_unfit: Callable[[Case], bool], reason: str) -> list[Case]:
        unfit = [case for case in cases if is_unfit(case)]
        if unfit:
            self.notes.append(f"Left out {count(len(unfit), 'case')} ({_named(unfit)}): {reason}.")
        return [case for case in cases if not is_unfit(case)]

    def _ask(self, question: str) -> None:
        self.ask("\n".join([question, *self.notes]))

    def _log(self, action: str, done: str) -> None:
        self.done = done
        self.benchmark.log(action, self.actor, " ".join([f"In {self.benchmark.name}:", done, *self.notes]))


def target_called(name: str, source: Benchmark, *, with_scorer: bool) -> Benchmark:
    """The agent's benchmark of that name, or else an unsaved one that is set up like the source."""
    check_name(name)
    existing = called(source.agent.benchmarks.select_for_update(), name)
    if existing:
        return existing
    scorer = source.scorer if with_scorer else {}
    return Benchmark(agent=source.agent, name=name, runs=source.runs, shares=source.shares, scorer=scorer)


def _drafts_for(target: Benchmark, cases: list[Case]) -> list[Draft]:
    """Each keeps its split, unless it has a duplicate there, and its key, unless another case has ever had that."""
    splits = dict(target.cases().values_list("fingerprint", "split"))
    holders = dict(target.all_cases.order_by("pk").values_list("key", "fingerprint"))
    drafts = []
    for case in cases:
        key = case.key if holders.get(case.key, case.fingerprint) == case.fingerprint else ""
        drafts.append(replace(case.draft(), key=key, split=splits.get(case.fingerprint, case.split)))
    return drafts


def _named(cases: Sequence[Case]) -> str:
    return listed([case.key for case in cases], KEYS_NAMED)


def _quoted(tags: list[str]) -> str:
    return ", ".join(f"“{tag}”" for tag in tags)
