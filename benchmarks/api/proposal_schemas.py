"""A proposal as the API shows it."""

from datetime import datetime

from agents.files import Files
from agents.models import Proposal
from benchmarks.api.agents import Finding, contents_of
from benchmarks.api.schemas import Mean, Out, ProposalState
from benchmarks.replay.evidence import Evidence
from benchmarks.replay.models import Replay
from benchmarks.reports import warnings
from benchmarks.verdicts.models import Challenge
from benchmarks.verdicts.records import Outcome

NOT_REVIEWED = "The reviewer model failed or a cap was reached, so read the changes yourself."


class ProposalSummary(Out):
    id: int
    agent: str
    author: str
    """A person's username, or in words what wrote it."""
    state: ProposalState
    verdict: str
    """As its page labels it: proven, likely, as good, unproven, worse, unmeasured or outdated."""
    headline: str
    decided_by: str
    decided_at: datetime | None
    created_at: datetime


class Comparison(Out):
    """With its parent, on a benchmark or in a replay. Scores are in percent, and null if it decides nothing."""

    benchmark: str | None
    """Null for a replay, whose cases are logged conversations."""
    cases: int
    before: float | None
    after: float | None
    gain: Mean | None
    """In percentage points."""
    confidence_percent: float
    """Of the gain's interval. It goes up with each try on the same cases."""
    attempt: int


class ProposalDetail(ProposalSummary):
    hypothesis: str
    parent: int | None
    version: int | None
    """What it became, once it is approved."""
    on_trial: bool
    margin: float | None
    why_outdated: str
    reason: str
    """Why it was rejected; or, if it was approved, why its verdict no longer held by then."""
    comparison: Comparison | None
    warnings: list[str]
    model: str
    prompt: str
    files: Files
    findings: list[Finding]


def proposal_summary(proposal: Proposal) -> ProposalSummary:
    return ProposalSummary(
        id=proposal.pk,
        agent=proposal.agent.name,
        author=proposal.written_by,
        state=proposal.state,
        verdict=proposal.label,
        headline=proposal.headline,
        decided_by=proposal.decided_by,
        decided_at=proposal.decided_at,
        created_at=proposal.created_at,
    )


def proposal_detail(proposal: Proposal) -> ProposalDetail:
    hide = proposal.agent.hide
    comparison = _comparison(proposal)
    notes = warnings.about_proposal(proposal) if comparison and comparison.benchmark else []
    replay = Replay.last_with_a_result(proposal)
    if replay:
        notes += Evidence(replay).warnings()
    if proposal.candidate.review == "not reviewed":
        notes.append(NOT_REVIEWED)
    return ProposalDetail(
        **dict(proposal_summary(proposal)),
        **contents_of(proposal.candidate),
        hypothesis=hide(proposal.hypothesis),
        parent=proposal.parent.number,
        version=proposal.version.number,
        on_trial=proposal.is_on_trial,
        margin=proposal.margin,
        why_outdated=proposal.why_stale,
        reason=hide(proposal.reason),
        comparison=comparison,
        warnings=hide(notes),
    )


def _comparison(proposal: Proposal) -> Comparison | None:
    replay = Replay.last_with_a_result(proposal)
    challenge = Challenge.last_with_a_result(proposal)
    if replay and (replay.is_decided or challenge is None):
        return _compared(replay, None)
    if challenge is None or challenge.before is None or challenge.before.series.benchmark.deleted_at:
        return None
    return _compared(challenge, challenge.before.series.benchmark.name)


def _compared(record: Challenge | Replay, benchmark: str | None) -> Comparison:
    outcome = Outcome.read(record.result)
    is_decided = outcome.gain is not None
    return Comparison(
        benchmark=benchmark,
        cases=outcome.cases,
        before=outcome.before if is_decided else None,
        after=outcome.after if is_decided else None,
        gain=Mean.of(outcome.gain) if outcome.gain else None,
        confidence_percent=record.confidence_percent,
        attempt=record.attempt,
    )
