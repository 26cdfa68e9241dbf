"""Simple queries for the paths that run on every reply or run.

The ORM spends about a millisecond building each query, which is ten times what the database takes.
These match on equality alone, and skip `save()` and signals.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)


def find(model: type[M], limit: int | None = 1, /, **where: Any) -> list[M]:
    """The newest rows that match."""
    database = connections[DEFAULT_DB_ALIAS]
    plan = _plan(model)
    condition, values = _matching(model, where, database)
    sql = f"{plan.select} WHERE {condition} ORDER BY id DESC"
    if limit:
        sql += f" LIMIT {limit:d}"
    with database.cursor() as cursor:
        cursor.execute(sql, values)
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for position, column, convert in plan.converters:
            row[position] = convert(row[position], column, database)
    return [model.from_db(DEFAULT_DB_ALIAS, plan.names, row) for row in rows]


def first(model: type[M], /, **where: Any) -> M | None:
    rows = find(model, **where)
    return rows[0] if rows else None


def count(model: type[M], /, **where: Any) -> int:
    database = connections[DEFAULT_DB_ALIAS]
    condition, values = _matching(model, where, database)
    with database.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {model._meta.db_table} WHERE {condition}", values)
        return int(cursor.fetchone()[0])


def insert(row: M) -> M:
    _insert(row, "")
    return row


def insert_if_new(row: models.Model) -> bool:
    """Return False if a unique constraint shows that it is there already."""
    return _insert(row, "ON CONFLICT DO NOTHING")


def _insert(row: models.Model, on_conflict: str) -> bool:
    database = connections[DEFAULT_DB_ALIAS]
    model = type(row)
    attributes = {name: getattr(row, name) for name in _plan(model).names if name != "id"}
    columns, values = _prepared(model, attributes, database)
    with database.cursor() as cursor:
        cursor.execute(f"{_insertion(model, columns)} {on_conflict} RETURNING id", values)
        made = cursor.fetchall()
    if made:
        row.pk = made[0][0]
        row._state.adding = False
        row._state.db = DEFAULT_DB_ALIAS
    return bool(made)


def insert_copies(row: models.Model, names: Sequence[str], numbers: Iterable[Sequence[int]]) -> None:
    """Copies of an unsaved row that differ in the named integer fields. One that is there already is passed over."""
    database = connections[DEFAULT_DB_ALIAS]
    model = type(row)
    shared = {name: getattr(row, name) for name in _plan(model).names if name not in ("id", *names)}
    columns, values = _prepared(model, shared, database)
    columns += [_column(model, name)[0] for name in names]
    with database.cursor() as cursor:
        sql = f"{_insertion(model, columns)} ON CONFLICT DO NOTHING"
        # Both drivers take any iterable, so the rows are never all in memory.
        cursor.executemany(sql, ([*values, *own] for own in numbers))  # type: ignore[arg-type]


def _insertion(model: type[M], columns: list[str]) -> str:
    slots = ", ".join(["%s"] * len(columns))
    return f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({slots})"


def update(model: type[M], where: Mapping[str, Any], changes: Mapping[str, Any], *, add: bool = False) -> int:
    """Return how many rows matched. With `add`, the changes are added to what is there."""
    database = connections[DEFAULT_DB_ALIAS]
    columns, new_values = _prepared(model, changes, database)
    condition, wanted_values = _matching(model, where, database)
    if add:
        assignments = ", ".join(f"{column} = {column} + %s" for column in columns)
    else:
        assignments = ", ".join(f"{column} = %s" for column in columns)
    sql = f"UPDATE {model._meta.db_table} SET {assignments} WHERE {condition}"
    with database.cursor() as cursor:
        cursor.execute(sql, new_values + wanted_values)
        return int(cursor.rowcount)


def add_up(model: type[M], which: Mapping[str, Any], amounts: Mapping[str, Any]) -> None:
    """Add to a row of counters, making it if need be."""
    if not update(model, which, amounts, add=True):
        model._default_manager.get_or_create(**which)
        update(model, which, amounts, add=True)


def _prepared(model: type[M], values: Mapping[str, Any], database: Any) -> tuple[list[str], list[Any]]:
    columns = []
    prepared = []
    for name, value in values.items():
        column, field, plain_type = _column(model, name)
        columns.append(column)
        prepared.append(value if type(value) is plain_type else field.get_db_prep_save(value, database))
    return columns, prepared


@cache
def _column(model: Any, name: str) -> tuple[str, Any, type | None]:
    """Its quoted name, its field, and the type of value, if any, that goes to the database as it is."""
    field = model._meta.get_field(name)
    plain_type: type | None = None
    if isinstance(field, models.CharField | models.TextField):
        plain_type = str
    elif isinstance(field.target_field if field.is_relation else field, models.IntegerField):
        plain_type = int
    return f'"{field.column}"', field, plain_type


def _matching(model: type[M], where: Mapping[str, Any], database: Any) -> tuple[str, list[Any]]:
    columns, values = _prepared(model, where, database)
    conditions = []
    parameters = []
    for column, value in zip(columns, values, strict=True):
        if value is None:
            conditions.append(f"{column} IS NULL")
        else:
            conditions.append(f"{column} = %s")
            parameters.append(value)
    return " AND ".join(conditions), parameters


class _Plan(NamedTuple):
    names: list[str]
    select: str
    # The position in a row, the column, and the function that makes a Python value of it.
    converters: list[tuple[int, Any, Any]]


@cache
def _plan(model: Any) -> _Plan:
    database = connections[DEFAULT_DB_ALIAS]
    fields = model._meta.concrete_fields
    table = model._meta.db_table
    converters = []
    for position, field in enumerate(fields):
        column = field.get_col(table)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database):
            converters.append((position, column, convert))
    names = [field.attname for field in fields]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return _Plan(names, f"SELECT {columns} FROM {table}", converters)
