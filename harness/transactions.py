"""A consistent view of the database that holds nobody up."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction


@contextmanager
def as_of_now() -> Iterator[None]:
    """Every query inside sees the same moment. Do not write inside it."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    if database.in_atomic_block:
        yield
    elif database.vendor == "postgresql":
        with transaction.atomic(), database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield
    else:
        # The usual mode takes SQLite's one write lock.
        usual = database.transaction_mode
        database.transaction_mode = "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            database.transaction_mode = usual
