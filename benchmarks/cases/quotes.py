"""Whether a version quotes a case."""

from collections import Counter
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

        One with variables is quoted by its whole text, or by its input or a value that no other case has.
        """
        distinct = cases.exclude(vars={}).values_list("fingerprint", "input", "vars")
        parts = {fingerprint: _parts(text, values) for fingerprint, text, values in distinct.iterator()}
        uses = Counter(part for own in parts.values() for part in own)
        quoted = set()
        rows = cases.filter(split__in=splits).values_list("pk", "fingerprint", "input", "vars")
        for pk, fingerprint, text, values in rows.iterator():
            telling = [part for part in parts.get(fingerprint, ()) if uses[part] == 1]
            if any(part in self for part in [variables.described(text, values), *telling]):
                quoted.add(pk)
        return quoted


def _parts(text: str, values: variables.Vars) -> set[str]:
    return {fold(as_text(part)) for part in [text, *values.values()]} - {""}


def _words(text: str) -> list[str]:
    return list(WORD.findall(fold(text)))
