"""The Tool source seam: where the tools of one run come from."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol

from agents import tool_specs
from agents.runtime.tools import LONGEST_RESULT, Kit
from agents.sandbox import shell
from agents.sandbox.workspace import Workspace
from agents.tool_specs import Definition
from harness.errors import RatchetError
from harness.json_values import holds
from harness.programs import mcp_servers
from harness.secrets import scrub
from harness.text import as_text, storable, trim

# By path. None marks a file that was removed.
Produced = dict[str, str | None]
BAD_ARGUMENTS = "Error: bad arguments. They must be a JSON object."
NO_RESULT = "has no result for this call."


class ToolSource(Protocol):
    """It is made for one run, from the version's kit and the files that the run is given."""

    async def definitions(self) -> list[Definition]:
        """Its tools, as OpenAI spells them. Raise RatchetError if they cannot work until a person acts."""

    async def call(self, name: str, arguments: str) -> str:
        """Whatever goes wrong in the tool goes back to the agent. Raise ModelError if the source itself failed."""

    async def close(self) -> Produced:
        """Clean up, and return the files that the run wrote."""


class BuiltIn:
    """The file tools, skills and the shell, in a fresh workspace."""

    def __init__(self, kit: Kit, files: dict[str, bytes]) -> None:
        self.kit = kit
        self.workspace = Workspace(files)
        self.was_used = False

    async def definitions(self) -> list[Definition]:
        if "shell" in self.kit.tools:
            reason = await asyncio.to_thread(shell.why_unavailable)
            if reason:
                raise RatchetError(reason)
        return self.kit.definitions()

    async def call(self, name: str, arguments: str) -> str:
        self.was_used = True
        return await asyncio.to_thread(self.kit.use, self.workspace, name, arguments)

    async def close(self) -> Produced:
        if not self.was_used:
            return {}
        return await asyncio.to_thread(self._collect)

    def _collect(self) -> Produced:
        try:
            return self.workspace.produced()
        finally:
            self.workspace.close()


class Mcp:
    """The tools of the agent's MCP server that a person ticked."""

    def __init__(self, kit: Kit, files: dict[str, bytes]) -> None:
        self.server = kit.mcp
        self.canned = {entry["name"] for entry in kit.canned}

    async def definitions(self) -> list[Definition]:
        if self.server is None:
            return []
        ticked = self.server.program.tools
        if not self.canned.issuperset(map(tool_specs.name_of, ticked)):
            await mcp_servers.connect(self.server)  # So that no model is paid while the server is down.
        return ticked

    async def call(self, name: str, arguments: str) -> str:
        assert self.server
        given = _parsed(arguments)
        if given is None:
            return BAD_ARGUMENTS
        result = await mcp_servers.call_tool(self.server, name, given)
        return trim(storable(scrub(result, self.server.secrets.values())), LONGEST_RESULT)

    async def close(self) -> Produced:
        return {}


class Canned:
    """The version's own tool specs, answered from the case's `tool_results`. Nothing is run."""

    def __init__(self, kit: Kit, files: dict[str, bytes]) -> None:
        self.kit = kit
        self.times_given: Counter[int] = Counter()

    async def definitions(self) -> list[Definition]:
        return self.kit.specs

    async def call(self, name: str, arguments: str) -> str:
        """Results that fit equally well are given in turn, and the last one from then on."""
        given = _parsed(arguments)
        if given is None:
            return BAD_ARGUMENTS
        wanted = {
            n: entry.get("arguments", {}) for n, entry in enumerate(self.kit.canned) if entry["name"] == name
        }
        fitting = [n for n in wanted if holds(given, wanted[n])]
        if not fitting:
            return f"Error: {name} {NO_RESULT}"
        most = max(len(wanted[n]) for n in fitting)
        best = [n for n in fitting if len(wanted[n]) == most]
        chosen = next((n for n in best if not self.times_given[n]), best[-1])
        self.times_given[chosen] += 1
        return as_text(self.kit.canned[chosen]["result"])

    async def close(self) -> Produced:
        return {}


def _parsed(arguments: str) -> dict[str, Any] | None:
    try:
        given = json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return None
    return given if isinstance(given, dict) else None


TOOL_SOURCES: dict[str, Callable[[Kit, dict[str, bytes]], ToolSource]] = {
    "built-in": BuiltIn,
    "mcp": Mcp,
    "canned": Canned,
}


class Toolbox:
    """Every source of one run, as one. Where two offer the same name, the first has it.

    Whichever has a tool, the version's descriptions of it and the case's canned results for it come first.
    """

    def __init__(self, kit: Kit, files: dict[str, bytes]) -> None:
        self.kit = kit
        self.sources = {name: make(kit, files) for name, make in TOOL_SOURCES.items()}
        self.owners: dict[str, ToolSource] = {}

    async def definitions(self) -> list[Definition]:
        found: dict[str, Definition] = {}
        for source in self.sources.values():
            for definition in await source.definitions():
                name = definition["function"]["name"]
                found.setdefault(name, definition)
                self.owners.setdefault(name, source)
        for entry in self.kit.canned:
            if entry["name"] in self.owners:
                self.owners[entry["name"]] = self.sources["canned"]
        return tool_specs.with_descriptions(list(found.values()), tool_specs.descriptions(self.kit.specs))

    async def call(self, name: str, arguments: str) -> str:
        if name not in self.owners:
            return f"Error: There is no tool called {trim(name, 80)}. Yours are: {', '.join(self.owners)}."
        return await self.owners[name].call(name, arguments)

    async def close(self) -> Produced:
        produced: Produced = {}
        for source in self.sources.values():
            produced |= await source.close()
        return produced
