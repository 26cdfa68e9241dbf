"""Talk to an MCP server through the official SDK: a command over stdio, or a URL over Streamable HTTP."""

import asyncio
import importlib
import logging
import shlex
import tempfile
from contextlib import AsyncExitStack
from typing import Any

from harness.llm.calls import ProgramError
from harness.programs import kept
from harness.programs.program import Runnable
from harness.secrets import scrub_error
from harness.text import as_text, storable, storable_json, trim

CONNECT_SECONDS = 60
MOST_PAGES = 50

# Its failures are raised too, and reported from there.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


class Connection:
    """One session, shared by a process's runs. The SDK wants it opened and closed by one task, which is `_hold`."""

    def __init__(self, runnable: Runnable) -> None:
        self.runnable = runnable
        self.task: asyncio.Task[None] | None = None
        self.is_ready = asyncio.Event()
        self.should_end = asyncio.Event()
        self.session: Any = None
        self.problem = ""

    async def client(self) -> Any:
        if self.task and self.should_end.is_set():
            await asyncio.wait([self.task])
        if self.task is None or self.task.done():
            self.is_ready = asyncio.Event()
            self.should_end = asyncio.Event()
            self.task = asyncio.create_task(self._hold())
        await self.is_ready.wait()
        if self.session is None:
            message = f"{self.runnable} cannot be reached. Check that it runs. The cause: {self.problem}"
            raise ProgramError(message, "passing")
        return self.session

    async def _hold(self) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with asyncio.timeout(CONNECT_SECONDS) as limit, AsyncExitStack() as stack:
                    self.session = await self._open(stack, log)
                    limit.reschedule(None)
                    self.is_ready.set()
                    await self.should_end.wait()
            except Exception as error:
                log.seek(0)
                self.problem = storable(scrub_error(f"{_cause(error)}\n{log.read(4000)}".strip()))
            finally:
                self.session = None
                self.is_ready.set()

    async def _open(self, stack: AsyncExitStack, log: Any) -> Any:
        await asyncio.to_thread(importlib.import_module, "mcp")  # It takes a second.
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        program = self.runnable.program
        if program.is_url:
            http = httpx2.AsyncClient(headers=self.runnable.headers, timeout=httpx2.Timeout(30, read=None))
            transport = streamable_http_client(
                program.address, http_client=await stack.enter_async_context(http)
            )
        else:
            # The SDK passes on little of the environment but PATH and HOME, so no provider's key goes with it.
            command, *arguments = shlex.split(program.address)
            server = StdioServerParameters(
                command=command, args=arguments, env=self.runnable.secrets, cwd=program.folder
            )
            transport = stdio_client(server, errlog=log)
        return await stack.enter_async_context(Client(transport, read_timeout_seconds=program.seconds))

    async def close(self) -> None:
        self.should_end.set()
        if self.task:
            await asyncio.wait([self.task], timeout=10)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return trim(f"{type(error).__name__}: {error}".rstrip(": "), 500)


async def connect(runnable: Runnable) -> None:
    async with kept.using(runnable, Connection) as connection:
        await connection.client()


async def list_tools(runnable: Runnable) -> list[dict[str, Any]]:
    """All the server's tools, as OpenAI spells them. It uses a connection of its own, so the list is today's."""
    connection = Connection(runnable)
    tools = []
    cursor = None
    try:
        client = await connection.client()
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            cursor = page.next_cursor
            if not cursor:
                break
    except ProgramError:
        raise
    except Exception as error:
        raise ProgramError(
            f"{runnable} did not list its tools: {scrub_error(_cause(error))}", "setup"
        ) from None
    finally:
        await connection.close()
    return [storable_json(_definition(tool), "A tool") for tool in tools]


def _definition(tool: Any) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description or "", "parameters": tool.input_schema}
    return {"type": "function", "function": function}


async def call_tool(runnable: Runnable, name: str, arguments: dict[str, Any]) -> str:
    """A tool's own error is its result. Raise ProgramError if the server failed, which is not the agent's doing."""
    async with kept.using(runnable, Connection) as connection:
        client = await connection.client()
        from mcp.shared.exceptions import (
            ConnectionClosedError,
            MCPError,
            RequestTimeoutError,
            SessionNotFoundError,
        )

        try:
            result = await client.call_tool(name, arguments)
        except RequestTimeoutError:
            seconds = runnable.program.seconds
            raise ProgramError(
                f"{runnable} did not finish {name} within {seconds:g} seconds.", "request"
            ) from None
        except Exception as error:
            is_lost = isinstance(error, ConnectionClosedError | SessionNotFoundError)
            if isinstance(error, MCPError) and not is_lost:
                return f"Error: {error}"
            if connection.session is client:
                connection.should_end.set()
            cause = scrub_error(_cause(error))
            raise ProgramError(f"{runnable} failed during {name}: {cause}", "passing") from None
    text = _text_of(result)
    return f"Error: {text}" if result.is_error else text


def _text_of(result: Any) -> str:
    parts = []
    for part in result.content:
        holder = getattr(part, "resource", part)
        parts.append(getattr(holder, "text", None) or getattr(holder, "uri", None) or f"[{part.type}]")
    return "\n".join(map(str, parts)) or as_text(result.structured_content)
