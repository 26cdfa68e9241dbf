"""Whether a version quotes a case."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import regex
from django.db.models import QuerySet

from agents import example_bank, variables
from agents import files as version_files
from agents.models import Version
from benchmarks.cases.models import Case
from harness.text import UNSPACED, as_text, fold

WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# A shorter statement, such as "refund", turns up in prompts by chance. It counts only as a worked example.
FEWEST_WORDS = 3


class Quotes:
    """Tells whether some versions contain a case's input, ignoring case, spacing and punctuation."""

    def __init__(self, *versions: Version) -> None:
        examples = set()
        texts = []
        for version in versions:
            examples |= {
                example.text for example in (*version.examples, *example_bank.examples(version.files))
            }
            texts += [text for path, text in version.files.items() if path not in version_files.EXAMPLE_FILES]
        self.examples = {fold(text) for text in examples}
        self.words = _words(" ".join(texts))
        for text in examples:
            self.words += ["", *_words(text)]  # No quotation runs from one example into the next.
        # Where each stretch of FEWEST_WORDS words in a row starts.
        self.places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for start, stretch in enumerate(_stretches(self.words)):
            self.places[stretch].append(start)

    @property
    def text(self) -> str:
        return f" {' '.join(self.words)} "

    @property
    def openings(self) -> set[tuple[str, ...]]:
        return set(self.places)

    def __contains__(self, statement: str) -> bool:
        folded = fold(statement)
        if folded in self.examples:
            return True
        words = WORD.findall(folded)
        if tuple(words[:FEWEST_WORDS]) not in self.places:
            return False
        # A bank may hold thousands of examples that open alike, so look only where the rarest stretch is.
        places = [self.places.get(stretch, []) for stretch in _stretches(words)]
        offset = min(range(len(places)), key=lambda position: len(places[position]))
        starts = (place - offset for place in places[offset] if place >= offset)
        return any(self.words[start : start + len(words)] == words for start in starts)

    def among(self, cases: QuerySet[Case], splits: Collection[str]) -> set[int]:
        """The ids of the quoted cases in these splits.

        One with variables is quoted by its whole text, or by a part that gives it away.
        """
        telling = _telling_parts(cases.exclude(vars={}))
        quoted = set()
        rows = cases.filter(split__in=splits).values_list("pk", "fingerprint", "input", "vars")
        for pk, fingerprint, text, values in rows.iterator():
            parts = [variables.described(text, values), *telling.get(fingerprint, ())]
            if any(part in self for part in parts):
                quoted.add(pk)
        return quoted


def _telling_parts(cases: QuerySet[Case]) -> dict[str, set[str]]:
    """By fingerprint: an input or a value that no other case has, and an input whose answer is always the same."""
    holders: dict[str, set[str]] = defaultdict(set)
    answers: dict[str, set[str]] = defaultdict(set)
    for fingerprint, text, values, expected in cases.values_list(
        "fingerprint", "input", "vars", "expected"
    ).iterator():
        parts = [fold(as_text(part)) for part in [text, *values.values()]]
        for part in filter(None, parts):
            holders[part].add(fingerprint)
        # Where variables stand in for the input, the longest is taken for it.
        answers[fold(text) or max(parts, key=len)].add(fold(expected))
    telling = defaultdict(set)
    for part, fingerprints in holders.items():
        has_one_answer = len(answers[part]) == 1 and "" not in answers[part]
        if len(fingerprints) == 1 or has_one_answer:
            for fingerprint in fingerprints:
                telling[fingerprint].add(part)
    return telling


def _stretches(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(FEWEST_WORDS)), strict=False)


def _words(text: str) -> list[str]:
    return list(WORD.findall(fold(text)))
