"""Call a user's URL, with the same JSON that a function gets."""

import asyncio
import json
from time import monotonic
from typing import Any

import httpx

from harness.errors import RatchetError
from harness.llm.calls import ProgramError
from harness.programs import kept
from harness.programs.processes import LARGEST_ANSWER
from harness.programs.program import Returned, Runnable
from harness.secrets import scrub_error
from harness.text import decode, parse_json, trim

# The service, or something in front of it, is busy or down. Any other failure of the server is a crash.
BUSY = (408, 429, 502, 503, 504)
# The address or the headers are wrong, so no call can work.
MISDIRECTED = (301, 302, 303, 307, 308, 401, 403, 404, 405, 407)


class Client:
    def __init__(self, runnable: Runnable) -> None:
        self.runnable = runnable
        headers = httpx.Headers({"Content-Type": "application/json"})
        headers.update(runnable.headers)
        # Under the five seconds after which common servers close an idle connection, which would look like a crash.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=1)
        self.http = httpx.AsyncClient(headers=headers, timeout=httpx.Timeout(None, connect=10), limits=limits)

    async def call(self, value: Any) -> Returned:
        seconds = self.runnable.program.seconds
        started = monotonic()
        answer = None
        crash = ""
        try:
            async with asyncio.timeout(seconds):
                answer = await self._post(value)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            message = f"{self.runnable} cannot be reached ({type(error).__name__}). Check that it is running."
            raise ProgramError(message, "passing") from None
        except TimeoutError:
            crash = f"It did not answer within {seconds:g} seconds."
        except httpx.HTTPError as error:
            crash = f"The connection broke before it had answered ({type(error).__name__})."
        except ProgramError:
            raise
        except RatchetError as error:
            crash = str(error)
        return Returned(answer, crash, duration_ms=round((monotonic() - started) * 1000))

    async def _post(self, value: Any) -> Any:
        address = self.runnable.program.address
        body = bytearray()
        async with self.http.stream("POST", address, content=json.dumps(value)) as response:
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > LARGEST_ANSWER:
                    raise RatchetError(f"Its answer is over {LARGEST_ANSWER // 2**20} MB.")
        if not response.is_success:
            raise self._failure(response, trim(scrub_error(body.decode(errors="replace")).strip(), 4000))
        text = decode(bytes(body), "Its answer")
        if "json" in response.headers.get("Content-Type", ""):
            return parse_json(text, "Its answer")
        return text

    def _failure(self, response: httpx.Response, text: str) -> RatchetError:
        status = response.status_code
        answered = f"{self.runnable} answered with status {status}."
        if status in MISDIRECTED:
            return ProgramError(f"{answered} Check its URL and headers.", "setup", status=status)
        if status in BUSY:
            after = response.headers.get("Retry-After", "")
            wait = int(after) if after.isdecimal() and len(after) < 6 else 0
            return ProgramError(f"{answered} {trim(text, 300)}".strip(), "passing", status=status, wait=wait)
        return RatchetError(f"{text}\nIt answered with status {status}.".strip())

    async def close(self) -> None:
        await self.http.aclose()


async def call(runnable: Runnable, value: Any) -> Returned:
    async with kept.using(runnable, Client) as client:
        return await client.call(value)
