"""The cases that an optimizer has seen. None of them may enter a holdout, in any benchmark of its agent."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from django.db.models import QuerySet

from agents.models import Agent, Version
from agents.proposals import learned
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Benchmark, Case, SeenCases
from benchmarks.cases.splits import HOLDOUT, TRAIN
from harness import fast_sql
from harness.prepared import prepared
from harness.text import count

REASON = "the optimizer has seen {}, so a score there would prove nothing"
KEYS_REMEMBERED = 5_000


def by_searches(agent: Agent, up_to: Version | None = None) -> dict[str, str]:
    """By fingerprint, the split that each was seen in. `up_to` leaves out searches that came after that version."""
    seen: dict[str, str] = {}
    for erased in fast_sql.find(SeenCases, None, agent_id=agent.pk)[::-1]:
        seen |= erased.splits
    for (pk,) in _benchmarks_of(agent.pk):
        seen |= Benchmark(pk=pk).seen_splits(up_to)
    if seen:
        _add_rewordings(agent, seen)
    return seen


@prepared
def _benchmarks_of(agent_id: int) -> QuerySet[Any, Any]:
    """Those in the trash too."""
    return Benchmark._base_manager.filter(agent=agent_id).values_list("pk")


def _add_rewordings(agent: Agent, seen: dict[str, str]) -> None:
    """An edit of the input gives a case another fingerprint, but it is the same case before and after."""
    rows = Case.objects.filter(benchmark__agent=agent).exclude(added_in=1, removed_in=None).order_by("pk")
    ended: dict[tuple[int, str, int | None], list[str]] = {}
    for benchmark, key, added_in, removed_in, fingerprint in rows.values_list(
        "benchmark", "key", "added_in", "removed_in", "fingerprint"
    ):
        ended[benchmark, key, removed_in] = [*ended.pop((benchmark, key, added_in), []), fingerprint]
    for wordings in ended.values():
        split = next((seen[fingerprint] for fingerprint in wordings if fingerprint in seen), "")
        if split:
            seen |= {fingerprint: seen.get(fingerprint, split) for fingerprint in wordings}


def read_live(agent: Agent, cases: QuerySet[Case] | None = None) -> set[str]:
    """The fingerprints of the cases, or of these, whose input is a live message that a rewriter learned from."""
    keys = learned.by_any_rewriter(agent)
    if not keys:
        return set()
    if cases is None:
        cases = Case.visible().filter(benchmark__agent=agent)
    rows = cases.values_list("pk", "fingerprint", "input")
    return {
        fingerprint for pk, fingerprint, text in rows.iterator() if _key_of(pk, fingerprint, text) in keys
    }


@cached(LRUCache(KEYS_REMEMBERED), key=lambda pk, fingerprint, text: (pk, fingerprint), lock=Lock())
def _key_of(pk: int, fingerprint: str, text: str) -> str:
    """A case's input never changes, since an edit makes a new row."""
    return learned.key_of(text)


def behind(version: Version, cases: QuerySet[Case]) -> set[str]:
    """The fingerprints of those of the cases that may have shaped this version or an earlier one, and perhaps others."""
    return read_live(version.agent, cases).union(by_searches(version.agent, version))


def among(agent: Agent, drafts: Sequence[Draft], replaced: Sequence[Case] = ()) -> dict[str, str]:
    """Those of the drafts that a search or a rewriter of live replies has seen, as `by_searches` gives them."""
    searched = by_searches(agent)
    live_keys = learned.by_any_rewriter(agent)
    if not searched and not live_keys:
        return {}
    by_key = {case.key: searched.get(case.fingerprint) for case in replaced}
    seen = {}
    for draft in drafts:
        split = searched.get(draft.fingerprint) or by_key.get(draft.key)
        if split or (live_keys and learned.key_of(draft.input) in live_keys):
            seen[draft.fingerprint] = split or TRAIN
    return seen


def kept_out_of_holdout(
    benchmark: Benchmark, revision: int, drafts: Sequence[Draft], replaced: Sequence[Case]
) -> list[Draft]:
    """A seen case that asks for the holdout, or for no split, stays where it is. A new one goes where it was seen."""
    may_enter = ("", HOLDOUT)
    # Not `benchmark.agent`, which would leave the caller's benchmark holding today's copy of its agent.
    agent = Agent._base_manager.get(pk=benchmark.agent_id)
    seen = among(agent, [draft for draft in drafts if draft.split in may_enter], replaced)
    if not seen:
        return list(drafts)
    present = dict(benchmark.cases(revision).values_list("fingerprint", "split"))
    placed = []
    for draft in drafts:
        fingerprint = draft.fingerprint
        if draft.split in may_enter and fingerprint in seen:
            placed.append(replace(draft, split=present.get(fingerprint, seen[fingerprint])))
        else:
            placed.append(draft)
    return placed


def note(kept_out: int) -> str:
    reason = REASON.format("it" if kept_out == 1 else "them")
    return f"{count(kept_out, 'case stays', 'cases stay')} out of the holdout: {reason}."
