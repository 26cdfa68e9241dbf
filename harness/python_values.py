"""Values that pandas, numpy or pyarrow wrote, as JSON."""

import ast
import json
import math
import re
import warnings
from typing import Any

_STRING = r"""(?: ' (?: [^'\\]++ | \\. )*+ ' | " (?: [^"\\]++ | \\. )*+ " )"""
# A text in quotes and any comma after it, or else the marks around a numpy array: "array(" and ", dtype=object)".
_PYTHON_PART = re.compile(
    rf"""
      (?P<string> {_STRING} ) (?P<no_comma> (?= \s++ ['"] ) )?
    | \b array\( | ,\s*+ dtype= [^)]{{1,20}} \) | (?P<unclosed> ['"] .* )
    """,
    re.DOTALL | re.VERBOSE,
)


def literal_as_json(text: str) -> str:
    """Such as {'a': None}. Empty if the text is no such thing."""
    if "'" not in text:
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(_PYTHON_PART.sub(_as_literal, text))
        return json.dumps(value)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return ""


def _as_literal(part: re.Match[str]) -> str:
    """numpy leaves out the commas of ['a' 'b'], which Python would read as one text."""
    if part["no_comma"] is not None:
        return part["string"] + ","
    return part["string"] or part["unclosed"] or ""


def json_value(value: Any) -> Any:
    """As JSON would hold it. NaN is how pandas writes a missing value."""
    if isinstance(value, dict):
        return {key: json_value(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        return {str(key): json_value(item) for key, item in value}
    if isinstance(value, list):
        return [json_value(item) for item in value]
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and math.isnan(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)
