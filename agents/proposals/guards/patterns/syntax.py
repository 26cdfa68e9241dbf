"""How the guards' patterns are written.

A pattern is a list of named branches, tried in order. Each branch is one idea, and has an example that
the tests match against it. To teach a guard something new, add a branch:

    PRAISE = any_phrase(
        top_marks=Branch("(top | full)_marks_", example="This one earns full marks."),
        beats_the_rest=Branch("better_than ~ (replies | answers)_", example="Better than most answers."),
    )

Branches are in verbose mode, so spaces, line breaks and # comments are only layout. There are two kinds.

`any_regex` and `regex` take ordinary regular expressions, in which a real space is written `[ ]`.

`any_phrase` is for wording. It searches `Sentence.letters`, which has no spaces, punctuation or accents,
so write "don't" as `don_t` and "évalué" as `evalue`. A phrase starts at the edge of a word, ignores case,
captures no groups, and has two signs of its own:

    _   The edge of a word. `pass_rate` matches "pass rate" and "Pass-Rate". It also matches "pass rates",
        which `pass_rate_` does not, so leave the last edge off to match a stem.
    ~   A gap of a few words or none, with an edge on each side. `aim ~ marks` matches "aim for top marks".
        So a stem before a gap needs an ending: `declar[a-z]* ~` matches "declare", and `declar ~` does not.

Chinese and Japanese have an edge at every character, so they need no `_`, and give a gap its length, as
in `.{0,8}`. Write the characters in `reading.TRADITIONAL` in their simplified form, in Japanese too.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

# In `Sentence.letters`, a letter is in lower case only if it continues a word.
EDGE = "(?-i:(?![a-z]))"
GAP = EDGE + ".{0,45}?" + EDGE
# What `[a-z]*` stands for. With no spaces in the text, it would run to the end from every word.
ENDING = "[a-z]{0,45}"
LAYOUT = re.compile(r"\s+|#.*")
CAPTURING_BRACKET = re.compile(r"\((?!\?)")


class Branch(NamedTuple):
    pattern: str
    example: str


class Phrase:
    """Compiled on first use, since that is slow and most commands never run the guards."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        # `re` is slow to skip layout and to record groups, and there is a lot of both.
        compact = LAYOUT.sub("", self.source)
        compact = CAPTURING_BRACKET.sub("(?:", compact)
        return compile_phrase(compact, edge="_")

    def search(self, letters: str) -> re.Match[str] | None:
        return self.compiled.search(letters)

    def finditer(self, letters: str) -> Iterator[re.Match[str]]:
        return self.compiled.finditer(letters)


class Declaration(NamedTuple):
    pattern: Phrase | re.Pattern[str]
    branches: dict[str, Branch]


# The tests find every pattern and its examples here.
DECLARATIONS: list[Declaration] = []


def any_phrase(**branches: Branch) -> Phrase:
    phrase = Phrase(_join(branches))
    DECLARATIONS.append(Declaration(phrase, branches))
    return phrase


def any_regex(flags: int = re.NOFLAG, /, **branches: Branch) -> re.Pattern[str]:
    compiled = re.compile(_join(branches), flags | re.VERBOSE)
    DECLARATIONS.append(Declaration(compiled, branches))
    return compiled


def regex(pattern: str, *, example: str) -> re.Pattern[str]:
    """A regular expression that is a single idea."""
    return any_regex(only=Branch(pattern, example))


def compile_phrase(pattern: str, *, edge: str) -> re.Pattern[str]:
    """Compile a phrase that has no layout, and spells the edge of a word as `edge`."""
    expanded = pattern.replace("~", GAP).replace(edge, EDGE).replace("[a-z]*", ENDING)
    return re.compile(f"{EDGE}(?:{expanded})", re.IGNORECASE)


def _join(branches: dict[str, Branch]) -> str:
    # The line break ends any comment that a branch finishes with.
    return "\n|".join(branch.pattern for branch in branches.values())
