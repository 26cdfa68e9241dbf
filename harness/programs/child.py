"""The script that the user's own interpreter runs, to serve one function: child.py FILE FUNCTION SOCKET LIFELINE.

It imports nothing of Ratchet's, and works on Python 3.8. Requests and answers are lines of JSON on a socket of
their own, so nothing that the function prints or reads can get among them.
"""

from __future__ import annotations

import asyncio
import faulthandler
import importlib
import inspect
import json
import os
import signal
import socket
import sys
import threading
import traceback
import types
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable  # noqa: UP035

JSON_TYPES = (str, dict, list, int, float, type(None))
# The methods with which pydantic and NumPy give plain values.
CONVERTERS = ("model_dump", "tolist")


def load(path: Path, name: str) -> Callable[[Any], Any]:
    """Compile the source itself: cached bytecode misses an edit of the same size within one second."""
    root = path.parent
    packages: list[str] = []
    while (root / "__init__.py").exists() and root != root.parent:
        packages.insert(0, root.name)
        root = root.parent
    own_folder = str(Path(__file__).resolve().parent)
    sys.path = [str(root), *(folder for folder in sys.path if folder != own_folder)]
    module = types.ModuleType(".".join([*packages, path.stem]))
    module.__file__ = str(path)
    module.__package__ = ".".join(packages)
    if packages:
        sys.path.append(str(path.parent))
        importlib.import_module(module.__package__)
    sys.modules[module.__name__] = module
    sys.argv = [str(path)]
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    function: Any = getattr(module, name, None)
    if not callable(function):
        raise ImportError(f"{path.name} has no function called {name}.")
    return function


def described(error: BaseException) -> str:
    """The traceback, from the first frame that is the user's."""
    frames = error.__traceback__
    while frames and is_ours(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def is_ours(filename: str) -> bool:
    return filename == __file__ or Path(filename).parent == Path(asyncio.__file__).parent


def plain(value: Any) -> Any:
    """For what JSON has no form of, such as a framework's message among the steps."""
    for method in CONVERTERS:
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


def answer(function: Callable[[Any], Any], request: bytes, loop: asyncio.AbstractEventLoop) -> str:
    try:
        value = function(json.loads(request))
        if inspect.isawaitable(value):
            value = loop.run_until_complete(value)
        if not (isinstance(value, JSON_TYPES) or any(hasattr(value, name) for name in CONVERTERS)):
            raise TypeError(f"The function returned a {type(value).__name__}, which is not text or a dict.")
        return json.dumps({"value": value}, default=plain)
    except BaseException as error:
        return json.dumps({"crash": described(error)})


def leave_with_parent(lifeline: int) -> None:
    """The read ends when Ratchet's process does, however that ends."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def show_where_it_waits(loop: asyncio.AbstractEventLoop) -> None:
    for task in asyncio.all_tasks(loop):
        task.print_stack()


def main(path: str, name: str, socket_number: str, lifeline: str) -> None:
    threading.Thread(target=leave_with_parent, args=[int(lifeline)], daemon=True).start()
    channel = socket.socket(fileno=int(socket_number))
    # A process that the function starts must not hold the socket open after this one has ended.
    channel.set_inheritable(False)
    os.register_at_fork(after_in_child=lambda: os.dup2(0, channel.fileno()))
    # One loop for every call, since an async client stays bound to the loop that it was first used on.
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    faulthandler.enable(all_threads=False)
    signal.signal(signal.SIGUSR1, lambda number, frame: show_where_it_waits(loop))
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)

    def send(line: str) -> None:
        with suppress(Exception):
            sys.stdout.flush()
            sys.stderr.flush()
        channel.sendall(line.encode() + b"\n")

    try:
        function = load(Path(path), name)
    except BaseException as error:
        send(json.dumps({"crash": described(error)}))
        return
    send("{}")
    for request in channel.makefile("rb"):
        send(answer(function, request, loop))


if __name__ == "__main__":
    main(*sys.argv[1:])
