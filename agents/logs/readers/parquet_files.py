"""Records from a Parquet file, as LangSmith and Langfuse export in bulk."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from agents.logs.past_replies import Unreadable
from agents.logs.readers.records import Record, from_json
from agents.logs.readers.streams import MOST_EXPANSION, Damaged, largest_unpacked
from harness.python_values import json_value

ROWS_AT_ONCE = 32


def by_row(file: BinaryIO) -> Iterator[Record | Unreadable]:
    room = largest_unpacked(file)
    too_large = f"it unpacks to more than {MOST_EXPANSION} times its size. Save it as JSONL."
    for number, row in enumerate(_rows(file, room, too_large), 1):
        place = f"row {number}"
        try:
            text = json.dumps(json_value(row), ensure_ascii=False)
        except UnicodeDecodeError:
            yield Unreadable(place, "it holds data that is not text, such as an image.")
            continue
        # The file's own account of its size counts a value that many rows share only once.
        room -= len(text)
        if room < 0:
            raise Damaged(too_large)
        yield from_json(place, text)


def _rows(file: BinaryIO, room: int, too_large: str) -> Iterator[dict[str, Any]]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, buffer_size=2**16, pre_buffer=False)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        if sum(group.total_byte_size for group in groups) > room:
            raise Damaged(too_large)
        for batch in parquet.iter_batches(ROWS_AT_ONCE, use_threads=False):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise Damaged("it is not a Parquet file that can be read. Save it again, or as JSONL.") from None
