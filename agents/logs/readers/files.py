"""Read a file of logs, of any size, as the replies that it holds."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO

from agents.logs.past_replies import PastReply, Unreadable
from agents.logs.readers import csv_files, json_files, parquet_files, streams
from agents.logs.readers.drafts import Draft
from agents.logs.readers.fields import Fields
from agents.logs.readers.finishing import Finisher
from agents.logs.readers.layouts import READERS, is_known, layout_of
from agents.logs.readers.records import BadRecord, Record
from agents.logs.readers.spool import Spool
from agents.logs.readers.streams import Damaged
from harness.errors import RatchetError

# As much as is looked at to tell the kind of file, and to find a header.
START = 2**18
LARGEST_GROUP = 50_000_000
JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
CSV_ENDINGS = (".csv", ".tsv")


@dataclass(frozen=True)
class _Found:
    """The replies of one record, or of one group of records."""

    place: str
    drafts: list[Draft]


def read(file: BinaryIO, name: str, encoding: str = "UTF-8") -> Iterator[PastReply | Unreadable]:
    """The same file gives the same sequence. It is read from its start, perhaps twice, and is left open.

    Raises RatchetError if it holds no reply at all, which may be known only after its last Unreadable.
    """
    first_problem = None
    has_replies = False
    for item in _replies(file, name, encoding):
        if isinstance(item, PastReply):
            has_replies = True
        else:
            first_problem = first_problem or item
        yield item
    if not has_replies:
        raise RatchetError(f"{name} has no replies that can be read. {first_problem or 'It has no records.'}")


def _replies(file: BinaryIO, name: str, encoding: str) -> Iterator[PastReply | Unreadable]:
    def every_draft() -> Iterator[Draft]:
        for found in _drafts(file, name, encoding):
            if isinstance(found, _Found):
                yield from found.drafts

    with closing(Spool()) as spool:
        finisher = Finisher(spool, every_draft)
        for found in _drafts(file, name, encoding):
            if isinstance(found, Unreadable):
                yield found
                continue
            try:
                yield from [finisher.finished(draft) for draft in found.drafts]
            except BadRecord as problem:
                yield Unreadable(found.place, str(problem))


def _drafts(file: BinaryIO, name: str, encoding: str) -> Iterator[_Found | Unreadable]:
    """Records that belong together may be anywhere in the file, so they come last."""
    with closing(Spool()) as spool:
        for record in _records_until_damage(file, name, encoding):
            if isinstance(record, Unreadable):
                yield record
            else:
                yield from _read_or_put_aside(record, spool)
        for key, size in spool.groups():
            yield _read_group(key, size, spool)


def _read_or_put_aside(record: Record, spool: Spool) -> Iterator[_Found | Unreadable]:
    fields = Fields(record.values)
    try:
        layout = layout_of(fields)
        group = READERS[layout].group(fields)
        if group:
            spool.add_to_group(f"{layout}:{group}", record)
        else:
            drafts = READERS[layout].drafts([fields])
            for draft in drafts:
                # A column such as `username` names the user, and may fill a variable too.
                draft.other_fields = fields.left() | fields.holding(draft.details.user)
            yield _Found(record.place, drafts)
    except BadRecord as problem:
        yield Unreadable(record.place, str(problem))


def _read_group(key: str, size: int, spool: Spool) -> _Found | Unreadable:
    place, _ = next(spool.members(key))
    if size > LARGEST_GROUP:
        return Unreadable(place, f"its trace is longer than the limit of {LARGEST_GROUP:,} characters.")
    reader = READERS[key.partition(":")[0]]
    try:
        return _Found(place, reader.drafts([Fields(values) for _, values in spool.members(key)]))
    except BadRecord as problem:
        return Unreadable(place, str(problem))


def _records_until_damage(file: BinaryIO, name: str, encoding: str) -> Iterator[Record | Unreadable]:
    place = ""
    try:
        for record in _records(file, name, encoding):
            place = record.place
            yield record
    except Damaged as damage:
        if not place:
            raise RatchetError(f"{name} cannot be read: {damage}") from None
        yield Unreadable(f"after {place}", f"the rest of the file was not read, because {damage}")


def _records(file: BinaryIO, name: str, encoding: str) -> Iterator[Record | Unreadable]:
    if streams.starts_with(file, b"PAR1"):
        return parquet_files.by_row(file)
    if streams.starts_with(file, b"PK\x03\x04"):
        raise RatchetError(f"{name} is a workbook or a zip archive. Save it as CSV, or unpack it.")
    start = streams.start_of(file, encoding, START)
    if "\0" in start[:2]:
        raise RatchetError(f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding.")
    text = streams.text_of_file(file, encoding)
    ending = PurePath(name.lower().removesuffix(".gz")).suffix
    if not _is_json(start, ending):
        return _with_known_columns(csv_files.by_row(text, start, name, is_known), name)
    if json_files.has_a_record_a_line(start, ending):
        return json_files.by_line(text)
    return json_files.by_item(text)


def _is_json(start: str, ending: str) -> bool:
    if ending in JSON_ENDINGS or start.lstrip().startswith('{"'):
        return True
    return ending not in CSV_ENDINGS and (start.lstrip().startswith(("{", "[")) or '\n{"' in start)


def _with_known_columns(rows: Iterator[Record | Unreadable], name: str) -> Iterator[Record | Unreadable]:
    """Every row has the same columns, so the first tells whether the file is of any use."""
    for row in rows:
        if isinstance(row, Record):
            try:
                layout_of(Fields(row.values))
            except BadRecord as problem:
                raise RatchetError(f"{name} cannot be read: {problem}") from None
            yield row
            break
        yield row
    yield from rows
