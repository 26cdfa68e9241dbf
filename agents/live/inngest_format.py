"""The workspace of Inngest's self-learning agent: a registry, SOUL.md versions and daily scores."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from django.db import transaction
from pydantic import BaseModel, Field

from agents import files as version_files
from agents.dimensions import DEFAULTS, Dimension
from agents.export_secrets import Secrets
from agents.live import summary, tallies, traffic, weights
from agents.models import Agent, Judge, Score, Version
from harness import archives
from harness.archives import Tree
from harness.errors import RatchetError
from harness.secrets import scrub
from harness.spreadsheets import to_jsonl
from harness.text import decode, digest, lines_of, parse_json, storable
from harness.validation import checked

REGISTRY = "prompts/registry.json"
# That agent logs a judge's failure as four 5s with this rationale.
FAKE = "Failed to parse LLM scoring response"
OUR_NAMES = {"toolEfficiency": "tool_efficiency"}
THEIR_NAMES = {ours: theirs for theirs, ours in OUR_NAMES.items()}
Id = Annotated[str, Field(pattern=r"^v[1-9]\d{0,8}$")]
Mark = Annotated[float, Field(ge=0, le=10, strict=True)]


class Entry(BaseModel):
    id: Id
    created: datetime | None = None
    active: bool = True
    weight: Annotated[float, Field(ge=0, le=1e9)] = 0
    parentVersion: str | None = None


class Registry(BaseModel):
    versions: Annotated[list[Entry], Field(min_length=1, max_length=10_000)]
    currentDefault: Id


class Line(BaseModel):
    timestamp: datetime
    promptVersion: str
    composite: Mark
    sessionKey: str | int = ""
    rationale: str = ""
    relevance: Mark | None = None
    completeness: Mark | None = None
    toolEfficiency: Mark | None = None
    tone: Mark | None = None
    # Ours: which judge, and dimensions that the layout has no name for.
    judge: Annotated[str, Field(max_length=300)] = "the imported workspace's judge"
    otherDimensions: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,40}$")], Mark] = {}


@dataclass
class Report:
    versions: int = 0
    scores: int = 0
    already_there: int = 0
    fake: int = 0
    unreadable: int = 0
    first_unreadable: str = ""

    def __str__(self) -> str:
        parts = [f"Imported {self.versions:,} versions and {self.scores:,} scores."]
        parts += [f"{self.already_there:,} scores were there already."] if self.already_there else []
        parts += (
            [f"Skipped {self.fake:,} placeholder scores from a judge that had failed."] if self.fake else []
        )
        parts += (
            [f"Skipped {self.unreadable:,} unreadable lines. The first: {self.first_unreadable}"]
            if self.unreadable
            else []
        )
        return " ".join(parts)


def holds_workspace(tree: Tree) -> bool:
    return bool(archives.folders_holding(tree, "SOUL.md") or archives.folders_holding(tree, "registry.json"))


def _root(tree: Tree, source: str) -> Tree:
    registries = sorted((path for path in tree if f"/{path}".endswith(f"/{REGISTRY}")), key=len)
    roots = [path.removesuffix(REGISTRY).rstrip("/") for path in registries] or archives.folders_holding(
        tree, "SOUL.md"
    )
    if not roots:
        raise RatchetError(f"{source} is not a workspace: it has no {REGISTRY} and no SOUL.md.")
    return archives.under(tree, roots[0])


@transaction.atomic
def take_in(name: str, tree: Tree, source: str, actor: str) -> Report:
    tree, report = _root(tree, source), Report()
    lone = b'{"versions": [{"id": "v1", "weight": 1}], "currentDefault": "v1"}'
    registry = checked(Registry, parse_json(decode(tree.get(REGISTRY, lone), REGISTRY), REGISTRY), REGISTRY)
    agent = Agent.objects.filter(name=name).first() or Agent.create_empty(name)
    agent.lock()
    agent.open_vault()
    versions: dict[str, Version] = {}
    for entry in sorted(registry.versions, key=lambda entry: int(entry.id[1:])):
        versions[entry.id] = _version(agent, entry, tree, versions.get(entry.parentVersion or ""), report)
    if registry.currentDefault not in versions:
        raise RatchetError(
            f"{REGISTRY} names {registry.currentDefault} as the default, but does not list it."
        )
    if report.versions:
        _serve(agent, registry, versions, actor)
    _scores(agent, tree, versions, report)
    return report


def _version(agent: Agent, entry: Entry, tree: Tree, parent: Version | None, report: Report) -> Version:
    paths = (f"prompts/{entry.id}/SOUL.md", "SOUL.md", "IDENTITY.md")
    prompt = next((decode(tree[path], path) for path in paths if tree.get(path, b"").strip()), None)
    if prompt is None:
        raise RatchetError(f"The workspace has no {paths[0]}, and no SOUL.md to fall back on.")
    number, identity = int(entry.id[1:]), digest([entry.id, prompt.split()])
    known = (
        agent.versions.filter(imported_as=identity).first() or agent.numbered.filter(number=number).first()
    )
    if known and known.prompt.split() == prompt.split():
        return known
    files = version_files.new_files(prompt)
    version_files.validate(files)
    report.versions += 1
    return agent.versions.create(
        number=max(number, agent.last_number() + 1),
        parent=parent,
        origin=Version.Origin.IMPORTED,
        note=f"From a workspace's {entry.id}.",
        files=files,
        imported_as=identity,
        **({"created_at": _aware(entry.created)} if entry.created else {}),
    )


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _serve(agent: Agent, registry: Registry, versions: dict[str, Version], actor: str) -> None:
    agent.make_current(versions[registry.currentDefault], "imported", actor, "The workspace's default.")
    current = traffic.number_of(agent.current)
    shares = {
        traffic.number_of(versions[entry.id]): entry.weight for entry in registry.versions if entry.active
    }
    shares = {current: 0.0} | (shares if any(shares.values()) else dict.fromkeys(shares, 1.0))
    shares = weights.without(
        shares, weights.over_cap(shares, {}, current, agent.settings.max_active), current
    )
    traffic.period_of(agent)
    traffic.reweight(agent, shares, actor)


def _scores(agent: Agent, tree: Tree, versions: dict[str, Version], report: Report) -> None:
    stored = Score.objects.filter(version__agent=agent).values_list(
        "version", "created_at", "conversation_key", "composite"
    )
    known = Counter(_identity(*row) for row in stored.iterator())
    by_judge: dict[str, list[Score]] = defaultdict(list)
    for path in sorted(path for path in tree if path.startswith("scores/") and path.endswith(".jsonl")):
        for number, text in lines_of(decode(tree[path], path)):
            try:
                line = checked(Line, parse_json(text, path, number), f"{path}, line {number}")
                if line.promptVersion not in versions:
                    raise RatchetError(
                        f"{path}, line {number} is about a version that the registry does not list."
                    )
            except RatchetError as error:
                report.unreadable, report.first_unreadable = (
                    report.unreadable + 1,
                    report.first_unreadable or str(error),
                )
                continue
            score = _score(line, versions[line.promptVersion])
            identity = _identity(score.version_id, score.created_at, score.conversation_key, score.composite)
            if line.rationale.startswith(FAKE):
                report.fake += 1
            elif known[identity]:
                known[identity], report.already_there = known[identity] - 1, report.already_there + 1
            else:
                by_judge[storable(line.judge)].append(score)
    for name, scores in by_judge.items():
        judge = _judge(agent, name, scores)
        for score in scores:
            score.judge = judge
        tallies.save_scores(judge, scores)
        report.scores += len(scores)


def _identity(version_id: int, moment: datetime, key: str, composite: float) -> int:
    return hash((version_id, moment.replace(microsecond=moment.microsecond // 1000), key, composite))


def _score(line: Line, version: Version) -> Score:
    marks = line.model_dump(
        include={"relevance", "completeness", "toolEfficiency", "tone"}, exclude_none=True
    )
    return Score(
        version=version,
        conversation_key=storable(str(line.sessionKey))[:200],
        dimensions={OUR_NAMES.get(name, name): mark for name, mark in marks.items()} | line.otherDimensions,
        composite=line.composite,
        rationale=scrub(storable(line.rationale)),
        created_at=_aware(line.timestamp),
    )


def _judge(agent: Agent, name: str, scores: list[Score]) -> Judge:
    names = dict.fromkeys(dimension for score in scores for dimension in score.dimensions)
    fields = {"model": name, "is_imported": True, "dimensions": [vars(Dimension(n, 1, "")) for n in names]}
    return agent.judges.get_or_create(key=digest(["imported", name]), defaults=fields)[0]


def export(agent: Agent) -> Tree:
    shares, secrets = traffic.weights_of(agent), Secrets(agent)
    versions = list(agent.numbered.select_related("parent").reverse())
    tree = {f"prompts/{version}/SOUL.md": version.prompt.encode() for version in versions}
    secrets.refuse_in(tree)
    registry = {
        "versions": [_entry(version, shares) for version in versions],
        "currentDefault": str(agent.current),
    }
    days: dict[str, list[bytes]] = defaultdict(list)
    for score in (
        Score.objects.filter(version__agent=agent).prefetch_related("version", "judge").iterator(2000)
    ):
        days[f"scores/{score.created_at:%Y-%m-%d}.jsonl"].append(to_jsonl([secrets.hidden(_line(score))]))
    return (
        tree
        | {path: b"".join(lines) for path, lines in days.items()}
        | {
            REGISTRY: json.dumps(registry, indent=2).encode(),
            "SOUL.md": agent.current.prompt.encode(),
            "performance-summary.md": summary.as_it_stands(agent).encode(),
        }
    )


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _entry(version: Version, shares: weights.Weights) -> dict[str, Any]:
    parent = {"parentVersion": str(version.parent)} if version.parent and version.parent.number else {}
    return parent | {
        "id": str(version),
        "created": _stamp(version.created_at),
        "source": "evaluation-pipeline" if parent else "baseline",
        "active": version.number in shares,
        "weight": shares.get(traffic.number_of(version), 0),
    }


def _line(score: Score) -> dict[str, Any]:
    usual = {dimension.name for dimension in DEFAULTS}
    others = {name: mark for name, mark in score.dimensions.items() if name not in usual}
    return {
        "timestamp": _stamp(score.created_at),
        "sessionKey": score.conversation_key,
        "promptVersion": str(score.version),
        **{THEIR_NAMES.get(name, name): mark for name, mark in score.dimensions.items() if name in usual},
        "composite": score.composite,
        "rationale": score.rationale,
        "judge": str(score.judge),
    } | ({"otherDimensions": others} if others else {})
