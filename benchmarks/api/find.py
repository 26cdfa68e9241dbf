"""Find what an address names, or refuse with 404."""

from collections.abc import Iterator
from contextlib import contextmanager

from agents.live.views.api_base import Refusal
from agents.models import Agent, Proposal, Version
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation
from harness.errors import RatchetError
from harness.jobs.models import Job


@contextmanager
def _or_404() -> Iterator[None]:
    try:
        yield
    except RatchetError as error:
        raise Refusal(404, "not_found", str(error)) from None


@_or_404()
def agent(name: str) -> Agent:
    return Agent.named(name)


@_or_404()
def version(name: str, number: int) -> Version:
    return Agent.named(name).version(number)


@_or_404()
def benchmark(agent_name: str, name: str) -> Benchmark:
    return Benchmark.named(Agent.named(agent_name), name)


@_or_404()
def proposal(pk: int) -> Proposal:
    return Proposal.numbered(pk)


def job(pk: int) -> Job:
    found = Job.objects.filter(pk=pk).first()
    if found is None:
        raise Refusal(404, "not_found", f"There is no job {pk}.")
    return found


def full_evaluation(pk: int) -> Evaluation:
    found = Evaluation.visible().filter(pk=pk).first()
    if found is None:
        raise Refusal(404, "not_found", f"There is no evaluation {pk}.")
    if not found.is_full:
        raise Refusal(404, "not_found", f"Evaluation {pk} has no score, since it has not run every case.")
    return found
