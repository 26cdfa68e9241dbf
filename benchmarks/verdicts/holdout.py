"""A candidate and the version it would replace meet once on the holdout."""

from agents.models import Proposal, Version
from agents.proposals import screening
from benchmarks.cases.splits import HOLDOUT, TRAIN, VALIDATION
from benchmarks.evaluator import crashes, target_revisions
from benchmarks.evaluator.job import Measured, baseline, measure
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.verdicts import comparison, guards, pairing, reruns
from benchmarks.verdicts.models import Challenge
from benchmarks.verdicts.records import ChallengeParams, ChallengeResult, Opened, Outcome, Resumed, Stopped
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work
from harness.text import count

# An edit made after reading holdout replies is tested on the cases added since, once there are this many.
FEWEST_UNSEEN = 5
FEWEST_TO_DECIDE = 3


def run(work: Work) -> ChallengeResult:
    """The job that measures a person's proposal."""
    params = ChallengeParams.read(work.params)
    proposal = Proposal.objects.get(pk=params.proposal)
    series = target_revisions.settle(work, Series.objects.get(pk=params.series))
    return challenge(work, baseline(work, series, proposal.parent), proposal.candidate, proposal)


def deciding_split(series: Series) -> str:
    if series.cases().filter(split=VALIDATION).count() >= FEWEST_TO_DECIDE:
        return VALIDATION
    return TRAIN


def challenge(
    work: Work, before: Evaluation, candidate: Version, proposal: Proposal | None = None, hypothesis: str = ""
) -> ChallengeResult:
    """Give the verdict on a proposal. If there is none yet, one is made with this hypothesis."""
    challenge_id = Resumed.read(work.params).challenge
    if challenge_id is None:
        # The look is counted before it is taken, so cancelling after a peek saves nothing.
        opened = work.atomic_step(
            "Count the challenge", lambda: _open(work, before, candidate, proposal), key="open-challenge"
        )
        challenge_id = Opened.read(opened).challenge
    record = Challenge.objects.get(pk=challenge_id)
    name = f"Compare on {record.split}"

    def meet() -> Measured | Stopped:
        assert record.after
        try:
            return measure(work, record.after, [record.split], name)
        except OverBudget as stop:
            return Stopped(stopped=str(stop))

    stopped = Stopped.read(work.step(name, meet, key="compare")).stopped or ""
    if not stopped and before.series.target.target:
        stopped = reruns.run_crashes_again(work, record)
    closed = work.atomic_step(
        "Give the verdict", lambda: _close(record, candidate, hypothesis, stopped), key="verdict"
    )
    return ChallengeResult.read(closed)


def _open(work: Work, before: Evaluation, candidate: Version, proposal: Proposal | None) -> Opened:
    series = before.series
    parent = before.subject
    parent.agent.lock()
    holdout = set(series.cases().filter(split=HOLDOUT).values_list("fingerprint", flat=True))
    after = series.evaluation_of(candidate, before.runs_per_case)
    split = HOLDOUT
    if not holdout:
        split = deciding_split(series)
    record = Challenge.objects.create(
        agent=parent.agent,
        parent=parent,
        proposal=proposal,
        job=work.job,
        before=before,
        after=after,
        split=split,
        holdout=sorted(holdout),
        seen=sorted(holdout & _seen_by_author(candidate)),
        attempt=_earlier_attempts(parent, holdout) + 1,
    )
    return Opened(challenge=record.pk, attempt=record.attempt, alpha=comparison.alpha_for(record.attempt))


def _earlier_attempts(parent: Version, holdout: set[str]) -> int:
    """How often this version was challenged on this holdout, which is the same one until most of it is fresh."""
    attempts = 0
    earlier = parent.agent.challenges.filter(parent__digest=parent.digest)
    for old in earlier.values_list("holdout", flat=True):
        shared = holdout.intersection(old)
        if holdout and len(shared) >= len(holdout) / 2:
            attempts += 1
    return attempts


def _seen_by_author(candidate: Version) -> set[str]:
    """The holdout cases on the proposal pages from which this text was edited, by whatever route it came back."""
    seen: set[str] = set()
    edits = candidate.agent.proposals.filter(
        candidate__digest=candidate.digest, candidate__origin=Version.Origin.EDITED
    )
    for edit in edits:
        source = edit.replaces
        while source:
            seen.update(*source.challenges.values_list("holdout", flat=True))
            source = source.replaces
    return seen


def compare(record: Challenge) -> comparison.Comparison:
    assert record.before and record.after
    if _is_spoiled(record):
        return pairing.compare(record.before, record.after, record.split)
    return pairing.compare(record.before, record.after, record.split, set(record.seen))


def _is_spoiled(record: Challenge) -> bool:
    return bool(record.seen) and len(record.holdout) - len(record.seen) < FEWEST_UNSEEN


def ruling_on(
    record: Challenge, compared: comparison.Comparison, subject: str = "The candidate"
) -> comparison.Ruling:
    assert record.before
    barred = record.before.series.benchmark.why_unprovable(record.before.series.revision)
    if _is_spoiled(record):
        barred = "it was edited with these cases' replies in view, so it needs fresh holdout cases"
    parent = str(record.parent)
    crashed = crashes.unconfirmed(record.before).count()
    if crashed:
        barred = f"{parent} crashed in {count(crashed, 'run')}, which may have been an outage"
    return comparison.rule(compared, parent, attempt=record.attempt, barred=barred, subject=subject)


def looking_back(before: Evaluation, after: Evaluation) -> Challenge:
    """The challenge in which these two met, so that its verdict stays the same. Failing that, an unsaved one."""
    met = Challenge.objects.filter(before=before, after=after).exclude(result={}).last()
    if met:
        return met
    split = HOLDOUT if HOLDOUT in before.by_split else ""
    record = Challenge(parent=before.subject, before=before, after=after, split=split, attempt=1)
    # Replies that were reused from a challenge are still that look at the holdout, and are held to its terms.
    replies = after.runs.filter(case__split=HOLDOUT).values("trace")
    against_parent = before.subject.agent.challenges.filter(parent__digest=before.subject.digest)
    origin = against_parent.filter(after__runs__trace__in=replies).last() if after.reuses else None
    if origin:
        record.attempt = origin.attempt
        record.holdout = origin.holdout
        record.seen = origin.seen
    return record


def _close(record: Challenge, candidate: Version, hypothesis: str, stopped: str) -> ChallengeResult:
    assert record.before and record.after
    series = record.before.series
    compared = compare(record)
    ruling = ruling_on(record, compared)
    if stopped:
        headline = f"The comparison with {record.parent} was not finished. {stopped}"
        ruling = comparison.Ruling("unproven", headline)
    proposal = record.proposal or Proposal.objects.create(
        agent=record.agent, candidate=candidate, parent=record.parent, hypothesis=hypothesis
    )
    Proposal.objects.filter(pk=proposal.pk).update(verdict=ruling.verdict, headline=ruling.headline)
    record.proposal = proposal
    outcome = _outcome(ruling, compared, stopped)
    record.result = outcome
    record.save(update_fields=["proposal", "result"])
    proposal.refresh_from_db()
    if not stopped:
        screening.attach(proposal, _screen_result(record, compared))
    status = ruling.verdict.capitalize()
    if proposal.is_blocked:
        status = "Blocked"
    summary = f"{status}. {ruling.headline}"
    if proposal.is_safe and screening.may_go_unattended(proposal, series.judge_model):
        summary += f" It became {proposal.approve(screening.POLICY)}, unattended."
    return ChallengeResult(
        proposal=proposal.pk,
        state=proposal.state,
        summary=summary,
        link=proposal.get_absolute_url(),
        **vars(outcome),
    )


def _outcome(ruling: comparison.Ruling, compared: comparison.Comparison, stopped: str) -> Outcome:
    if stopped:
        before = None
        after = None
        unfinished = True
    else:
        before = compared.before
        after = compared.after
        unfinished = compared.has_missing_runs and ruling.gain is None
    return Outcome(
        verdict=ruling.verdict,
        before=before,
        after=after,
        gain=ruling.gain,
        cases=len(compared.counted),
        unfinished=unfinished,
    )


def _screen_result(record: Challenge, compared: comparison.Comparison) -> screening.Screening:
    """What the guards find in the measured result."""
    assert record.before and record.after
    ratio = guards.token_ratio(compared, record.before, record.after)
    gain_per_doubling = record.agent.settings.gain_per_doubling
    lopsided = guards.lopsided(compared, record.after)
    too_costly = guards.too_costly(compared, ratio, gain_per_doubling)
    return screening.Screening(lopsided + too_costly)
