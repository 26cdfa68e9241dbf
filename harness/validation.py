"""Check the shape of data from a file."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from harness.errors import RatchetError

T = TypeVar("T")
_adapter: Any = cache(TypeAdapter)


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
