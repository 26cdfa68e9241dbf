"""Draft the live judge's dimensions from the agent's prompt. Nothing is saved until a person has read them."""

from dataclasses import dataclass
from typing import Annotated

from django.db import transaction
from django.urls import reverse
from django.utils.text import slugify
from pydantic import Field

from agents import dimensions, skill_calls
from agents import files as version_files
from agents.models import Agent, Trace, Version
from agents.skill_calls import SkillParams
from harness import excerpts
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.records import JobResult
from harness.jobs.work import Work
from harness.llm.structured import Shape
from harness.text import storable

KIND = "dimensions"
PROMPT_TOKENS = 4000
LONGEST_DESCRIPTION = 500


class Drafted(Shape):
    name: str
    weight: Annotated[int, Field(ge=1, le=10)]
    description: str


class Draft(Shape):
    dimensions: list[Drafted]


@dataclass(frozen=True, kw_only=True)
class DraftParams(SkillParams):
    version: int


@dataclass(frozen=True, kw_only=True)
class DraftResult(JobResult):
    # As the settings form takes them.
    draft: str


@transaction.atomic
def start(agent: Agent) -> Job:
    agent.lock()
    running = agent.jobs().filter(kind=KIND, state__in=Job.ACTIVE).first()
    if running:
        return running
    params = DraftParams(version=agent.current.pk, **skill_calls.pinned(agent, "dimension-design"))
    return agent.start_job(KIND, f"Draft dimensions for {agent.name}", params)


def run(work: Work) -> DraftResult:
    return DraftResult.read(work.step("Draft the dimensions", lambda: _draft(work), key="draft"))


def _draft(work: Work) -> DraftResult:
    version = Version.objects.get(pk=DraftParams.read(work.params).version)
    agent = version.agent
    prompts = {"main": version.prompt} | version_files.named_prompts(version.files)
    material = {"description": agent.description, "prompts": excerpts.fitted(prompts, PROMPT_TOKENS)}
    answer = skill_calls.consult(work, Trace.Role.DESIGNER, agent, material, Draft)
    lines = {_name(drafted): drafted for drafted in answer.dimensions[: dimensions.MOST_DIMENSIONS]}
    text = "\n".join(
        f"{name} | {drafted.weight} | {_description(drafted)}" for name, drafted in lines.items()
    )
    try:
        dimensions.from_text(text)
    except RatchetError as problem:
        raise RatchetError(f"The draft cannot be used, so retry or try a stronger model. {problem}") from None
    link = f"{reverse('live_settings', args=[agent.name])}?draft={work.job.pk}"
    return DraftResult(summary="The dimensions are ready for your review.", link=link, draft=text)


def _name(drafted: Drafted) -> str:
    return slugify(drafted.name)[:40].replace("-", "_")


def _description(drafted: Drafted) -> str:
    return " ".join(storable(drafted.description).split())[:LONGEST_DESCRIPTION]


def text_of(agent: Agent, job_id: int | None) -> str:
    """Blank unless that is a finished draft for this agent."""
    job = agent.jobs().filter(pk=job_id or 0, kind=KIND, state=Job.State.DONE).first()
    return DraftResult.read(job.result).draft if job else ""
