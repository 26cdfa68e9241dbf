"""What a reader must remember until later in the file. It is kept on disk, so that memory stays flat."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any


class Spool:
    def __init__(self) -> None:
        # With no name, SQLite makes a private temporary file, which goes when the process does.
        self.db = sqlite3.connect("", check_same_thread=False)
        self.db.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT);
            CREATE TABLE members (key TEXT, size INTEGER, value TEXT);
            CREATE INDEX by_key ON members (key, size);
            """
        )

    def close(self) -> None:
        self.db.close()

    def note(self, key: str, value: Any) -> None:
        """The first note under a key stands."""
        self.db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    def noted(self, key: str) -> Any:
        row = self.db.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def add_to_group(self, key: str, value: Any) -> None:
        text = json.dumps(value, ensure_ascii=False)
        self.db.execute("INSERT INTO members VALUES (?, ?, ?)", (key, len(text), text))

    def groups(self) -> Iterator[tuple[str, int]]:
        """Each key with the size of its group, in the order in which they first came."""
        return self.db.execute("SELECT key, sum(size) FROM members GROUP BY key ORDER BY min(rowid)")

    def members(self, key: str) -> Iterator[Any]:
        rows = self.db.execute("SELECT rowid FROM members WHERE key = ? ORDER BY rowid", (key,))
        for row in rows:
            (text,) = self.db.execute("SELECT value FROM members WHERE rowid = ?", row).fetchone()
            yield json.loads(text)
