"""Give each task the examples of a version's bank that are nearest to it, whatever target then answers."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING

from agents import variables
from agents.example_bank import Example, Settings
from agents.models import Version
from agents.runtime import bank_index
from agents.runtime.tasks import Task
from harness.llm import embeddings, event_loop
from harness.llm.calls import Call, Delta, ModelError, last_user_turn, text_of
from harness.llm.endpoints import resolve

if TYPE_CHECKING:
    from agents.runtime.targets import Target

FELL_BACK = "The fixed examples were used, since the nearest could not be chosen."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    # None stands for the version's fixed set.
    examples: list[Example] | None = None
    cost: float | None = 0.0
    seconds: float = 0
    warning: str = ""

    def added_to(self, call: Call) -> Call:
        """Choosing is part of what a reply costs, and of how long it takes."""
        if call.cost is None or self.cost is None:
            call.cost = None
        else:
            call.cost += self.cost
        call.duration_ms += round(1000 * self.seconds)
        call.error = call.error or self.warning
        return call


class Chooser:
    """Making one may read the database; using it never does."""

    def __init__(self, version: Version, settings: Settings) -> None:
        self.settings = settings
        self.endpoint = resolve(settings.embedder)
        self.index: bank_index.Index | ModelError
        try:
            self.index = bank_index.of(version.agent, version.files, self.endpoint)
        except ModelError as error:
            self.index = error

    async def choose(self, message: str, values: variables.Vars, *, is_urgent: bool) -> Choice:
        """If the embedder fails, a person who is waiting gets the fixed set. A run that is to be scored fails."""
        if not variables.described(message, values).strip():
            return Choice()
        try:
            return await self._nearest(message, values, is_urgent)
        except ModelError as error:
            if not is_urgent:
                raise
            warning = f"{FELL_BACK} {error}"
            logger.warning(warning)
            return Choice(warning=warning)

    async def _nearest(self, message: str, values: variables.Vars, is_urgent: bool) -> Choice:
        if isinstance(self.index, ModelError):
            raise self.index.with_traceback(None)
        started = monotonic()
        limits = embeddings.URGENT if is_urgent else embeddings.PATIENT
        text = bank_index.text_to_embed(message, values)
        vectors, cost = await embeddings.embed_async(self.endpoint, [text], limits)
        chosen = self.index.nearest(variables.described(message, values), vectors[0], self.settings)
        return Choice(chosen, cost, monotonic() - started)


class WithNearest:
    """A `Target` around another."""

    def __init__(self, inner: "Target", chooser: Chooser) -> None:
        self.inner = inner
        self.chooser = chooser
        self.last: tuple[Task, Choice] | None = None

    @property
    def is_local(self) -> bool:
        return self.inner.is_local

    @property
    def can_stream(self) -> bool:
        return self.inner.can_stream

    @property
    def revision(self) -> str:
        return self.inner.revision

    def unanswered(self, task: Task) -> Call:
        choice = self._chosen(task) or event_loop.run(self._choose(task))
        return self.inner.unanswered(replace(task, examples=choice.examples))

    async def answer(self, task: Task) -> Call:
        choice = await self._choose(task)
        return choice.added_to(await self.inner.answer(replace(task, examples=choice.examples)))

    async def stream(self, task: Task) -> AsyncGenerator[Delta | Call, None]:
        choice = await self._choose(task)
        async with aclosing(self.inner.stream(replace(task, examples=choice.examples))) as items:
            async for item in items:
                yield choice.added_to(item) if isinstance(item, Call) else item

    async def ping(self) -> Call | None:
        await self.chooser.choose("Say OK.", {}, is_urgent=False)
        return await self.inner.ping()

    def _chosen(self, task: Task) -> Choice | None:
        if task.examples is not None:
            return Choice(task.examples)
        if self.last and self.last[0] is task:
            return self.last[1]
        return None

    async def _choose(self, task: Task) -> Choice:
        known = self._chosen(task)
        if known:
            return known
        message = text_of(task.messages[last_user_turn(task.messages)]) if task.messages else ""
        choice = await self.chooser.choose(message, task.vars, is_urgent=task.is_urgent)
        self.last = (task, choice)
        return choice
