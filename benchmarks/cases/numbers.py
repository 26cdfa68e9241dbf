"""The number that an answer is, and the one that a reply gives."""

import re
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
_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d{1,9})\}\{(\d{1,9})\}")
_UNIT = re.compile(r" ?(?:\\?%|[€£¥$])\Z")
# After an announced number, these show that the answer is yet to come, or that it is hedged.
_GOES_ON = re.compile(r"=|\b(?:or|not|but|times|plus|minus)\b|\A[ *_]{0,4}[-+*/×x÷^] ?[\d$(]", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;:] |\(|\b(?:because|since|as)\b")
# Such as 007 or a long account number, and 3E8 or 1/2, which may be a colour or a date.
_CODE = re.compile(r"\A-?0\d|\d{16}|\A\d{1,9}[eE]\d|/")


def value_of(text: str) -> Decimal | None:
    """None unless the text is one number, perhaps with a currency or a per cent sign."""
    amount = AMOUNT.fullmatch(_UNIT.sub("", _plain(text).strip()).removeprefix("+"))
    return _value(amount) if amount else None


def is_quantity(text: str) -> bool:
    """Whether an expected answer is a number that may be written in other ways, and not a code."""
    return value_of(text) is not None and not _CODE.search(text.strip()) and not text.lstrip().startswith("+")


def amounts_in(text: str) -> list[str]:
    return [amount[0] for amount in AMOUNT.finditer(_plain(text))]


def given_in(reply: str) -> Decimal | None:
    """The boxed number, else the one that is announced as the answer, else the last."""
    text = _plain(reply)
    box = amounts_in(wording.boxed(text))
    if box:
        return value_of(box[-1])
    line = wording.announced(text).lstrip("*_`\\( ")
    first = AMOUNT.match(line)
    if first and not _GOES_ON.search(_CLAUSE_END.split(line[first.end() :], maxsplit=1)[0]):
        return _value(first)
    amounts = amounts_in(text)
    return value_of(amounts[-1]) if amounts else None


def _plain(text: str) -> str:
    return _FRACTION.sub(r"\1/\2", wording.plain_characters(_THOUSANDS.sub(",", text)))


def _value(amount: re.Match[str]) -> Decimal:
    sign = "-" if amount["minus"] else ""
    value = Decimal(sign + amount["digits"].replace(",", ""))
    if amount["divisor"] and value.adjusted() < 100:
        return value / Decimal(amount["divisor"])
    return value
