"""Types for the JSON that rows hold: a job's parameters, a step's output, a set of statistics."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self, TypeVar

from pydantic import ConfigDict, TypeAdapter, validate_call

F = TypeVar("F", bound=Callable[..., Any])
_adapter: Any = cache(TypeAdapter)


@dataclass(frozen=True, kw_only=True)
class Record(dict[str, Any]):
    """A dataclass that is also its own stored form, a dict of JSON values.

    So it goes into a JSONField as it is, and a released function that returned a dict still does.
    Our own code reads the attributes. Stored rows lack any field that is added later, so give it a default.
    A field whose default is None is left out of the dict until it has a value.
    """

    def __post_init__(self) -> None:
        absent = {f.name for f in fields(self) if f.default is None and getattr(self, f.name) is None}
        self.update(_adapter(type(self)).dump_python(self, mode="json", exclude=absent))

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """Keys that the class does not name are passed over."""
        record: Self = _adapter(cls).validate_python(dict(stored))
        return record


def takes_dicts(function: F) -> F:
    """Read a plain dict wherever the function's annotations ask for a record. Released callers pass dicts."""
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True, defer_build=True))(function)
