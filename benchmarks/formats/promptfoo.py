"""promptfoo's variables and assertions. Nothing here is ever run as code."""

import re
from dataclasses import dataclass, field
from typing import Any

from benchmarks.cases.checks import Check
from benchmarks.cases.rubric import Criterion
from harness.errors import RatchetError
from harness.text import as_text, trim

CELL = re.compile(r"(?P<type>[a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::(?P<value>.*))?", re.DOTALL | re.IGNORECASE)
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
CODE = {"javascript", "fn", "eval", "python", "ruby", "webhook"}
TEXT_CHECKS = re.compile(r"(?P<any_case>i?)contains(?:-(?P<many>any|all))?")
# A cell that starts with none of these is the expected text itself.
TYPES = re.compile(
    r"(not-)?(equals|regex|grade|similar|cost|latency|levenshtein|factuality|moderation|classifier|bleu|gleu|meteor"
    r"|guardrails|pi|file|starts-with|rouge-n|g-eval|finish-reason|select-best|max-score|word-count|assert-set"
    r"|answer-relevance|conversation-relevance|trajectory|is-(json|xml|html|sql|refusal|valid-[a-z-]+)"
    rf"|(i?contains|llm|search|context|model-graded|perplexity|trace|tool-call)(-[a-z0-9-]+)?|{'|'.join(CODE)})"
)
# Keys of a test that change how it is run or marked.
UNSUPPORTED_KEYS = ("threshold", "options", "provider", "providerOutput", "assertScoringFunction")


@dataclass
class Assertions:
    checks: list[Check] = field(default_factory=list)
    criteria: list[Criterion] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)

    def add(self, assertion: Any, variables: dict[str, Any]) -> None:
        try:
            for item in _convert(assertion, variables):
                self.criteria.append(item) if isinstance(item, Criterion) else self.checks.append(item)
        except RatchetError as reason:
            self.unsupported.append(f"{_describe(assertion)}: {reason}")


def is_assertion_column(column: str) -> bool:
    return column.lower().startswith("__expected")


def from_cell(text: str) -> dict[str, Any]:
    cell = CELL.fullmatch(text.strip())
    kind = cell["type"].lower() if cell else ""
    # A bare word is an assertion only as promptfoo spells it. Before a colon, so is any hyphenated name.
    named = cell and (
        TYPES.fullmatch(cell["type"]) if cell["value"] is None else TYPES.fullmatch(kind) or "-" in kind
    )
    if not cell or not named or kind == "file":
        return {"type": "equals", "value": text.strip() if kind == "file" else text}
    value = (cell["value"] or "").strip()
    many = kind.endswith(("-any", "-all"))
    return {"type": kind, "value": [part.strip() for part in value.split(",")] if many else value}


def _describe(assertion: Any) -> str:
    if not isinstance(assertion, dict):
        return f"the assertion “{trim(as_text(assertion), 60)}”"
    value = trim(as_text(assertion.get("value")), 60)
    return f"the {as_text(assertion.get('type')) or 'untyped'} assertion" + (f" “{value}”" if value else "")


def _convert(assertion: Any, variables: dict[str, Any]) -> list[Check | Criterion]:
    if not isinstance(assertion, dict):
        raise RatchetError("it has no type")
    kind = as_text(assertion.get("type"))
    negate, kind = kind.startswith("not-"), kind.removeprefix("not-")
    if kind in CODE or assertion.get("transform"):
        raise RatchetError("Ratchet never runs code from a file")
    points, value = _weight(assertion.get("weight", 1)), assertion.get("value")
    contains = TEXT_CHECKS.fullmatch(kind)
    values = value if contains and contains["many"] and isinstance(value, list) else [value]
    texts = [_fill(as_text(item), variables) for item in values] or [""]
    if kind in ("llm-rubric", "grade") and not negate and texts[0].strip():
        return [Criterion(texts[0].strip(), points)]
    if contains and contains["many"] == "all" and len(texts) > 1:
        # One check, because promptfoo gives no credit for some of them.
        pattern = r"(?s)\A" + "".join(f"(?=.*{re.escape(text)})" for text in texts)
        check = Check("regex", pattern, points, match_case=not contains["any_case"], negate=negate)
    elif contains:
        check = Check("contains", texts[0], points, 0, not contains["any_case"], negate, texts[1:])
    elif kind == "equals" and isinstance(value, dict | list):
        check = Check("json", texts[0], points, negate=negate)
    elif kind in ("equals", "regex"):
        check = Check(kind, texts[0], points, match_case=True, negate=negate)
    elif kind == "starts-with" and texts[0]:
        check = Check("regex", r"\A" + re.escape(texts[0]), points, match_case=True, negate=negate)
    elif kind == "is-json" and not texts[0]:
        check = Check("json", "", points, negate=negate)
    else:
        raise RatchetError("Ratchet has no such check")
    check.validate()
    return [check]


def _weight(weight: Any) -> float:
    try:
        if (points := float(weight)) > 0:
            return points
    except (TypeError, ValueError):
        pass
    raise RatchetError("its weight is not above 0")


def _fill(text: str, variables: dict[str, Any]) -> str:
    if text.startswith(("file://", "package:")):
        raise RatchetError("it points to another file")
    if re.search(r"\{\{|\{%", VARIABLE.sub("", text)):
        raise RatchetError("its template is more than plain {{variables}}")
    if missing := [name for name in VARIABLE.findall(text) if name not in variables]:
        raise RatchetError(f"the row has no variable called {missing[0]}")
    return VARIABLE.sub(lambda match: as_text(variables[match[1]]), text)


def flatten(test: dict[str, Any]) -> tuple[dict[str, Any], list[Any], list[str]]:
    """Split a test from YAML or JSON into columns, assertions, and settings that cannot be taken."""
    defaults = test.get("defaultTest") or {}
    if not isinstance(defaults, dict):
        raise RatchetError(f"its defaultTest points to another file, {trim(as_text(defaults), 60)}")
    columns: dict[str, Any] = {}
    assertions: list[Any] = []
    for source in (defaults, test):
        variables, asserted = source.get("vars") or {}, source.get("assert") or []
        if not isinstance(variables, dict):
            raise RatchetError(f"its vars point to other files, {trim(as_text(variables), 60)}")
        columns |= {str(name): value for name, value in variables.items()}
        assertions += asserted if isinstance(asserted, list) else [asserted]
    for name, value in columns.items():
        if as_text(value).startswith("file://"):
            raise RatchetError(f"its variable {name} points to another file, {trim(value, 60)}")
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            raise RatchetError(
                f"its variable {name} is a list, which stands for several cases; write each one out"
            )
    if isinstance(metadata := test.get("metadata"), dict):
        columns |= {f"__metadata:{key}": value for key, value in metadata.items()}
    return (
        columns,
        assertions,
        [f"the setting {key}" for key in UNSUPPORTED_KEYS if test.get(key) or defaults.get(key)],
    )
