"""Put a table's rows in the order that its address asks for: `?sort=cost`, or `?sort=-cost` for the highest first.

The `sortable` tag draws the headings that link to those addresses. Rows without a value come last either way.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from django.db.models import F, Model, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)


def asked_for(request: HttpRequest) -> tuple[str, bool]:
    """The column, and whether its highest value comes first."""
    sort = request.GET.get("sort", "")
    return sort.removeprefix("-"), sort.startswith("-")


def sort_query(request: HttpRequest, rows: QuerySet[Stored], fields: Mapping[str, str]) -> QuerySet[Stored]:
    """`fields` gives each column's field or annotation."""
    column, is_descending = asked_for(request)
    if column not in fields:
        return rows
    field = F(fields[column])
    if is_descending:
        return rows.order_by(field.desc(nulls_last=True), "-pk")
    return rows.order_by(field.asc(nulls_last=True), "pk")


def sort_list(
    request: HttpRequest, rows: Iterable[Row], keys: Mapping[str, Callable[[Row], Any]]
) -> list[Row]:
    """`keys` gives the function that finds each column's value in a row."""
    rows = list(rows)
    column, is_descending = asked_for(request)
    if column not in keys:
        return rows
    key = keys[column]
    known = [row for row in rows if key(row) is not None]
    unknown = [row for row in rows if key(row) is None]
    return sorted(known, key=key, reverse=is_descending) + unknown
