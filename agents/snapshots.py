"""A version as an archive, in PenguinHarness's layout."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from agents import files as version_files
from agents.export_secrets import Leak, Secrets, tree_of
from agents.files import CONFIG, DEFAULT_TEMPLATE, EXAMPLES, PROMPT, Files
from agents.models import Agent, Version
from harness import archives, yamls
from harness.archives import Tree
from harness.errors import NeedsConfirmation, RatchetError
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
        Secrets(version.agent).refuse_in(tree, f" of {version}")
    except Leak as leak:
        raise Leak(f"{leak} Save a version without it.") from None
    tree[CONFIG] = _numbered(version.files, version.number).encode()
    folders = [f"{ROOT}/{name}" for name in ("memory", "skills", "tools")]
    return archives.pack({f"{ROOT}/{path}": data for path, data in tree.items()}, folders)


def _numbered(files: Files, number: int | None) -> str:
    wanted = (
        {"version": number, "system_prompt": DEFAULT_TEMPLATE}
        | version_files.config(files)
        | {"version": number}
    )
    return _if_it_means(f"version: {number}\n{files.get(CONFIG, '')}", wanted)


def _if_it_means(text: str, wanted: dict[str, object]) -> str:
    """Prefer a textual edit, which keeps comments and layout, wherever it gives the right result."""
    with suppress(RatchetError):
        if yamls.load(text, CONFIG) == wanted:
            return text
    return yamls.dump(wanted)


def read(tree: Tree, name: str) -> Snapshot:
    roots = archives.folders_holding(tree, CONFIG)
    if len(roots) != 1:
        found = f"holds several: {', '.join(roots[:5])}" if roots else f"has no {ROOT}/{CONFIG}"
        raise RatchetError(f"{name} is not one snapshot. It {found}.")
    tree = archives.under(tree, roots[0])
    if len(tree) > MOST_FILES:
        raise RatchetError(f"{name} has more than the limit of {MOST_FILES:,} files.")
    files, blobs = {}, {}
    for path, data in sorted(tree.items()):
        if path in (PROMPT, CONFIG, EXAMPLES):
            files[path] = decode(data, path)
        elif b"\0" not in data and (text := data.decode(errors="replace")).encode() == data:
            files[path] = text
        else:
            blobs[path] = base64.b64encode(data).decode()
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
    return Snapshot(
        number, files | {CONFIG: _if_it_means(VERSION_LINE.sub("", files[CONFIG], 1), config)}, blobs
    )


@transaction.atomic
def take_in(name: str, snapshot: Snapshot, actor: str, *, confirmed: bool = False) -> Version:
    """Add the snapshot as a new, current version of the agent, which is created if need be."""
    description = version_files.config(snapshot.files).get("description")
    agent = Agent.objects.filter(name=name).first() or Agent.create_empty(
        name, description=storable(description[:500]) if isinstance(description, str) else ""
    )
    agent.lock()
    if not confirmed and (question := snapshot.question_for(agent)):
        raise NeedsConfirmation(question)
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
