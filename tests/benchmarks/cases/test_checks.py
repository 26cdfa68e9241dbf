import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases import checks
from benchmarks.cases.checks import Check
from harness import schemas
from harness.errors import RatchetError


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        (Check("equals", "refund"), [" Refund.\n", "REFUND"], ["refund..", "a refund", "refund!"]),
        (Check("equals", "Refund", match_case=True), ["Refund."], ["refund"]),
        (Check("equals", "don’t\xa0know"), ["Don't know"], ["dont know"]),
        (Check("equals", "007"), ["007"], ["7"]),
        (Check("equals", "café", others=["coffee"]), ["cafe\u0301", "Coffee"], ["tea"]),
        (Check("contains", "roll back"), ["Then Roll Back."], ["rollback"]),
        (Check("contains", "sorry", negate=True), ["Done"], ["Sorry!"]),
        (Check("regex", r"^\d{3}$"), ["123"], ["1234"]),
        (
            Check("number", "1234.5", tolerance=0.1),
            ["3 items cost $1,234.60."],
            ["1234.61", "1234.5 or 2", "none"],
        ),
        (Check("number", "-3"), ["It is −3°", "-3.0"], ["3", "5-3"]),
        (Check("number", "42"), ["答案是42。", "4.2e1"], ["v42"]),
        (
            Check("json", '{"a": 1, "b": [2]}'),
            ['```json\n{"b": [2.0], "a": 1}\n```'],
            ['{"a": true, "b": [2]}', "{"],
        ),
        (Check("json", ""), ["[]", "null"], ["NaN", "[" * 100_000]),
    ],
)
def test_what_passes_and_what_fails(check, passing, failing):
    check.validate()
    assert [check.passes(reply) for reply in passing + failing] == [True] * len(passing) + [False] * len(
        failing
    )


@pytest.mark.parametrize(
    "check",
    [
        Check("regex", "("),
        Check("regex", "((a{999}){999}){999}"),
        Check("number", "1,2,5"),
        Check("json", "{"),
        Check("x", "y"),
    ],
)
def test_a_check_that_cannot_work_is_refused(check):
    with pytest.raises(RatchetError):
        check.validate()


def test_a_runaway_regex_is_stopped(monkeypatch):
    monkeypatch.setattr(checks, "REGEX_SECONDS", 0.05)
    with pytest.raises(RatchetError, match="Simplify"):
        Check("regex", r"^(a|aa|a?a)+\1$").passes("a" * 200 + "!")


@given(st.text(min_size=1), st.sampled_from(["equals", "contains"]))
def test_any_text_matches_itself(text, kind):
    assert Check(kind, text).passes(text)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_is_read_from_a_sentence(number):
    assert Check("number", repr(number)).passes(f"The answer is {number!r}.")


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.dictionaries(st.text(), inner),
        max_leaves=6,
    )
)
def test_json_matches_however_it_is_laid_out(value):
    assert Check("json", json.dumps(value)).passes(json.dumps(value, indent=2, sort_keys=True))


def test_a_schemas_patterns_for_keys_work_and_are_stopped_too(monkeypatch):
    monkeypatch.setattr(schemas, "PATTERN_SECONDS", 0.05)
    patterns = {"^n": {"type": "number"}, r"^n\.": {"minimum": 0}, r"^(a|aa|a?a)+\1$": {}}
    check = Check("schema", json.dumps({"patternProperties": patterns, "additionalProperties": False}))
    replies = [{"n.1": 1}, {"n.1": -1}, {"n.1": "one"}, {"m": 1}]
    assert [check.passes(json.dumps(reply)) for reply in replies] == [True, False, False, False]
    assert check.mark('{"m": 1}', {}, (), "[]")["reason"] == "$: 'm' does not match any of the regexes"
    with pytest.raises(RatchetError, match="took more than"):
        check.passes(json.dumps({"a" * 200 + "!": 1}))
