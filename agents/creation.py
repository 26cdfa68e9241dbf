"""Draft an agent from a requirement. Nothing is saved until a person has reviewed the draft."""

from django.db import transaction
from django.urls import reverse
from django.utils.text import slugify

from agents import skill_calls
from agents.files import Files, skill_file
from agents.models import Agent, Trace
from agents.models.agent import check_name
from agents.runtime.tools import TOOLS
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.work import Output, Work
from harness.llm.structured import Shape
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


def start(name: str, requirement: str, model: str) -> Job:
    check_name(name)
    if Agent.objects.filter(name=name).exists():
        raise RatchetError(f"There is already an agent called {name}. Choose another name.")
    params = skill_calls.pinned(Agent(optimizer_model=model), "agent-creation") | {"requirement": requirement}
    return Job.start("create", f"Draft {name}", name, params)


def run(work: Work) -> Output:
    draft = work.step("Draft the agent", lambda: _draft(work), {"requirement": work.params["requirement"]})
    return {
        "summary": "The draft is ready for your review.",
        "link": reverse("review_draft", args=[work.job.pk]),
        "draft": draft,
    }


def _draft(work: Work) -> Output:
    offered = {name: tool.description for name, tool in TOOLS.items() if name != "shell"}
    design = skill_calls.consult(
        work, Trace.Role.DESIGNER, None, {"requirement": work.params["requirement"], "tools": offered}, Design
    )
    skills: Files = {}
    for number, skill in enumerate(design.skills[:MOST_SKILLS], 1):
        skills |= skill_file(
            slugify(skill.name)[:64] or f"skill-{number}",
            storable(skill.description),
            storable(skill.instructions),
        )
    wanted = {*design.tools, *["read_skill"] * bool(skills)}
    return {
        "description": storable(design.description)[:500],
        "prompt": storable(design.prompt),
        "skills": skills,
        "tools": [name for name in offered if name in wanted],
    }


@transaction.atomic
def save(job: Job, name: str, files: Files, actor: str, **fields: object) -> Agent:
    agent = Agent.create(name, files, actor, optimizer_model=job.params["optimizer_model"], **fields)
    job.traces.update(agent=agent)
    job.row().update(agent_name=name)
    return agent
