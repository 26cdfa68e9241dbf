"""A version as an archive, in PenguinHarness's layout."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from agents import files as version_files
from agents.example_bank import BANK, NEAREST
from agents.export_secrets import Leak, Secrets, tree_of
from agents.files import (
    CONFIG,
    DEFAULT_TEMPLATE,
    EXAMPLES,
    MESSAGE_TEMPLATE,
    MODEL,
    PROMPT,
    RESPONSE_SCHEMA,
    TOOL_SPECS,
    Files,
)
from agents.model_options import MODEL_OPTIONS
from agents.models import Agent, Version, lineage
from harness import archives, yamls
from harness.archives import Tree
from harness.errors import RatchetError
from harness.names import called
from harness.text import decode, storable

ROOT = "agent_state"
LARGEST_UNPACKED = 64 * 2**20
# PenguinHarness refuses a larger upload.
LARGEST_FOR_PENGUIN = 14 * 2**20
MOST_FILES = 5000
HIGHEST_NUMBER = 1_000_000_000
VERSION_LINE = re.compile(r"^version:.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Snapshot:
    """The number is kept apart from the files, so that a version's files do not depend on it."""

    number: int
    files: Files
    blobs: dict[str, str]

    def number_in(self, agent: Agent) -> int:
        return max(self.number, agent.last_number() + 1)

    def question_for(self, agent: Agent) -> str:
        if agent.current_version is None or self.number > (agent.current.number or 0):
            return ""
        return (
            f"The snapshot is v{self.number}, which is not newer than {agent.name}'s current {agent.current}. "
            f"It would be added as v{self.number_in(agent)} and become current."
        )


def file_name(version: Version) -> str:
    return f"{version.agent.name}-{version}.tar.gz"


def export(version: Version) -> bytes:
    tree = tree_of(version)
    try:
        Secrets(version.agent).refuse_in_version(version)
    except Leak as leak:
        raise Leak(f"{leak} Save a version without it.") from None
    tree[CONFIG] = _numbered(version.files, version.number).encode()
    folders = [f"{ROOT}/{name}" for name in ("memory", "skills", "tools")]
    return archives.pack({f"{ROOT}/{path}": data for path, data in tree.items()}, folders)


def _numbered(files: Files, number: int | None) -> str:
    wanted = {"version": number, "system_prompt": DEFAULT_TEMPLATE} | version_files.config(files)
    wanted["version"] = number
    return _if_it_means(f"version: {number}\n{files.get(CONFIG, '')}", wanted)


def _if_it_means(text: str, wanted: dict[str, object]) -> str:
    """Prefer a textual edit, which keeps comments and layout, wherever it gives the right result."""
    with suppress(RatchetError):
        if yamls.load(text, CONFIG) == wanted:
            return text
    return yamls.dump(wanted)


def read(tree: Tree, name: str) -> Snapshot:
    tree = archives.under(tree, _only_root(tree, name))
    if len(tree) > MOST_FILES:
        raise RatchetError(f"{name} has more than the limit of {MOST_FILES:,} files.")
    files, blobs = _files_and_blobs(tree)
    version_files.validate(files)
    config = version_files.config(files)
    if "system_prompt" not in config:
        raise RatchetError(
            f"{CONFIG} in {name} has no `system_prompt`. Add: system_prompt: '{{{{AGENTS_MD}}}}'"
        )
    number = config.pop("version", 1)
    if type(number) is not int or not 1 <= number <= HIGHEST_NUMBER:
        raise RatchetError(
            f"`version` in {CONFIG} must be a whole number from 1 to {HIGHEST_NUMBER:,}, unquoted."
        )
    unnumbered = VERSION_LINE.sub("", files[CONFIG], 1)
    return Snapshot(number, files | {CONFIG: _if_it_means(unnumbered, config)}, blobs)


def _only_root(tree: Tree, name: str) -> str:
    roots = archives.folders_holding(tree, CONFIG)
    if not roots:
        raise RatchetError(f"{name} is not one snapshot. It has no {ROOT}/{CONFIG}.")
    if len(roots) > 1:
        raise RatchetError(f"{name} is not one snapshot. It holds several: {', '.join(roots[:5])}.")
    return roots[0]


def _files_and_blobs(tree: Tree) -> tuple[Files, dict[str, str]]:
    files = {}
    blobs = {}
    for path, data in sorted(tree.items()):
        text = _as_text(path, data)
        if text is None:
            blobs[path] = base64.b64encode(data).decode()
        else:
            files[path] = text
    return files, blobs


def _as_text(path: str, data: bytes) -> str | None:
    """None if the file is not text. The files that Ratchet reads itself must be."""
    if path in (
        PROMPT,
        CONFIG,
        EXAMPLES,
        BANK,
        NEAREST,
        MESSAGE_TEMPLATE,
        MODEL,
        MODEL_OPTIONS,
        RESPONSE_SCHEMA,
        TOOL_SPECS,
    ):
        return decode(data, path)
    if b"\0" in data:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


@transaction.atomic
def take_in(name: str, snapshot: Snapshot, actor: str, *, confirmed: bool = False) -> Version:
    """Add the snapshot as a new, current version of the agent, which is created if need be."""
    description = version_files.config(snapshot.files).get("description")
    if not isinstance(description, str):
        description = ""
    agent = called(Agent.objects.all(), name)
    if agent is None:
        agent = Agent.create_empty(name, description=storable(description[:500]))
    agent.lock()
    if not confirmed:
        question = snapshot.question_for(agent)
        if question:
            raise lineage.Replacing(question, agent.current, snapshot.files, snapshot.blobs)
    version = agent.versions.create(
        number=snapshot.number_in(agent),
        parent=agent.current_version,
        origin=Version.Origin.IMPORTED,
        note=f"From a snapshot of v{snapshot.number}.",
        files=snapshot.files,
        blobs=snapshot.blobs,
    )
    agent.make_current(version, "imported", actor, version.note)
    return version
