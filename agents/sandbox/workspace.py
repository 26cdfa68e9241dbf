"""One run's folder, and the file tools that are confined to it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from harness.errors import RatchetError
from harness.text import storable, trim

# What the agent and the shell call the folder.
MOUNT = "/workspace"
MOST_BYTES = 100 * 2**20
MOST_FILES = 5000
LONGEST_READ = 12_000
FILES_KEPT = 100
LONGEST_KEPT = 1_000_000
MOST_KEPT = 4_000_000
MOST_MATCHES = 100


class Workspace:
    """Nothing else runs while a file tool does, so a path cannot change between its check and its use."""

    def __init__(self, given: dict[str, bytes]) -> None:
        self.given = given

    @cached_property
    def folder(self) -> Path:
        """Made on first use. It holds the workspace, and beside it the shell's /tmp and output."""
        folder = Path(tempfile.mkdtemp(prefix="ratchet-run-")).resolve()
        for name in ("workspace", "tmp"):
            (folder / name).mkdir()
        try:
            for path, data in self.given.items():
                target = folder / "workspace" / path
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
        except OSError as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise RatchetError(
                f"The case's files could not be put in a working folder: {error.strerror}."
            ) from None
        return folder

    @property
    def root(self) -> Path:
        return self.folder / "workspace"

    def close(self) -> None:
        if "folder" in vars(self):
            with suppress(RecursionError):
                shutil.rmtree(self.folder, ignore_errors=True)

    def _inside(self, path: str) -> Path:
        relative = path
        if path == MOUNT or path.startswith(f"{MOUNT}/"):
            relative = path.removeprefix(MOUNT).lstrip("/")
        # realpath leaves a loop of links unresolved, along with whatever follows it, so resolve until nothing changes.
        target = Path(os.path.realpath(self.root / relative))
        if not target.is_relative_to(self.root) or os.path.realpath(target) != str(target):
            raise PermissionError(0, "That path is outside the workspace")
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise PermissionError(0, "That is not an ordinary file")
        return target

    def _walk(self, top: Path) -> Iterator[Path]:
        folders = [top]
        while folders:
            with suppress(OSError):
                for path in sorted(folders.pop().iterdir()):
                    yield path
                    if not path.is_symlink() and path.is_dir():
                        folders.append(path)

    def _files(self, top: Path) -> Iterator[tuple[str, Path]]:
        paths = [top] if top.is_file() else self._walk(top)
        for path in paths:
            if not os.path.islink(path) and os.path.isfile(path):  # noqa: PTH113, PTH114 (these never raise)
                yield storable(str(path.relative_to(self.root))), path

    def is_overfull(self) -> bool:
        size = 0
        for number, path in enumerate(self._walk(self.folder), 1):
            with suppress(OSError):
                size += path.lstat().st_size
            if size > MOST_BYTES or number > MOST_FILES:
                return True
        return False

    def list_files(self, path: str = ".") -> str:
        top = self._inside(path)
        # Raises if there is no such path, which would otherwise list as empty.
        top.stat()
        lines = [f"{name} ({file.stat().st_size:,} bytes)" for name, file in self._files(top)]
        return "\n".join(lines) or "There are no files."

    def read_file(self, path: str, offset: int = 0) -> str:
        text = _text(self._inside(path))
        start = max(0, offset)
        end = start + LONGEST_READ
        if len(text) > end:
            return f"{text[start:end]}\n[There is more. Read on with offset {end}.]"
        return text[start:end]

    def search_files(self, text: str, path: str = ".") -> str:
        matches = []
        for name, file in self._files(self._inside(path)):
            for number, line in enumerate(_text(file).split("\n"), 1):
                if text.casefold() in line.casefold():
                    matches.append(f"{name}:{number}: {trim(line, 200)}")
                    if len(matches) == MOST_MATCHES:
                        return "\n".join([*matches, "[There may be more.]"])
        return "\n".join(matches) or "No line matches."

    def write_file(self, path: str, content: str) -> str:
        target = self._inside(path)
        if self.is_overfull():
            raise PermissionError(0, "The workspace is full")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(storable(content).encode())
        return f"Wrote {path}."

    def edit_file(self, path: str, old: str, new: str) -> str:
        text = _text(self._inside(path))
        found = text.count(old) if old else 0
        if found != 1:
            raise ValueError(f"`old` must occur exactly once in the file, but it occurs {found} times")
        return self.write_file(path, text.replace(old, new))

    def produced(self) -> dict[str, str | None]:
        """The files that the run wrote or changed, as text, and None for each that it removed."""
        if "folder" not in vars(self):
            return {}
        present = dict(self._files(self.root))
        room = MOST_KEPT
        found: dict[str, str | None] = {name: None for name in self.given if name not in present}
        for name, file in sorted(present.items(), key=lambda item: item[0].count("/")):
            with suppress(OSError), file.open("rb") as opened:
                data = opened.read(max(LONGEST_KEPT, len(self.given.get(name, b""))) + 1)
                if data != self.given.get(name) and len(found) < FILES_KEPT:
                    kept = max(0, min(room, LONGEST_KEPT))
                    text = readable(data[:kept])
                    found[name] = text
                    room -= len(text)
        return found


def _text(file: Path) -> str:
    return readable(file.read_bytes())


def readable(data: bytes) -> str:
    if b"\0" in data:
        return "[This file is not text.]"
    return data.decode(errors="replace")
