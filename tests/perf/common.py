"""A scratch install and a mock model in its own process, for the speed scripts."""

import multiprocessing
import os
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.install import Install
from tests.perf import mock


def memory(process):
    """The megabytes (PSS) of a process and of each of its descendants."""
    sizes = []
    with suppress(psutil.Error):
        for member in [top := psutil.Process(process.pid), *top.children(recursive=True)]:
            sizes.append(member.memory_full_info().pss / 2**20)
    return sizes


@contextmanager
def scratch(latency=0, limit=None):
    """Yield an install, and a function that returns and resets what the mock has seen."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=mock.run, args=(theirs, latency, limit), daemon=True)
    server.start()
    os.environ["OPENAI_BASE_URL"] = ours.recv()
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder))
        # As after any install, and as the peers have it: modules are compiled once, and not for each command.
        install.env["PYTHONDONTWRITEBYTECODE"] = ""
        try:
            yield install, lambda: ours.send(True) or ours.recv()
        finally:
            install.stop()
            server.kill()
