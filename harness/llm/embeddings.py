"""Turn texts into vectors of length 1, with the gateway's retries and deadlines."""

import os
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from harness.llm import event_loop, gateway
from harness.llm.calls import Embedded, ModelError, Request
from harness.llm.endpoints import Endpoint
from harness.llm.transports import embedding_transport_for

LOCAL_EMBEDDER = "local/Xenova/all-MiniLM-L6-v2"
# Within every provider's limit on one request. Cohere's is 96.
BATCH = 64
PATIENT = Request([], deadline=120)
URGENT = Request([], deadline=10, attempts=2, longest_wait=1)

Vectors = NDArray[np.float32]


def default_embedder() -> str:
    return os.environ.get("RATCHET_EMBEDDING_MODEL", "").strip() or LOCAL_EMBEDDER


async def embed_async(
    endpoint: Endpoint, texts: list[str], limits: Request = PATIENT
) -> tuple[Vectors, float | None]:
    """One row for each of up to BATCH texts, and what they cost if that is known."""
    transport = embedding_transport_for(endpoint)

    async def try_once() -> tuple[Vectors, float | None]:
        await transport.prepare(endpoint, limits)
        async with gateway.deadline(endpoint, limits.seconds):
            answer = await transport.embed(endpoint, texts, limits.seconds)
        cost = answer.cost
        if endpoint.price and answer.tokens:
            cost = endpoint.price.of(answer.tokens, 0)
        return _unit_rows(answer, len(texts), endpoint), cost

    return await gateway.with_retries_async(endpoint, limits, try_once)


def ping(endpoint: Endpoint) -> None:
    """Raise ModelError if it cannot be called."""
    event_loop.run(embed_async(endpoint, ["Does it work?"]))


def _unit_rows(answer: Embedded, wanted: int, endpoint: Endpoint) -> Vectors:
    with suppress(ValueError, TypeError):
        rows = np.array(answer.vectors, np.float32)
        if rows.ndim == 2 and len(rows) == wanted and rows.size and np.isfinite(rows).all():
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
            return np.asarray(rows / np.maximum(lengths, 1e-12), np.float32)
    raise ModelError(
        f"{endpoint.name} did not send one vector for each text. Choose an embedding model.", "setup"
    )
