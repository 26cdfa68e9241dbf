"""Bring a file of logs in, a batch at a time, so that memory stays flat and an import can go on where it stopped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from django.db import transaction
from django.utils.timezone import now

from agents.logs import fitting, histories, masking, storing
from agents.logs.past_replies import PastReply, Unreadable
from agents.logs.readers import files
from agents.models import Agent, LogImport
from harness.errors import RatchetError
from harness.llm.calls import last_user_turn, text_of
from harness.text import characters_in, storable, trim

MOST_PROBLEMS = 20
MOST_UNUSED = 40
RECORDS_PREVIEWED = 1000
ROWS_SHOWN = 5
# A batch ends sooner once it holds this much text.
BATCH_CHARACTERS = 4_000_000

Item = PastReply | Unreadable


@dataclass(frozen=True)
class Row:
    """One reply, as a preview shows it."""

    past: PastReply
    message: str
    reply: str
    tools: int

    @classmethod
    def of(cls, agent: Agent, past: PastReply) -> "Row":
        turn = past.messages[last_user_turn(past.messages) :]
        tools = sum(message["role"] == "tool" for message in turn) + len(past.tool_calls)
        return cls(past, agent.hide(text_of(turn[0])), agent.hide(past.reply or past.error), tools)


@dataclass(frozen=True)
class Preview:
    """The start of a file. Nothing of it is stored."""

    replies: list[PastReply]
    problems: list[Unreadable]
    is_whole: bool

    @classmethod
    def of(cls, agent: Agent, file: BinaryIO, name: str, encoding: str) -> "Preview":
        items = list(islice(_items(agent, file, name, encoding), RECORDS_PREVIEWED + 1))
        first = items[:RECORDS_PREVIEWED]
        replies = [item for item in first if isinstance(item, PastReply)]
        problems = [item for item in first if isinstance(item, Unreadable)]
        return cls(replies, problems, is_whole=len(items) <= RECORDS_PREVIEWED)

    @property
    def conversations(self) -> int:
        return len({past.conversation for past in self.replies})

    @property
    def with_feedback(self) -> int:
        return sum(bool(past.feedback) for past in self.replies)

    @property
    def unused(self) -> list[str]:
        return sorted({name for past in self.replies for name in past.unused})[:MOST_UNUSED]

    def rows(self, agent: Agent, *, mask: bool) -> list["Row"]:
        first = self.replies[:ROWS_SHOWN]
        return [Row.of(agent, masking.masked(past) if mask else past) for past in first]

    @property
    def usual_length(self) -> float:
        """Of what the judge would read of one exchange."""
        said = [[turn for turn in past.messages if turn["role"] != "system"] for past in self.replies]
        return characters_in([said, [past.reply for past in self.replies]]) / max(1, len(self.replies))


def begin(agent: Agent, name: str, *, mask: bool, version: int | None = None) -> LogImport:
    if version is not None:
        agent.version(version)
    return agent.log_imports.create(name=storable(name)[-255:], is_masked=mask, credited_to=version)


def read(record: LogImport, file: BinaryIO, encoding: str, after_batch: Callable[[], None]) -> None:
    """Records that an earlier turn has read are passed over."""
    items = islice(_items(record.agent, file, record.name, encoding), record.records_read, None)
    for batch in _batches(items):
        replies = [item for item in batch if isinstance(item, PastReply)]
        if record.is_masked:
            replies = [masking.masked(past) for past in replies]
        _save(record, replies, [item for item in batch if isinstance(item, Unreadable)])
        after_batch()
    if record.joins_turns:
        histories.join_turns(record)
    record.finished_at = now()
    record.save(update_fields=["finished_at"])


def _items(agent: Agent, file: BinaryIO, name: str, encoding: str) -> Iterator[Item]:
    names = fitting.variables_of(agent.current)
    for item in files.read(file, name, encoding):
        yield fitting.with_variables(item, names) if isinstance(item, PastReply) else item


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        if isinstance(item, PastReply):
            characters += characters_in([item.messages, item.reply, item.vars, item.steps])
        if len(batch) == storing.BATCH or characters > BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


@transaction.atomic
def _save(record: LogImport, replies: list[PastReply], problems: list[Unreadable]) -> None:
    stored = LogImport.objects.select_for_update().filter(pk=record.pk).first()
    if stored is None or stored.records_read != record.records_read:
        raise RatchetError("This import has been removed, or another worker has taken it over.")
    added = len(storing.add(record.agent, replies, record)) if replies else 0
    record.added += added
    record.known += len(replies) - added
    record.unreadable += len(problems)
    record.problems = [*record.problems, *(_worded(record, problem) for problem in problems)][:MOST_PROBLEMS]
    unused = {*record.unused, *(name for past in replies for name in past.unused)}
    record.unused = sorted(unused)[:MOST_UNUSED]
    record.joins_turns = record.joins_turns or any(past.lacks_history for past in replies)
    record.save()


def _worded(record: LogImport, problem: Unreadable) -> str:
    text: str = record.agent.hide(storable(trim(str(problem), 300)))
    return masking.mask_text(text) if record.is_masked else text
