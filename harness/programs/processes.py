"""Call a user's function in long-lived child processes. Each takes one call at a time, so a crash costs one call."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from harness.errors import RatchetError
from harness.llm.calls import ProgramError
from harness.programs import kept
from harness.programs.program import Returned, Runnable

SCRIPT = Path(__file__).with_name("child.py")
MOST_CHILDREN = 32
# For the imports, which the time limit of a call does not include.
START_SECONDS = 180
LARGEST_ANSWER = 10 * 2**20
# Of what one call prints, this many bytes of the start and of the end are kept.
KEPT_AT_EACH_END = 10_000
IN_WORDS = bytes(range(ord("!"), ord("~") + 1))


class Output:
    """What a child prints. It is read as it comes, so the child never waits and memory stays flat."""

    def __init__(self, pipe: int) -> None:
        self.pipe = pipe
        self.data = bytearray()
        self.dropped = 0
        self.has_more = asyncio.Event()
        os.set_blocking(pipe, False)
        asyncio.get_running_loop().add_reader(pipe, self._read)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            more = os.read(self.pipe, 2**20)
            if not more:
                asyncio.get_running_loop().remove_reader(self.pipe)
            self.data += more
            self.has_more.set()
        excess = len(self.data) - 2 * KEPT_AT_EACH_END
        if excess > 0:
            del self.data[KEPT_AT_EACH_END:-KEPT_AT_EACH_END]
            self.dropped += excess

    def take(self) -> str:
        self._read()
        data = self.data
        if self.dropped:
            # Whole words only, since half of a secret would not be recognised and hidden.
            start = data[:KEPT_AT_EACH_END].rstrip(IN_WORDS)
            end = data[KEPT_AT_EACH_END:].lstrip(IN_WORDS)
            left_out = self.dropped + len(data) - len(start) - len(end)
            data = start + f"\n… [{left_out:,} more bytes]\n".encode() + end
        self.data = bytearray()
        self.dropped = 0
        return data.decode(errors="replace")

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self.pipe)
        os.close(self.pipe)


class Child:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter | None = None

    def __init__(self, runnable: Runnable) -> None:
        program = runnable.program
        self.socket, theirs = socket.socketpair()
        printed, prints_to = os.pipe()
        watched, self.lifeline = os.pipe()
        self.output = Output(printed)
        self.process: subprocess.Popen[bytes] | None = None
        self.is_closed = False
        numbers = (theirs.fileno(), watched)
        try:
            self.process = subprocess.Popen(
                [program.python, "-u", SCRIPT, program.path, program.function, *map(str, numbers)],
                stdin=subprocess.DEVNULL,
                stdout=prints_to,
                stderr=prints_to,
                pass_fds=numbers,
                cwd=program.path.parent,
                env=runnable.environment(),
                # A group of its own, so that whatever it starts ends with it.
                start_new_session=True,
            )
        except OSError as error:
            self.close()
            raise ProgramError(f"{runnable} cannot start: {error}.", "setup") from None
        finally:
            theirs.close()
            os.close(prints_to)
            os.close(watched)

    @property
    def is_alive(self) -> bool:
        return not self.is_closed and self.process is not None and self.process.poll() is None

    async def exchange(self, request: bytes, seconds: float) -> Returned:
        """If the child did not live through it, it is closed."""
        started = monotonic()
        try:
            async with asyncio.timeout(seconds):
                answer = await self._ask(request)
        except TimeoutError:
            answer = await self._give_up(seconds)
        except BaseException:
            self.close()
            raise
        milliseconds = round((monotonic() - started) * 1000)
        printed = self.output.take()
        if "ended" not in answer:
            return Returned(answer.get("value"), answer.get("crash", ""), printed, milliseconds)
        self.close()
        # Where it stood, or its last words, are the end of what it printed.
        theirs = [line for line in printed.splitlines() if str(SCRIPT) not in line]
        last_lines = "\n".join(theirs[-25:])
        return Returned(None, f"{last_lines}\n{answer['ended']}".strip(), printed, milliseconds)

    async def _ask(self, request: bytes) -> dict[str, Any]:
        if self.writer is None:
            self.reader, self.writer = await asyncio.open_connection(sock=self.socket, limit=LARGEST_ANSWER)
        try:
            self.writer.write(request)
            answer: dict[str, Any] = json.loads(await self.reader.readuntil())
        except (asyncio.IncompleteReadError, ConnectionError):
            return {"ended": await self._how_it_ended()}
        except (asyncio.LimitOverrunError, ValueError, RecursionError):
            return {"ended": f"What it returned is nested too deeply, or over {LARGEST_ANSWER // 2**20} MB."}
        return answer

    async def _how_it_ended(self) -> str:
        assert self.process
        while self.process.poll() is None:
            await asyncio.sleep(0.01)
        status = self.process.returncode
        if status < 0:
            return f"Its process was ended by a signal: {signal.strsignal(-status)}."
        return f"Its process exited with status {status}."

    async def _give_up(self, seconds: float) -> dict[str, Any]:
        assert self.process
        self.output.has_more.clear()
        self.process.send_signal(signal.SIGUSR1)  # It prints where it stands.
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.output.has_more.wait(), 5)
            await asyncio.sleep(0.3)
        finally:
            self._kill()
        return {"ended": f"It did not return within {seconds:g} seconds."}

    def _kill(self) -> None:
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            asyncio.get_running_loop().run_in_executor(None, self.process.wait)
            self.process = None

    def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        self._kill()
        self.output.close()
        os.close(self.lifeline)
        (self.writer or self.socket).close()


class Pool:
    """The children of one function. One is started only when all the others are busy."""

    def __init__(self, runnable: Runnable) -> None:
        self.runnable = runnable
        self.idle: list[Child] = []
        self.slots = asyncio.Semaphore(MOST_CHILDREN)

    async def call(self, value: Any) -> Returned:
        async with self.slots:
            child, printed = await self._child()
            returned = await child.exchange(json.dumps(value).encode() + b"\n", self.runnable.program.seconds)
            self.idle.append(child)
        return replace(returned, printed=printed + returned.printed)

    async def _child(self) -> tuple[Child, str]:
        """A child that is ready, and what it printed while it started."""
        while self.idle:
            child = self.idle.pop()
            if child.is_alive:
                return child, ""
            child.close()
        self._refuse_if_changed()
        child = Child(self.runnable)
        started = await child.exchange(b"", START_SECONDS)
        if started.crash:
            child.close()
            raise ProgramError(f"{self.runnable} cannot be loaded:\n{started.crash.strip()}\n", "setup")
        return child, started.printed

    def _refuse_if_changed(self) -> None:
        try:
            fingerprint = self.runnable.program.fingerprint()
        except RatchetError as error:
            raise ProgramError(str(error), "setup") from None
        if self.runnable.fingerprint not in ("", fingerprint):
            raise ProgramError(f"{self.runnable} was edited while it was in use. Start again.", "setup")

    async def close(self) -> None:
        while self.idle:
            self.idle.pop().close()


async def call(runnable: Runnable, value: Any) -> Returned:
    async with kept.using(runnable, Pool) as pool:
        return await pool.call(value)
