"""The files that a promptfoo file points to. They must be inside its own folder, and none is ever run."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.formats.grids import Row
from benchmarks.formats.limits import LARGEST_FILE, Expansion
from harness import yamls
from harness.errors import RatchetError
from harness.text import decode, parse_json, read_file, trim

SCHEME = "file://"
CODE = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".py", ".rb", ".sh")
MEDIA = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".bmp", ".mp3", ".wav", ".mp4", ".mov")
DATA = (".json", ".yaml", ".yml")
MOST_MATCHES = 10_000


def is_pointer(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(SCHEME)


class Folder:
    def __init__(
        self,
        root: Path | None,
        name: str,
        read_rows: Callable[[bytes, str], Iterator[Row]],
        encoding: str = "",
    ) -> None:
        """An upload has no `root`."""
        self.root = root.resolve() if root else None
        self.read_rows = read_rows
        self.encoding = encoding or "UTF-8"
        self.expansion = Expansion(name)
        self.matches: dict[str, list[Path]] = {}
        self.texts: dict[Path, str] = {}
        self.documents: dict[Path, Any] = {}

    def paths(self, pointer: str) -> list[Path]:
        """One, or all that a pattern such as tests/*.yaml matches."""
        if pointer not in self.matches:
            self.matches[pointer] = self._find(pointer.removeprefix(SCHEME), trim(pointer, 80))
        return self.matches[pointer]

    def _find(self, relative: str, shown: str) -> list[Path]:
        if relative.partition(":")[0].lower().endswith(CODE):
            raise RatchetError(f"it points to code, {shown}, and Ratchet never runs code from a file")
        if relative.lower().endswith(MEDIA):
            raise RatchetError(f"it points to {shown}, which is not text")
        if self.root is None:
            raise RatchetError(
                f"it points to another file, {shown}, which only `ratchet import_benchmark` can read"
            )
        try:
            found = [self.root / relative]
            if "*" in relative and self._is_inside(found[0].resolve()):
                found = sorted(self.root.glob(relative))
            found = [path.resolve() for path in found]
            if not all(map(self._is_inside, found)):
                raise RatchetError(f"it points to {shown}, which is hidden or outside its own folder")
            found = [path for path in found if path.is_file()]
        except (OSError, ValueError, RuntimeError):
            found = []
        if not 0 < len(found) <= MOST_MATCHES:
            raise RatchetError(
                f"it points to {shown}, which matches {'too many files' if found else 'no file'}"
            )
        return found

    def _is_inside(self, path: Path) -> bool:
        """A hidden file, such as .env, is left alone too."""
        assert self.root
        if not path.is_relative_to(self.root):
            return False
        return not any(part.startswith(".") for part in path.relative_to(self.root).parts)

    def rows(self, path: Path) -> Iterator[Row]:
        return self.read_rows(self._bytes(path), path.name)

    def text(self, path: Path) -> str:
        if path not in self.texts:
            self.texts[path] = decode(self._bytes(path), path.name, self.encoding)
        return self.texts[path]

    def content(self, path: Path) -> Any:
        """JSON and YAML as data, and any other file as its trimmed text."""
        if path not in self.documents:
            text = self.text(path)
            if path.suffix.lower() == ".json":
                self.documents[path] = parse_json(text, path.name)
            elif path.suffix.lower() in DATA:
                self.documents[path] = yamls.load(text, path.name, yamls.TextLoader)
            else:
                self.documents[path] = text.strip()
            self.expansion.add(self.documents[path])
        return self.documents[path]

    def loaded(self, value: Any) -> Any:
        """The content of the one file that a value points to, or else the value."""
        if not is_pointer(value):
            return value
        paths = self.paths(value)
        if len(paths) > 1:
            raise RatchetError(f"it points to {trim(value, 80)}, which matches several files")
        return self.content(paths[0])

    def variable(self, path: Path) -> str:
        """promptfoo hands a prompt YAML as compact JSON, and any other file as it is written."""
        if path.suffix.lower() in (".yaml", ".yml"):
            return json.dumps(self.content(path), ensure_ascii=False, separators=(",", ":"))
        return self.text(path).strip()

    def _bytes(self, path: Path) -> bytes:
        data = read_file(path, LARGEST_FILE)
        self.expansion.count(characters=len(data))
        return data
