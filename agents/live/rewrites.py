"""Decide which active versions need a rewrite, and ask for each."""

from typing import Any

from django.db import transaction

from agents.caps import DayIsSpent
from agents.files import Files
from agents.live import exchanges, tallies, traffic
from agents.live.tallies import Averages
from agents.models import Agent, Judge, Proposal, Version, lineage
from agents.models.proposal import UNMEASURED
from agents.proposals import screening
from agents.proposals.rewriter import NoIdea, Rewriter
from agents.skill_calls import Pinned
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work
from harness.records import takes_dicts
from harness.text import trim

RATIONALES_SHOWN = 20
IDEAS_RECALLED = 10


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
        return f"Its child {on_trial} is on trial."
    if children.filter(scores_seen__gte=_score_count(version)).exists():
        return "It has no new scores since its last rewrite."
    return ""


@takes_dicts
def propose(work: Work, version: Version, judge: Judge, stats: Averages) -> str:
    """Return what came of it."""
    agent: Agent = version.agent
    if not Pinned.read(work.params).optimizer_model:
        return "It needs a rewrite, but the agent has no optimizer model. Set one in its settings."
    seen = _score_count(version)
    material: dict[str, Any] = {
        "evidence": [_evidence(version, judge, stats)],
        "already_tried": _already_tried(version),
    }
    worst = exchanges.worst(version, judge) if agent.settings.shares_exchanges else []
    if worst:
        material["worst_exchanges"] = exchanges.shown(worst, Pinned.read(work.params).optimizer_model)
    shared = screening.Shared(exchanges=tuple(exchanges.key_of(reply.message) for reply, _ in worst))

    def is_new(files: Files) -> bool:
        return not agent.versions.filter(digest=Version.digest_of(files)).exists()

    try:
        idea = Rewriter(work, version, version.files, is_new, shared=shared).rewrite(material)
    except (NoIdea, OverBudget, DayIsSpent) as lack:
        return f"There is no candidate: {lack}"
    with transaction.atomic():
        proposal = screening.submit(version, idea, Version.Origin.REWRITE)
        proposal.scores_seen = seen
        average = f"{version} averages {stats.composite:.1f} over {stats.count:,} live replies."
        proposal.headline = f"{average} {UNMEASURED}"
        proposal.save(update_fields=["scores_seen", "headline"])
    if proposal.is_blocked:
        return f"Made proposal {proposal.pk}, which the guards blocked."
    return f"Made proposal {proposal.pk}."


def _score_count(version: Version) -> int:
    return tallies.score_counts(version.agent).get(version.pk, 0)


def _evidence(version: Version, judge: Judge, stats: Averages) -> dict[str, Any]:
    rationales = version.scores.filter(judge=judge).order_by("-pk").values_list("rationale", flat=True)
    return {
        "averages_out_of_10": {name: round(mean, 1) for name, mean in stats.dimensions.items()},
        "recent_notes": [trim(rationale, 600) for rationale in rationales[:RATIONALES_SHOWN]],
    }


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
