"""The gateway's released parts for callers that block. Ratchet's own code awaits the gateway instead."""

import asyncio
from collections.abc import Awaitable, Coroutine, Generator
from dataclasses import replace
from typing import Any, TypeVar

from harness.llm import event_loop, gateway, litellm_transport
from harness.llm.calls import Call, Delta, Request
from harness.llm.embedded import client as embedded
from harness.llm.endpoints import Endpoint

T = TypeVar("T")


def stream(endpoint: Endpoint, request: Request) -> Generator[Delta | Call, None, None]:
    return event_loop.iterate(gateway.stream_async(endpoint, request))


def connected(endpoint: Endpoint) -> Endpoint:
    if not endpoint.is_local:
        return endpoint
    address = embedded.connect(endpoint.local_id)
    return replace(endpoint, base_url=address.url, key=address.token)


def wait_for(call: Awaitable[T], endpoint: Endpoint, seconds: float) -> T:
    async def within_the_deadline() -> T:
        async with gateway.deadline(endpoint, seconds):
            with litellm_transport.explained(endpoint):
                return await call

    return event_loop.run(within_the_deadline())


def abandon(cleanup: Coroutine[Any, Any, Any]) -> None:
    event_loop.submit(cleanup)


def read(response: Any, endpoint: Endpoint, request: Request, seconds: float) -> Call:
    return gateway.finished(litellm_transport.as_call(response, endpoint, request), endpoint, seconds)


class Slot:
    """One of an endpoint's calls at once, taken and given back as with a `threading.Semaphore`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        async def take() -> bool:
            async with asyncio.timeout(timeout if blocking else 0):
                return await gateway.slot_async(self.endpoint).acquire()

        try:
            return event_loop.run(take())
        except TimeoutError:
            return False

    def release(self) -> None:
        async def give_back() -> None:
            gateway.slot_async(self.endpoint).release()

        event_loop.run(give_back())

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()
