"""promptfoo's variables and assertions. Nothing here is ever run as code."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import LONGEST_CASE, TooLong
from benchmarks.cases.rubric import Criterion
from benchmarks.formats import promptfoo_templates as templates
from benchmarks.formats.promptfoo_templates import VARIABLE as VARIABLE
from harness.errors import RatchetError
from harness.text import as_text, trim

# Such as "is-json", "contains: Paris" or "similar(0.8): Hello".
CELL = re.compile(
    r"""
    (?P<type> [a-z][a-z0-9-]* )
    (?: \( [\d.]+ \) )?  # a threshold
    (?: : (?P<value> .* ) )?
    """,
    re.DOTALL | re.VERBOSE,
)
CODE = {"javascript", "fn", "eval", "python", "ruby", "webhook"}
TEXT_CHECKS = re.compile(r"(?P<any_case>i?)contains(?:-(?P<many>any|all))?")
# promptfoo 0.121's own. A cell that starts with none of them, spelt just so, is the expected text itself.
TYPES = re.compile(
    r"""
    (not-)?
    ( i?contains (-any | -all)? | (contains | is) - (html | json | sql | xml)
    | is-refusal | is-valid- (function | openai-function | openai-tools) -call
    | (agent | llm | search) -rubric | model-graded- (closedqa | factuality)
    | (answer | context | conversation) -relevance | context- (faithfulness | recall)
    | trace- (error-spans | span-count | span-duration) | trajectory | tool-call-f1 | skill-used
    | equals | regex | starts-with | word-count | finish-reason | cost | latency | perplexity (-score)?
    | similar | levenshtein | bleu | gleu | meteor | rouge-n | g-eval | factuality | pi
    | classifier | moderation | guardrails | javascript | python | ruby | webhook
    )
    """,
    re.VERBOSE,
)
# These are types only before a colon.
_PREFIXES = ("grade:", "fn:", "eval:")
# One of several values in a text: in double quotes, or up to the next comma.
_FIELD = re.compile(
    r"""
    [\s,]*+
    (?: " (?P<quoted> (?: \\["\\] | "" | [^"] )*+ ) " \s*+ (?= , | \Z )
      | (?P<bare> [^",] [^,]*+ )
      | \Z
    )
    """,
    re.VERBOSE,
)
_ESCAPED = re.compile(r'\\(["\\])|"(")')
# Keys of a test that change how it is run or marked.
UNSUPPORTED_KEYS = ("threshold", "options", "provider", "providerOutput", "assertScoringFunction")
# The options that Ratchet follows, and those that only say how or by which model to run a test.
HARMLESS_OPTIONS = ("disableVarExpansion", "disableDefaultAsserts", "provider", "runSerially")
# Our own key on an assertion: why the file that it points to could not be read.
UNREADABLE = "ratchet: unreadable"
_USED_KEYS = ("vars", "assert", "metadata", "defaultTest", *UNSUPPORTED_KEYS)
# How often variables that name each other are filled in, as in promptfoo.
_PASSES = 5


@dataclass
class Assertions:
    checks: list[Check] = field(default_factory=list)
    criteria: list[Criterion] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)

    def add(self, assertion: Any, variables: dict[str, Any]) -> None:
        try:
            item = _convert(assertion, variables)
        except TooLong:
            raise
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
    text = text.strip()
    cell = CELL.fullmatch(text)
    if not cell or not (TYPES.fullmatch(cell["type"]) or text.startswith(_PREFIXES)):
        return {"type": "equals", "value": text}
    kind = cell["type"]
    value = (cell["value"] or "").strip()
    if kind.endswith(("-any", "-all")):
        with suppress(RatchetError):
            return {"type": kind, "value": split_values(value)}
    return {"type": kind, "value": value}


def split_values(text: str) -> list[str]:
    """Such as red, "1,000", "a ""quoted"" word"."""
    values = []
    position = 0
    while position < len(text):
        field = _FIELD.match(text, position)
        if field is None:
            raise RatchetError("a quoted value in it is not closed, or is not followed by a comma")
        if field["quoted"] is not None:
            values.append(_ESCAPED.sub(r"\1\2", field["quoted"]))
        elif field["bare"]:
            values.append(field["bare"].strip())
        position = field.end()
    return values


def test_from_columns(values: dict[str, Any]) -> dict[str, Any]:
    """A row of promptfoo's CSV, as its YAML would have it."""
    test: dict[str, Any] = {"vars": {}, "assert": assertions_in(values), "metadata": {}}
    for column, cell in values.items():
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif column.startswith("__metadata:"):
            test["metadata"][column.removeprefix("__metadata:")] = cell
        elif cell and column.startswith(("__prefix", "__suffix", "__config:")):
            test.setdefault("options", {})[column[2:]] = cell
        elif cell and column != "__metric" and not is_assertion_column(column):
            test[column[2:]] = cell
    return test


def assertions_in(values: dict[str, Any]) -> list[dict[str, Any]]:
    cells = [as_text(cell) for column, cell in values.items() if is_assertion_column(column)]
    named = {"metric": values["__metric"]} if values.get("__metric") else {}
    return [from_cell(cell) | named for cell in cells if cell.strip()]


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
    if UNREADABLE in assertion:
        raise RatchetError(as_text(assertion[UNREADABLE]))
    points = _weight(assertion.get("weight", 1))
    value = assertion.get("value")

    contains = TEXT_CHECKS.fullmatch(kind)
    if contains:
        check = _contains_check(contains, _texts(contains, value, variables))
    else:
        text = as_text(value) if isinstance(value, dict | list) else _fill(as_text(value), variables)
        if kind in ("llm-rubric", "grade") and not negate and text.strip():
            return _criterion(assertion, text.strip(), points)
        check = _other_check(kind, value, text)
    check = replace(check, points=points, negate=negate, exact=True)
    check.validate()
    return check


def _criterion(assertion: dict[str, Any], text: str, points: float) -> Criterion:
    if assertion.get("rubricPrompt"):
        raise RatchetError("it has its own rubricPrompt, and Ratchet's judge has a skill instead")
    with suppress(TypeError, ValueError, OverflowError):
        threshold = float(assertion.get("threshold") or 0)
        if 0 <= threshold <= 1:
            return Criterion(text, points, threshold=threshold)
    raise RatchetError("its threshold is not from 0 to 1")


def _texts(kind: re.Match[str], value: Any, variables: dict[str, Any]) -> list[str]:
    if isinstance(value, dict) or (isinstance(value, list) and not kind["many"]):
        raise RatchetError("its value is not a text")
    if isinstance(value, list):
        return [_fill(as_text(item), variables) for item in value] or [""]
    text = _fill(as_text(value), variables)
    return (split_values(text) or [""]) if kind["many"] else [text]


def _contains_check(kind: re.Match[str], texts: list[str]) -> Check:
    match_case = not kind["any_case"]
    if kind["many"] == "all" and len(texts) > 1:
        # One check, because promptfoo gives no credit for some of them.
        return Check("contains_all", as_text(texts), match_case=match_case)
    return Check("contains", texts[0], match_case=match_case, others=texts[1:])


def _other_check(kind: str, value: Any, text: str) -> Check:
    if kind == "equals" and isinstance(value, dict | list):
        return Check("json", text)
    if kind in ("equals", "regex"):
        return Check(kind, text, match_case=True)
    if kind == "starts-with":
        return Check("starts_with", text, match_case=True)
    if kind == "is-json" and not text:
        return Check("json", "")
    if kind == "is-json" and isinstance(value, dict):
        return Check("schema", text)
    raise RatchetError("Ratchet has no such check")


def _weight(weight: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        points = float(weight)
        if points > 0:
            return points
    raise RatchetError("its weight is not above 0")


def _fill(text: str, variables: dict[str, Any]) -> str:
    if text.startswith(("file://", "package:")):
        raise RatchetError("it points to another file")
    if not templates.is_plain(text):
        raise RatchetError("its template is more than plain {{variables}}")
    return templates.fill(text, variables)


def options_of(test: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for source in (test.get("defaultTest"), test):
        if isinstance(source, dict) and isinstance(source.get("options"), dict):
            options |= source["options"]
    return options


def flatten(test: dict[str, Any]) -> tuple[dict[str, Any], list[Any], list[str]]:
    """Split a test from YAML or JSON into columns, assertions, and settings that cannot be taken."""
    defaults = test.get("defaultTest") or {}
    if not isinstance(defaults, dict):
        raise RatchetError(f"its defaultTest points to another file, {trim(as_text(defaults), 60)}")
    options = options_of(test)
    if options.get("disableDefaultAsserts"):
        defaults = defaults | {"assert": []}
    variables: dict[str, Any] = {}
    beside: dict[str, Any] = {}
    assertions: list[Any] = []
    for source in (defaults, test):
        given = source.get("vars") or {}
        if not isinstance(given, dict):
            raise RatchetError(f"its vars point to other files, {trim(as_text(given), 60)}")
        variables |= {str(name): value for name, value in given.items()}
        asserted = source.get("assert") or []
        assertions += asserted if isinstance(asserted, list) else [asserted]
        beside |= {f"__{key}": value for key, value in source.items() if key not in _USED_KEYS}
        if isinstance(source.get("metadata"), dict):
            beside |= {f"__metadata:{key}": value for key, value in source["metadata"].items()}
    beside |= {f"__options.{key}": True for key in ("provider", "runSerially") if key in options}
    settings = [key for key in UNSUPPORTED_KEYS if key != "options" and (test.get(key) or defaults.get(key))]
    settings += [f"options.{key}" for key, value in options.items() if value and key not in HARMLESS_OPTIONS]
    return resolved(variables) | beside, assertions, [f"the setting {key}" for key in settings]


def resolved(variables: dict[str, Any]) -> dict[str, Any]:
    """With the variables that they name themselves filled in, and without a last line end."""
    found = dict(variables)
    for name, value in variables.items():
        if isinstance(value, str) and value.startswith(("file://", "package:")):
            raise RatchetError(f"its variable {name} points to another file, {trim(value, 60)}")
        if isinstance(value, str):
            found[name] = value.removesuffix("\n")
    room = _PASSES * LONGEST_CASE
    for _ in range(_PASSES):
        for name, value in found.items():
            named = set(templates.names_in(value)) if isinstance(value, str) and "{{" in value else set()
            if named and name not in named and named <= found.keys():
                found[name] = templates.fill(value, found, absent="")
                room -= len(found[name])
            if room < 0:
                raise TooLong("its variables fill each other past the limit of a case")
    return found
