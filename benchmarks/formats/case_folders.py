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

STATEMENT = "statement/README.md"
RUBRIC = "rubric/README.md"
# Checks, points, split and tags, which the layout has no place for. It is private, like the rubric.
OWN = "rubric/ratchet.json"
_LAST_POSITION = 2**31


def read(folder: str, files: Tree) -> tuple[int, Draft]:
    """Return the case's position, if we exported it, and the case."""
    spellings = {STATEMENT.lower(): STATEMENT, RUBRIC.lower(): RUBRIC}
    files = {spellings.get(path.lower(), path): data for path, data in files.items()}
    for path in (STATEMENT, RUBRIC):
        if path not in files:
            raise RatchetError(f"{folder} has no {path}.")
    statement = decode(files.pop(STATEMENT), f"{folder}/{STATEMENT}")
    rubric = decode(files.pop(RUBRIC), f"{folder}/{RUBRIC}")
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
    if type(own.get("position")) is int:
        return own["position"], draft
    return _LAST_POSITION, draft


def write(position: int, draft: Draft, generation: Generation) -> Tree:
    statement = _statement(draft)
    out_of = 100 if generation == "current" else draft.rubric.points
    rubric = prose.write(draft.rubric, out_of)
    own = {
        "key": draft.key,
        "split": draft.split,
        "tags": draft.tags,
        "input": draft.input,
        "context": draft.context,
        "position": position,
        "rubric": draft.rubric.to_json(),
        "statement_digest": _digest(statement),
        "rubric_digest": _digest(rubric),
    }
    if draft.vars:
        own["vars"] = draft.vars
    if draft.tool_results:
        own["tool_results"] = draft.tool_results
    texts = {
        STATEMENT: statement,
        RUBRIC: rubric,
        OWN: json.dumps(own, ensure_ascii=False, indent=1, sort_keys=True),
    }
    attached = {path: base64.b64decode(data) for path, data in draft.attachments.items()}
    return attached | {path: text.encode() for path, text in texts.items()}


def _statement(draft: Draft) -> str:
    if not draft.context:
        return draft.text
    turns = [*draft.context, {"role": "user", "content": draft.text}]
    return "\n\n".join(f"**{turn['role']}:** {turn['content']}" for turn in turns)


def _digest(text: str) -> str:
    """Blind to what an editor or git does to line endings."""
    return digest(text.replace("\ufeff", "").split())
