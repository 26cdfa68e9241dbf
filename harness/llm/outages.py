"""Tell trouble with one case from trouble with the model, by whether a trivial call works."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from harness.llm.calls import LONGEST_WAIT, Call, ModelError

T = TypeVar("T")


class Outage(Exception):
    """No run can work now."""

    def __init__(self, cause: ModelError) -> None:
        self.cause = cause


async def persist(
    action: Callable[[], Awaitable[T]], ping: Callable[[], Awaitable[Call | None]], calls: list[Call]
) -> T:
    """Try once more if the model turns out to be up. The calls that failed, and the ping, are added to `calls`."""
    try:
        return await action()
    except ModelError as error:
        calls += error.calls
        if error.fault == "setup" or error.wait > LONGEST_WAIT:
            raise Outage(error) from None
        if error.fault == "request" and error.calls[-1].finish_reason:
            raise
        try:
            pinged = await ping()
        except ModelError:
            raise Outage(error) from None
        if pinged:
            calls.insert(0, pinged)
        if error.fault == "request":
            raise
    try:
        return await action()
    except ModelError as error:
        calls += error.calls
        raise
