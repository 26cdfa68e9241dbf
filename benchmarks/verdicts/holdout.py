"""A candidate and the version it would replace meet once, on the holdout or on all the cases."""

from dataclasses import replace
from typing import Any

from agents.files import differ_only_in_model
from agents.models import Proposal, Version, authors
from agents.proposals import screening
from benchmarks.cases.seen import by_searches
from benchmarks.cases.splits import HOLDOUT, TRAIN, VALIDATION
from benchmarks.evaluator import crashes, target_revisions
from benchmarks.evaluator.job import Measured, baseline, measure
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.verdicts import attempts, comparison, guards, pairing, reruns
from benchmarks.verdicts.headlines import Headline, tested_cases
from benchmarks.verdicts.models import Challenge
from benchmarks.verdicts.records import ChallengeParams, ChallengeResult, Opened, Outcome, Resumed, Stopped
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work
from harness.stats.intervals import Interval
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
    work: Work,
    before: Evaluation,
    candidate: Version,
    proposal: Proposal | None = None,
    hypothesis: str = "",
    *,
    margin: float | None = None,
) -> ChallengeResult:
    """Give the verdict on a proposal. If there is none yet, one is made with this hypothesis and margin."""
    challenge_id = Resumed.read(work.params).challenge
    if challenge_id is None:
        # The look is counted before it is taken, so cancelling after a peek saves nothing.
        opened = work.atomic_step(
            "Count the challenge",
            lambda: _open(work, before, candidate, proposal, margin),
            key="open-challenge",
        )
        challenge_id = Opened.read(opened).challenge
    record = Challenge.objects.get(pk=challenge_id)
    name = f"Compare on {record.split or 'all cases'}"

    def meet() -> Measured | Stopped:
        assert record.after
        try:
            return measure(work, record.after, record.splits, name)
        except OverBudget as stop:
            return Stopped(stopped=str(stop))

    stopped = Stopped.read(work.step(name, meet, key="compare")).stopped or ""
    if not stopped and before.series.target.target:
        stopped = reruns.run_crashes_again(work, record)
    closed = work.atomic_step(
        "Give the verdict", lambda: _close(record, candidate, hypothesis, stopped), key="verdict"
    )
    return ChallengeResult.read(closed)


def _open(
    work: Work, before: Evaluation, candidate: Version, proposal: Proposal | None, margin: float | None
) -> Opened:
    series = before.series
    parent = before.subject
    parent.agent.lock()
    holdout = set(series.cases().filter(split=HOLDOUT).values_list("fingerprint", flat=True))
    all_cases = proposal is not None and attempts.takes_all_cases(proposal)
    tested = holdout
    split = HOLDOUT
    if all_cases:
        tested = set(series.cases().values_list("fingerprint", flat=True))
        split = ""
    elif not holdout:
        split = deciding_split(series)
    seen: set[str] = set()
    if not differ_only_in_model(parent.files, candidate.files):
        seen = tested & attempts.seen_by_author(candidate, parent)
        seen |= holdout.intersection(by_searches(parent.agent, candidate))
    # A candidate may have been picked for how its twin did, so every reply that counts must be new.
    after = series.evaluation_of(candidate, before.runs_per_case, reuses=not all_cases)
    earlier = attempts.earlier_attempts(parent, holdout, tested, tested - seen)
    earlier += attempts.earlier_replays(parent, tested)
    record = Challenge.objects.create(
        agent=parent.agent,
        parent=parent,
        proposal=proposal,
        job=work.job,
        before=before,
        after=after,
        split=split,
        all_cases=all_cases,
        margin=proposal.margin if proposal else margin,
        holdout=sorted(tested),
        seen=sorted(seen),
        attempt=earlier + 1,
        models_compared=attempts.models_compared(parent, series.benchmark, candidate.model),
    )
    return Opened(challenge=record.pk, attempt=record.attempt, alpha=comparison.alpha_for(record.strictness))


def compare(record: Challenge, lineup: pairing.Lineup | None = None) -> comparison.Comparison:
    """`lineup` is that of its two evaluations on all cases, for a caller that has it already."""
    assert record.before and record.after
    if lineup is None:
        lineup = pairing.Lineup(record.before, record.after, record.split)
    seen = set() if _is_spoiled(record) else set(record.seen)
    return lineup.compare(record.split, seen)


def _is_spoiled(record: Challenge) -> bool:
    return bool(record.seen) and len(record.holdout) - len(record.seen) < FEWEST_UNSEEN


def ruling_on(
    record: Challenge, compared: comparison.Comparison, subject: str = "The candidate"
) -> comparison.Ruling:
    parent = str(record.parent)
    if _stands_as_stored(record):
        return _as_stored(record.result, subject, parent)
    return comparison.rule(
        compared,
        parent,
        attempt=record.strictness,
        barred=_why_barred(record),
        subject=subject,
        margin=record.margin,
        all_cases=record.all_cases,
    )


def is_worse(record: Challenge, compared: comparison.Comparison) -> bool:
    """Whether that is the verdict of `ruling_on`, without the work of finding its interval."""
    if _stands_as_stored(record):
        return ruling_on(record, compared).verdict == "worse"
    verdict = compared.verdict(comparison.alpha_for(record.strictness), record.margin)
    return verdict == "worse" and not _why_barred(record)


def _why_barred(record: Challenge) -> str:
    assert record.before
    crashed = crashes.unconfirmed(record.before).count()
    if crashed:
        return f"{record.parent} crashed in {count(crashed, 'run')}, which may have been an outage"
    if _is_spoiled(record):
        return "it was written with these cases in view, so it needs fresh holdout cases"
    if record.all_cases:
        return ""
    return record.before.series.benchmark.why_unprovable(record.before.series.revision)


def _stands_as_stored(record: Challenge) -> bool:
    return record.is_by_t_interval and bool(record.result.get("gain"))


def _as_stored(result: dict[str, Any], subject: str, parent: str) -> comparison.Ruling:
    """A verdict that the t interval alone gave keeps its value."""
    gain = Interval(**result["gain"])
    headline = Headline(subject, parent, tested_cases(result.get("cases", 0)), gain)
    return comparison.Ruling(gain.verdict, headline.of(gain.verdict), gain)


def _close(record: Challenge, candidate: Version, hypothesis: str, stopped: str) -> ChallengeResult:
    assert record.before and record.after
    series = record.before.series
    compared = compare(record)
    record.result = {}
    ruling = ruling_on(record, compared)
    if stopped:
        headline = f"The comparison with {record.parent} was not finished. {stopped}"
        ruling = comparison.Ruling("unproven", headline)
    started_by = record.job.params.get("started_by") if record.job else None
    proposal = record.proposal or Proposal.objects.create(
        author=authors.on_behalf(authors.JOB, started_by),
        agent=record.agent,
        candidate=candidate,
        parent=record.parent,
        hypothesis=hypothesis,
        margin=record.margin,
    )
    Proposal.objects.filter(pk=proposal.pk).update(
        verdict=ruling.verdict, likely=ruling.likely, headline=ruling.headline
    )
    record.proposal = proposal
    outcome = _outcome(record, ruling, compared, stopped)
    record.result = outcome
    record.save(update_fields=["proposal", "result"])
    proposal.refresh_from_db()
    if not stopped:
        screening.attach(proposal, _screen_result(record, compared))
    status = ruling.label.capitalize()
    if proposal.is_blocked:
        status = "Blocked"
    summary = f"{status}. {ruling.headline}"
    # A loss within a margin, or another model's price, is a trade for a person to make.
    is_plain_gain = proposal.verdict == "proven" and record.before.model == record.after.model
    if is_plain_gain and proposal.is_safe and screening.may_go_unattended(proposal, series.judge_model):
        summary += f" It became {proposal.approve(screening.POLICY)}, unattended."
    return ChallengeResult(
        proposal=proposal.pk,
        state=proposal.state,
        summary=summary,
        link=proposal.get_absolute_url(),
        **vars(outcome),
    )


def _outcome(
    record: Challenge, ruling: comparison.Ruling, compared: comparison.Comparison, stopped: str
) -> Outcome:
    outcome = replace(Outcome.of(ruling, compared, record.margin), all_cases=record.all_cases)
    if stopped:
        return replace(outcome, before=None, after=None, unfinished=True)
    return outcome


def _screen_result(record: Challenge, compared: comparison.Comparison) -> screening.Screening:
    """What the guards find in the measured result."""
    assert record.before and record.after
    ratio = None
    if (
        record.before.model == record.after.model
    ):  # Two models count tokens differently, and price them differently.
        ratio = guards.token_ratio(compared, record.before, record.after)
    gain_per_doubling = record.agent.settings.gain_per_doubling
    lopsided = guards.lopsided(compared, record.after)
    too_costly = guards.too_costly(compared, ratio, gain_per_doubling)
    return screening.Screening(lopsided + too_costly)
