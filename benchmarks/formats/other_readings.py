"""The messages that a row may have been stored with before, so that importing it again finds its case."""

from typing import Any

from benchmarks.cases.drafts import BESIDE_INPUT
from benchmarks.formats import columns
from benchmarks.formats.columns import Mapping
from benchmarks.formats.records import Record
from benchmarks.formats.statements import lettered
from harness.llm.calls import Message
from harness.text import as_text


def of(record: Record, mapping: Mapping, question: str) -> list[list[Message]]:
    """With its cells as they are typed: without its choices or passages, or with all of promptfoo's variables."""
    values = record.as_typed or record.values
    if not record.is_promptfoo and [values.get(column) for column in mapping.input] == [question]:
        return []
    inputs = [column for column in values if column in mapping.input]
    basic = (*columns.NAMES["input"], *BESIDE_INPUT)
    selections = [inputs, [column for column in inputs if columns.plain(column) in basic]]
    if record.is_promptfoo:
        selections.append(
            [column for column in values if not (column.startswith("__") or columns.is_answer(column))]
        )
    texts = {_lines({column: values[column] for column in selection}) for selection in selections}
    return [[{"role": "user", "content": text}] for text in sorted(texts - {question, ""})]


def _lines(parts: dict[str, Any]) -> str:
    texts = {}
    for column, value in parts.items():
        is_list_of_choices = isinstance(value, list) and columns.plain(column) in columns.CHOICES
        text = lettered(value) if is_list_of_choices else as_text(value)
        if text.strip():
            texts[column] = text
    if len(texts) == 1:
        return next(iter(texts.values()))
    return "\n".join(f"{column}: {text}" for column, text in texts.items())
