"""A log file as a stream of text, packed or not. Several streams can read one file at once."""

import codecs
import gzip
import io
import zlib
from contextlib import suppress
from typing import Any, BinaryIO, TextIO

import webencodings

from harness.errors import RatchetError
from harness.text import encoding_called

# A packed file may grow this many times over, or else to this size.
MOST_EXPANSION = 300
ALWAYS_UNPACKED = 100 * 2**20
# Stands for bytes that are not text, so that they cost only their own record. No decoder gives it otherwise.
BAD_BYTES = "\udfff"


def _mark_bad_bytes(error: Any) -> tuple[str, int]:
    return BAD_BYTES, error.end


codecs.register_error("ratchet-mark", _mark_bad_bytes)


class Damaged(RatchetError):
    """The file cannot be read past this point."""


class _Cursor(io.RawIOBase):
    """It keeps its own position, and closing it leaves the file open."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.position)
        data = self.file.read(len(buffer))
        self.position += len(data)
        buffer[: len(data)] = data
        return len(data)


class _Unpacked(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self.room = largest_unpacked(file)
        self.gzip = gzip.GzipFile(fileobj=_Cursor(file), mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self.gzip.readinto1(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Damaged("it is truncated or damaged. Pack it again.") from None
        self.room -= size
        if self.room < 0:
            raise Damaged(f"it unpacks to more than {MOST_EXPANSION} times its size. Unpack it first.")
        return size


def largest_unpacked(file: BinaryIO) -> int:
    return max(ALWAYS_UNPACKED, MOST_EXPANSION * file.seek(0, io.SEEK_END))


def starts_with(file: BinaryIO, mark: bytes) -> bool:
    return _Cursor(file).read(len(mark)) == mark


def _bytes_of(file: BinaryIO) -> io.BufferedReader:
    # Not by its name: a browser may unpack a download and keep the .gz.
    if starts_with(file, b"\x1f\x8b"):
        return io.BufferedReader(_Unpacked(file))
    return io.BufferedReader(_Cursor(file))


def text_of_file(file: BinaryIO, encoding: str) -> TextIO:
    """Every line ends in \\n. A byte-order mark outranks `encoding`, and is left in the text."""
    _, found = webencodings.decode(_bytes_of(file).read(3), encoding_called(encoding))
    return io.TextIOWrapper(_bytes_of(file), found.codec_info.name, errors="ratchet-mark")


def next_line(text: TextIO, longest: int) -> str:
    """Of a line that is longer than `longest`, only enough to tell that it is."""
    line = text.readline(longest + 1)
    rest = line
    while rest and not rest.endswith("\n"):
        rest = text.readline(longest)
    return line


def start_of(file: BinaryIO, encoding: str, size: int) -> str:
    """As much of it as can be read. Damage is reported by the stream that reads the records."""
    text = text_of_file(file, encoding)
    start = text.readline(size)
    lines = [start.removeprefix("\ufeff")]
    size -= len(start)
    with suppress(Damaged):
        while size > 0 and (line := text.readline(size)):
            lines.append(line)
            size -= len(line)
    return "".join(lines)
