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
        path = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in first["loc"])
        raise RatchetError(
            f"{where}{', ' + path if path else ''}: {first['msg'].removeprefix('Value error, ')}."
        ) from None
