"""A user's own code, and how to reach it: a function in a file, a command or a URL."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field

from harness.errors import RatchetError
from harness.programs import sources
from harness.records import Record
from harness.text import UNSTORABLE

USUAL_SECONDS = 120
MOST_SECONDS = 600
# Such as "Authorization: Bearer {{APP_TOKEN}}".
HEADER = re.compile(r"(?P<name>[A-Za-z0-9_-]+) *+: *+(?P<value>[ -~]+)")
VAULT_NAME = re.compile(r"\{\{ *(\w+) *\}\}")
CARRIES_A_SECRET = re.compile("auth|key|token|secret|cookie|password", re.IGNORECASE)
SCRIPT = re.compile(r"[\w./-]+\.(py|js|mjs|ts|jar|sh)")
OWN_FOLDER = Path(__file__).resolve().parents[2]
# With these, a program could read the expected answers and the vault.
OWN_VARIABLES = re.compile(
    r"RATCHET_.*|DATABASE_URL|DJANGO_SETTINGS_MODULE|Q_CLUSTER_NAME|PROMETHEUS_MULTIPROC_DIR"
)


@dataclass(frozen=True, kw_only=True)
class Program(Record):
    """As it is stored. It names vault entries, and holds none of their values."""

    address: str
    python: str = ""
    # Where a command runs.
    folder: str = ""
    headers: list[str] = field(default_factory=list)
    # The vault entries that a function or a command gets as environment variables.
    env: list[str] = field(default_factory=list)
    seconds: Annotated[float, Field(gt=0, le=MOST_SECONDS)] = USUAL_SECONDS
    # For a target: whether a crash scores 0, or leaves its run unscored.
    crashes_count: bool = True
    # For an MCP server: the tools that a person ticked, as the server described them then.
    tools: list[dict[str, Any]] = field(default_factory=list)
    # False for one that came in an archive, until the owner has saved it on this install.
    is_on: bool = True

    @classmethod
    def stored(cls, value: Mapping[str, Any]) -> "Self | None":
        return cls.read(value) if value else None

    @property
    def is_url(self) -> bool:
        return self.address.lower().startswith(("http://", "https://"))

    @property
    def path(self) -> Path:
        return Path(self.address.rpartition(":")[0])

    @property
    def function(self) -> str:
        return self.address.rpartition(":")[2]

    @property
    def label(self) -> str:
        """Short, and without a URL's query or a command's options, which may hold a secret."""
        if self.is_url:
            return self.address.partition("?")[0]
        if self.folder:
            command, *rest = self.address.split()[:2] or [""]
            return " ".join(
                Path(word).name for word in [command, *(word for word in rest if SCRIPT.fullmatch(word))]
            )
        return f"{self.path.name}:{self.function}"

    def fingerprint(self) -> str:
        """Of a function's source. A URL or a command has none."""
        if self.is_url or self.folder:
            return ""
        return sources.fingerprint(self.path)

    def as_function(self) -> "Program":
        """What a person typed for a target or a scorer, checked, and with paths that work from any folder."""
        self._validate()
        if self.is_url:
            return self
        if not (self.path.suffix == ".py" and self.function.isidentifier()):
            raise RatchetError(f"“{self.address}” is neither a function, such as app.py:run, nor a URL.")
        path = _absolute(self.path)
        sources.fingerprint(path)
        return replace(self, address=f"{path}:{self.function}", python=_interpreter(self.python, path.parent))

    def as_command(self) -> "Program":
        """What a person typed for an MCP server, checked."""
        self._validate()
        if self.is_url:
            return replace(self, folder="")
        try:
            shlex.split(self.address)
        except ValueError as error:
            raise RatchetError(f"The command cannot be read: {error}.") from None
        return replace(self, folder=str(_absolute(Path(self.folder))))

    def _validate(self) -> None:
        if UNSTORABLE.search("".join([self.address, self.python, self.folder, *self.env])):
            raise RatchetError("The address holds characters that are not text.")
        if not 0 < self.seconds <= MOST_SECONDS:
            raise RatchetError(f"The time limit must be above 0, and at most {MOST_SECONDS} seconds.")
        if self.is_url:
            _validate_url(self.address)
            if self.python or self.env:
                raise RatchetError("A URL takes headers, and no interpreter or environment variables.")
        elif self.headers:
            raise RatchetError("Only a URL takes headers. Give vault entries as environment variables.")
        for header in self.headers:
            _validate_header(header)

    def opened(self, vault: Mapping[str, str], role: str) -> "Runnable":
        """Every use of a program starts here. `role` is what messages call it, such as "target"."""
        if not self.is_on:
            raise RatchetError(
                f"The {role} {self.label} came with an import, so it is switched off. "
                "The owner can check it and save it in the settings, or set it again by command."
            )

        def value_of(name: str) -> str:
            if name not in vault:
                raise RatchetError(
                    f"The {role} needs {name}, which is not in the agent's vault. Add it there."
                )
            return vault[name]

        headers = {}
        for line in self.headers:
            name, _, written = line.partition(":")
            value = VAULT_NAME.sub(lambda match: value_of(match[1]), written.strip())
            if not (value.isascii() and value.isprintable()):
                raise RatchetError(f"The {role}'s header {name} must be one line of ASCII. Check the vault.")
            headers[name.strip()] = value
        return Runnable(self, role, headers, {name: value_of(name) for name in self.env})


@dataclass(frozen=True)
class Runnable:
    """A program with its secrets. Using it needs no database."""

    program: Program
    role: str
    headers: dict[str, str] = field(repr=False)
    secrets: dict[str, str] = field(repr=False)
    # The fingerprint that its file must still have.
    fingerprint: str = ""
    # The last that it reported anywhere. A new one gets new processes.
    revision: str = ""

    def __str__(self) -> str:
        return f"The {self.role} {self.program.label}"

    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not OWN_VARIABLES.fullmatch(name)}
        # There, our `agents` would hide that of openai-agents.
        folders = inherited.pop("PYTHONPATH", "").split(os.pathsep)
        theirs = [folder for folder in folders if folder and Path(folder).resolve() != OWN_FOLDER]
        if theirs:
            inherited["PYTHONPATH"] = os.pathsep.join(theirs)
        return inherited | self.secrets


@dataclass(frozen=True)
class Returned:
    """What one call gave: a JSON value, or else how it crashed."""

    value: Any = None
    crash: str = ""
    printed: str = ""
    duration_ms: int = 0


def _absolute(path: Path) -> Path:
    """Links are not followed: a virtual environment's python is one."""
    return Path(os.path.normpath(Path.cwd() / os.path.expanduser(path)))  # noqa: PTH111


def _interpreter(named: str, folder: Path) -> str:
    if not named:
        nearby = [shutil.which(f"{near}/.venv/bin/python") for near in [folder, *folder.parents[:2]]]
        return next(filter(None, nearby), shutil.which("python3") or sys.executable)
    path = _absolute(Path(named))
    found = shutil.which(f"{path}/bin/python") or shutil.which(str(path)) or shutil.which(named)
    if not found:
        raise RatchetError(f"There is no Python at {named}. Give its path, such as .venv/bin/python.")
    return found


def _validate_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_whole = parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        is_whole = False
    if not is_whole:
        raise RatchetError(f"“{url}” is not a whole URL.")
    if parts.username or parts.password:
        raise RatchetError("Keep the password out of the URL. Put it in the vault, and send it in a header.")


def _validate_header(line: str) -> None:
    example = "Authorization: Bearer {{APP_TOKEN}}"
    header = HEADER.fullmatch(line.strip())
    if not header:
        raise RatchetError(f"Write each header like this: {example}")
    if CARRIES_A_SECRET.search(header["name"]) and not VAULT_NAME.search(header["value"]):
        raise RatchetError(
            f"Put the value of {header['name']} in the vault, and name it like this: {example}"
        )
