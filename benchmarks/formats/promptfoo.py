"""promptfoo's variables and assertions. Nothing here is ever run as code."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.cases.checks import Check
from benchmarks.cases.rubric import Criterion
from harness.errors import RatchetError
from harness.text import as_text, trim

# Such as "is-json", "contains: Paris" or "similar(0.8): Hello".
CELL = re.compile(
    r"""
    (?P<type> [a-z][a-z0-9-]* )
    (?: \( [\d.]+ \) )?  # a threshold
    (?: : (?P<value> .* ) )?
    """,
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
CODE = {"javascript", "fn", "eval", "python", "ruby", "webhook"}
TEXT_CHECKS = re.compile(r"(?P<any_case>i?)contains(?:-(?P<many>any|all))?")
_SINGLE_TYPES = r"""
    equals | regex | grade | similar | cost | latency | levenshtein | factuality | moderation | classifier
    | bleu | gleu | meteor | guardrails | pi | file | starts-with | rouge-n | g-eval | finish-reason
    | select-best | max-score | word-count | assert-set | answer-relevance | conversation-relevance | trajectory
"""
# Such as "is-json" or "is-valid-openai-tools-call".
_IS_TYPES = r"is- ( json | xml | html | sql | refusal | valid-[a-z-]+ )"
# Such as "contains", "icontains-any" or "llm-rubric".
_TYPE_FAMILIES = r"""
    ( i?contains | llm | search | context | model-graded | perplexity | trace | tool-call )
    ( -[a-z0-9-]+ )?
"""
_CODE_TYPES = "|".join(CODE)
# A cell that starts with none of these is the expected text itself.
TYPES = re.compile(
    rf"(not-)? ( {_SINGLE_TYPES} | {_IS_TYPES} | {_TYPE_FAMILIES} | {_CODE_TYPES} )", re.VERBOSE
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
            item = _convert(assertion, variables)
        except RatchetError as reason:
            self.unsupported.append(f"{_describe(assertion)}: {reason}")
            return
        item = replace(item, name=as_text(assertion.get("metric")).strip())
        if isinstance(item, Criterion):
            self.criteria.append(item)
        else:
            self.checks.append(item)


def is_assertion_column(column: str) -> bool:
    return column.lower().startswith("__expected")


def from_cell(text: str) -> dict[str, Any]:
    cell = CELL.fullmatch(text.strip())
    if not cell:
        return {"type": "equals", "value": text}
    kind = cell["type"].lower()
    if kind == "file":
        return {"type": "equals", "value": text.strip()}
    if not _names_a_type(cell):
        return {"type": "equals", "value": text}
    value = (cell["value"] or "").strip()
    if kind.endswith(("-any", "-all")):
        return {"type": kind, "value": [part.strip() for part in value.split(",")]}
    return {"type": kind, "value": value}


def _names_a_type(cell: re.Match[str]) -> bool:
    """A bare word is an assertion only as promptfoo spells it. Before a colon, so is any hyphenated name."""
    if cell["value"] is None:
        return bool(TYPES.fullmatch(cell["type"]))
    kind = cell["type"].lower()
    return "-" in kind or bool(TYPES.fullmatch(kind))


def _describe(assertion: Any) -> str:
    if not isinstance(assertion, dict):
        return f"the assertion “{trim(as_text(assertion), 60)}”"
    value = trim(as_text(assertion.get("value")), 60)
    kind = as_text(assertion.get("type")) or "untyped"
    if value:
        return f"the {kind} assertion “{value}”"
    return f"the {kind} assertion"


def _convert(assertion: Any, variables: dict[str, Any]) -> Check | Criterion:
    if not isinstance(assertion, dict):
        raise RatchetError("it has no type")
    kind = as_text(assertion.get("type"))
    negate = kind.startswith("not-")
    kind = kind.removeprefix("not-")
    if kind in CODE or assertion.get("transform"):
        raise RatchetError("Ratchet never runs code from a file")
    points = _weight(assertion.get("weight", 1))
    value = assertion.get("value")

    contains = TEXT_CHECKS.fullmatch(kind)
    if contains:
        check = _contains_check(contains, value, variables, points, negate=negate)
    else:
        text = _fill(as_text(value), variables)
        if kind in ("llm-rubric", "grade") and not negate and text.strip():
            return Criterion(text.strip(), points)
        check = _other_check(kind, value, text, points, negate=negate)
    check.validate()
    return check


def _contains_check(
    kind: re.Match[str], value: Any, variables: dict[str, Any], points: float, *, negate: bool
) -> Check:
    if kind["many"] and isinstance(value, list):
        texts = [_fill(as_text(item), variables) for item in value] or [""]
    else:
        texts = [_fill(as_text(value), variables)]
    match_case = not kind["any_case"]
    if kind["many"] == "all" and len(texts) > 1:
        # One check, because promptfoo gives no credit for some of them.
        pattern = r"(?s)\A" + "".join(f"(?=.*{re.escape(text)})" for text in texts)
        return Check("regex", pattern, points, match_case=match_case, negate=negate)
    return Check("contains", texts[0], points, match_case=match_case, negate=negate, others=texts[1:])


def _other_check(kind: str, value: Any, text: str, points: float, *, negate: bool) -> Check:
    if kind == "equals" and isinstance(value, dict | list):
        return Check("json", text, points, negate=negate)
    if kind in ("equals", "regex"):
        return Check(kind, text, points, match_case=True, negate=negate)
    if kind == "starts-with" and text:
        return Check("regex", r"\A" + re.escape(text), points, match_case=True, negate=negate)
    if kind == "is-json" and not text:
        return Check("json", "", points, negate=negate)
    if kind == "is-json" and isinstance(value, dict):
        return Check("schema", text, points, negate=negate)
    raise RatchetError("Ratchet has no such check")


def _weight(weight: Any) -> float:
    with suppress(TypeError, ValueError):
        points = float(weight)
        if points > 0:
            return points
    raise RatchetError("its weight is not above 0")


def _fill(text: str, variables: dict[str, Any]) -> str:
    if text.startswith(("file://", "package:")):
        raise RatchetError("it points to another file")
    if re.search(r"\{\{|\{%", VARIABLE.sub("", text)):
        raise RatchetError("its template is more than plain {{variables}}")
    for name in VARIABLE.findall(text):
        if name not in variables:
            raise RatchetError(f"the row has no variable called {name}")
    return VARIABLE.sub(lambda match: as_text(variables[match[1]]), text)


def flatten(test: dict[str, Any]) -> tuple[dict[str, Any], list[Any], list[str]]:
    """Split a test from YAML or JSON into columns, assertions, and settings that cannot be taken."""
    defaults = test.get("defaultTest") or {}
    if not isinstance(defaults, dict):
        raise RatchetError(f"its defaultTest points to another file, {trim(as_text(defaults), 60)}")
    columns: dict[str, Any] = {}
    assertions: list[Any] = []
    for source in (defaults, test):
        variables = source.get("vars") or {}
        if not isinstance(variables, dict):
            raise RatchetError(f"its vars point to other files, {trim(as_text(variables), 60)}")
        columns |= {str(name): value for name, value in variables.items()}
        asserted = source.get("assert") or []
        if isinstance(asserted, list):
            assertions += asserted
        else:
            assertions.append(asserted)
    _check_variables(columns)
    metadata = test.get("metadata")
    if isinstance(metadata, dict):
        columns |= {f"__metadata:{key}": value for key, value in metadata.items()}
    unsupported = [f"the setting {key}" for key in UNSUPPORTED_KEYS if test.get(key) or defaults.get(key)]
    return columns, assertions, unsupported


def _check_variables(variables: dict[str, Any]) -> None:
    for name, value in variables.items():
        if as_text(value).startswith("file://"):
            raise RatchetError(f"its variable {name} points to another file, {trim(value, 60)}")
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            raise RatchetError(
                f"its variable {name} is a list, which stands for several cases; write each one out"
            )
