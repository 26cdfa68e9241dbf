"""Simple queries for the paths that run on every reply, run or page.

The ORM spends about a millisecond building each query, which is ten times what the database takes.
These match on equality alone, or on being in a set of texts or integers, and skip `save()` and signals.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from types import NoneType
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)


def find(model: type[M], limit: int | None = 1, /, **where: Any) -> list[M]:
    """The newest rows that match."""
    names = _names(model)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in values(model, names, where, limit=limit)]


def values(
    model: type[M],
    names: tuple[str, ...],
    where: Mapping[str, Any],
    *,
    limit: int | None = None,
    lock: bool = False,
) -> list[list[Any]]:
    """Some fields of the newest rows that match. With `lock`, nobody else changes them until the transaction ends."""
    database = connections[DEFAULT_DB_ALIAS]
    plan = _plan(model, names)
    condition, wanted = _matching(model, where, database)
    # For a set, SQLite would sooner read all of an index that is in this order than sort a few rows.
    order = "+id" if any(isinstance(value, set) for value in where.values()) else "id"
    sql = f"{plan.select} WHERE {condition} ORDER BY {order} DESC"
    if limit:
        sql += f" LIMIT {limit:d}"
    if lock and database.features.has_select_for_no_key_update:
        sql += " FOR NO KEY UPDATE"
    with database.cursor() as cursor:
        cursor.execute(sql, wanted)
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for position, column, convert in plan.converters:
            row[position] = convert(row[position], column, database)
    return rows


def first(model: type[M], /, **where: Any) -> M | None:
    rows = find(model, **where)
    return rows[0] if rows else None


def by_id(model: type[M], ids: set[int]) -> dict[int, M]:
    if not ids:
        return {}
    return {row.pk: row for row in find(model, None, id=ids)}


def count(model: type[M], /, **where: Any) -> int:
    database = connections[DEFAULT_DB_ALIAS]
    condition, values = _matching(model, where, database)
    with database.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {model._meta.db_table} WHERE {condition}", values)
        return int(cursor.fetchone()[0])


def insert(row: M) -> M:
    insert_all([row])
    return row


def insert_all(rows: Sequence[models.Model]) -> None:
    """Rows of one model, a few hundred at most, in one statement. Each is given its id."""
    if rows:
        # Ids are handed out in the order of the rows, whatever order they come back in.
        for row, pk in zip(rows, sorted(_insert(rows, "")), strict=True):
            row.pk = pk
            row._state.adding = False
            row._state.db = DEFAULT_DB_ALIAS


def insert_new(rows: Sequence[models.Model]) -> None:
    """The same, but one that is there already is passed over, and none is given its id."""
    if rows:
        _insert(rows, "ON CONFLICT DO NOTHING")


def _insert(rows: Sequence[models.Model], on_conflict: str) -> list[int]:
    database = connections[DEFAULT_DB_ALIAS]
    model = type(rows[0])
    columns = {name: _column(model, name) for name in _names(model) if name != "id"}
    prepared = []
    for row in rows:
        attributes = vars(row)
        for name, column in columns.items():
            value = attributes[name]
            prepared.append(value if type(value) in column.plain_types else column.prepare(value, database))
    sql = _insertion(model, [column.name for column in columns.values()], len(rows))
    with database.cursor() as cursor:
        cursor.execute(f"{sql} {on_conflict} RETURNING id", prepared)
        return [pk for (pk,) in cursor.fetchall()]


def insert_copies(row: models.Model, names: Sequence[str], numbers: Iterable[Sequence[int]]) -> None:
    """Copies of an unsaved row that differ in the named integer fields. One that is there already is passed over."""
    database = connections[DEFAULT_DB_ALIAS]
    model = type(row)
    shared = {name: getattr(row, name) for name in _names(model) if name not in ("id", *names)}
    columns, values = _prepared(model, shared, database)
    columns += [_column(model, name).name for name in names]
    with database.cursor() as cursor:
        sql = f"{_insertion(model, columns)} ON CONFLICT DO NOTHING"
        # Both drivers take any iterable, so the rows are never all in memory.
        cursor.executemany(sql, ([*values, *own] for own in numbers))  # type: ignore[arg-type]


def _insertion(model: type[M], columns: list[str], rows: int = 1) -> str:
    slots = ", ".join(["%s"] * len(columns))
    return (
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES {', '.join([f'({slots})'] * rows)}"
    )


def update_each(model: type[M], changes: Mapping[int, Mapping[str, Any]]) -> None:
    """By id. The same fields change in every row."""
    database = connections[DEFAULT_DB_ALIAS]
    rows = []
    for pk, changed in changes.items():
        columns, values = _prepared(model, changed, database)
        rows.append([*values, pk])
    if rows:
        assignments = ", ".join(f"{column} = %s" for column in columns)
        with database.cursor() as cursor:
            cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", rows)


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
        column = _column(model, name)
        columns.append(column.name)
        prepared.append(value if type(value) in column.plain_types else column.prepare(value, database))
    return columns, prepared


class _Column(NamedTuple):
    # In quotes.
    name: str
    # Values of these types go to the database as they are.
    plain_types: tuple[type, ...]
    prepare: Callable[[Any, Any], Any]


_PLAIN_TYPES = {
    models.CharField: str,
    models.TextField: str,
    models.IntegerField: int,
    models.FloatField: float,
    models.BooleanField: bool,
}


@cache
def _column(model: Any, name: str) -> _Column:
    field = model._meta.get_field(name)
    stored_as = field.target_field if field.is_relation else field
    plain_types = [plain for kind, plain in _PLAIN_TYPES.items() if isinstance(stored_as, kind)]
    return _Column(f'"{field.column}"', (NoneType, *plain_types), field.get_db_prep_save)


def _matching(model: type[M], where: Mapping[str, Any], database: Any) -> tuple[str, list[Any]]:
    conditions = []
    parameters: list[Any] = []
    for name, value in where.items():
        column = _column(model, name)
        if value is None:
            conditions.append(f"{column.name} IS NULL")
        elif isinstance(value, set):
            conditions.append(f"{column.name} IN ({', '.join(['%s'] * len(value))})")
            parameters += value
        else:
            conditions.append(f"{column.name} = %s")
            parameters.append(value if type(value) in column.plain_types else column.prepare(value, database))
    return " AND ".join(conditions), parameters


@cache
def _names(model: Any) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields)


class _Plan(NamedTuple):
    select: str
    # The position in a row, the column, and the function that makes a Python value of it.
    converters: list[tuple[int, Any, Any]]


@cache
def _plan(model: Any, names: tuple[str, ...]) -> _Plan:
    database = connections[DEFAULT_DB_ALIAS]
    table = model._meta.db_table
    converters = []
    for position, name in enumerate(names):
        column = model._meta.get_field(name).get_col(table)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database):
            converters.append((position, column, convert))
    columns = ", ".join(_column(model, name).name for name in names)
    return _Plan(f"SELECT {columns} FROM {table}", converters)
