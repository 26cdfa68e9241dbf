"""Whether a version quotes a case."""

from collections import defaultdict
from collections.abc import Collection

import regex
from django.db.models import QuerySet

from agents import files as version_files
from agents import variables
from agents.models import Version
from benchmarks.cases.models import Case
from harness.text import UNSPACED, as_text, fold

WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# A shorter statement, such as "refund", turns up in prompts by chance. It counts only as a worked example.
FEWEST_WORDS = 3


class Quotes:
    """Tells whether some versions contain a case's input, ignoring case, spacing and punctuation."""

    def __init__(self, *versions: Version) -> None:
        examples = [example.text for version in versions for example in version.examples]
        texts = []
        for version in versions:
            texts += [text for path, text in version.files.items() if path != version_files.EXAMPLES]
        self.examples = {fold(text) for text in examples}
        words = _words(" ".join(texts + examples))
        self.text = f" {' '.join(words)} "
        # Every stretch of FEWEST_WORDS words in a row.
        shifted = [words[start:] for start in range(FEWEST_WORDS)]
        self.openings = set(zip(*shifted, strict=False))

    def __contains__(self, statement: str) -> bool:
        if fold(statement) in self.examples:
            return True
        words = _words(statement)
        return tuple(words[:FEWEST_WORDS]) in self.openings and f" {' '.join(words)} " in self.text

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


def _words(text: str) -> list[str]:
    return list(WORD.findall(fold(text)))
