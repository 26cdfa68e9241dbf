"""What replays say when a proposal is checked or a job is retried. `apps.py` connects them."""

from typing import Any

from django.db.models import Prefetch

from agents.models import Judge, Proposal
from benchmarks.replay import stand_ins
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
    """A job that measures a proposal must not give it a second verdict, beside a replay's or from one."""
    if job.kind not in ("replay", "challenge") or job.agent is None:
        return
    others = job.agent.jobs().filter(params__proposal=job.params["proposal"], pk__gt=job.pk)
    newer = others.first() if job.kind == "replay" else others.filter(kind="replay").first()
    if newer:
        raise RatchetError(f"Job {newer.pk} has taken this one's place.")
