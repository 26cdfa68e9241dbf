"""Run an agent's command inside bubblewrap, or not at all."""

import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from django.conf import settings

from agents.sandbox.workspace import MOST_BYTES, MOUNT, Workspace
from harness.text import trim

SECONDS = 60
MOST_MEMORY = 2**30
MOST_PROCESSES = 128
LONGEST_OUTPUT = 12_000
# All that a command sees of this machine, read-only.
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": MOUNT, "LANG": "C.UTF-8"}
ONLY = "The shell runs only inside bubblewrap"
_proven: set[str] = set()


def why_unavailable() -> str:
    program = shutil.which("bwrap")
    if not program:
        return (
            f"{ONLY}, which is not installed. Install it (apt install bubblewrap), or switch the shell off."
        )
    if program not in _proven:
        command = [program, *_isolation(), "--", "/bin/bash", "-c", "true"]
        trial = subprocess.run(command, env={}, capture_output=True, text=True)
        if trial.returncode:
            said = trim(trial.stderr.strip(), 200)
            return (
                f"{ONLY}, which cannot start here ({said}). Allow user namespaces, or switch the shell off."
            )
        _proven.add(program)
    return ""


def _isolation() -> list[str]:
    options = ["--unshare-all", "--die-with-parent", "--new-session"]
    options += ["--cap-drop", "ALL"]
    options += ["--hostname", "workspace"]
    for path in SYSTEM:
        options += ["--ro-bind-try", path, path]
    # In case Ratchet keeps anything of its own under one of those.
    database_folder = Path(str(settings.DATABASES["default"]["NAME"])).parent
    for private in (settings.HOME, Path(tempfile.gettempdir()), database_folder):
        if any(private.is_relative_to(path) for path in SYSTEM):
            options += ["--tmpfs", str(private), "--remount-ro", str(private)]
    options += ["--proc", "/proc", "--remount-ro", "/proc"]
    options += ["--dev", "/dev", "--remount-ro", "/dev"]
    return options


def _options(workspace: Workspace, variables: dict[str, str]) -> list[str]:
    options = _isolation()
    options += ["--bind", str(workspace.root), MOUNT]
    options += ["--bind", str(workspace.folder / "tmp"), "/tmp"]
    options += ["--remount-ro", "/", "--chdir", MOUNT]
    for name, value in (ENVIRONMENT | variables).items():
        options += ["--setenv", name, value]
    return options


def run(workspace: Workspace, command: str, variables: dict[str, str]) -> str:
    options = _options(workspace, variables)
    limited = f'ulimit -d {MOST_MEMORY // 1024} -f {MOST_BYTES // 1024} -c 0 && exec /bin/bash -c "$1"'
    # Options go through a file, since a command line is public and they hold vault values.
    with tempfile.TemporaryFile() as file, (workspace.folder / "output").open("w+b") as output:
        file.write("".join(f"{option}\0" for option in options).encode())
        file.seek(0)
        program = shutil.which("bwrap") or "bwrap"
        process = subprocess.Popen(
            [program, "--args", str(file.fileno()), "--", "/bin/bash", "-c", limited, "shell", command],
            env={},
            pass_fds=[file.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        problem = _watch(process, workspace)
        output.seek(0)
        text = output.read(8 * LONGEST_OUTPUT).decode(errors="replace")
    if problem:
        return f"Error: {problem}\n{text}"
    if process.returncode:
        return f"Error: It exited with status {process.returncode}.\n{text}"
    return text or "(no output)"


def _watch(process: subprocess.Popen[bytes], workspace: Workspace) -> str:
    """Wait for the command, and end it if its processes together pass a limit."""
    give_up = time.monotonic() + SECONDS
    problem = ""
    family = []
    while not problem:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
            return ""
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
        if time.monotonic() > give_up:
            problem = f"It was stopped after {SECONDS:g} seconds."
        elif len(family) > MOST_PROCESSES or sum(map(_memory, family)) > MOST_MEMORY:
            problem = "It was stopped for using too much memory, or too many processes."
        elif workspace.is_overfull():
            problem = "It was stopped because the workspace is full."
    # The end of the sandbox's first process takes all the others with it.
    process.kill()
    process.wait()
    psutil.wait_procs(family[:1], timeout=5)
    return problem


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0
