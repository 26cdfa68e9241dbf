"""A promptfoo file's tests, written out one by one: with $ref, scenarios, lists of values and files undone."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from benchmarks.cases.rubric import MOST_ITEMS
from benchmarks.formats import columns, promptfoo, promptfoo_templates
from benchmarks.formats.grids import Row
from benchmarks.formats.limits import TooLarge
from benchmarks.formats.promptfoo_files import Folder, is_pointer
from benchmarks.formats.references import References
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import as_text, storable

Test = dict[str, Any]

USED_KEYS = ("tests", "scenarios", "defaultTest", "prompts")


def is_config(document: Any) -> bool:
    if isinstance(document, list):
        return any(isinstance(item, dict) and (item.keys() & {"assert", "$ref"}) for item in document)
    if not isinstance(document, dict):
        return False
    tests = document.get("tests")
    if isinstance(tests, str) or ("defaultTest" in document and "tests" in document):
        return True
    if isinstance(tests, dict):
        return "$ref" in tests
    if isinstance(tests, list):
        return (
            bool(document.keys() & {"prompts", "scenarios"})
            or is_config(tests)
            or any(map(is_pointer, tests))
        )
    scenarios = _listed(document.get("scenarios"))
    return any(is_pointer(item) or (isinstance(item, dict) and "config" in item) for item in scenarios)


def is_test(values: dict[str, Any]) -> bool:
    return "assert" in values or any(map(promptfoo.is_assertion_column, values))


class Config:
    def __init__(self, document: Any, name: str, files: Folder) -> None:
        references = References(document, name)
        document = references.followed()
        self.document = document if isinstance(document, dict) else {"tests": document}
        self.pointed_to = references.keys
        self.name = name
        self.files = files

    def unused(self) -> list[str]:
        return [
            storable(str(key)) for key in self.document if key not in USED_KEYS and key not in self.pointed_to
        ]

    def prompt(self) -> tuple[list[Message], list[str]]:
        """The first of its prompts, and what to know about them."""
        if not self.document.get("prompts"):
            return [], []
        try:
            prompts = promptfoo_templates.read_prompts(self.document["prompts"], self.files)
            first = promptfoo_templates.messages_of(prompts[0] if prompts else "")
        except TooLarge:
            raise
        except RatchetError as reason:
            why = str(reason).rstrip(".")
            return [], [
                f"The file's prompt is not used, since {why}. The agent gets the variables without it."
            ]
        if len(prompts) > 1:
            return first, [f"Only the first of the file's {len(prompts)} prompts is used."]
        return first, []

    def rows(self) -> Iterator[Row]:
        try:
            defaults = self._mapping(self.document.get("defaultTest") or {}, "its defaultTest")
            if len(_listed(defaults.get("assert"))) > MOST_ITEMS:
                raise RatchetError(f"its defaultTest has more than the limit of {MOST_ITEMS} assertions")
            for row in self._written_rows():
                with_defaults = row.values | {"defaultTest": defaults} if defaults else row.values
                yield from cases_in(Row(row.place, with_defaults), self.files)
        except TooLarge:
            raise
        except RatchetError as reason:
            raise RatchetError(f"{self.name} cannot be imported: {str(reason).rstrip('.')}.") from None

    def _written_rows(self) -> Iterator[Row]:
        yield from self._tests(self.document.get("tests"), "item")
        scenarios = [each for item in _listed(self.document.get("scenarios")) for each in self._each(item)]
        for number, scenario in enumerate(scenarios, 1):
            scenario = self._mapping(scenario, "each scenario")
            settings = [each for item in _listed(scenario.get("config")) for each in self._each(item)]
            for position, setting in enumerate(settings, 1):
                shared = self._mapping(setting, "each config of a scenario")
                for row in self._tests(scenario.get("tests") or [{}], "test"):
                    yield Row(
                        f"scenario {number}, config {position}, {row.place}", _merged(shared, row.values)
                    )

    def _tests(self, given: Any, unit: str) -> Iterator[Row]:
        for number, test in enumerate(_listed(given), 1):
            if not isinstance(test, str):
                if test is not None:
                    yield Row(f"{unit} {number}", self._mapping(test, f"{unit} {number}"))
                continue
            for path in self.files.paths(test):
                for row in self.files.rows(path):
                    is_nested = row.values.keys() & {"vars", "assert"}
                    values = row.values if is_nested else promptfoo.test_from_columns(row.values)
                    yield Row(storable(f"{path.name}, {row.place}"), values)

    def _each(self, item: Any) -> list[Any]:
        if not is_pointer(item):
            return [item]
        return [each for path in self.files.paths(item) for each in _listed(self.files.content(path))]

    def _mapping(self, value: Any, what: str) -> Test:
        value = self.files.loaded(value)
        if not isinstance(value, dict):
            raise RatchetError(f"{what} must have named fields, such as vars and assert")
        return {storable(str(key)).strip(): item for key, item in value.items()}


def _merged(shared: Test, test: Test) -> Test:
    merged = shared | test | {"assert": _listed(shared.get("assert")) + _listed(test.get("assert"))}
    for key in ("vars", "options", "metadata"):
        if isinstance(shared.get(key), dict) and isinstance(test.get(key), dict):
            merged[key] = shared[key] | test[key]
    return merged


def cases_in(row: Row, files: Folder) -> Iterator[Row]:
    """A variable that is a list of texts, or that matches several files, makes a case for each."""
    try:
        for values in _written_out(row.values, files):
            yield Row(row.place, values)
    except TooLarge:
        raise
    except RatchetError as reason:
        yield Row(row.place, {}, str(reason))


def _written_out(test: Test, files: Folder) -> Iterator[Test]:
    if any(map(promptfoo.is_assertion_column, test)):
        yield {column: _cell(column, cell, files) for column, cell in test.items()}
        return
    defaults = test.get("defaultTest")
    if isinstance(defaults, dict):
        test = test | {"defaultTest": _with_assertions_read(defaults, files) | {"vars": {}}}
    else:
        defaults = {}
    test = _with_assertions_read(test, files)
    variables = _variables(defaults.get("vars"), files) | _variables(test.get("vars"), files)
    if _has_own_input(test):
        yield test | {"vars": variables} if variables else test
        return
    expands = not promptfoo.options_of(test).get("disableVarExpansion")
    alternatives = [_alternatives(value, files, expands) for value in variables.values()]
    for values in product(*alternatives):
        yield test | {"vars": dict(zip(variables, values, strict=True))}


def _has_own_input(test: Test) -> bool:
    """Then it is one of our rows with assertions, whose variables are as they are written."""
    return any(columns.is_input_or_answer(key) for key in test if key != "prompt")


def _cell(column: str, cell: Any, files: Folder) -> Any:
    if is_pointer(cell) and not column.startswith("__"):
        files.loaded(cell)
        return files.variable(files.paths(cell)[0])
    return cell


def _variables(given: Any, files: Folder) -> dict[Any, Any]:
    if not given or isinstance(given, dict):
        return given or {}
    found: dict[Any, Any] = {}
    for pointer in _listed(given):
        for path in files.paths(as_text(pointer)):
            content = files.content(path)
            if not isinstance(content, dict):
                raise RatchetError(f"its vars, {path.name}, must have a name for each value")
            found |= content
    return found


def _alternatives(value: Any, files: Folder, expands: bool) -> list[Any]:
    is_several = expands and isinstance(value, list) and value and isinstance(value[0], str)
    found = []
    for item in value if is_several else [value]:
        if is_pointer(item):
            found += [files.variable(path) for path in files.paths(item)]
        else:
            found.append(item)
    return found


def _with_assertions_read(test: Test, files: Folder) -> Test:
    if "assert" not in test:
        return test
    assertions = []
    for item in _listed(test["assert"]):
        assertions += [_with_value_read(assertion, files) for assertion in _listed(files.loaded(item))]
    return test | {"assert": assertions}


def _with_value_read(assertion: Any, files: Folder) -> Any:
    """One whose file cannot be read says why, and costs only itself."""
    if not isinstance(assertion, dict) or not any(map(is_pointer, _listed(assertion.get("value")))):
        return assertion
    value = assertion["value"]
    try:
        return assertion | {
            "value": [*map(files.loaded, value)] if isinstance(value, list) else files.loaded(value)
        }
    except TooLarge:
        raise
    except RatchetError as reason:
        return assertion | {promptfoo.UNREADABLE: str(reason)}


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
