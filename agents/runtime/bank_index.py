"""A bank's examples with their vectors, ready to search. Vectors are kept in the database, and then in memory."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from agents import example_bank, variables
from agents.caps import Caps
from agents.example_bank import BANK, Example, Settings
from agents.files import Files
from agents.models import Agent, Spending, Vector
from harness import excerpts
from harness.jobs.work import Work
from harness.llm import embeddings, event_loop
from harness.llm.calls import Call, ModelError
from harness.llm.embeddings import Vectors
from harness.llm.endpoints import Endpoint
from harness.text import digest, fold

# About what a small embedder reads of a text.
TOKENS_READ = 220
# After a failure, live replies do not each wait for the embedder to fail again.
SECONDS_TO_RETRY = 30
KEYS_AT_ONCE = 500
VOTERS = 5


class Index:
    def __init__(self, examples: Sequence[Example], vectors: Vectors) -> None:
        self.examples = examples
        self.vectors = vectors
        # Each example's answer, as a number that equal answers share.
        numbers: dict[str, int] = {}
        self.answers = np.array(
            [numbers.setdefault(fold(example.output), len(numbers)) for example in examples]
        )
        self.has_labels = 1 < len(numbers) <= len(examples) / 2
        self.copies: dict[str, list[int]] = defaultdict(list)
        for position, example in enumerate(examples):
            self.copies[example_bank.likeness(example.text)].append(position)

    def nearest(self, text: str, vector: Vectors, settings: Settings) -> list[Example]:
        """In the order in which they are sent. A message never gets itself or a duplicate, which would hold its answer."""
        if vector.shape != self.vectors.shape[1:]:
            raise _changed(settings.embedder)
        # Unlike `@`, this starts no threads, which on a busy machine take longer than the sum.
        closeness = np.einsum("ij,j->i", self.vectors, vector)
        own = self.copies.get(example_bank.likeness(text), [])
        closeness[own] = -np.inf
        ranked = np.argsort(-closeness, kind="stable")[: len(self.examples) - len(own)]
        if settings.agreeing and len(ranked):
            ranked = ranked[self.answers[ranked] == self._favoured(ranked)]
        chosen = [self.examples[position] for position in ranked[: settings.count]]
        if settings.order == "nearest last":
            chosen.reverse()
        return chosen

    def _favoured(self, ranked: NDArray[np.intp]) -> int:
        """The nearest example has one vote, the next a half, the third a third, and so on."""
        votes: dict[int, float] = defaultdict(float)
        for rank, position in enumerate(ranked[:VOTERS], 1):
            votes[int(self.answers[position])] += 1 / rank
        return max(votes, key=lambda answer: votes[answer])


def text_to_embed(message: str, values: variables.Vars) -> str:
    """Long parts are cut, so that passages cannot crowd the question out."""
    parts = excerpts.fitted({"": message} | variables.as_texts(values), TOKENS_READ)
    return variables.described(parts.pop(""), parts)[: 16 * TOKENS_READ]


class _Slot:
    """Where a process keeps one bank's index, or why it has none."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.index: Index | None = None
        self.failure: ModelError | None = None
        self.retry_at = 0.0


@lru_cache(maxsize=8)
def _slot(agent_id: int, embedder: str, url: str | None, bank: str) -> _Slot:
    return _Slot()


def of(agent: Agent, files: Files, endpoint: Endpoint, work: Work | None = None) -> Index:
    """Embed whichever examples have no vector yet. Raise ModelError if that fails."""
    slot = _slot(agent.pk, endpoint.name, endpoint.base_url, files[BANK])
    with slot.lock:
        if slot.index:
            return slot.index
        if slot.failure and monotonic() < slot.retry_at and not work:
            raise slot.failure.with_traceback(None)
        examples = example_bank.examples(files)
        try:
            slot.index = Index(examples, vectors_of(agent, examples, endpoint, work))
        except ModelError as error:
            slot.failure = error
            slot.retry_at = monotonic() + SECONDS_TO_RETRY
            raise
        return slot.index


def if_embedded(agent: Agent, files: Files, endpoint: Endpoint) -> Index | None:
    """For a page, which must not call the embedder."""
    slot = _slot(agent.pk, endpoint.name, endpoint.base_url, files[BANK])
    if not slot.index:
        examples = example_bank.examples(files)
        keys = [_key(endpoint, text) for text in _texts(examples)]
        known = _stored(agent, keys)
        if known.keys() == set(keys):
            slot.index = Index(examples, _stacked([known[key] for key in keys], endpoint))
    return slot.index


def _texts(examples: Sequence[Example]) -> list[str]:
    return [text_to_embed(example.input, example.vars) for example in examples]


def _key(endpoint: Endpoint, text: str) -> str:
    return digest([endpoint.name, endpoint.base_url, text])


def _stored(agent: Agent, keys: list[str]) -> dict[str, bytes]:
    known: dict[str, bytes] = {}
    for start in range(0, len(keys), KEYS_AT_ONCE):
        rows = agent.vectors.filter(key__in=keys[start : start + KEYS_AT_ONCE])
        known |= {key: bytes(data) for key, data in rows.values_list("key", "data")}
    return known


def vectors_of(agent: Agent, examples: Sequence[Example], endpoint: Endpoint, work: Work | None) -> Vectors:
    texts = _texts(examples)
    keys = [_key(endpoint, text) for text in texts]
    known = _stored(agent, keys)
    # Texts of like length go together, since a batch is padded to its longest.
    missing = sorted({text for text, key in zip(texts, keys, strict=True) if key not in known}, key=len)
    for start in range(0, len(missing), embeddings.BATCH):
        if work:
            work.checkpoint()
            Caps(agent, work.job).check(calls=0)
            work.report(f"Embedding examples with {endpoint.name}", start, len(missing))
        known |= _embed(agent, missing[start : start + embeddings.BATCH], endpoint, work)
    return _stacked([known[key] for key in keys], endpoint)


def paid_for(agent: Agent, texts: list[str], endpoint: Endpoint, work: Work | None) -> Vectors:
    """One batch's vectors. They count towards a cap on dollars, and not towards one on calls or tokens."""
    vectors, cost = event_loop.run(embeddings.embed_async(endpoint, texts))
    paid = [Call(endpoint.name, finish_reason="stop", cost=cost, turns=0)]
    Spending.add(agent, paid)
    if work:
        work.job.count_calls(paid)
    return vectors


def _embed(agent: Agent, texts: list[str], endpoint: Endpoint, work: Work | None) -> dict[str, bytes]:
    vectors = paid_for(agent, texts, endpoint, work)
    made = {_key(endpoint, text): vector.tobytes() for text, vector in zip(texts, vectors, strict=True)}
    rows = [Vector(agent=agent, key=key, data=data) for key, data in made.items()]
    Vector.objects.bulk_create(rows, ignore_conflicts=True)
    return made


def _stacked(rows: list[bytes], endpoint: Endpoint) -> Vectors:
    if len({len(row) for row in rows}) > 1:
        raise _changed(endpoint.name)
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)


def _changed(embedder: str) -> ModelError:
    message = (
        f"{embedder} now gives vectors of another length, so it is another model. Give it a name of its own."
    )
    error = ModelError(message, "setup")
    error.calls = [Call(embedder, error=message)]
    return error
