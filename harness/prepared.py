"""Queries of any shape that pages make again and again. The ORM builds the SQL once, and every call reads afresh."""

from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

P = ParamSpec("P")
# For each query, the SQL is kept for this many sets of arguments.
KEPT = 64


class _Statement(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    # The SQL may select more, to sort by.
    width: int
    # By position in a row: the functions that make a Python value, and the column.
    converters: dict[int, tuple[list[Any], Any]]


def prepared(build: Callable[P, QuerySet[Any, Any]]) -> Callable[P, list[tuple[Any, ...]]]:
    """Turn a function that returns a `values_list` into one that returns its rows.

    The query must follow from the arguments alone. So pass ids, texts and dates: no row, and no reading of the clock.
    """

    @lru_cache(maxsize=KEPT)
    def statement(*args: Any, **kwargs: Any) -> _Statement | None:
        return _compile(build(*args, **kwargs))

    @wraps(build)
    def rows(*args: P.args, **kwargs: P.kwargs) -> list[tuple[Any, ...]]:
        found = statement(*args, **kwargs)  # type: ignore[arg-type]
        return _run(found) if found else []

    return rows


def first_value(rows: list[tuple[Any, ...]]) -> Any:
    """For a query of one column. None if it gave no row."""
    return rows[0][0] if rows else None


def _compile(query: QuerySet[Any, Any]) -> _Statement | None:
    """None if no row can match."""
    compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return None
    columns = [column for column, _, _ in compiler.select]
    return _Statement(sql, parameters, len(columns), compiler.get_converters(columns))


def _run(statement: _Statement) -> list[tuple[Any, ...]]:
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(statement.sql, statement.parameters)
        rows = [list(row[: statement.width]) for row in cursor.fetchall()]
    for position, (converters, column) in statement.converters.items():
        for convert in converters:
            for row in rows:
                row[position] = convert(row[position], column, database)
    return [tuple(row) for row in rows]
