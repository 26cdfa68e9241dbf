"""Lists and objects that a spreadsheet's cell holds as text."""

from typing import Any

from benchmarks.cases import json_checks
from benchmarks.cases.drafts import LONGEST_CASE
from harness.python_values import literal_as_json
from harness.text import DEEPEST_JSON, storable_json


def structure_in(cell: Any) -> Any:
    """The list or object that the text spells as JSON, or as pandas writes one. Anything else stays as it is."""
    if not isinstance(cell, str) or len(cell) > LONGEST_CASE:
        return cell
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}") or text.startswith("[" * DEEPEST_JSON):
        return cell
    value = json_checks.parsed(text)
    if value is json_checks.NOT_JSON:
        value = json_checks.parsed(literal_as_json(text))
    return storable_json(value, "A cell") if isinstance(value, dict | list) else cell
