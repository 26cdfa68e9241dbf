"""Lists and objects that a spreadsheet's cell holds as text."""

import ast
import json
import re
import warnings
from typing import Any

from benchmarks.cases import json_checks
from benchmarks.cases.drafts import LONGEST_CASE
from harness.text import DEEPEST_JSON, storable_json

_STRING = r"""(?: ' (?: [^'\\]++ | \\. )*+ ' | " (?: [^"\\]++ | \\. )*+ " )"""
# A text in quotes and any comma after it, or else the marks around a numpy array: "array(" and ", dtype=object)".
_PYTHON_PART = re.compile(
    rf"""
      (?P<string> {_STRING} ) (?P<no_comma> (?= \s++ ['"] ) )?
    | \b array\( | ,\s*+ dtype= [^)]{{1,20}} \) | (?P<unclosed> ['"] .* )
    """,
    re.DOTALL | re.VERBOSE,
)


def structure_in(cell: Any) -> Any:
    """The list or object that the text spells as JSON, or as pandas writes one. Anything else stays as it is."""
    if not isinstance(cell, str) or len(cell) > LONGEST_CASE:
        return cell
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}") or text.startswith("[" * DEEPEST_JSON):
        return cell
    value = json_checks.parsed(text)
    if value is json_checks.NOT_JSON:
        value = _python_literal(text)
    return storable_json(value, "A cell") if isinstance(value, dict | list) else cell


def _python_literal(text: str) -> Any:
    if "'" not in text:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(_PYTHON_PART.sub(_as_literal, text))
        return json_checks.parsed(json.dumps(value))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def _as_literal(part: re.Match[str]) -> str:
    """numpy leaves out the commas of ['a' 'b'], which Python would read as one text."""
    if part["no_comma"] is not None:
        return part["string"] + ","
    return part["string"] or part["unclosed"] or ""
