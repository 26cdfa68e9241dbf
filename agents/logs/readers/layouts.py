"""The Reader seam for logs: one implementation for each layout that a record can have."""

from typing import Protocol

from agents.logs.readers import details, feedback, payloads
from agents.logs.readers.drafts import Draft
from agents.logs.readers.fields import Fields, plain
from agents.logs.readers.flat import FlatRecords
from agents.logs.readers.langfuse import Langfuse
from agents.logs.readers.langsmith import LangSmith
from agents.logs.readers.pairs import Pairs
from agents.logs.readers.records import BadRecord
from agents.logs.readers.transcripts import Transcripts
from harness.text import trim


class Reader(Protocol):
    def matches(self, fields: Fields) -> bool:
        """Whether the record has this layout. Take nothing from it."""

    def group(self, fields: Fields) -> str:
        """What it shares with other records of the same reply, such as a trace's id. Empty if it stands alone."""

    def drafts(self, records: list[Fields]) -> list[Draft]:
        """The replies in one record, or in one group. Raise BadRecord if there are none."""


# The first that matches a record reads it.
READERS: dict[str, Reader] = {
    "LangSmith": LangSmith(),
    "Langfuse": Langfuse(),
    "pairs": Pairs(),
    "transcripts": Transcripts(),
    "flat": FlatRecords(),
}
_KNOWN_COLUMNS = {
    *payloads.MESSAGE,
    *payloads.REPLY,
    *payloads.CHAT,
    *details.CONVERSATION,
    *details.TIME,
    *details.ID,
    *feedback.RATING,
    "inputs",
    "outputs",
}


def is_known(column: str) -> bool:
    return plain(column) in _KNOWN_COLUMNS


def layout_of(fields: Fields) -> str:
    for name, reader in READERS.items():
        if reader.matches(fields):
            return name
    found = trim(", ".join(fields.values), 300) or "none"
    raise BadRecord(
        f"its layout is not one that Ratchet reads. Its fields are: {found}. It needs `message` and `reply`, "
        "or `messages`, or `request` and `response`, or to be from Langfuse or LangSmith."
    )
