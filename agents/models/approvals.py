"""What a person is asked, or told, on approving a proposal."""

from typing import TYPE_CHECKING

from agents.models.lineage import Replacing
from agents.models.version import Version
from harness.errors import RatchetError
from harness.stats.intervals import PASSING

if TYPE_CHECKING:
    from agents.models.proposal import Proposal


def ask_first(proposal: "Proposal", version: Version) -> None:
    """Raise what a person must confirm before this version becomes current, if anything."""
    parts = []
    if not proposal.is_pending:
        parts.append(f"{proposal.version} is on trial. This ends the trial without its verdict.")
    elif proposal.why_stale:
        parts.append(proposal.why_stale)
    elif proposal.verdict not in PASSING and not proposal.is_correction:
        parts.append(f"This proposal is {proposal.verdict}. {proposal.headline}")
    if version != proposal.version:
        parts.append(f"It will be merged with the changes in {proposal.agent.current}.")
    if parts:
        raise Replacing(" ".join(parts), proposal.agent.current, version.files, version.blobs)


def ask_before_trial(proposal: "Proposal", version: Version) -> None:
    if proposal.verdict == "worse":
        question = f"This proposal is worse. {proposal.headline}"
        raise Replacing(question, proposal.agent.current, version.files, version.blobs)


def refuse_unless_on_trial(proposal: "Proposal") -> None:
    """For one that has been approved already."""
    if proposal.is_on_trial:
        return
    agent = proposal.agent
    version = proposal.version
    problem = f"Proposal {proposal.pk} was already approved by {proposal.decided_by}, as {version}"
    if version == agent.current:
        raise RatchetError(f"{problem}, which is current.")
    raise RatchetError(
        f"{problem}, but {agent.current} is current now. To use it again, make it current on its page, "
        f"or run `ratchet rollback {agent.name} {version.number}`."
    )
