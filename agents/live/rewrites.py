"""Decide which active versions need a rewrite, and ask for each."""

from statistics import fmean
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal

from agents.caps import DayIsSpent
from agents.files import Files
from agents.live import exchanges, tallies, traffic
from agents.live.tallies import Averages
from agents.models import Agent, Judge, Proposal, Score, Version, lineage
from agents.models.proposal import UNMEASURED
from agents.proposals import learned, screening
from agents.proposals.rewriter import NoIdea, Rewriter
from agents.skill_calls import Pinned
from harness.errors import RatchetError
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work
from harness.records import takes_dicts
from harness.text import trim

RATIONALES_SHOWN = 20
IDEAS_RECALLED = 10
LOGGED_SCORES_READ = 1000

# Sent with `proposal`, with the agent locked. The receiver starts its replay, or raises RatchetError.
replay_wanted = Signal()


def logged_averages(agent: Agent, judge: Judge) -> Averages | None:
    """Of replies that name no version. They stand in for the current version's while it has too few of its own."""
    newest = _logged_scores(agent, judge).order_by("-pk")
    rows = list(newest.values_list("composite", "dimensions")[:LOGGED_SCORES_READ])
    if not rows:
        return None
    means = {scale.name: fmean(values[scale.name] for _, values in rows) for scale in judge.scales}
    return Averages(count=len(rows), composite=fmean(composite for composite, _ in rows), dimensions=means)


def _logged_scores(agent: Agent, judge: Judge) -> QuerySet[Score]:
    """Those that reached Ratchet before the current version existed say nothing about it."""
    since = agent.current.created_at
    is_recent = Q(reply__created_at__gte=since) | Q(reply__log_import__created_at__gte=since)
    return judge.scores.filter(is_recent, version=None)


@takes_dicts
def why_not(version: Version, stats: Averages | None, best: float, active: list[int]) -> str:
    """Why this version gets no rewrite now, or nothing if it should."""
    agent = version.agent
    settings = agent.settings
    if not stats or stats.count < settings.min_scores:
        scored = stats.count if stats else 0
        return f"It has {scored} of the {settings.min_scores} scores that a rewrite needs."
    if stats.composite >= settings.target and best - stats.composite < settings.rewrite_gap - 1e-9:
        return f"At {stats.composite:.1f} it meets the target of {settings.target:g}."
    children = agent.proposals.filter(parent=version)
    waiting = children.filter(state=Proposal.State.PENDING).first()
    if waiting:
        return f"Proposal {waiting.pk} is waiting for a decision."
    on_trial = version.children.filter(number__in=active).exclude(pk=agent.current.pk).first()
    if on_trial:
        return f"Its rewrite, {on_trial}, is on trial."
    if children.filter(scores_seen=_score_count(version)).exists():
        return "It has no new scores since its last rewrite."
    return ""


@takes_dicts
def propose(work: Work, version: Version, judge: Judge, stats: Averages, *, from_logs: bool = False) -> str:
    """Return what came of it."""
    agent: Agent = version.agent
    if not Pinned.read(work.params).optimizer_model:
        return "It needs a rewrite, but the agent has no optimizer model. Set one in its settings."
    seen = _score_count(version)
    scores = _logged_scores(agent, judge) if from_logs else version.scores.filter(judge=judge)
    material, shared = _material(version, scores, stats, Pinned.read(work.params).optimizer_model)

    def is_new(files: Files) -> bool:
        return not agent.versions.filter(digest=Version.digest_of(files)).exists()

    try:
        idea = Rewriter(work, version, version.files, is_new, shared=shared).rewrite(material)
    except (NoIdea, OverBudget, DayIsSpent) as lack:
        return f"It got no rewrite. {lack}"
    with transaction.atomic():
        proposal = screening.submit(version, idea, Version.Origin.REWRITE)
        proposal.scores_seen = seen
        average = f"{version} averages {stats.composite:.1f} over {stats.count:,} live replies."
        if from_logs:
            average = f"{stats.count:,} logged replies average {stats.composite:.1f}."
        proposal.headline = f"{average} {UNMEASURED}"
        proposal.save(update_fields=["scores_seen", "headline"])
    if proposal.is_blocked:
        return f"Made proposal {proposal.pk}, which the guards blocked."
    return f"Made proposal {proposal.pk}."


def _score_count(version: Version) -> int:
    """With those that name no version, since a rewrite may be made from them."""
    counts = tallies.score_counts(version.agent)
    return counts.get(version.pk, 0) + counts.get(None, 0)


def _material(
    version: Version, scores: QuerySet[Score], stats: Averages, model: str
) -> tuple[dict[str, Any], screening.Shared]:
    """What the rewriter is shown, and the record of which conversations that came from."""
    agent = version.agent
    noted = exchanges.newest(agent, scores, RATIONALES_SHOWN)
    evidence = {
        "averages_out_of_10": {name: round(mean, 1) for name, mean in stats.dimensions.items()},
        "recent_notes": [trim(score.rationale, 600) for score in noted],
    }
    material: dict[str, Any] = {"evidence": [evidence], "already_tried": _already_tried(version)}
    worst = exchanges.worst(agent, scores) if agent.settings.shares_exchanges else []
    if worst:
        material["worst_exchanges"] = exchanges.shown(worst, model)
    read = [score.reply for score in noted if score.reply] + [reply for reply, _ in worst]
    shown = tuple(learned.key_of(reply.message) for reply, _ in worst)
    return material, screening.Shared(exchanges=shown, learned_from=learned.keys_of(read))


def _already_tried(version: Version) -> list[str]:
    earlier = version.agent.proposals.filter(parent=version).exclude(scores_seen=None)
    return list(earlier.values_list("hypothesis", flat=True)[:IDEAS_RECALLED])


def start_unattended(agent: Agent, ids: list[int]) -> list[str]:
    """Call with the agent locked. Start the trials that the policy allows, and say which."""
    started = []
    for proposal in agent.proposals.filter(pk__in=ids).order_by("pk"):
        serving = proposal.parent.number in traffic.weights_of(agent)
        is_whole = lineage.is_up_to_date(proposal.candidate, agent.current)
        if serving and is_whole and screening.may_go_unattended(proposal, agent.model_for("judge")):
            version = proposal.approve_for_trial(screening.POLICY)
            started.append(f"{version} went on trial, unattended.")
    return started


def start_replays(agent: Agent, ids: list[int]) -> list[str]:
    """Call with the agent locked. One that cannot be replayed waits for a person, even in unattended mode."""
    started = []
    for proposal in agent.proposals.filter(pk__in=ids, state=Proposal.State.PENDING).order_by("pk"):
        try:
            with transaction.atomic():
                replay_wanted.send(Proposal, proposal=proposal)
            started.append(f"Proposal {proposal.pk} is replayed first.")
        except RatchetError as error:
            started.append(f"Proposal {proposal.pk} cannot be replayed, so it waits for a person. {error}")
    return started
