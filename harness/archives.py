"""Trees of files: from and to archives and folders, with nothing ever unpacked blindly."""

import gzip
import io
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Literal

from harness.errors import RatchetError
from harness.text import UNSTORABLE, read_file, trim

Tree = dict[str, bytes]

LARGEST_ARCHIVE = 200 * 2**20
LARGEST_TREE = 500 * 2**20
MOST_ENTRIES = 400_000
LONGEST_PATH = 1000
DEEPEST_PATH = 40
BASE64 = re.compile("[A-Za-z0-9+/]*={0,2}")
# Names to leave out wherever they are in a path, as in "agent/.git/config".
DROPPED = re.compile(
    r"""
    (^|/)
    (
        \._[^/]* | \.DS_Store | Thumbs\.db | __MACOSX  # what operating systems leave in a folder
        | \.git
        | \.vault\.toml                                # the one file that holds secrets
    )
    (/|$)
    """,
    re.IGNORECASE | re.VERBOSE,
)

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_UTF8_FLAG = 0x800

_Kind = Literal["file", "folder", "link", "special"]


def is_archive(data: bytes) -> bool:
    return data.startswith(_GZIP_MAGIC) or data.startswith(_ZIP_MAGIC) or _is_plain_tar(data)


def _is_plain_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def safe_path(path: str, name: str) -> str:
    """Return the path in its plain form, or refuse it if it could lead outside its folder."""
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    if re.match(r"[/\\]|[A-Za-z]:[/\\]", path) or ".." in parts:
        raise RatchetError(f"{name} has a path that leaves its folder: {trim(ascii(path), 100)}.")
    if UNSTORABLE.search(path) or len(path) > LONGEST_PATH or len(parts) > DEEPEST_PATH:
        raise RatchetError(
            f"{name} has a path that is too long, too deep or not UTF-8: {trim(ascii(path), 100)}."
        )
    return "/".join(parts)


class _Collector:
    def __init__(self, name: str, limit: int) -> None:
        self.name = name
        self.limit = limit
        self.tree: Tree = {}
        self.entries = 0
        self.size = 0

    def admit(self, raw_path: str, size: int, kind: _Kind) -> str | None:
        """Check an entry before reading it. Return the path to keep it under, or None to pass it over."""
        path = safe_path(raw_path, self.name)
        self.entries += 1
        self.size += size
        if self.entries > MOST_ENTRIES:
            raise RatchetError(f"{self.name} has more than the limit of {MOST_ENTRIES:,} files and folders.")
        self.check_size(self.size)
        if kind == "folder" or not path or DROPPED.search(path):
            return None
        if kind != "file":
            raise RatchetError(
                f"{self.name} holds a link or special file, {path}. Replace it with a plain file."
            )
        if path in self.tree:
            raise RatchetError(f"{self.name} holds {path} twice. Pack it again.")
        return path

    def check_size(self, size: int) -> None:
        if size > self.limit:
            raise RatchetError(f"{self.name} unpacks to more than the limit of {self.limit / 2**20:g} MB.")


class _Guarded:
    """tarfile reads long-name headers whole, however large they claim to be, so the stream needs the limit too."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, collector: _Collector) -> None:
        self.stream = stream
        self.collector = collector
        self.last = b""
        self.tell = stream.tell
        self.seek = stream.seek

    def read(self, size: int) -> bytes:
        room_for_headers = 2048 * (self.collector.entries + 1)
        self.collector.check_size(self.tell() + size - room_for_headers)
        self.last = self.stream.read(size)
        return self.last


def read_archive(data: bytes, name: str, limit: int = LARGEST_TREE) -> Tree:
    if not is_archive(data):
        raise RatchetError(f"{name} is not a .tar.gz, .tar or .zip archive.")
    collector = _Collector(name, limit)
    try:
        if data.startswith(_ZIP_MAGIC) and not _is_plain_tar(data):
            _read_zip(data, collector)
        else:
            _read_tar(data, collector)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RecursionError):
        raise RatchetError(
            f"{name} is truncated or damaged, or holds no folder of files. Pack it again."
        ) from None
    except RuntimeError:
        raise RatchetError(
            f"{name} has a password or an unusual compression. Pack it again without."
        ) from None
    return collector.tree


def _read_tar(data: bytes, collector: _Collector) -> None:
    stream: Any = io.BytesIO(data)
    if data.startswith(_GZIP_MAGIC):
        stream = gzip.GzipFile(fileobj=stream)
    guarded: Any = _Guarded(stream, collector)
    with tarfile.open(fileobj=guarded, mode="r:", encoding="utf-8") as archive:
        for member in archive:
            path = collector.admit(member.name, member.size, _tar_kind(member))
            if not path:
                continue
            file = archive.extractfile(member)
            if file:
                collector.tree[path] = file.read()
    # tarfile takes a cut or garbled header for the end, and gzip checks its sum only at the very end.
    if guarded.last != bytes(512):
        raise EOFError
    while guarded.read(2**16):
        pass


def _tar_kind(member: tarfile.TarInfo) -> _Kind:
    if member.isfile():
        return "file"
    if member.isdir():
        return "folder"
    return "link"


def _read_zip(data: bytes, collector: _Collector) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        wanted = {}
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError  # zipfile cannot bound the output of the other methods.
            path = collector.admit(_zip_name(member), member.file_size, _zip_kind(member))
            if path:
                collector.tree[path] = b""  # So that a second entry with this path is refused.
                wanted[path] = member
        for path, member in wanted.items():
            with archive.open(member) as file:
                collector.tree[path] = file.read(member.file_size + 1)


def _zip_kind(member: zipfile.ZipInfo) -> _Kind:
    if stat.S_ISLNK(member.external_attr >> 16):
        return "link"
    if member.filename.endswith(("/", "\\")):
        return "folder"
    return "file"


def _zip_name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8 without always setting the flag that says so."""
    if member.flag_bits & _ZIP_UTF8_FLAG:
        return member.filename
    return member.filename.encode("cp437").decode(errors="replace")


def read_folder(folder: Path, limit: int = LARGEST_TREE) -> Tree:
    collector = _Collector(str(folder), limit)
    try:
        for entry in _walk(folder):
            kind = _entry_kind(entry)
            relative = Path(entry.path).relative_to(folder).as_posix()
            size = entry.stat().st_size if kind == "file" else 0
            path = collector.admit(relative, size, kind)
            if path:
                collector.tree[path] = Path(entry.path).read_bytes()
    except OSError as error:
        raise RatchetError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return collector.tree


def _entry_kind(entry: os.DirEntry[str]) -> _Kind:
    if entry.is_symlink():
        return "link"
    if entry.is_file():
        return "file"
    if entry.is_dir():
        return "folder"
    return "special"


def _walk(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in list(os.scandir(folder)):
        yield entry
        if entry.is_dir(follow_symlinks=False) and not DROPPED.search(entry.name):
            yield from _walk(entry.path)


def read_path(path: str, limit: int = LARGEST_TREE) -> Tree:
    if Path(path).is_dir():
        return read_folder(Path(path), limit)
    return read_archive(read_file(path, LARGEST_ARCHIVE), path, limit)


def under(tree: Tree, folder: str) -> Tree:
    prefix = f"{folder}/" if folder else ""
    return {path.removeprefix(prefix): data for path, data in tree.items() if path.startswith(prefix)}


def folders_holding(tree: Tree, file_name: str) -> list[str]:
    """The outermost folders with this file, however the tree is wrapped."""
    found = []
    for path in tree:
        folder, _, name = path.rpartition("/")
        if name == file_name:
            found.append(folder)
    depth = min((len(Path(folder).parts) for folder in found), default=0)
    return sorted(folder for folder in found if len(Path(folder).parts) == depth)


def pack(tree: Tree, empty_folders: Iterable[str] = ()) -> bytes:
    """A .tar.gz with folder entries. The same tree always gives the same bytes."""
    folders = {str(parent) for path in tree for parent in Path(path).parents[:-1]} | set(empty_folders)
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0, compresslevel=6) as compressed,
        tarfile.open(fileobj=compressed, mode="w", encoding="utf-8") as archive,
    ):
        for path in sorted(folders | tree.keys()):
            member = tarfile.TarInfo(path)
            if path in tree:
                is_script = tree[path].startswith(b"#!")
                member.size = len(tree[path])
                member.mode = 0o755 if is_script else 0o644
            else:
                member.type = tarfile.DIRTYPE
                member.mode = 0o755
            archive.addfile(member, io.BytesIO(tree.get(path, b"")))
    return buffer.getvalue()


def write_file(path: str | Path, data: bytes) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(data)
    except OSError as error:
        raise RatchetError(f"Cannot write {path}: {error.strerror}.") from None


def write_path(target: str, tree: Tree) -> None:
    """Write an archive if the name ends like one, and otherwise a folder, which must be new or empty."""
    folder = Path(target)
    if target.endswith((".tar.gz", ".tgz")):
        write_file(target, pack(tree))
    elif folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise RatchetError(
            f"{target} is not empty. Choose a new folder, so that nothing of yours is overwritten."
        )
    else:
        for path, data in tree.items():
            write_file(folder / safe_path(path, target), data)


def check_attached(files: dict[str, str]) -> None:
    """Check paths and base64 contents that came as data, since an export will write them as files."""
    for path, data in files.items():
        if not path or safe_path(path, "An attachment") != path or not _is_base64(data):
            raise RatchetError(f"The attachment {trim(ascii(path), 100)} has an odd path or is not base64.")


def _is_base64(text: str) -> bool:
    return BASE64.fullmatch(text) is not None and len(text) % 4 == 0
