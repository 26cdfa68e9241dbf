"""The number that an answer is, and the one that a reply gives."""

import re
from collections import deque
from decimal import Decimal

from benchmarks.cases import wording

_CURRENCY = r"(?: (?: US | [ACR] | \\ )? \$ | [€£¥₹₩] )"
_WHOLE = r"(?: \d{1,3} (?: ,\d{3} ){1,100} (?!\d) | \d++ )"
# Such as -1,234.5, .5, 4.2e1, -$40, $-40 or 3/4, but not the 42 of v42.
AMOUNT = re.compile(
    rf"""
    (?<! [\dA-Za-z_.] )
    (?P<minus> -{_CURRENCY}? | {_CURRENCY}- )? {_CURRENCY}?
    (?P<digits> (?: {_WHOLE} (?: \.\d++ )? | \.\d++ ) (?: [eE] [-+]? \d{{1,3}} )? )
    (?: (?<! /\d ) (?<! /\d\d ) / (?P<divisor> [1-9]\d{{0,8}} ) (?! [\d/] | \.\d ) )?
    """,
    re.VERBOSE,
)
# LaTeX's 7{,}400, 7,\!400 and 7\,400, and the narrow spaces of typesetters.
_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\xa0\u2009\u202f])(?=\d{3}(?!\d))")
# Such as 3,5 or 1.200,50, but not 1,250 or the list 1,2,3.
DECIMAL_COMMA = re.compile(r"(?<![\d,.])(\d{1,3}(?:\.\d{3}){1,10}|\d{1,30}),(\d{1,2})(?![,.]?\d)")
_SPACED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?: \d{3}){1,10}(?:\.\d+)?")
_BOLD = re.compile(r"\*\*([^*\n]{1,40})\*\*")
_HEDGE = re.compile(r"\d[ *%]{0,4} or [ *$]{0,4}\Z")
# Between a result and a number that only describes it, as in "= 50 pens in 5 boxes".
_CIRCUMSTANCE = re.compile(r"(?: [a-z]{1,20}){0,3} (?:in|for|per|over|after|across|among)(?: the| all)? ")
# In a box: what typesets a number, and the unit after it.
_BOX_LAYOUT = re.compile(r"\^\{?\\circ\}?|\\[ ,;!]|~")
_BOX_UNIT = re.compile(
    r"(?:\\(?:text|mathrm|mbox)\{[^{}\d]{0,40}\}(?:\^\{?\d\}?)?| [A-Za-z]{2}[A-Za-z /]{0,30})\Z"
)
_FRACTION = re.compile(r"(?<!\d)\\[dt]?frac\{(-?\d{1,9})\}\{(\d{1,9})\}")
_UNIT = re.compile(r" ?(?:\\?%|[€£¥$])\Z")
# After an announced number, these show that the answer is yet to come, or that it is hedged.
_GOES_ON = re.compile(r"=|\b(?:or|not|but|times|plus|minus)\b|\A[ *_]{0,4}[-+*/×x÷^] ?[\d$(]", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;:] |\(|\b(?:because|since|as)\b")
# Such as 007 or a long account number, and 3E8 or 1/2, which may be a colour or a date.
_CODE = re.compile(r"\A-?0\d|\d{16}|\A\d{1,9}[eE]\d|/")


def value_of(text: str) -> Decimal | None:
    """None unless the text is one number, perhaps with a currency or a per cent sign."""
    text = _UNIT.sub("", _plain(text).strip()).removeprefix("+")
    amount = AMOUNT.fullmatch(text.replace(" ", "") if _SPACED_THOUSANDS.fullmatch(text) else text)
    return _value(amount) if amount else None


def is_quantity(text: str) -> bool:
    """Whether an expected answer is a number that may be written in other ways, and not a code."""
    return value_of(text) is not None and not _CODE.search(text.strip()) and not text.lstrip().startswith("+")


def amounts_in(text: str) -> list[str]:
    return [amount[0] for amount in AMOUNT.finditer(_plain(text))]


def given_in(reply: str) -> Decimal | None:
    """The boxed number, else the one that is announced as the answer or stands out, else the last."""
    text = _plain(reply).strip()
    if box := wording.boxed(text):
        return _in_box(box)
    for line in wording.announced(text):
        if (value := _announced(line)) is not None:
            return value
    opening, _, rest = text.partition("\n\n")
    alone = value_of(wording.undecorated(opening))
    if alone is not None and (not rest or rest.lstrip("*#_ ")[:1].isalpha()):
        return alone
    last = deque(AMOUNT.finditer(text), 1)
    if not last or _HEDGE.search(text[max(0, last[0].start() - 20) : last[0].start()]):
        return None
    line_start = text.rfind("\n", 0, last[0].start()) + 1
    bold = _only_in_bold(text[line_start:])
    if bold is not None:
        return bold
    _, equals, result = text[line_start : last[0].start()].rpartition("=")
    worked_out = AMOUNT.match(result.lstrip())
    if equals and worked_out and _CIRCUMSTANCE.fullmatch(worked_out.string, worked_out.end()):
        return _value(worked_out)
    return _value(last[0])


def _in_box(box: str) -> Decimal | None:
    """None for a formula that only has numbers in it, such as 3\\pi."""
    result = _BOX_LAYOUT.sub("", box.rpartition("=")[2]).strip()
    return value_of(wording.undecorated(_BOX_UNIT.sub("", result)))


def _announced(line: str) -> Decimal | None:
    line = line.lstrip("`\\( ")
    first = AMOUNT.match(line)
    if first and not _GOES_ON.search(_CLAUSE_END.split(line[first.end() :], maxsplit=1)[0]):
        return _value(first)
    amounts = amounts_in(line)
    if len(amounts) == 1 and not _GOES_ON.search(line):
        return value_of(amounts[0])
    return _only_in_bold(line)


def _only_in_bold(line: str) -> Decimal | None:
    """Not the number of a step, as in "**Step 2:** so 18"."""
    amounts = [AMOUNT.match(part) for part in _BOLD.findall(line) if not part.endswith((":", "."))]
    values = {_value(amount) for amount in amounts if amount}
    return values.pop() if len(values) == 1 and "=" not in line.rpartition("**")[2] else None


def _plain(text: str) -> str:
    text = wording.plain_characters(_THOUSANDS.sub(",", text))
    text = DECIMAL_COMMA.sub(lambda number: f"{number[1].replace('.', '')}.{number[2]}", text)
    return _FRACTION.sub(r"\1/\2", text)


def _value(amount: re.Match[str]) -> Decimal:
    sign = "-" if amount["minus"] else ""
    value = Decimal(sign + amount["digits"].replace(",", ""))
    if amount["divisor"] and value.adjusted() < 100:
        return value / Decimal(amount["divisor"])
    return value
