"""Import a workspace. What an earlier import brought in is not added again."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db import transaction

from agents import files as version_files
from agents.dimensions import Dimension
from agents.live import tallies, traffic, weights
from agents.live.inngest_format.layout import FAKE, OUR_NAMES, REGISTRY, Entry, Line, Registry
from agents.models import Agent, Decision, Judge, Score, Version, lineage
from harness import archives
from harness.archives import Tree
from harness.errors import RatchetError
from harness.names import called
from harness.text import decode, digest, lines_of, parse_json, storable
from harness.validation import checked

# For a workspace that has a SOUL.md and no registry.
_DEFAULT_REGISTRY = b'{"versions": [{"id": "v1", "weight": 1}], "currentDefault": "v1"}'


@dataclass
class Report:
    versions: int = 0
    scores: int = 0
    already_there: int = 0
    fake: int = 0
    unreadable: int = 0
    first_unreadable: str = ""
    warning: str = ""

    def __str__(self) -> str:
        parts = [f"Imported {self.versions:,} versions and {self.scores:,} scores."]
        if self.already_there:
            parts.append(f"{self.already_there:,} scores were there already.")
        if self.fake:
            parts.append(f"Skipped {self.fake:,} placeholder scores from a judge that had failed.")
        if self.unreadable:
            parts.append(f"Skipped {self.unreadable:,} unreadable lines. The first: {self.first_unreadable}")
        return " ".join([*parts, self.warning]).strip()


def holds_workspace(tree: Tree) -> bool:
    return bool(archives.folders_holding(tree, "SOUL.md") or archives.folders_holding(tree, "registry.json"))


def _root(tree: Tree, source: str) -> Tree:
    registries = [path for path in tree if f"/{path}".endswith(f"/{REGISTRY}")]
    if registries:
        outermost = min(registries, key=len)
        return archives.under(tree, outermost.removesuffix(REGISTRY).rstrip("/"))
    folders = archives.folders_holding(tree, "SOUL.md")
    if not folders:
        raise RatchetError(f"{source} is not an Inngest export: it has no {REGISTRY} and no SOUL.md.")
    return archives.under(tree, folders[0])


@transaction.atomic
def take_in(name: str, tree: Tree, source: str, actor: str) -> Report:
    tree = _root(tree, source)
    registry = _read_registry(tree)
    agent = called(Agent.objects.all(), name) or Agent.create_empty(name)
    agent.lock()
    report = Report()
    versions = _import_versions(agent, registry, tree, report)
    if report.versions:
        report.warning = _serve_unless_changed(agent, registry, versions, actor)
    _import_scores(agent, tree, versions, report)
    return report


def _read_registry(tree: Tree) -> Registry:
    text = decode(tree.get(REGISTRY, _DEFAULT_REGISTRY), REGISTRY)
    return checked(Registry, parse_json(text, REGISTRY), REGISTRY)


def _import_versions(agent: Agent, registry: Registry, tree: Tree, report: Report) -> dict[str, Version]:
    """Return our version for each id in the registry."""
    versions: dict[str, Version] = {}
    for entry in sorted(registry.versions, key=_number):
        parent = versions.get(entry.parentVersion or "")
        versions[entry.id] = _import_version(agent, entry, tree, parent, report)
    default = registry.currentDefault
    if default not in versions:
        raise RatchetError(f"{REGISTRY} names {default} as the default, but does not list it.")
    return versions


def _number(entry: Entry) -> int:
    return int(entry.id.removeprefix("v"))


def _import_version(
    agent: Agent, entry: Entry, tree: Tree, parent: Version | None, report: Report
) -> Version:
    prompt = _read_prompt(entry, tree)
    number = _number(entry)
    identity = digest([entry.id, prompt.split()])
    known = agent.versions.filter(imported_as=identity).first()
    if known is None:
        known = agent.numbered.filter(number=number).first()
    if known and known.prompt.split() == prompt.split():
        return known
    files = version_files.new_files(prompt)
    version_files.validate(files)
    report.versions += 1
    dates = {}
    if entry.created:
        dates["created_at"] = _aware(entry.created)
    return agent.versions.create(
        number=max(number, agent.last_number() + 1),
        parent=parent,
        origin=Version.Origin.IMPORTED,
        note=f"From an Inngest export's {entry.id}.",
        files=files,
        imported_as=identity,
        **dates,
    )


def _read_prompt(entry: Entry, tree: Tree) -> str:
    own_path = f"prompts/{entry.id}/SOUL.md"
    for path in (own_path, "SOUL.md", "IDENTITY.md"):
        if tree.get(path, b"").strip():
            return decode(tree[path], path)
    raise RatchetError(f"The export has no {own_path}, and no SOUL.md to fall back on.")


def _aware(moment: datetime) -> datetime:
    if moment.tzinfo:
        return moment
    return moment.replace(tzinfo=UTC)


def _serve_unless_changed(agent: Agent, registry: Registry, versions: dict[str, Version], actor: str) -> str:
    """An import has no preview, so it never replaces a change that was made here. Return what the user should know."""
    previous = agent.current_version
    default = versions[registry.currentDefault]
    last_change = lineage.changes_of_current(agent).first()
    if previous and previous != default and not _is_replaceable(previous, last_change):
        return (
            f"{previous} stays current and traffic is as it was, since {previous} was chosen here. "
            f"The export's default is {default}: make it current on its page, if you want it."
        )
    _serve(agent, registry, versions, actor)
    if previous:
        return lineage.losses(previous, default)
    return ""


def _is_replaceable(version: Version, last_change: Decision | None) -> bool:
    """Only what an earlier import of a workspace made current."""
    return bool(version.imported_as and last_change and last_change.action == "imported")


def _serve(agent: Agent, registry: Registry, versions: dict[str, Version], actor: str) -> None:
    agent.make_current(versions[registry.currentDefault], "imported", actor, "The Inngest export's default.")
    current = traffic.number_of(agent.current)
    active = [entry for entry in registry.versions if entry.active]
    shares = {traffic.number_of(versions[entry.id]): entry.weight for entry in active}
    if not any(shares.values()):
        shares = dict.fromkeys(shares, 1.0)
    shares = {current: 0.0} | shares
    retired = weights.over_cap(shares, {}, current, agent.settings.max_active)
    shares = weights.without(shares, retired, current)
    traffic.period_of(agent)
    traffic.reweight(agent, shares, actor)


def _import_scores(agent: Agent, tree: Tree, versions: dict[str, Version], report: Report) -> None:
    for name, scores in _new_scores(agent, tree, versions, report).items():
        judge = _judge(agent, name, scores)
        for score in scores:
            score.judge = judge
        tallies.save_scores(judge, scores)
        report.scores += len(scores)


def _new_scores(
    agent: Agent, tree: Tree, versions: dict[str, Version], report: Report
) -> dict[str, list[Score]]:
    """By the name of their judge, and not yet saved."""
    known = _stored_identities(agent)
    by_judge: dict[str, list[Score]] = defaultdict(list)
    for line in _readable_lines(tree, versions, report):
        score = _score(line, versions[line.promptVersion])
        identity = _identity(score.version_id, score.created_at, score.conversation_key, score.composite)
        if line.rationale.startswith(FAKE):
            report.fake += 1
        elif known[identity]:
            known[identity] -= 1
            report.already_there += 1
        else:
            by_judge[storable(line.judge)].append(score)
    return by_judge


def _readable_lines(tree: Tree, versions: dict[str, Version], report: Report) -> Iterator[Line]:
    """The others are counted in the report."""
    paths = [path for path in tree if path.startswith("scores/") and path.endswith(".jsonl")]
    for path in sorted(paths):
        for number, text in lines_of(decode(tree[path], path)):
            try:
                line = _read_line(text, path, number, versions)
            except RatchetError as error:
                report.unreadable += 1
                if not report.first_unreadable:
                    report.first_unreadable = str(error)
            else:
                yield line


def _read_line(text: str, path: str, number: int, versions: dict[str, Version]) -> Line:
    where = f"{path}, line {number}"
    line = checked(Line, parse_json(text, path, number), where)
    if line.promptVersion not in versions:
        raise RatchetError(f"{where} is about a version that the registry does not list.")
    return line


def _stored_identities(agent: Agent) -> Counter[int]:
    scores = Score.objects.filter(version__agent=agent)
    rows = scores.values_list("version", "created_at", "conversation_key", "composite")
    return Counter(_identity(*row) for row in rows.iterator())


def _identity(version_id: int | None, moment: datetime, key: str, composite: float) -> int:
    return hash((version_id, moment.replace(microsecond=moment.microsecond // 1000), key, composite))


def _score(line: Line, version: Version) -> Score:
    usual = {"relevance", "completeness", "toolEfficiency", "tone"}
    marks = line.model_dump(include=usual, exclude_none=True)
    return Score(
        version=version,
        conversation_key=storable(str(line.sessionKey))[:200],
        dimensions={OUR_NAMES.get(name, name): mark for name, mark in marks.items()} | line.otherDimensions,
        composite=line.composite,
        rationale=version.agent.hide(storable(line.rationale)),
        created_at=_aware(line.timestamp),
    )


def _judge(agent: Agent, name: str, scores: list[Score]) -> Judge:
    names = dict.fromkeys(dimension for score in scores for dimension in score.dimensions)
    dimensions = [vars(Dimension(dimension, 1, "")) for dimension in names]
    fields = {"model": name, "is_imported": True, "dimensions": dimensions}
    judge, _ = agent.judges.get_or_create(key=digest(["imported", name]), defaults=fields)
    return judge
