"""Which choices of a multiple-choice question a reply picks. Each is known by its letter."""

import re
from collections.abc import Sequence
from functools import cached_property
from string import ascii_uppercase as LETTERS

from benchmarks.cases import wording
from harness.errors import RatchetError
from harness.text import trim

Picked = frozenset[str]

LONGEST_PICK = 2000
_MARKS = re.compile(r"[*_`$]")
_BOLD_LETTER = re.compile(r"\*\*([A-Z])\*\*")
_NOUN = r"(?i: option | choice | letter ) s? [ ]"
_LETTER = rf"(?: {_NOUN} )? [(\[]? [A-Za-z] [)\]]?"
_AND = r"(?: [ ]? [,;&/+、\n] [ ]? (?: and[ ] )? | [ ] (?: and[ ] )? )"
# Such as "b", "(B)", "Option B" or "A, B, and D".
LETTER_LIST = re.compile(rf"{_LETTER} (?: {_AND} {_LETTER} ){{0,25}}", re.VERBOSE)
_LONE_LETTER = re.compile(r"\b[A-Za-z]\b")
# Such as "B) tin", "(B)", "option B" or, at the start of a line, "B. tin".
LABEL = re.compile(
    rf"""
      (?<! [\w(] ) [(\[]? ([A-Z]) [)\]]
    | \b {_NOUN} ([A-Z]) \b
    | ^ [ -]{{0,4}} ([A-Za-z]) (?: \) | [.:] (?!\S) | [ ]-[ ] | [ ](?=\() )
    """,
    re.MULTILINE | re.VERBOSE,
)
# Such as "B is correct", "A and C, because" or "B. Tin is a metal", but not "A saw".
_LEADING_LETTERS = re.compile(
    rf"(?P<letters> [A-Z] (?: {_AND} [A-Z] ){{0,25}} ) (?: [,.] [ ] | [ ] (?: is | are | because | since | as ) \b )",
    re.VERBOSE,
)
# Such as "I pick B." or "it must be **B**".
_CLOSING_LETTER = re.compile(r"\b(?:is|be|it's|choose|pick|select|with|say):? ([A-Z])[.!]?\Z")
_STATED_LETTER = re.compile(r"([B-HJ-Z])[ ,.;](?! ?(?:or|and)\b)")
_TAKEN_BACK = re.compile(r"\A ?(?:not|wrong|incorrect)\b|\b(?:but|however)\b")
# What may stand between the picks of a list, or of a hedge.
_LISTING = re.compile(r"\A[ ,;&.]{0,4}(?:and )?\Z|\bor\b|\A[^\n]{0,2000}\n\Z")
_DOUBT = re.compile(r"\b(?:not|no|neither|never|except|or|incorrect|wrong)\b|n['’]t\b", re.IGNORECASE)


def letters_in(text: str) -> Picked:
    """Nothing, unless the text is only letters, such as "(B)", "A, C" or "AC"."""
    text = _MARKS.sub("", wording.undecorated(text))
    if LETTER_LIST.fullmatch(text):
        return frozenset(letter.upper() for letter in _LONE_LETTER.findall(text))
    is_run = text.isascii() and text.isalpha() and text.isupper() and list(text) == sorted(set(text))
    return frozenset(text if is_run else "")


def validate(value: str, choices: Sequence[str]) -> None:
    letters = letters_in(value)
    if not letters:
        raise RatchetError(f"“{trim(value, 60)}” is not a choice. Give its letter, or several, as in A, C.")
    if len(choices) > len(LETTERS):
        raise RatchetError(f"A question may have at most {len(LETTERS)} choices.")
    if choices and not letters <= set(LETTERS[: len(choices)]):
        raise RatchetError(f"There is no choice {max(letters)}. The last is {LETTERS[len(choices) - 1]}.")


def spelt_out(value: str, choices: Sequence[str]) -> str:
    letters = letters_in(value)
    return "; ".join(
        trim(text, 60) for letter, text in zip(LETTERS, choices, strict=False) if letter in letters
    )


def picked(reply: str, choices: Sequence[str] = ()) -> Picked:
    """What it boxes or announces, else what it opens or closes with, else all that it mentions."""
    reader = _Reader(choices)
    reply = wording.plain_characters(reply).replace("\r\n", "\n").strip()
    for part in (reply, wording.boxed(reply)):
        if found := reader.whole(part):
            return found
    announced = wording.announced(reply)
    for read in (reader.stated, reader.mentioned):
        for line in announced:
            if found := read(line):
                return found
    paragraphs = reply.split("\n\n")
    lines = reply.split("\n")
    for read, ends in ((reader.opening, paragraphs), (reader.bare, lines)):
        found_at_ends = {read(ends[0]), read(ends[-1])} - {frozenset()}
        if len(found_at_ends) == 1:
            return found_at_ends.pop()
    return reader.mentioned(reply)


def given_as(answer: str, choices: Sequence[str]) -> Picked:
    """For an expected answer, which must be letters, a choice's text, or both, as in "B) tin"."""
    return _Reader(choices).whole(answer)


def comparable(text: str) -> str:
    if text.isascii() and text.isalnum():
        return text.lower()
    return " ".join(wording.undecorated(wording.plain_characters(text)).casefold().split())


def _letter_of(label: re.Match[str]) -> str:
    return "".join(label.groups("")).upper()


def _unmarked(text: str) -> str:
    """A letter in bold stands out as one in brackets does."""
    return _MARKS.sub("", _BOLD_LETTER.sub(r"(\1)", text)).strip()


class _Reader:
    def __init__(self, choices: Sequence[str]) -> None:
        self.choices = choices
        self.letters = frozenset(LETTERS[: len(choices) or None])

    @cached_property
    def texts(self) -> dict[str, str]:
        return dict(zip(LETTERS, map(comparable, self.choices), strict=False))

    def bare(self, text: str) -> Picked:
        """Only letters, or only the text of a choice."""
        letters = letters_in(text) if len(text) <= LONGEST_PICK else frozenset()
        spelt = self._spelt(text)
        if letters <= self.letters and (len(letters) == 1 or not spelt):
            return letters
        return spelt

    def whole(self, text: str) -> Picked:
        """Also a letter with its own choice's text."""
        if found := self.bare(text):
            return found
        text = wording.undecorated(text)
        label = LABEL.match(text)
        if label and comparable(text[label.end() :]) == self.texts.get(_letter_of(label)):
            return frozenset(_letter_of(label))
        return frozenset()

    def stated(self, line: str) -> Picked:
        """After "The answer is", a capital is a choice whatever follows, unless it may be the word A or I."""
        letter = _STATED_LETTER.match(_MARKS.sub("", line))
        return self.opening(line) or self.letters & set(letter.groups() if letter else "")

    def opening(self, text: str) -> Picked:
        """It starts with its pick, and may go on to explain it."""
        if found := self.whole(text[:LONGEST_PICK]):
            return found
        text = _unmarked(text[:LONGEST_PICK])
        if LABEL.match(text):
            return self._labelled(text, only_leading=True)
        leading = _LEADING_LETTERS.match(text)
        if leading and not _TAKEN_BACK.search(text[leading.end() :].partition(". ")[0]):
            return letters_in(leading["letters"]) & self.letters
        # Such as "B tin".
        letter, _, rest = text.partition(" ")
        return self._spelt(rest) & {letter}

    def mentioned(self, text: str) -> Picked:
        """By label or by text. Nothing if it may be ruling them out."""
        words = comparable(text)
        found = set()
        # The longest first, so that "New York" is not also a mention of "York".
        for letter, choice in sorted(self.texts.items(), key=lambda item: -len(item[1])):
            if wording.holds_words(words, choice):
                found.add(letter)
                words = words.replace(choice, "\n")
        text = _unmarked(text)
        labelled = self._labelled(text) | (self.letters & set(_CLOSING_LETTER.findall(text)))
        if _DOUBT.search(words):
            return frozenset()
        return labelled or frozenset(found)

    def _spelt(self, text: str) -> Picked:
        words = comparable(text)
        return frozenset([letter for letter, choice in self.texts.items() if words and choice == words][:1])

    def _labelled(self, text: str, *, only_leading: bool = False) -> Picked:
        """A letter that is followed by another choice's text, as in "A) tin", picks both.

        With `only_leading`, it stops where a list of picks gives way to an explanation.
        """
        labels = list(LABEL.finditer(text))
        ends = [label.start() for label in labels[1:]] + [len(text)]
        found = set()
        for label, end in zip(labels, ends, strict=False):
            letter = _letter_of(label)
            own = self.texts.get(letter, "")
            gap = text[label.end() : end]
            found.add(letter)
            if comparable(gap.partition("\n")[0]) != own:
                found |= self._spelt(gap.partition("\n")[0])
            rest = gap.lstrip(" ").casefold().removeprefix(own)
            ends_a_sentence = (label[0] + gap).rstrip(" ").endswith(".")
            if only_leading and (ends_a_sentence or not _LISTING.search(rest)):
                break
        return self.letters & found
