"""Connect an agent to its own code or to an MCP server. Only the owner's pages and commands call these."""

from collections.abc import Collection
from dataclasses import replace

from django.db import transaction

from agents.models import Agent
from agents.tool_specs import Definition, name_of
from harness.errors import RatchetError
from harness.llm import event_loop
from harness.programs import mcp_servers
from harness.programs.program import Program
from harness.text import digest


@transaction.atomic
def set_target(agent: Agent, program: Program | None, actor: str) -> None:
    agent.lock()
    old = agent.target_program
    if old == program:
        return
    if not (old and program and old.address == program.address):
        agent.target_revision = ""
    agent.target = program or {}
    agent.save(update_fields=["target", "target_revision"])
    if program:
        agent.log("set the target", actor, program.label)
    else:
        agent.log("removed the target", actor, "")


def offered_tools(program: Program, vault: dict[str, str]) -> list[Definition]:
    """This runs the command or calls the URL, so keep it outside transactions."""
    return event_loop.run(mcp_servers.list_tools(program.opened(vault, "MCP server")))


def with_ticked(program: Program, offered: list[Definition], names: Collection[str]) -> Program:
    """The definitions are kept as they are now, so that a server cannot reword or add a tool unseen."""
    known = [name_of(tool) for tool in offered]
    for name in names:
        if name not in known:
            raise RatchetError(
                f"The MCP server has no tool called {name}. Its tools are: {', '.join(known)}."
            )
    return replace(program, tools=[tool for tool in offered if name_of(tool) in names])


@transaction.atomic
def set_mcp(agent: Agent, program: Program | None, actor: str) -> None:
    agent.lock()
    if agent.mcp_program == program:
        return
    agent.mcp = program or {}
    agent.save(update_fields=["mcp"])
    if program:
        ticked = ", ".join(map(name_of, program.tools)) or "no tool"
        agent.log("set the MCP server", actor, f"{program.label}, with {ticked}")
    else:
        agent.log("removed the MCP server", actor, "")


@transaction.atomic
def allow_replays(agent: Agent, is_allowed: bool, actor: str) -> None:
    """The owner's consent to run the target on logged requests. It lapses when the target's address changes."""
    agent.lock()
    program = agent.target_program
    if program is None or agent.may_be_replayed == is_allowed:
        return
    agent.settings.replayable_target = digest(program.address) if is_allowed else ""
    agent.settings.store()
    agent.log("allowed replays" if is_allowed else "stopped allowing replays", actor, program.label)
