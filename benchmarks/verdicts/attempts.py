"""Which cases may test a candidate, and how often its parent has been challenged on them."""

from collections.abc import Collection

from agents.files import Files, differ_only_in_model, model, with_model
from agents.models import Agent, Proposal, Version
from benchmarks.cases.models import Benchmark
from benchmarks.cases.seen import read_live
from harness.errors import RatchetError

_FROM_CASES = Version.BY_THE_OPTIMIZER


def takes_all_cases(proposal: Proposal) -> bool:
    """Whether it was not written from the cases, so that none needs to be held out from it."""
    if proposal.candidate.origin == Version.Origin.SEARCH:
        return False  # Even a model was then chosen by its score on some of them.
    return proposal.all_cases or differ_only_in_model(proposal.parent.files, proposal.candidate.files)


def refuse_if_written_from_cases(agent: Agent, files: Files) -> None:
    if differ_only_in_model(agent.current.files, files):
        return
    written = agent.versions.filter(origin__in=_FROM_CASES, proposal__scores_seen=None)
    if written.filter(digest__in=_digests(files, agent.current)).exists():
        raise RatchetError(
            "The optimizer wrote this from the cases, so it can be tested only on the holdout."
        )


def _digests(files: Files, parent: Version) -> list[str]:
    """A text is the same one on another model."""
    return [Version.digest_of(with_model(files, name)) for name in (model(files), parent.own_model, "")]


def models_compared(parent: Version, benchmark: Benchmark, chosen: str) -> int:
    """How many other models the parent was run on. One that was picked for its score there had that many chances."""
    if chosen == parent.model:
        return 1
    tried = benchmark.series.filter(
        imposes_model=True, evaluations__version__digest=parent.digest, evaluations__runs_scored__gt=0
    )
    return len({chosen, *tried.values_list("model", flat=True)} - {parent.model})


def earlier_attempts(parent: Version, *case_sets: Collection[str]) -> int:
    """How often this version was challenged on any of these sets. A set is the same one until most of it is fresh."""
    sets = [set(fingerprints) for fingerprints in case_sets if fingerprints]
    earlier = parent.agent.challenges.filter(parent__digest=parent.digest)
    return sum(
        any(len(cases.intersection(old)) >= len(cases) / 2 for cases in sets)
        for old in earlier.values_list("holdout", flat=True)
    )


def earlier_replays(
    parent: Version, fingerprints: Collection[str], conversations: Collection[str] = ()
) -> int:
    """Those against this version that share half of the smaller set, so that another size is no fresh start."""
    earlier = parent.agent.replays.filter(proposal__parent__digest=parent.digest)
    return sum(
        _share_half(fingerprints, old_fingerprints) or _share_half(conversations, old_conversations)
        for old_fingerprints, old_conversations in earlier.values_list("fingerprints", "conversations")
    )


def _share_half(first: Collection[str], second: Collection[str]) -> bool:
    shared = len(set(first).intersection(second))
    return shared > 0 and shared >= min(len(first), len(second)) / 2


def seen_by_author(candidate: Version, parent: Version) -> set[str]:
    """The cases that this text was written with in view, by whatever route it came back."""
    seen = read_live(candidate.agent)
    alike = candidate.agent.proposals.filter(candidate__digest__in=_digests(candidate.files, parent))
    for proposal in alike.select_related("candidate"):
        source = proposal
        while source.replaces:
            source = source.replaces
            if proposal.candidate.origin == Version.Origin.EDITED:
                seen.update(*source.challenges.values_list("holdout", flat=True))
                seen.update(*source.replays.exclude(result={}).values_list("fingerprints", flat=True))
        seen |= _learnt_from(source)
    return seen


def _learnt_from(proposal: Proposal) -> set[str]:
    """What the optimizer had, if this is its proposal. Those cases may have been dealt into the holdout since."""
    first = proposal.challenges.exclude(before=None).first()
    if not first or proposal.candidate.origin not in _FROM_CASES or proposal.scores_seen is not None:
        return set()
    assert first.before
    return set(first.before.series.cases().values_list("fingerprint", flat=True)).difference(first.holdout)
