"""Who is calling, and agents with their versions."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Query

from agents.files import Files
from agents.live.traffic import number_of
from agents.models import Agent, Version
from benchmarks.api import find
from benchmarks.api.routing import Routes
from benchmarks.api.schemas import Out, Page, Paging
from harness.accounts.access import access_of
from harness.web import actor

router = Routes(tags=["agents"])


class Person(Out):
    username: str
    role: Literal["viewer", "editor", "approver", "owner"]


class AgentSummary(Out):
    name: str
    description: str
    current_version: int
    created_at: datetime


class AgentDetail(AgentSummary):
    model: str
    """What the current version runs on. Like the next two, it is blank if there is none."""
    judge_model: str
    optimizer_model: str
    warnings: list[str]


class VersionSummary(Out):
    number: int
    is_current: bool
    parent: int | None
    origin: Version.Origin
    note: str
    label: str
    created_at: datetime


class Finding(Out):
    """What a guard found in a version's changes."""

    guard: str
    reason: str
    text: str


class VersionDetail(VersionSummary):
    model: str
    prompt: str
    files: Files
    """Every text file, by its path. Here and in the prompt, a secret reads `[secret]`."""
    findings: list[Finding]


@router.get("/me", response=Person)
def show_me(request: HttpRequest) -> dict[str, str]:
    """The token's person, and the role that they have now."""
    return {"username": actor(request), "role": access_of(request.user).label.lower()}


@router.get("/agents", response=Page[AgentSummary])
def list_agents(request: HttpRequest, query: Query[Paging]) -> Page[AgentSummary]:
    agents = Agent.objects.select_related("current_version")
    agents = agents.defer("current_version__files", "current_version__blobs")
    return Page[AgentSummary].of(agents, query, _agent_summary)


@router.get("/agents/{slug:agent}", response=AgentDetail)
def show_agent(request: HttpRequest, agent: str) -> AgentDetail:
    found = find.agent(agent)
    return AgentDetail(
        **dict(_agent_summary(found)),
        model=found.current.model,
        judge_model=found.model_for("judge"),
        optimizer_model=found.model_for("optimizer"),
        warnings=found.model_warnings(),
    )


@router.get("/agents/{slug:agent}/versions", response=Page[VersionSummary])
def list_versions(request: HttpRequest, agent: str, query: Query[Paging]) -> Page[VersionSummary]:
    """The newest first."""
    versions = find.agent(agent).numbered.select_related("parent")
    versions = versions.defer("files", "blobs", "parent__files", "parent__blobs")
    return Page[VersionSummary].of(versions, query, _version_summary)


@router.get("/agents/{slug:agent}/versions/{int:number}", response=VersionDetail)
def show_version(request: HttpRequest, agent: str, number: int) -> VersionDetail:
    version = find.version(agent, number)
    return VersionDetail(**dict(_version_summary(version)), **contents_of(version))


def contents_of(version: Version) -> dict[str, Any]:
    return {
        "model": version.model,
        "prompt": version.shown_prompt,
        "files": version.shown_files,
        "findings": version.shown_findings,
    }


def _agent_summary(agent: Agent) -> AgentSummary:
    return AgentSummary(
        name=agent.name,
        description=agent.description,
        current_version=number_of(agent.current),
        created_at=agent.created_at,
    )


def _version_summary(version: Version) -> VersionSummary:
    return VersionSummary(
        number=number_of(version),
        is_current=version.pk == version.agent.current_version_id,
        parent=version.parent.number if version.parent else None,
        origin=Version.Origin(version.origin),
        note=version.agent.hide(version.note),
        label=version.shown_label,
        created_at=version.created_at,
    )
