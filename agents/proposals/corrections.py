"""One-shot feedback: a person's correction becomes the smallest edit, with no evaluation."""

from agents import skill_calls
from agents.models import Agent, Reply, Version
from agents.proposals import screening
from agents.proposals.rewriter import NoIdea, Rewriter
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.work import Output, Work
from harness.text import storable, trim

LONGEST = 4000


def start(agent: Agent, correction: str, reply: Reply | None = None) -> Job:
    if not 0 < len(correction := storable(correction).strip()) <= LONGEST:
        raise RatchetError(f"Say what the agent should do differently, in up to {LONGEST:,} characters.")
    material: Output = {"correction": correction}
    if reply:
        material["exchange"] = {"message": trim(reply.message, LONGEST), "reply": trim(reply.text, LONGEST)}
    params = skill_calls.pinned(agent, "agent-optimization") | {
        "version": agent.current.pk,
        "material": material,
    }
    return Job.start("correct", f"Apply a correction to {agent.name} {agent.current}", agent.name, params)


def run(work: Work) -> Output:
    return work.step("Make the smallest edit", lambda: _edit(work), work.params["material"])


def _edit(work: Work) -> Output:
    parent, material = Version.objects.get(pk=work.params["version"]), work.params["material"]
    hypothesis = f"You asked: {material['correction']}"
    # A turn that was cut off may have saved it already.
    proposal = parent.agent.proposals.filter(
        hypothesis=hypothesis, created_at__gte=work.job.created_at
    ).first()
    if proposal is None:
        try:
            idea = Rewriter(work, parent, parent.files, lambda files: files != parent.files).rewrite(material)
        except NoIdea as lack:
            raise RatchetError(f"There is no edit to show. {lack}") from None
        proposal = screening.submit(
            parent, screening.Idea(hypothesis, idea.files, idea.screening), Version.Origin.FEEDBACK
        )
    summary = (
        "The guards blocked the edit." if proposal.is_blocked else "The edit is ready. It is unmeasured."
    )
    return {"summary": summary, "proposal": proposal.pk, "link": proposal.get_absolute_url()}
