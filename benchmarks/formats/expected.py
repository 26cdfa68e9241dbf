"""What a row's answer column says is right."""

import re
from typing import Any

from benchmarks.cases.checks import Check
from benchmarks.formats import columns, statements
from benchmarks.formats.cells import structure_in
from harness.text import as_text

# An object with one of the first keys and none but the others only wraps its answers, as in SQuAD and TriviaQA.
_ANSWER_KEYS = ("text", "spans", "value", "aliases")
_WRAPPING_KEYS = {
    "answer_start", "answer_end", "start", "end", "types", "normalized_value", "normalized_aliases", "type",
    "matched_wiki_entity_name", "normalized_matched_wiki_entity_name",
}  # fmt: skip
_SURE_KEYS = {"answer_start", "aliases", "spans"}
SEPARATOR = re.compile(r"[;|]")


def is_list(text: str) -> bool:
    """Parts between ; or |, and not code that has such a mark between its brackets."""
    parts = SEPARATOR.split(text)
    is_balanced = all(part.count("(") == part.count(")") for part in parts)
    return len(parts) > 1 and is_balanced


def is_plural(column: str) -> bool:
    return columns.plain(column).endswith(
        ("answers", "answers.text", "aliases", "references", "truths", "targets")
    )


def unwrapped(cell: Any, column: str) -> Any:
    """A text, a list of answers that are each right, or JSON that is the answer."""
    value = structure_in(cell)
    items = value if isinstance(value, list) else [value]
    spelt_alike = [_in_snake_case(item) for item in items]
    if items and all(_is_wrapper(item, column) for item in spelt_alike):
        inner = [item[key] for item in spelt_alike for key in _ANSWER_KEYS if key in item]
        return [answer for part in inner for answer in (part if isinstance(part, list) else [part])]
    if len(items) == 1 and _is_reply(items[0]):
        return structure_in(statements.message(items[0])["content"])
    return value


def _in_snake_case(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    return {columns.plain(str(key)[:100]).replace(" ", "_"): value for key, value in item.items()}


def _is_wrapper(item: Any, column: str) -> bool:
    if not isinstance(item, dict) or item.keys().isdisjoint(_ANSWER_KEYS):
        return False
    is_sure = is_plural(column) or not item.keys().isdisjoint(_SURE_KEYS)
    return is_sure and item.keys() <= {*_ANSWER_KEYS, *_WRAPPING_KEYS}


def _is_reply(item: Any) -> bool:
    return statements.role_of(item) == "assistant" and not item.keys().isdisjoint(
        ("content", "value", "parts")
    )


def checks_for(cell: Any, column: str, *, match: str = "") -> list[Check]:
    value = unwrapped(cell, column)
    if _is_whole_json(value, cell, column) or (match == "fields" and isinstance(value, list) and value):
        return [Check("json", as_text(value))]
    if isinstance(value, str) and is_plural(column) and match != "equals":
        value = [part.strip() for part in SEPARATOR.split(value)] if is_list(value) else value
    texts = map(as_text, value if isinstance(value, list) else [value])
    answers = list(dict.fromkeys(text for text in texts if text.strip()))
    if not answers:
        return []
    if (
        len(answers) > 1
        and isinstance(cell, str)
        and not is_plural(column)
        and cell.lstrip().startswith('["')
    ):
        answers.append(cell.strip())  # The list itself may be what the reply should say.
    return [Check("equals", answers[0], others=answers[1:])]


def _is_whole_json(value: Any, cell: Any, column: str) -> bool:
    if not isinstance(value, list):
        return isinstance(value, dict)
    if any(isinstance(item, dict | list) for item in value):
        return True
    # Typed into a cell, [1, 2, 3] is what the reply should say.
    is_typed = isinstance(cell, str) and cell.lstrip().startswith("[") and not is_plural(column)
    return is_typed and not any(isinstance(item, str) for item in value)
