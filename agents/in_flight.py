"""Keep several of a job's model calls in flight, within the agent's caps, and save each result as it comes."""

from collections import deque
from collections.abc import Coroutine, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Protocol, TypeVar

from agents.caps import Caps
from agents.models import Agent
from harness.jobs.work import Interrupted, Work
from harness.llm import event_loop
from harness.llm.calls import ModelError

R = TypeVar("R")


class Batch(Protocol[R]):
    """Rows to work through, each known by its id."""

    # What the job is doing, such as "Scoring".
    activity: str
    at_once: int
    calls_each: int

    def begin(self, pk: int) -> Coroutine[Any, Any, R] | None:
        """Read what the row needs, and return its work for the event loop. None if the row has gone."""

    def save(self, pk: int, result: R) -> ModelError | None:
        """Return the outage that it met, if it met one."""


def run_all(work: Work, agent: Agent, batch: Batch[R], ids: Sequence[int], total: int) -> None:
    """`ids` are the rows that are left, of `total`. Calls in flight are saved before an outage, cap or cancel is raised."""
    waiting = deque(ids)
    flying: dict[Future[R], int] = {}
    reason_to_stop: Exception | None = None
    try:
        while flying or (waiting and not reason_to_stop):
            reason_to_stop = reason_to_stop or _fill(work, agent, batch, waiting, flying)
            done, _ = wait(flying, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in done:
                outage = batch.save(flying.pop(future), future.result())
                reason_to_stop = reason_to_stop or outage
            finished = total - len(waiting) - len(flying)
            work.report(f"{batch.activity}: {finished:,} of {total:,}", finished, total)
    finally:
        for future in flying:
            future.cancel()
    if reason_to_stop:
        raise reason_to_stop


def _fill(
    work: Work, agent: Agent, batch: Batch[R], waiting: deque[int], flying: dict[Future[R], int]
) -> Exception | None:
    """Start as many as there is room for. Return a reason to start no more, if there is one."""
    if work.should_stop:
        return Interrupted()
    caps = Caps(agent, work.job)
    while waiting and len(flying) < batch.at_once:
        refusal = caps.refusal(batch.calls_each * (len(flying) + 1))
        if refusal and not flying:
            return refusal
        # Until one call has shown what they cost, a cap on tokens or dollars cannot be kept.
        if refusal or (caps and flying and not caps.by_job.calls):
            return None
        pk = waiting.popleft()
        coroutine = batch.begin(pk)
        if coroutine:
            flying[event_loop.submit(coroutine)] = pk
    return None
