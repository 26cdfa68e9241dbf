"""What replays say when a proposal is checked or a job is retried. `apps.py` connects them."""

from typing import Any

from django.db.models import Prefetch

from agents.models import Judge, Proposal
from benchmarks.replay import stand_ins, start
from benchmarks.replay.models import Replay
from benchmarks.replay.records import setup_of
from harness.errors import RatchetError
from harness.jobs.models import Job


def replays_in_lists() -> "Prefetch[Any]":
    """What `why_outdated` reads."""
    return Prefetch("replays", Replay.objects.select_related("judge").defer("fingerprints"))


def why_outdated(proposal: Proposal, **signal: Any) -> str:
    replay = Replay.last_with_a_result(proposal)
    if replay is None or not replay.is_decided:
        return ""
    if replay.judge.key != Judge.key_for(proposal.agent):
        return "The live judge has changed since this was replayed."
    if replay.setup != setup_of(stand_ins.config_of(proposal.agent)):
        return "The agent's model, tools or target have changed since this was replayed."
    return ""


def refuse_retry(job: Job, **signal: Any) -> None:
    if job.kind != "replay" or job.agent is None:
        return
    proposal = Proposal.objects.get(pk=job.params["proposal"])
    start.refuse_if_measured(proposal)
    newer = job.agent.jobs().filter(params__proposal=proposal.pk, pk__gt=job.pk).first()
    if newer:
        raise RatchetError(f"Job {newer.pk} has taken this one's place.")
