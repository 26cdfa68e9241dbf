"""The Transport seam: how one model call travels."""

from collections.abc import AsyncGenerator
from typing import Protocol

from harness.llm.calls import Call, Delta, Embedded, Request
from harness.llm.direct_transport import Direct
from harness.llm.endpoints import Endpoint
from harness.llm.litellm_transport import LiteLLM
from harness.llm.onnx_transport import Onnx


class Transport(Protocol):
    """Makes one try, and raises ModelError if it fails. Its Call has the provider's own words and price.

    Retries, deadlines, the limit on calls at once and the cleaning of replies are the gateway's.
    """

    def serves(self, endpoint: Endpoint) -> bool: ...

    async def prepare(self, endpoint: Endpoint, request: Request) -> None:
        """Do any slow set-up, which does not count towards the call's deadline or its duration."""

    async def complete(self, endpoint: Endpoint, request: Request) -> Call: ...

    def stream(self, endpoint: Endpoint, request: Request) -> AsyncGenerator[Delta | Call, None]:
        """Yield the deltas, and last the whole Call."""


class EmbeddingTransport(Protocol):
    """The same, for a call that turns texts into vectors."""

    def serves(self, endpoint: Endpoint) -> bool: ...

    async def prepare(self, endpoint: Endpoint, request: Request) -> None: ...

    async def embed(self, endpoint: Endpoint, texts: list[str], seconds: float) -> Embedded: ...


# The first that serves an endpoint takes its calls.
TRANSPORTS: dict[str, Transport] = {"direct": Direct(), "litellm": LiteLLM()}
EMBEDDING_TRANSPORTS: dict[str, EmbeddingTransport] = {
    "onnx": Onnx(),
    "direct": Direct(),
    "litellm": LiteLLM(),
}


def transport_for(endpoint: Endpoint) -> Transport:
    return TRANSPORTS[name_for(endpoint)]


def name_for(endpoint: Endpoint) -> str:
    return next(name for name, transport in TRANSPORTS.items() if transport.serves(endpoint))


def embedding_transport_for(endpoint: Endpoint) -> EmbeddingTransport:
    return next(transport for transport in EMBEDDING_TRANSPORTS.values() if transport.serves(endpoint))
