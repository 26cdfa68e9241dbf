"""A whole agent as one archive: a manifest, and one JSONL file for each table.

Rows point at each other by their line number. A field that a file lacks takes its default, so adding a
field or a table needs no new format version. Renaming or reinterpreting one does.
"""

import json
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, models, transaction

from agents.export_secrets import Secrets
from agents.models import Agent, Feedback
from benchmarks.evaluator.models import Run
from benchmarks.formats import archive_secrets
from benchmarks.formats.archive_tables import LOCAL_FIELDS, TABLES, check_row
from harness import archives
from harness.archives import Tree
from harness.errors import RatchetError
from harness.spreadsheets import to_jsonl
from harness.text import decode, lines_of, parse_json
from harness.transactions import as_of_now

MANIFEST = "ratchet-agent.json"
FORMAT_VERSION = 1
BATCH = 500

Ids = dict[Any, Any]


def file_name(agent: Agent) -> str:
    return f"{agent.name}.ratchet.tar.gz"


def holds_agent(tree: Tree) -> bool:
    return bool(archives.folders_holding(tree, MANIFEST))


def _fields(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.fields if not field.primary_key and field.name not in LOCAL_FIELDS]


@as_of_now()
def _tables(agent: Agent, secrets: Secrets) -> Tree:
    """Read in one transaction, so that no row points at one that came a moment later."""
    rows = {}
    lines = {}
    for model, path in TABLES.values():
        where: dict[str, Any] = {path: agent.pk}
        if path.endswith("benchmark__agent"):
            where[path.removesuffix("agent") + "deleted_at"] = None
        rows[model] = model._default_manager.filter(**where).order_by("pk")
        pks = rows[model].values_list("pk", flat=True)
        lines[model] = {pk: line for line, pk in enumerate(pks, 1)}

    tree = {}
    for name, (model, _) in TABLES.items():
        tree[f"{name}.jsonl"] = to_jsonl(_dump(row, lines, secrets) for row in rows[model].iterator())
    return tree


def _dump(row: models.Model, lines: Ids, secrets: Secrets) -> dict[str, Any]:
    values = {}
    for field in _fields(type(row)):
        value = getattr(row, field.attname)
        if field.is_relation:
            value = lines[field.related_model].get(value)
        elif isinstance(value, date):
            value = value.isoformat()
        elif secrets.named:
            value = archive_secrets.hidden(row, field, secrets)
        values[field.name] = value
    return values


def export(agent: Agent, *, confirmed: bool = False) -> bytes:
    secrets = Secrets(agent)
    if not confirmed and secrets.named:
        archive_secrets.ask_first(agent, secrets)
    tree = _tables(agent, secrets)
    if not confirmed:
        archive_secrets.ask_about_names(tree, secrets)
    counts = {path: data.count(b"\n") for path, data in tree.items()}
    tree[MANIFEST] = json.dumps({"format_version": FORMAT_VERSION, "rows": counts}, indent=1).encode()
    packed = archives.pack(tree)
    if len(packed) > archives.LARGEST_ARCHIVE or sum(map(len, tree.values())) > archives.LARGEST_TREE:
        raise RatchetError(
            f"{agent.name} is too large for an archive that can be imported. Copy the data folder instead."
        )
    return packed


def take_in(tree: Tree, source: str, actor: str, name: str = "", **changes: Any) -> Agent:
    """Restore an agent, under another name if one is given."""
    roots = archives.folders_holding(tree, MANIFEST)
    if len(roots) != 1:
        raise RatchetError(f"{source} is not a whole-agent archive: it has no {MANIFEST}.")
    tree = archives.under(tree, roots[0])
    _check_manifest(tree, source)
    if name:
        changes = {"name": name} | changes
    try:
        with transaction.atomic():
            agent = _restore(tree, changes)
            agent.decisions.create(action="restored from an archive", version=agent.current, actor=actor)
    except (IntegrityError, DataError, OverflowError, UnicodeError, RecursionError):
        raise RatchetError(f"{source} is damaged: its rows do not fit together. Export it again.") from None
    return agent


def _check_manifest(tree: Tree, source: str) -> None:
    manifest = parse_json(decode(tree[MANIFEST], MANIFEST), MANIFEST)
    if (
        not isinstance(manifest, dict)
        or type(manifest.get("format_version")) is not int
        or not isinstance(manifest.get("rows"), dict)
    ):
        raise RatchetError(f"{MANIFEST} in {source} is damaged. Export it again.")
    known_files = {f"{name}.jsonl" for name in TABLES}
    if manifest["format_version"] > FORMAT_VERSION or manifest["rows"].keys() - known_files:
        raise RatchetError(f"{source} comes from a newer Ratchet. Upgrade this one first.")
    for path, rows in manifest["rows"].items():
        lines = tree.get(path, b"").split(b"\n")
        if sum(1 for line in lines if line.strip()) != rows:
            raise RatchetError(f"{source} is incomplete: {path} should have {rows} rows. Export it again.")


def _restore(tree: Tree, changes: dict[str, Any]) -> Agent:
    ids: dict[type[models.Model], list[int]] = {}
    later: list[tuple[models.Model, Any, int]] = []
    for name, (model, _) in TABLES.items():
        rows = _rows(tree, f"{name}.jsonl", model, ids, later)
        if model is Agent:
            ids[model] = [_create_agent(row, changes) for row in rows]
        else:
            ids[model] = _create_in_batches(model, rows)
    for row, field, line in later:
        link = {field.attname: _at(ids[field.related_model], line)}
        type(row)._default_manager.filter(pk=row.pk).update(**link)

    if len(ids[Agent]) != 1:
        raise IntegrityError
    agent_id = ids[Agent][0]
    if not Agent.objects.filter(pk=agent_id, current_version__number__gt=0).exists():
        raise IntegrityError
    Feedback.copy_from_replies(agent=agent_id)
    running = Run.objects.filter(evaluation__series__benchmark__agent=agent_id, state=Run.State.RUNNING)
    running.update(state=Run.State.PENDING)
    return Agent.objects.get(pk=agent_id)


def _create_agent(row: models.Model, changes: dict[str, Any]) -> int:
    values = {field.attname: getattr(row, field.attname) for field in _fields(Agent)} | changes
    row.pk = Agent.create_empty(**values).pk
    return row.pk


def _create_in_batches(model: type[models.Model], rows: Iterator[models.Model]) -> list[int]:
    saved = []
    while batch := list(islice(rows, BATCH)):
        saved += [row.pk for row in model._default_manager.bulk_create(batch)]
    return saved


def _rows(
    tree: Tree, path: str, model: type[models.Model], ids: Ids, later: list[Any]
) -> Iterator[models.Model]:
    fields = {field.name: field for field in _fields(model)}
    for number, line in lines_of(decode(tree.get(path, b""), path)):
        values = parse_json(line, path, number)
        row = model()
        if not isinstance(values, dict) or not values.keys() <= fields.keys():
            raise RatchetError(f"{path}, line {number} is damaged, or comes from a newer Ratchet.")
        try:
            for name, value in values.items():
                field = fields[name]
                if not field.is_relation:
                    setattr(row, name, _cleaned(field, value))
                elif value is not None and field.related_model in ids:
                    setattr(row, field.attname, _at(ids[field.related_model], value))
                elif value is not None:
                    later.append((row, field, value))
            check_row(row)
        except (ValidationError, RatchetError, TypeError, ValueError) as error:
            reason = " ".join(getattr(error, "messages", [str(error)]))
            raise RatchetError(f"{path}, line {number} is damaged: {reason}") from None
        yield row


def _cleaned(field: Any, value: Any) -> Any:
    if value is None and not field.null:
        raise ValueError(f"{field.name} is missing.")
    value = field.to_python(value)
    field.run_validators(value)
    return value


def _at(saved: list[int], line: Any) -> int:
    if type(line) is not int or not 1 <= line <= len(saved):
        raise IntegrityError
    return saved[line - 1]
