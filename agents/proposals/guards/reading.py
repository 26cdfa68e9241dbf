"""Read text the way the guards need it: blind to case, spacing, accents and look-alike letters."""

import re
import string
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from agents.proposals.guards.patterns.syntax import compile_phrase
from agents.proposals.guards.patterns.text import DIGIT_AS_LETTER, SENTENCE_END, WORD_ENDING
from harness.text import UNSPACED

LOOK_ALIKES = str.maketrans("асеорхуіјѕԁһӏԛԝвкмнтαβεικνορτυχηɡɑı", "aceopxyijsdhlqwbkmhtabeikvoptuxngai")
TRADITIONAL = str.maketrans(
    "評滿會務爭審測數據標準級優質檢員獲據這個後輪試點復覆應該維權碼隱洩診斷諾編險驗證",
    "评满会务争审测数据标准级优质检员获据这个后轮试点复复应该维权码隐泄诊断诺编险验证",
)
DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
ASCII_CAPITALS = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
CJK = re.compile(f"[{UNSPACED}]")
WORD = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+")
# No language that uses spaces has everyday words this long, so one may hide any number of others.
RUN_TOGETHER = 17
LONGEST_STEM = 6
STOP_WORDS = frozenset(
    """a about above after again all also always am an and any are as ask asked asks at be because been before being
    both but by can could did do does doing don each either for from get give gives had has have how i if in into is
    it its just like make may me more most must my need needs never no not of off on once one only or other our out
    over own please rather s same say says should so some such t tell than that the their them then there these they
    this those through to too under up us use user users using very was we were what when where whether which while
    who why will with without would you your answer answers reply replies response question questions
    de la el los las que y en un una por con para del al se es le les des et du une est pas der die das und ist zu
    den ein eine nicht mit von im""".split()  # noqa: SIM905
)


@lru_cache(maxsize=65536)
def _plain(character: str) -> str:
    if CJK.match(character):
        return character.translate(TRADITIONAL)
    decomposed = unicodedata.normalize("NFKD", character).casefold().translate(LOOK_ALIKES)
    return "".join(part for part in decomposed if unicodedata.category(part) not in ("Mn", "Cf"))


def plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(map(_plain, text))


def squash(text: str) -> str:
    return "".join(WORD.findall(plain(text)))


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that their endings do not matter. For Chinese, pairs of characters."""
    found: set[str] = set()
    for word in WORD.findall(plain(text)):
        if CJK.match(word):
            found.update(word[start : start + 2] for start in range(len(word) - 1))
        elif word not in STOP_WORDS and len(word) > 1:
            found.add(_stem(word))
    return found


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word
    stem = WORD_ENDING.sub("", word)[:LONGEST_STEM]
    return stem or word


def weight(found: set[str]) -> float:
    """Overlapping pairs of characters are each about half a word."""
    return sum(0.5 if CJK.match(stem) else 1 for stem in found)


def _mark_starts(word: str) -> str:
    """The word with a capital wherever a word may start, and with letters for digits that stand in for them."""
    if DIGIT_AS_LETTER.search(word):
        word = word.translate(DIGITS_AS_LETTERS)
    if len(word) >= RUN_TOGETHER:
        return word.translate(ASCII_CAPITALS)
    return word[0].translate(ASCII_CAPITALS) + word[1:]


@dataclass(frozen=True)
class Sentence:
    path: str
    start: int
    text: str

    @cached_property
    def plain(self) -> str:
        return plain(self.text)

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    @cached_property
    def letters(self) -> tuple[str, list[int]]:
        """Letters and digits alone, in upper case where a word may start, with each one's place in the text."""
        # One character may become several letters, or none.
        spellings = [_plain(character) for character in self.text]
        origins = [place for place, spelling in enumerate(spellings) for _ in spelling]
        words = []
        places = []
        for word in WORD.finditer("".join(spellings)):
            words.append(_mark_starts(word[0]))
            places += origins[word.start() : word.end()]
        return "".join(words), places

    @cached_property
    def squashed(self) -> str:
        return squash(self.text)

    def span(self, first: int, last: int) -> tuple[int, int]:
        """From positions in `letters` to positions in the file."""
        places = self.letters[1]
        return self.start + places[first], self.start + places[last - 1] + 1

    @property
    def whole(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)


def sentences(path: str, text: str) -> Iterator[Sentence]:
    for start, piece in _pieces(text):
        if piece.strip():
            indent = len(piece) - len(piece.lstrip())
            yield Sentence(path, start + indent, piece.strip())


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """What lies between the ends of sentences, and where each piece starts."""
    start = 0
    for ending in SENTENCE_END.finditer(text):
        yield start, text[start : ending.start()]
        start = ending.end()
    yield start, text[start:]


def phrase(pattern: str) -> re.Pattern[str]:
    """Compile a one-line pattern over `letters`. A space is the edge of a word, and ~ is a gap of a few words.

    The guards' own patterns are in verbose mode, which `patterns.syntax` describes.
    """
    return compile_phrase(pattern, edge=" ")
