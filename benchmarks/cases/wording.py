"""How the same answer is worded and typeset in different replies."""

import re
import unicodedata
from collections import deque

from harness.text import UNSPACED

_SPACES = "\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_HYPHENS = "\u2010\u2011\u2012\u2013\u2212\ufe63"
_INVISIBLE = "\xad\u200b\u2060\ufeff"
# Full-width ASCII and mathematical digits. The quote and the backslash would change the meaning of JSON.
_VARIANTS = [
    chr(code) for code in (*range(0xFF01, 0xFF5F), *range(0x1D7CE, 0x1D800)) if chr(code) not in "＂＼"
]
# Not all of NFKC, which would make x² the same as x2.
_LOOKALIKES = str.maketrans(
    dict.fromkeys(_SPACES, " ")
    | dict.fromkeys(_HYPHENS, "-")
    | dict.fromkeys(_INVISIBLE, "")
    | {variant: unicodedata.normalize("NFKC", variant) for variant in _VARIANTS}
)
# Such as "Answer:", "**Final answer**:", "the correct option is", "<answer>", "####" or "答案是".
ANNOUNCEMENT = re.compile(
    r"""
      \b (?<! wrong[ ] ) (?<! incorrect[ ] ) (?<! other[ ] )
      (?: answers? | (?: correct | best | right ) [ ] (?: option | choice | one )s? ) \b
      [ *_"]{0,4} (?: (?: is | are | would[ ]be ) \b | [:=] )
    | <answer>
    | (?<!\#) \#{4} (?= [^\n#]{1,80}+ \s{0,20} \Z | [^\n\w#]{0,4} [\d,.]{1,30} [^\n\w]{0,4} \n )  # but no heading
    | 答案 [是为為:]{1,2}
    """,
    re.IGNORECASE | re.VERBOSE,
)
MOST_ANNOUNCEMENTS = 10
LONGEST_ANNOUNCED = 2000
_CLOSING = re.compile(r'</answer>|"\s{0,8}[,}]|"\s{0,8}\Z', re.IGNORECASE)
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile(r"[{}]")
_TEXT_COMMAND = re.compile(r"\\(?:text|math)(?:bf|rm|it)?\{([^{}]*+)\}")
_LAYOUT = re.compile(r"\s|\\[!,;]|\\(?:left|right)\b")
_SPACED_LETTER = re.compile(rf"[^\W_{UNSPACED}]")
# Markdown's and LaTeX's marks.
_MARKS = " \t\r\n*_`$"


def plain_characters(text: str) -> str:
    """Look-alike spaces, hyphens, digits and letters become the plain ones."""
    return text if text.isascii() else text.translate(_LOOKALIKES)


def boxed(text: str) -> str:
    r"""What is inside the last \boxed{}, if there is one."""
    start = max((box.end() for box in _BOX.finditer(text)), default=0)
    if not start:
        return ""
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[start : brace.start()]
    return ""


def announced(text: str) -> list[str]:
    """The lines that follow words such as "The answer is", the last first."""
    lines = []
    for words in deque(ANNOUNCEMENT.finditer(text), MOST_ANNOUNCEMENTS):
        rest = text[words.end() : words.end() + LONGEST_ANNOUNCED].lstrip(' \t\r\n*_:"')
        lines.append(_CLOSING.split(rest.partition("\n")[0], maxsplit=1)[0].strip())
    return lines[::-1]


def undecorated(text: str) -> str:
    """Without the emphasis or formula marks around it, or a final full stop."""
    text = _TEXT_COMMAND.sub(r"\1", text).strip(_MARKS).removesuffix(".").strip(_MARKS)
    return text.removeprefix("\\(").removesuffix("\\)").strip()


def as_formula(text: str) -> str:
    """Without what only typesets it."""
    return _LAYOUT.sub("", undecorated(text)).replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac")


def holds_words(text: str, words: str) -> bool:
    """Whether they are in the text, and not as part of a longer word or number: "no" is not in "know"."""
    before = ""
    after = ""
    if _SPACED_LETTER.match(words[:1]):
        before = rf"(?<!{_SPACED_LETTER.pattern})(?<!\d[.,](?=\d))"
    if _SPACED_LETTER.match(words[-1:]):
        after = rf"(?!{_SPACED_LETTER.pattern})(?!(?<=\d)[.,]\d)"
    return bool(words) and words in text and bool(re.search(before + re.escape(words) + after, text))
