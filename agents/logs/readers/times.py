"""Times, as programs and spreadsheets spell them. One with no zone is UTC."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from agents.logs.readers.fields import as_label, as_number
from agents.logs.readers.records import BadRecord
from harness.text import trim

LONGEST_TIME = 80
YEARS = range(1971, 3000)
# A spreadsheet counts days from here. These are the years 1954 to 2173.
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
SPREADSHEET_DAYS = range(20_000, 100_000)
# The start of 03/04/2026 or 3.4.26.
_DAY_AND_MONTH = re.compile(r"(\d\d?) ([/.-]) (\d\d?) [/.-] \d\d", re.VERBOSE)
# The "GMT" of GMT+0200, which dateutil would take to mean two hours behind, and JavaScript's "(Zone Name)".
_BESIDE_OFFSET = re.compile(r"(GMT|UTC) (?=[+-]\d) | \( [^()]{6,50} \) \Z", re.VERBOSE)
ADVICE = "Write times as 2026-03-04 10:15:00."


def as_time_text(value: Any) -> str | None:
    """A small number is no time: a field called `time` may be how long the reply took."""
    text = as_label(value)
    number = as_number(text)
    if text is None or (number is not None and number < SPREADSHEET_DAYS.start):
        return None
    return text.strip('"')


def shows_day_first(text: str) -> bool | None:
    """True for 25/03/2026, False for 03/25/2026, and None for a time that does not tell."""
    match = _DAY_AND_MONTH.match(text)
    if match and int(match[1]) > 12 >= int(match[3]):
        return True
    if match and int(match[3]) > 12 >= int(match[1]):
        return False
    return None


def read(text: str, is_day_first: Callable[[], bool | None]) -> datetime | None:
    """`is_day_first` says what the file's other dates show. It is called only if that matters."""
    if not text:
        return None
    with suppress(ValueError, OverflowError):
        moment = _parsed(text, is_day_first)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        if moment.year in YEARS:
            return moment
    raise BadRecord(f"“{trim(text, 40)}” is not a time that can be read. {ADVICE}")


def _parsed(text: str, is_day_first: Callable[[], bool | None]) -> datetime:
    if len(text) > LONGEST_TIME:
        raise ValueError
    number = as_number(text)
    is_compact_date = len(text) in (8, 14) and text.isdecimal() and text.startswith("20")
    if number is not None and not is_compact_date:
        if "E+" in text:
            raise BadRecord(
                f"a spreadsheet has rounded the time to {text}. Import the file as it was before."
            )
        return _from_number(number)
    with suppress(ValueError):
        if not is_compact_date:
            return datetime.fromisoformat(text)
    return _from_words(text, _day_first(text, is_day_first))


def _from_number(number: float) -> datetime:
    if int(number) in SPREADSHEET_DAYS:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    # Since 1970, in seconds or in thousandths, millionths or billionths of one.
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _day_first(text: str, is_day_first: Callable[[], bool | None]) -> bool:
    match = _DAY_AND_MONTH.match(text)
    if not match or int(match[1]) == int(match[3]):
        return False
    shown = shows_day_first(text)
    if shown is None:
        shown = is_day_first()
    if shown is not None:
        return shown
    if match[2] == ".":
        return True
    raise BadRecord(
        f"“{text}” could have the day or the month first, and the other dates do not tell. {ADVICE}"
    )


def _from_words(text: str, day_first: bool) -> datetime:
    from dateutil import parser

    text = _BESIDE_OFFSET.sub("", text)
    # dateutil fills in what is missing. A whole date comes out the same whatever it is filled from.
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError
    return first


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:
        raise BadRecord(f"the time zone “{name}” is ambiguous. Write its offset, such as -05:00.")
    return timezone(timedelta(seconds=offset or 0))
