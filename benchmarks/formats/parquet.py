"""Rows from Parquet files. What they expand to is measured before any of it is built."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from benchmarks.formats.grids import IsKnown, Row
from benchmarks.formats.limits import LARGEST_FILE, MOST_ROWS, Expansion, TooLarge, check_columns
from harness.errors import RatchetError
from harness.python_values import json_value
from harness.text import storable

# Each value of such a column can repeat the whole of the one before it.
PREFIX_SHARING = "DELTA_BYTE_ARRAY"
LARGEST_BATCH = 4 * LARGEST_FILE


def parquet_rows(data: bytes, name: str, is_known: IsKnown, sheet: str = "") -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(data))
        if file.metadata.num_rows > MOST_ROWS:
            raise TooLarge(f"{name} has more than the limit of {MOST_ROWS:,} rows.")
        check_columns(file.schema_arrow.names, name)
        _measure(file.metadata, data, Expansion(name))
        labels = _label_names(file.schema_arrow.metadata or {})
        batches = map(_with_short_floats, file.iter_batches(1000, use_threads=False))
        for number, stored in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield _row(f"row {number}", stored, labels)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise RatchetError(
            f"{name} is not a Parquet file that can be read. Save it again, or as JSONL."
        ) from None


def _measure(metadata: Any, data: bytes, expansion: Expansion) -> None:
    from pyarrow.parquet import ParquetFile

    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    columns = [[group.column(number) for group in groups] for number in range(metadata.num_columns)]
    chunks = [chunk for column in columns for chunk in column]
    expansion.count(values=sum(chunk.num_values for chunk in chunks))
    Expansion(expansion.name, 2 * LARGEST_FILE).count(
        characters=sum(c.total_uncompressed_size for c in chunks)
    )
    for number, column in enumerate(columns):
        leaf = metadata.schema.column(number)
        values = sum(chunk.num_values for chunk in column)
        if leaf.physical_type == "FIXED_LEN_BYTE_ARRAY":
            expansion.count(characters=values * leaf.length)
        if leaf.physical_type != "BYTE_ARRAY" or not values:
            continue
        # As a dictionary, a text that many rows share is held once.
        shares_prefixes = any(PREFIX_SHARING in chunk.encodings for chunk in column)
        file = ParquetFile(
            io.BytesIO(data), metadata=metadata, read_dictionary=[] if shares_prefixes else [number]
        )
        rows = _safe_batch(column, leaf, expansion) if shares_prefixes else MOST_ROWS
        for group in range(len(groups)):
            for batch in file.reader.iter_batches(rows, [group], [number], False):
                expansion.count(characters=_text_size(batch.column(0)))


def _safe_batch(column: list[Any], leaf: Any, expansion: Expansion) -> int:
    """How many rows fit in memory, if each of their values is as long as a whole chunk."""
    longest = max(chunk.total_uncompressed_size for chunk in column)
    if leaf.max_repetition_level:
        longest *= max(chunk.num_values for chunk in column)
    if longest > LARGEST_BATCH:
        raise TooLarge(
            f"{expansion.name} has lists whose size cannot be told before reading. Save it as JSONL."
        )
    return int(LARGEST_BATCH // max(1, longest))


def _text_size(array: Any) -> int:
    import pyarrow
    from pyarrow import compute

    if isinstance(array, pyarrow.ExtensionArray):
        return _text_size(array.storage)
    if isinstance(array, pyarrow.DictionaryArray):
        return int(compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_text_size, array.flatten()))
    if hasattr(array, "values"):
        return _text_size(array.values)
    return int(array.nbytes)


def _with_short_floats(batch: Any) -> Any:
    """Widened directly, a 32-bit 3.14 is 3.140000104904175."""
    import pyarrow

    arrays = [
        array.cast("string").cast("float64") if array.type == pyarrow.float32() else array
        for array in batch.columns
    ]
    return pyarrow.RecordBatch.from_arrays(arrays, batch.schema.names)


def _label_names(metadata: dict[bytes, bytes]) -> dict[str, list[Any]]:
    """Hugging Face stores a class as a number, and the names of the classes beside the table."""
    with suppress(KeyError, TypeError, AttributeError, ValueError, RecursionError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        classes = {column: kind for column, kind in features.items() if isinstance(kind, dict)}
        return {
            column: list(kind["names"])
            for column, kind in classes.items()
            if kind.get("_type") == "ClassLabel"
        }
    return {}


def _row(place: str, stored: dict[str, Any], labels: dict[str, list[Any]]) -> Row:
    for column, names in labels.items():
        number = stored.get(column)
        if type(number) is int:
            stored[column] = names[number] if 0 <= number < len(names) else None
    try:
        return Row(place, {storable(column).strip(): json_value(value) for column, value in stored.items()})
    except UnicodeDecodeError:
        return Row(place, {}, "it holds data that is not text, such as an image")
