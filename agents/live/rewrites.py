"""Decide which active versions need a rewrite, and ask for each."""

from django.db import transaction

from agents.caps import DayIsSpent
from agents.files import Files
from agents.live import tallies, traffic
from agents.live.tallies import Averages
from agents.models import Agent, Judge, Proposal, Version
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
    agent, settings = version.agent, version.agent.settings
    if not stats or stats.count < settings.min_scores:
        return (
            f"It has {stats.count if stats else 0} of the {settings.min_scores} scores that a rewrite needs."
        )
    if stats.composite >= settings.target and best - stats.composite < settings.rewrite_gap - 1e-9:
        return f"At {stats.composite:.1f} it meets the target of {settings.target:g}."
    children = agent.proposals.filter(parent=version)
    if waiting := children.filter(state=Proposal.State.PENDING).first():
        return f"Proposal {waiting.pk} is waiting for a decision."
    if on_trial := version.children.filter(number__in=active).exclude(pk=agent.current.pk).first():
        return f"Its child {on_trial} is on trial."
    if children.filter(scores_seen__gte=tallies.score_counts(agent).get(version.pk, 0)).exists():
        return "It has no new scores since its last rewrite."
    return ""


@takes_dicts
def propose(work: Work, version: Version, judge: Judge, stats: Averages) -> str:
    """Return what came of it."""
    agent: Agent = version.agent
    if not Pinned.read(work.params).optimizer_model:
        return "It needs a rewrite, but the agent has no optimizer model. Set one in its settings."
    seen = tallies.score_counts(agent).get(version.pk, 0)
    rationales = version.scores.filter(judge=judge).order_by("-pk").values_list("rationale", flat=True)
    averages = {name: round(mean, 1) for name, mean in stats.dimensions.items()}
    evidence = [
        {
            "averages_out_of_10": averages,
            "recent_notes": [trim(r, 600) for r in rationales[:RATIONALES_SHOWN]],
        }
    ]
    earlier = agent.proposals.filter(parent=version).exclude(scores_seen=None)
    tried = list(earlier.values_list("hypothesis", flat=True)[:IDEAS_RECALLED])

    def is_new(files: Files) -> bool:
        return not agent.versions.filter(digest=Version.digest_of(files)).exists()

    try:
        idea = Rewriter(work, version, version.files, is_new).rewrite(
            {"evidence": evidence, "already_tried": tried}
        )
    except (NoIdea, OverBudget, DayIsSpent) as lack:
        return f"There is no candidate: {lack}"
    with transaction.atomic():
        proposal = screening.submit(version, idea, Version.Origin.REWRITE)
        proposal.scores_seen = seen
        proposal.headline = (
            f"{version} averages {stats.composite:.1f} over {stats.count:,} live replies. {UNMEASURED}"
        )
        proposal.save(update_fields=["scores_seen", "headline"])
    return f"Made proposal {proposal.pk}{', which the guards blocked' if proposal.is_blocked else ''}."


def start_unattended(agent: Agent, ids: list[int]) -> list[str]:
    """Call with the agent locked. Start the trials that the policy allows, and say which."""
    started = []
    for proposal in agent.proposals.filter(pk__in=ids).order_by("pk"):
        serving = proposal.parent.number in traffic.weights_of(agent)
        if serving and screening.may_go_unattended(proposal, agent.model_for("judge")):
            started.append(f"{proposal.approve_for_trial(screening.POLICY)} went on trial, unattended.")
    return started
