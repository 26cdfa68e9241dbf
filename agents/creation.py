"""Draft an agent from a requirement. Nothing is saved until a person has reviewed the draft."""

from dataclasses import dataclass

from django.db import transaction
from django.urls import reverse
from django.utils.text import slugify

from agents import skill_calls
from agents.files import Files, skill_file
from agents.models import Agent, Trace
from agents.models.agent import check_name
from agents.runtime.tools import TOOLS
from agents.skill_calls import SkillParams
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.records import JobResult
from harness.jobs.work import Work
from harness.llm.structured import Shape
from harness.records import Record
from harness.text import storable

MOST_SKILLS = 20


class Skill(Shape):
    name: str
    description: str
    instructions: str


class Design(Shape):
    description: str
    prompt: str
    skills: list[Skill]
    tools: list[str]


@dataclass(frozen=True, kw_only=True)
class CreateParams(SkillParams):
    requirement: str


@dataclass(frozen=True, kw_only=True)
class AgentDraft(Record):
    description: str
    prompt: str
    skills: Files
    tools: list[str]


@dataclass(frozen=True, kw_only=True)
class CreateResult(JobResult):
    draft: AgentDraft


def start(name: str, requirement: str, model: str) -> Job:
    check_name(name)
    if Agent.objects.filter(name=name).exists():
        raise RatchetError(f"There is already an agent called {name}. Choose another name.")
    Agent(name=name).refuse_reserved_name()
    pinned = skill_calls.pinned(Agent(optimizer_model=model), "agent-creation")
    return Job.start("create", f"Draft {name}", name, CreateParams(requirement=requirement, **pinned))


def run(work: Work) -> CreateResult:
    requirement = CreateParams.read(work.params).requirement
    inputs = {"requirement": requirement}
    draft = work.step("Draft the agent", lambda: _draft(work, requirement), inputs, key="draft")
    return CreateResult(
        summary="The draft is ready for your review.",
        link=reverse("review_draft", args=[work.job.pk]),
        draft=AgentDraft.read(draft),
    )


def _draft(work: Work, requirement: str) -> AgentDraft:
    offered = {name: tool.description for name, tool in TOOLS.items() if name != "shell"}
    material = {"requirement": requirement, "tools": offered}
    design = skill_calls.consult(work, Trace.Role.DESIGNER, None, material, Design)
    skills: Files = {}
    for number, skill in enumerate(design.skills[:MOST_SKILLS], 1):
        name = slugify(skill.name)[:64] or f"skill-{number}"
        skills |= skill_file(name, storable(skill.description), storable(skill.instructions))
    wanted = set(design.tools)
    if skills:
        wanted.add("read_skill")
    return AgentDraft(
        description=storable(design.description)[:500],
        prompt=storable(design.prompt),
        skills=skills,
        tools=[name for name in offered if name in wanted],
    )


@transaction.atomic
def save(job: Job, name: str, files: Files, actor: str, **fields: object) -> Agent:
    optimizer_model = CreateParams.read(job.params).optimizer_model
    agent = Agent.create(name, files, actor, optimizer_model=optimizer_model, **fields)
    job.traces.update(agent=agent)
    job.row().update(agent=agent, agent_name=name)
    return agent
