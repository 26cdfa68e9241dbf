"""Simple queries for the paths that run on every reply or run.

The ORM spends about a millisecond building each query, which is ten times what the database takes.
These match on equality alone, and skip `save()` and signals.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)


def find(model: type[M], limit: int | None = 1, /, **where: Any) -> list[M]:
    """The newest rows that match."""
    database, (names, select, converters) = connections[DEFAULT_DB_ALIAS], _plan(model)
    test, values = _matching(model, where)
    with database.cursor() as cursor:
        cursor.execute(
            f"{select} WHERE {test} ORDER BY id DESC{f' LIMIT {limit:d}' if limit else ''}", values
        )
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for position, column, convert in converters:
            row[position] = convert(row[position], column, database)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]


def first(model: type[M], /, **where: Any) -> M | None:
    return next(iter(find(model, **where)), None)


def count(model: type[M], /, **where: Any) -> int:
    test, values = _matching(model, where)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {model._meta.db_table} WHERE {test}", values)
        return int(cursor.fetchone()[0])


def insert(row: M) -> M:
    model = type(row)
    columns, values = _prepared(model, {name: getattr(row, name) for name in _plan(model)[0] if name != "id"})
    slots = ", ".join(["%s"] * len(columns))
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({slots}) RETURNING id", values
        )
        row.pk = cursor.fetchall()[0][0]
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(model: type[M], where: Mapping[str, Any], changes: Mapping[str, Any], *, add: bool = False) -> int:
    """Return how many rows matched. With `add`, the changes are added to what is there."""
    (columns, values), (test, wanted) = _prepared(model, changes), _matching(model, where)
    settings = ", ".join(f"{column} = {column} + %s" if add else f"{column} = %s" for column in columns)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {settings} WHERE {test}", values + wanted)
        return int(cursor.rowcount)


def add_up(model: type[M], which: Mapping[str, Any], amounts: Mapping[str, Any]) -> None:
    """Add to a row of counters, making it if need be."""
    if not update(model, which, amounts, add=True):
        model._default_manager.get_or_create(**which)
        update(model, which, amounts, add=True)


def _prepared(model: type[M], values: Mapping[str, Any]) -> tuple[list[str], list[Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    fields: list[Any] = [model._meta.get_field(name) for name in values]
    return (
        [f'"{field.column}"' for field in fields],
        [
            field.get_db_prep_save(value, database)
            for field, value in zip(fields, values.values(), strict=True)
        ],
    )


def _matching(model: type[M], where: Mapping[str, Any]) -> tuple[str, list[Any]]:
    columns, values = _prepared(model, where)
    tests = (
        f"{column} {'IS NULL' if value is None else '= %s'}"
        for column, value in zip(columns, values, strict=True)
    )
    return " AND ".join(tests), [value for value in values if value is not None]


@cache
def _plan(model: Any) -> tuple[list[str], str, list[tuple[int, Any, Any]]]:
    database, fields, table = connections[DEFAULT_DB_ALIAS], model._meta.concrete_fields, model._meta.db_table
    converters = [
        (position, column, convert)
        for position, column in enumerate(field.get_col(table) for field in fields)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return [field.attname for field in fields], f"SELECT {columns} FROM {table}", converters
