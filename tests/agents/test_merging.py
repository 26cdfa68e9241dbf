import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.files import CONFIG, PROMPT, model_settings, new_files
from agents.merging import MOST_LINES, Merge, Settlement, lost_lines


def merge(base, current, changed, answers=None):
    return Merge({PROMPT: base}, {PROMPT: current}, {PROMPT: changed}, Settlement(answers or {}))


@pytest.mark.parametrize(
    ("base", "current", "changed", "merged"),
    [
        ("a", "a\nb", "a\nc", "a\nb\nc"),
        ("a\n", "a\nb\n", "a\nc", "a\nb\nc\n"),
        ("a", "a\n\nb", "a\n\nc", "a\n\nb\n\nc"),
        ("a", "a\nb", "a\nb\nc", "a\nb\nc"),
        ("a", "a\nb\nc", "a\nc", "a\nb\nc"),
        ("a\r\nb\r\nc\r\n", "A\nb\nc", "a\nb\nC", "A\nb\nC"),
        ("a\nb\nc", "b\nc", "a\nb\nc\nd", "b\nc\nd"),
    ],
)
def test_changes_that_merge(base, current, changed, merged):
    found = merge(base, current, changed)
    assert (found.files, found.conflicts) == ({PROMPT: merged}, [])


def test_an_answer_settles_only_the_lines_that_it_was_given_for():
    [conflict] = merge("a", "b", "c").conflicts
    assert merge("a", "b", "c", {conflict.key: "changed"}).files == {PROMPT: "c"}
    assert merge("a", "d", "c", {conflict.key: "changed"}).conflicts


def test_two_settings_merge_and_one_that_both_set_does_not():
    base, warm = new_files("Hi"), new_files("Hi", temperature=1)
    both = Merge(base, warm, new_files("Hi", max_tokens=5))
    assert not both.conflicts and model_settings(both.files) == {"temperature": 1, "max_tokens": 5}
    assert [conflict.path for conflict in Merge(base, warm, new_files("Hi", temperature=0)).conflicts] == [
        CONFIG
    ]


def test_a_file_is_removed_unless_the_other_side_changed_it():
    assert Merge({"a": "1"}, {"a": "1", "b": "2"}, {}).files == {"b": "2"}
    [conflict] = Merge({"a": "1"}, {"a": "1\n2"}, {}).conflicts
    assert Merge({"a": "1"}, {"a": "1\n2"}, {}, Settlement({conflict.key: "changed"})).files == {}


def test_a_very_long_file_is_one_conflict():
    base = "a\nb\n" * MOST_LINES
    assert len(merge(base, f"c\n{base}", f"{base}d").conflicts) == 1


@st.composite
def edits(draw, side):
    """Of six numbered lines: each may go, and may get a new line after it."""
    lines = []
    for number in range(6):
        if draw(st.integers(0, 4)):
            lines.append(f"line {number}")
        if not draw(st.integers(0, 3)):
            lines.append(f"{side} {number}")
    return lines


@given(edits("ours"), edits("theirs"))
def test_a_clean_merge_has_what_either_added_and_nothing_that_either_removed(ours, theirs):
    base = [f"line {number}" for number in range(6)]
    found = merge(*map("\n".join, (base, ours, theirs)))
    if found.conflicts:
        assert all(conflict.current != conflict.changed for conflict in found.conflicts)
    else:
        removed = {*base} - {*ours} | {*base} - {*theirs}
        assert sorted(found.files[PROMPT].splitlines()) == sorted({*ours, *theirs} - removed)
        lost = lost_lines({PROMPT: "\n".join(ours)}, found.files)
        assert {line for _, line in lost} == {*ours} & removed


def test_a_line_that_one_removed_and_the_other_moved_is_a_conflict():
    assert merge("One.\nTwo.\nAlways refund.", "One.\nTwo.", "Always refund.\nOne.\nTwo.").conflicts


def test_a_line_that_both_added_among_others_is_not_doubled():
    assert merge("a", "a\nX\nNever refund.", "a\nNever refund.\nY").conflicts
