"""List an agent's versions and waiting proposals."""

from typing import Any

from django.core.management import CommandParser

from agents.live import shortfalls, tallies, traffic
from agents.live.backlog import Backlog
from agents.live.weights import Weights
from agents.models import Agent, Proposal, Version
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the agent's name")

    def run(self, *, name: str, **options: Any) -> Outcome:
        agent = Agent.named(name)
        versions = list(agent.numbered.select_related("parent").reverse())
        waiting = list(agent.proposals.filter(state=Proposal.State.PENDING))
        weights = traffic.weights_of(agent)
        scores = tallies.score_counts(agent)
        lines = [f"{name} runs {agent.current} on {agent.runs_on}."]
        for version in versions:
            lines.append(f"  {version!s:<5} {version.get_origin_display()}. {version.note}".rstrip())
        lines.append(f"Traffic: {traffic.describe(weights)}")
        missing = shortfalls.by_version(agent)
        for number, counts in sorted(missing.items()):
            kinds = ", ".join(f"{replies:,} {kind}" for kind, replies in counts.items())
            lines.append(f"Replies of v{number} that have no score: {kinds}.")
        backlog = Backlog.of(agent)
        if backlog.replies:
            lines.append(
                f"Waiting for a score: {backlog.replies:,}, the oldest for {backlog.seconds:,.0f} s."
            )
        for proposal in waiting:
            lines.append(
                f"Proposal {proposal.pk} is waiting: {proposal.headline} {proposal.why_stale}".rstrip()
            )
        lines += agent.code_warnings()
        data = {
            "agent": name,
            "model": agent.current.model,
            "current": agent.current.number,
            "versions": [describe(version, weights, scores) for version in versions],
            "shortfalls": {f"v{number}": counts for number, counts in missing.items()},
            "backlog": {"replies": backlog.replies, "seconds": round(backlog.seconds)},
            "proposals": [_describe_proposal(proposal) for proposal in waiting],
        }
        return Outcome("\n".join(lines), data)


def _describe_proposal(proposal: Proposal) -> dict[str, Any]:
    return {
        "id": proposal.pk,
        "verdict": proposal.verdict,
        "likely": proposal.likely,
        "outdated": bool(proposal.why_stale),
    }


def describe(version: Version, weights: Weights, scores: dict[int | None, int]) -> dict[str, Any]:
    return {
        "number": version.number,
        "parent": version.parent.number if version.parent else None,
        "origin": version.origin,
        "model": version.model,
        "active": version.number in weights,
        "weight": weights.get(version.number or 0, 0.0),
        "scores": scores.get(version.pk, 0),
    }
