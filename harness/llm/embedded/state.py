"""The files through which an engine and its users find each other.

They live in the user's cache, not in the data folder, so that all installs share one loaded copy.
"""

import fcntl
import hashlib
import json
import os
import threading
from dataclasses import asdict, dataclass
from typing import IO, Literal

from platformdirs import user_cache_path


@dataclass(frozen=True)
class Status:
    phase: Literal["starting", "downloading", "loading", "ready", "failed"] = "starting"
    done: int = 0
    total: int = 0
    error: str = ""
    url: str = ""
    token: str = ""


class EngineFolder:
    def __init__(self, model_id: str) -> None:
        name = hashlib.sha256(model_id.encode()).hexdigest()[:16]
        self.path = user_cache_path("ratchet") / "engines" / name
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def read(self) -> Status:
        try:
            return Status(**json.loads((self.path / "status.json").read_text()))
        except FileNotFoundError:
            return Status()

    def write(self, status: Status) -> None:
        draft = self.path / f"status.{os.getpid()}.{threading.get_ident()}"
        draft.write_text(json.dumps(asdict(status)))
        draft.replace(self.path / "status.json")

    def lock(self, name: str, mode: int) -> IO[str] | None:
        """Return the open file that holds the lock, or None if it is taken. Dying releases it."""
        file = (self.path / f"{name}.lock").open("a")
        try:
            fcntl.flock(file, mode)
        except BlockingIOError:
            file.close()
            return None
        return file

    def is_held(self, name: str) -> bool:
        file = self.lock(name, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if file is None:
            return True
        file.close()
        return False
