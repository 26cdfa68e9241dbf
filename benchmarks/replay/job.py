"""A candidate and the version it would replace meet on logged requests, and get the verdict of a holdout."""

from agents.live import rewrites
from agents.models import Proposal, Reply
from agents.proposals import screening
from benchmarks.replay import runs, sample, start
from benchmarks.replay.evidence import Evidence
from benchmarks.replay.models import Replay, ReplayRun
from benchmarks.replay.records import Counted, Drawn, ReplayParams, ReplayResult, setup_of
from benchmarks.verdicts import attempts, comparison, guards
from benchmarks.verdicts.records import Outcome
from harness.jobs.work import Work


def run(work: Work) -> ReplayResult:
    params = ReplayParams.read(work.params)
    proposal = Proposal.objects.get(pk=params.proposal)
    start.refuse_without_consent(proposal.agent)
    replay_id = params.replay
    if replay_id is None:
        drawn = Drawn.read(
            work.step("Choose the requests", lambda: _draw(proposal, params.sample), key="draw")
        )
        # The try is counted before it is made, so cancelling after a peek saves nothing.
        opened = work.atomic_step(
            "Record this use of the logs", lambda: _open(work, proposal, drawn), key="open"
        )
        replay_id = Counted.read(opened).replay
    replay = Replay.objects.get(pk=replay_id)

    def meet() -> Counted:
        runs.make_missing(work, replay, params.config)
        return Counted(replay=replay.pk, attempt=replay.attempt)

    work.step("Run and judge both versions", meet, key="meet")
    closed = work.atomic_step("Give the verdict", lambda: _close(replay, params.for_pipeline), key="verdict")
    return ReplayResult.read(closed)


def _draw(proposal: Proposal, size: int) -> Drawn:
    found = sample.draw(proposal, size)
    return Drawn(requests=found.requests, conversations=found.conversations, left_out=dict(found.left_out))


def _open(work: Work, proposal: Proposal, drawn: Drawn) -> Counted:
    params = ReplayParams.read(work.params)
    proposal.agent.lock()
    earlier = attempts.earlier_replays(proposal.parent, drawn.requests, drawn.conversations)
    earlier += attempts.earlier_attempts(proposal.parent, drawn.requests)
    replay = proposal.replays.create(
        agent=proposal.agent,
        judge_id=params.judge,
        job=work.job,
        setup=setup_of(params.config),
        fingerprints=sorted(drawn.requests),
        left_out=drawn.left_out,
        conversations=drawn.conversations,
        attempt=earlier + 1,
    )
    still_there = Reply.objects.filter(pk__in=drawn.requests.values()).values_list("pk", flat=True)
    rows = [
        ReplayRun(replay=replay, reply_id=pk, is_candidate=side)
        for pk in still_there
        for side in (False, True)
    ]
    ReplayRun.objects.bulk_create(rows, batch_size=500)
    return Counted(replay=replay.pk, attempt=replay.attempt)


def _close(replay: Replay, for_pipeline: bool) -> ReplayResult:
    replay.agent.lock()
    proposal = Proposal.objects.get(pk=replay.proposal_id)
    evidence = Evidence(replay)
    compared = evidence.comparison
    ruling = comparison.rule(compared, str(proposal.parent), attempt=replay.attempt, margin=proposal.margin)
    outcome = Outcome.of(ruling, compared, proposal.margin)
    replay.result = outcome
    replay.save(update_fields=["result"])
    proposal.verdict = ruling.verdict
    proposal.likely = ruling.likely
    proposal.headline = ruling.headline
    proposal.save(update_fields=["verdict", "likely", "headline"])
    too_costly = guards.too_costly(compared, evidence.token_ratio, replay.agent.settings.gain_per_doubling)
    screening.attach(proposal, screening.Screening(too_costly))
    status = "Blocked" if proposal.is_blocked else ruling.label.capitalize()
    summary = f"{status}. {ruling.headline}"
    if for_pipeline and proposal.is_pending:
        summary = f"{summary} {_act_on(proposal, compared)}".strip()
        proposal.refresh_from_db(fields=["state"])
    return ReplayResult(
        proposal=proposal.pk,
        state=proposal.state,
        compared=len(compared.counted),
        attempt=replay.attempt,
        left_out=replay.left_out,
        summary=summary,
        link=proposal.get_absolute_url(),
        **vars(outcome),
    )


def _act_on(proposal: Proposal, compared: comparison.Comparison) -> str:
    """For the pipeline's own rewrite. Even a proven one gets only a trial, where other signals can check the judge."""
    if proposal.verdict == "worse":
        proposal.reject("pipeline", "Its replay showed that it is worse.")
        return "It is rejected."
    at_worst = compared.at_worst()
    if compared.why_undecided or (at_worst.after or 0) < (at_worst.before or 0):
        return ""
    return " ".join(rewrites.start_unattended(proposal.agent, [proposal.pk]))
