"""What happens before the database is migrated, whichever command does it."""

import shutil
import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.utils.timezone import now

from harness.errors import RatchetError
from harness.jobs.models import Worker

APPS = ("harness", "agents", "benchmarks")
# Workers say every second that they are there.
SILENCE_SECONDS = 3


def refuse_newer(loader: MigrationLoader) -> None:
    unknown = sorted(
        key for key in loader.applied_migrations if key[0] in APPS and key not in loader.disk_migrations
    )
    if unknown:
        raise RatchetError(
            f"This database was upgraded by a newer Ratchet (its migration {'.'.join(unknown[0])} is unknown here), "
            "so it was left alone. Upgrade Ratchet, or go back to a copy from before that upgrade."
        )


def before_migrating(using: str, plan: list[Any], **signal: Any) -> None:
    database = connections[using]
    loader = MigrationLoader(database)
    refuse_newer(loader)
    is_new = not loader.applied_migrations
    if is_new or not plan:
        return
    if ("harness", "0001_initial") in loader.applied_migrations:
        _refuse_if_running()
    if database.vendor == "sqlite":
        first, backwards = plan[0]
        action = "undoing-" if backwards else ""
        copy = _copy(database, f"before-{action}{first.app_label}-{first.name[:4]}")
        print(f"Upgrading the database. A copy of it as it was is in {copy}.", file=sys.stderr)


def _refuse_if_running() -> None:
    """An older Ratchet would go on writing rows that the new tables cannot take."""
    recent = Worker.objects.filter(seen_at__gt=now() - timedelta(seconds=2 * SILENCE_SECONDS))
    if not recent.exists():
        return
    # They may have been killed a moment ago.
    since = now()
    time.sleep(SILENCE_SECONDS)
    if Worker.objects.filter(seen_at__gt=since).exists():
        raise RatchetError(
            "The database needs an upgrade, but the workers of another Ratchet are using it. "
            "Stop every `ratchet serve` and `ratchet worker`, then try again."
        )


def _copy(database: BaseDatabaseWrapper, label: str) -> Path:
    """The copy is named after the migration that it precedes, so one that keeps failing does not fill the disk."""
    original = Path(database.settings_dict["NAME"])
    copy = original.with_name(f"{original.stem}.{label}{original.suffix}")
    try:
        copy_sqlite(database, copy)
    except (OSError, DatabaseError) as error:
        raise RatchetError(
            f"The database needs an upgrade, but could not be copied to {copy} first: {error}. "
            "Nothing was changed. Make room there, then try again."
        ) from None
    return copy


def copy_sqlite(database: BaseDatabaseWrapper, target: Path) -> None:
    """A consistent copy, even while others write. The target appears only once it is whole."""
    draft = target.with_name(f"{target.name}.unfinished")
    try:
        draft.write_bytes(b"")
        shutil.copymode(database.settings_dict["NAME"], draft)
        with database.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(draft)])
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
