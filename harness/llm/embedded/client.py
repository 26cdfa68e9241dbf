"""Find the engine for a local model, starting it if need be."""

import asyncio
import fcntl
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from harness.llm.calls import ModelError
from harness.llm.embedded.state import EngineFolder, Status

# An engine stays up while some process holds its "users" lock.
_in_use: dict[Path, IO[str] | None] = {}


def connect(model_id: str, report: Callable[[Status], None] = lambda status: None) -> Status:
    """Wait until the engine is ready. `report` hears about the download, and may raise to stop waiting."""
    status = peek(model_id, restart=True)
    while status.phase != "ready":
        report(status)
        time.sleep(0.25)
        status = peek(model_id, restart=False)
    return status


async def connect_async(model_id: str) -> Status:
    """No thread waits for the download, since that would keep the process from ending."""
    status = await asyncio.to_thread(peek, model_id, restart=True)
    while status.phase != "ready":
        await asyncio.sleep(0.25)
        status = await asyncio.to_thread(peek, model_id, restart=False)
    return status


def peek(model_id: str, *, restart: bool) -> Status:
    """Return the engine's status without waiting. With `restart`, start it if it is not running."""
    if find_spec("mistralrs") is None:
        raise ModelError(
            "The embedded engine is not installed. Run `pip install '.[local]'` in Ratchet's folder "
            "(there is no build for Intel Macs), or choose another model.",
            "setup",
        )
    source = _source(model_id)
    folder = EngineFolder(source)
    with _looking(folder):
        if folder.path not in _in_use:
            _in_use[folder.path] = folder.lock("users", fcntl.LOCK_SH)
        engine_lock = folder.lock("engine", fcntl.LOCK_EX | fcntl.LOCK_NB)
        was_running = engine_lock is None
        if engine_lock:
            with engine_lock:
                if restart:
                    _start(source, folder, engine_lock)
        status = folder.read()
    if status.phase == "failed":
        raise ModelError(status.error, "setup")
    if not was_running and not restart:
        raise ModelError(
            f"The engine for local/{model_id} stopped. It may have run out of memory; "
            f"its log is {folder.path / 'engine.log'}. Retry to start it again.",
            "passing",
        )
    return status


def describe(model_id: str, status: Status) -> str:
    if status.phase != "downloading":
        return f"Loading {model_id}"
    if status.total:
        return f"Downloading {model_id}: {status.done / 1e6:,.0f} of {status.total / 1e6:,.0f} MB"
    return f"Downloading {model_id}"


def _source(model_id: str) -> str:
    """The full path if the model is a folder, and otherwise its name on the hub."""
    path = Path(model_id).expanduser()
    if path.is_dir():
        return str(path.resolve())
    return model_id


def _looking(folder: EngineFolder) -> AbstractContextManager[object]:
    """Testing a lock takes it for a moment, which another looker would mistake for a running engine."""
    return folder.lock("look", fcntl.LOCK_EX) or nullcontext()


def _start(source: str, folder: EngineFolder, lock: IO[str]) -> None:
    folder.write(Status())
    with (folder.path / "engine.log").open("w") as log:
        # The engine inherits the lock, so there is no moment at which a second one could start.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness.llm.embedded.engine", source],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()
