"""The Tool source seam: where the tools of one run come from."""

import asyncio
from collections.abc import Callable
from typing import Any, Protocol

from agents.runtime.tools import Kit
from agents.sandbox import shell
from agents.sandbox.workspace import Workspace
from harness.errors import RatchetError
from harness.text import trim

Definition = dict[str, Any]
# By path. None marks a file that was removed.
Produced = dict[str, str | None]


class ToolSource(Protocol):
    """It is made for one run, from the version's kit and the files that the run is given."""

    async def definitions(self) -> list[Definition]:
        """Its tools, as OpenAI spells them. Raise RatchetError if they cannot work until a person acts."""

    async def call(self, name: str, arguments: str) -> str:
        """Whatever goes wrong goes back to the agent as the result."""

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


TOOL_SOURCES: dict[str, Callable[[Kit, dict[str, bytes]], ToolSource]] = {"built-in": BuiltIn}


class Toolbox:
    """Every source of one run, as one. Where two offer the same name, the first has it."""

    def __init__(self, kit: Kit, files: dict[str, bytes]) -> None:
        self.sources = [make(kit, files) for make in TOOL_SOURCES.values()]
        self.owners: dict[str, ToolSource] = {}

    async def definitions(self) -> list[Definition]:
        found: dict[str, Definition] = {}
        for source in self.sources:
            for definition in await source.definitions():
                name = definition["function"]["name"]
                found.setdefault(name, definition)
                self.owners.setdefault(name, source)
        return list(found.values())

    async def call(self, name: str, arguments: str) -> str:
        if name not in self.owners:
            return f"Error: There is no tool called {trim(name, 80)}. Yours are: {', '.join(self.owners)}."
        return await self.owners[name].call(name, arguments)

    async def close(self) -> Produced:
        produced: Produced = {}
        for source in self.sources:
            produced |= await source.close()
        return produced
