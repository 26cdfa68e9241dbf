"""Fingerprint a function's file, with the files of its own project that it imports."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from harness.text import digest, read_file

LARGEST_SOURCE = 20 * 2**20
MOST_FILES = 1000
# Such as "import bot.util as u" or "from ..bot import (util, index)". The file is not parsed, since it may be
# written for a newer Python than ours.
IMPORT = re.compile(
    r"""
    ^ [ \t]*+
    (?: from [ ]++ (?P<dots> \.*+ ) (?P<module> [\w.]*+ ) [ ]++ )?
    import [ ]*+ (?P<names> \( [^()]*+ \) | [\w., ]++ )
    """,
    re.MULTILINE | re.VERBOSE,
)


def fingerprint(path: Path) -> str:
    """Raise RatchetError if the file cannot be read."""
    roots = (_root_of(path), path.parent)
    hashes = {path: _scanned(path, roots, _state(path))[0]}
    waiting = [path]
    while waiting and len(hashes) < MOST_FILES:
        source = waiting.pop()
        for imported in _scanned(source, roots, _state(source))[1]:
            if imported not in hashes and imported.is_file():
                hashes[imported] = _scanned(imported, roots, _state(imported))[0]
                waiting.append(imported)
    return digest(sorted((str(source), content) for source, content in hashes.items()))


def _root_of(path: Path) -> Path:
    """The folder that its outermost package is in, which the child puts first on its path."""
    root = path.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    return root


def _state(path: Path) -> tuple[int, ...]:
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_ctime_ns, stat.st_size, stat.st_ino


@lru_cache(maxsize=4096)
def _scanned(path: Path, roots: tuple[Path, ...], state: tuple[int, ...]) -> tuple[str, list[Path]]:
    """The file's hash, and the files that its imports could mean. Every live reply asks, so it is kept by `state`."""
    data = read_file(path, LARGEST_SOURCE)
    found: set[Path] = set()
    for statement in IMPORT.finditer(data.decode(errors="replace")):
        folders = path.parents[len(statement["dots"]) - 1 :][:1] if statement["dots"] else roots
        for name in re.findall(r"[\w.]+", statement["names"]):
            parts = [part for part in f"{statement['module'] or ''}.{name}".split(".") if 0 < len(part) < 200]
            for folder in set(folders):
                found.update(_files_for(folder, parts))
    return hashlib.sha256(data).hexdigest(), sorted(found)


def _files_for(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        yield folder / f"{part}.py"
        folder = folder / part
        if not folder.is_dir():
            return
        yield folder / "__init__.py"
