"""Check the shape of data from a file."""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, TypeAdapter, ValidationError

from harness.errors import RatchetError

T = TypeVar("T")
_adapter: Any = cache(TypeAdapter)


def _in_our_era(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2999:
        raise ValueError("The year must be from 1900 to 2999")
    return moment


# Arithmetic overflows near the ends of the calendar, and some programs write year 1 for a time that was never set.
Moment = Annotated[datetime, AfterValidator(_in_our_era)]


def checked(shape: type[T], value: Any, where: str) -> T:
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        path = ", ".join(_in_words(part) for part in first["loc"])
        if path:
            where = f"{where}, {path}"
        problem = first["msg"].removeprefix("Value error, ")
        raise RatchetError(f"{where}: {problem}.") from None


def _in_words(part: int | str) -> str:
    if isinstance(part, int):
        return f"item {part + 1}"
    return part
