"""Copy the SQLite database and the secret key to a new folder, while Ratchet runs."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connection

from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.upgrades import copy_sqlite


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folder", type=Path, metavar="DIR", help="the folder to make, which must not exist yet"
        )

    def run(self, *, folder: Path, **options: Any) -> Outcome:
        if connection.vendor != "sqlite":
            raise RatchetError("Back PostgreSQL up with pg_dump, and keep the secret key beside the dump.")
        try:
            folder.mkdir(mode=0o700, parents=True)
            (folder / "secret_key").write_text(settings.SECRET_KEY)
        except OSError as error:
            raise RatchetError(f"Cannot make {folder}: {error.strerror}. Name a new folder.") from None
        copy_sqlite(connection, folder / "ratchet.sqlite3")
        return Outcome(f"Wrote {folder}. To restore it, use it as RATCHET_HOME.", {"path": str(folder)})
