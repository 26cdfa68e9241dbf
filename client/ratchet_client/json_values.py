"""Turn whatever an app passes into values that JSON holds and Ratchet takes."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import math
import numbers
from collections.abc import Mapping, Sequence, Set
from typing import Any

# Ratchet takes 64 levels, and a report uses a few of them itself.
DEEPEST = 60
MOST_CONTAINERS = 100_000
# Python refuses to write out an integer of more than 4,300 digits.
MOST_BITS = 14_000
LEFT_OUT = "[left out: circular, too deep or too large]"
LONGEST_KEY = 200


def snapshot(value: Any) -> Any:
    """A copy that shares nothing that can change. What JSON cannot hold becomes text."""
    return _Copier().copy(value, ())


class _Copier:
    def __init__(self) -> None:
        self.containers = 0

    def copy(self, value: Any, parents: tuple[int, ...]) -> Any:
        try:
            return self._copy(value, parents)
        except Exception:
            return f"[unreadable {type(value).__name__}]"

    def _copy(self, value: Any, parents: tuple[int, ...]) -> Any:
        if value is None or isinstance(value, (str, bool)):
            return value
        if isinstance(value, (bytes, bytearray)):
            return value.decode(errors="backslashreplace")
        if isinstance(value, numbers.Real):
            return _number(value)
        contents = _contents(value)
        if contents is None:
            return str(value)
        self.containers += 1
        if id(value) in parents or len(parents) >= DEEPEST or self.containers > MOST_CONTAINERS:
            return LEFT_OUT
        parents = (*parents, id(value))
        if isinstance(contents, list):
            return [self.copy(item, parents) for item in contents]
        return {as_text(self.copy(key, parents)): self.copy(item, parents) for key, item in contents.items()}


def _number(value: numbers.Real) -> int | float | str:
    if isinstance(value, numbers.Integral):
        return int(value) if int(value).bit_length() <= MOST_BITS else LEFT_OUT
    return float(value) if math.isfinite(value) else str(value)


def _contents(value: Any) -> dict[Any, Any] | list[Any] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, Set)):
        return list(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # A pydantic model, such as a tool call from the openai package.
    if hasattr(type(value), "model_dump"):
        return dict(value.model_dump())
    return None


def as_text(value: Any) -> str:
    """A JSON value, as a person would type it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False)


def encode(value: Any) -> bytes:
    # A lone surrogate comes out as \udXXX, which is JSON's own escape for it.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def as_key(value: Any) -> str:
    """Text that Ratchet stores unchanged. What it would refuse or alter ends in a hash, so that keys stay apart."""
    text = as_text(snapshot(value))
    start = text[:LONGEST_KEY].encode(errors="replace").decode().replace("\0", "?")
    if start == text:
        return start
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    return f"{start[:100]}#{digest}"
