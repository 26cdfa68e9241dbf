"""Whether a version quotes a case."""

import regex

from agents import files as version_files
from agents.models import Version
from harness.text import UNSPACED, fold

WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# A shorter statement, such as "refund", turns up in prompts by chance. It counts only as a worked example.
FEWEST_WORDS = 3


class Quotes:
    """Tells whether some versions contain a case's input, ignoring case, spacing and punctuation."""

    def __init__(self, *versions: Version) -> None:
        examples = [example.input for version in versions for example in version.examples]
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


def _words(text: str) -> list[str]:
    return list(WORD.findall(fold(text)))
