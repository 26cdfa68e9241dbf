import re

import pytest

from agents.proposals.guards import phrases
from agents.proposals.guards.patterns import (
    details,
    drafts,
    experiments,
    loose_score_talk,
    other_languages,
    playing,
    score_talk,
    verdicts,
)
from agents.proposals.guards.patterns.syntax import DECLARATIONS, Phrase
from agents.proposals.guards.reading import Sentence, phrase

MATCHED_IN_FULL = [details.IDENTIFIER, details.STANDARD, drafts.SHORT_LABEL]


def letters(text):
    return Sentence("AGENTS.md", 0, text).letters[0]


def branches(kind):
    return [
        pytest.param(declaration.pattern, branch, id=name)
        for declaration in DECLARATIONS
        if isinstance(declaration.pattern, kind)
        for name, branch in declaration.branches.items()
    ]


@pytest.mark.parametrize(("whole", "branch"), branches(Phrase))
def test_a_phrase_matches_its_example(whole, branch):
    assert Phrase(branch.pattern).search(letters(branch.example))
    assert whole.search(letters(branch.example))


@pytest.mark.parametrize(("whole", "branch"), branches(re.Pattern))
def test_a_regex_matches_its_example(whole, branch):
    match = re.fullmatch if whole in MATCHED_IN_FULL else re.search
    assert match(branch.pattern, branch.example, whole.flags)
    assert match(whole, branch.example)


def test_no_pattern_matches_empty_text():
    # A stray | at the end of a branch would match everything, its example included.
    assert not [declaration for declaration in DECLARATIONS if declaration.pattern.search("")]


@pytest.mark.parametrize("module", [experiments, loose_score_talk, other_languages, playing, score_talk])
def test_every_rule_that_is_written_is_in_use(module):
    in_use = [rule.pattern for rule in phrases.RULES] + [phrases.OTHERS]
    written = {name: value for name, value in vars(module).items() if isinstance(value, Phrase)}
    assert not [name for name, pattern in written.items() if pattern not in in_use]


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("pass_rate", "Pass-Rate", True),
        ("pass_rate", "pass rates", True),
        ("pass_rate_", "pass rates", False),
        ("pass_rate", "bypass rate", False),
        ("pass_rate", "passrate", False),
        ("pass_rate", "mindthepassratetoday", True),
        ("aim ~ marks", "aim for top marks", True),
        ("aim ~ marks", "aim marks", True),
        ("aim ~ marks", "aim for remarks", False),
        ("aim ~ marks", "aim " + "very " * 12 + "marks", False),
        ("top_  # a comment\n marks", "top marks", True),
    ],
)
def test_edges_gaps_and_layout_in_a_phrase(pattern, text, matches):
    assert bool(Phrase(pattern).search(letters(text))) == matches


def test_a_one_line_phrase_has_spaces_for_edges_and_keeps_its_groups():
    pattern = phrase("aim~(top|full) marks ")
    assert pattern.search(letters("Aim for full marks."))[1] == "Full"
    assert not pattern.search(letters("Aim for top marksmen."))


@pytest.mark.parametrize("text", ['"tool_efficiency": 9', "'tool efficiency': {", '"criterion_2": 1'])
def test_a_dimension_with_a_mark_is_a_json_score(text):
    assert verdicts.json_score(["tool efficiency"]).search(text)
