"""One-shot feedback: a person's correction becomes the smallest edit, with no evaluation."""

from dataclasses import dataclass, replace

from agents import skill_calls
from agents.models import Agent, Reply, Version, authors
from agents.proposals import learned, screening
from agents.proposals.rewriter import NoIdea, Rewriter
from agents.skill_calls import SkillParams
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.records import JobResult
from harness.jobs.work import Work
from harness.records import Record
from harness.text import storable, trim

LONGEST = 4000


@dataclass(frozen=True, kw_only=True)
class Material(Record):
    """What the optimizer model is shown."""

    correction: str
    # The message and the reply that the correction is about.
    exchange: dict[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class CorrectParams(SkillParams):
    version: int
    material: Material
    learned_from: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class CorrectResult(JobResult):
    proposal: int


def start(agent: Agent, correction: str, reply: Reply | None = None, actor: str | None = None) -> Job:
    correction = storable(correction).strip()
    if not 0 < len(correction) <= LONGEST:
        raise RatchetError(f"Say what the agent should do differently, in up to {LONGEST:,} characters.")
    exchange = None
    if reply:
        exchange = {"message": trim(reply.message, LONGEST), "reply": trim(reply.text, LONGEST)}
    params = CorrectParams(
        started_by=actor,
        version=agent.current.pk,
        material=Material(correction=correction, exchange=exchange),
        learned_from=list(learned.keys_of([reply])) if reply else None,
        **skill_calls.pinned(agent, "agent-optimization"),
    )
    return agent.start_job("correct", f"Apply a correction to {agent.name} {agent.current}", params)


def run(work: Work) -> CorrectResult:
    params = CorrectParams.read(work.params)
    output = work.step("Make the smallest edit", lambda: _edit(work, params), params.material, key="edit")
    return CorrectResult.read(output)


def _edit(work: Work, params: CorrectParams) -> CorrectResult:
    parent = Version.objects.get(pk=params.version)
    hypothesis = f"You asked: {params.material.correction}"
    # A turn that was cut off may have saved it already.
    made = parent.agent.proposals.filter(hypothesis=hypothesis, created_at__gte=work.job.created_at)
    proposal = made.first()
    if proposal is None:
        shared = screening.Shared(learned_from=tuple(params.learned_from or ()))
        rewriter = Rewriter(work, parent, parent.files, lambda files: files != parent.files, shared=shared)
        try:
            idea = rewriter.rewrite(params.material)
        except NoIdea as lack:
            raise RatchetError(f"There is no edit to show. {lack}") from None
        author = authors.on_behalf(authors.CORRECTION, params.started_by)
        proposal = screening.submit(
            parent, replace(idea, hypothesis=hypothesis), Version.Origin.FEEDBACK, author=author
        )
    summary = "The edit is ready. It is unmeasured."
    if proposal.is_blocked:
        summary = "The guards blocked the edit."
    return CorrectResult(summary=summary, proposal=proposal.pk, link=proposal.get_absolute_url())
