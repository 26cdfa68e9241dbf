"""Layouts that keep the question, the choices or the answer inside another column. Each gets its own here."""

from typing import Any

from benchmarks.cases.drafts import is_private
from benchmarks.formats import columns, statements
from benchmarks.formats.cells import structure_in
from harness.text import storable

LAST_TURN = "completion"
LAST_CALLS = "expected_calls"


def flattened(values: dict[str, Any]) -> dict[str, Any]:
    for column in list(values):
        unpack = UNPACKERS.get(columns.plain(column))
        parts = unpack(column, structure_in(values[column]), values) if unpack else None
        if parts:
            # A column that the row has already outranks one from inside another.
            parts = {name: part for name, part in parts.items() if name == column or name not in values}
            values = _in_place_of(column, parts, values)
    return values


def _in_place_of(column: str, parts: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    for name, value in values.items():
        changed.update(parts if name == column else {name: value})
    return changed


def _question_with_choices(column: str, value: Any, values: dict[str, Any]) -> dict[str, Any] | None:
    """ARC's {"stem": …, "choices": […]}."""
    if isinstance(value, dict) and value.keys() - {"question_concept"} == {"stem", "choices"}:
        return {column: value["stem"], "choices": value["choices"]}
    return None


def _scored_choices(column: str, value: Any, values: dict[str, Any]) -> dict[str, Any] | None:
    """BIG-bench's {"tin": 1, "wool": 0}, and TruthfulQA's {"choices": […], "labels": [1, 0]}."""
    if not isinstance(value, dict) or not value:
        return None
    texts: Any = list(value)
    scores: Any = list(value.values())
    if value.keys() == {"choices", "labels"}:
        texts = value["choices"]
        scores = value["labels"]
    if not (
        isinstance(texts, list) and isinstance(scores, list) and all(score in (0, 1) for score in scores)
    ):
        return None
    if any(map(columns.is_answer, values)):
        return {"choices": texts}
    return {"choices": texts, "target": [text for text, score in zip(texts, scores, strict=False) if score]}


def _only_field(column: str, value: Any, values: dict[str, Any]) -> dict[str, Any] | None:
    """LangSmith's "outputs": {"answer": …}."""
    if isinstance(value, dict) and len(value) == 1 and columns.is_answer(str(next(iter(value)))):
        return {column: next(iter(value.values()))}
    if isinstance(value, dict) and value.keys() == {"messages"} and statements.is_chat(value["messages"]):
        return {column: value["messages"][-1]}
    return None


def _input(column: str, value: Any, values: dict[str, Any]) -> dict[str, Any] | None:
    """An object with choices or with the answer in it is a row of its own. Any other is sent as it is."""
    keys = (
        [key for key in value if isinstance(key, str) and len(key) < 100] if isinstance(value, dict) else []
    )
    has_question = any(columns.plain(key) in columns.NAMES["input"] for key in keys)
    if has_question and any(is_private(key) or columns.plain(key) in columns.CHOICES for key in keys):
        return {storable(str(key)): item for key, item in value.items()}
    return _finished_chat(column, value, values)


def _finished_chat(column: str, value: Any, values: dict[str, Any]) -> dict[str, Any] | None:
    """A file for fine-tuning, where the assistant's last turn is the answer."""
    if isinstance(value, dict) and value.keys() == {"messages"}:
        return {column: value["messages"]}
    if not statements.is_chat(value) or len(value) < 2 or statements.role_of(value[-1]) != "assistant":
        return None
    if any(map(columns.is_answer, values)):
        return None
    last = value[-1]
    calls = last.get("tool_calls") or last.get("function_call")
    if calls:
        return {column: value[:-1], LAST_CALLS: calls}
    return {column: value[:-1], LAST_TURN: last}


UNPACKERS = {
    "question": _question_with_choices,
    "target scores": _scored_choices,
    "mc1 targets": _scored_choices,
    "outputs": _only_field,
    "input": _input,
    "inputs": _input,
    **dict.fromkeys((*statements.CHAT_COLUMNS, "prompt"), _finished_chat),
}
