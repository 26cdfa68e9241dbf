"""One case as a folder: statement/README.md, rubric/README.md, and the files beside them."""

import base64
import json
from dataclasses import replace

from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import prose
from benchmarks.formats.scoreboards import Generation
from harness.archives import Tree
from harness.errors import RatchetError
from harness.text import decode, digest, parse_json

STATEMENT, RUBRIC = "statement/README.md", "rubric/README.md"
# Checks, points, split and tags, which the layout has no place for. It is private, like the rubric.
OWN = "rubric/ratchet.json"


def read(folder: str, files: Tree) -> tuple[int, Draft]:
    """Return the case's position, if we exported it, and the case."""
    files = {
        {STATEMENT.lower(): STATEMENT, RUBRIC.lower(): RUBRIC}.get(p.lower(), p): d for p, d in files.items()
    }
    for path in (STATEMENT, RUBRIC):
        if path not in files:
            raise RatchetError(f"{folder} has no {path}.")
    statement, rubric = (decode(files.pop(path), f"{folder}/{path}") for path in (STATEMENT, RUBRIC))
    own = parse_json(decode(files.pop(OWN, b"{}"), OWN), f"{folder}/{OWN}")
    attachments = {path: base64.b64encode(data).decode() for path, data in sorted(files.items())}
    plain = Draft(
        statement,
        Rubric(criteria=[Criterion(rubric, prose.maximum(rubric))]),
        key=folder,
        attachments=attachments,
    )
    try:
        draft = Draft.from_json(own, plain)
        # A README that was edited since the export outranks what we noted beside it.
        if own.get("statement_digest") != _digest(statement):
            draft = replace(draft, input=statement, context=[])
        if own.get("rubric_digest") != _digest(rubric):
            draft = replace(draft, rubric=plain.rubric)
        draft.validate()
    except RatchetError as error:
        raise RatchetError(f"{folder}: {error}") from None
    return own["position"] if type(own.get("position")) is int else 2**31, draft


def write(position: int, draft: Draft, generation: Generation) -> Tree:
    turns = [*draft.context, {"role": "user", "content": draft.input}]
    statement = (
        "\n\n".join(f"**{m['role']}:** {m['content']}" for m in turns) if draft.context else draft.input
    )
    rubric = prose.write(draft.rubric, 100 if generation == "current" else draft.rubric.points)
    own = {name: getattr(draft, name) for name in ("key", "split", "tags", "input", "context")} | {
        "position": position,
        "rubric": draft.rubric.to_json(),
        "statement_digest": _digest(statement),
        "rubric_digest": _digest(rubric),
    }
    texts = {
        STATEMENT: statement,
        RUBRIC: rubric,
        OWN: json.dumps(own, ensure_ascii=False, indent=1, sort_keys=True),
    }
    attached = {path: base64.b64decode(data) for path, data in draft.attachments.items()}
    return attached | {path: text.encode() for path, text in texts.items()}


def _digest(text: str) -> str:
    """Blind to what an editor or git does to line endings."""
    return digest(text.replace("\ufeff", "").split())
