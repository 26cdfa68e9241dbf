"""The one folder that holds Ratchet's data, and the one that holds its code."""

import os
import secrets
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from harness.errors import RatchetError


def open_home() -> Path:
    home = Path(os.environ.get("RATCHET_HOME") or user_data_path("ratchet")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "setup.lock").touch()
    except OSError as error:
        raise RatchetError(
            f"Cannot keep data in {home}: {error.strerror}. Set RATCHET_HOME to a folder that you can write."
        ) from None
    return home


def secret_key(home: Path) -> str:
    key = os.environ.get("RATCHET_SECRET_KEY")
    if key:
        return key
    path = home / "secret_key"
    if not path.exists():
        with FileLock(home / "setup.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.rename(path)
    return path.read_text().strip()


def prefer_the_checkout() -> None:
    """For a child process. As under manage.py, our `agents` comes before an installed package of that name."""
    checkout = Path(__file__).resolve().parents[1]
    if (checkout / "manage.py").exists():
        sys.path.insert(0, str(checkout))
