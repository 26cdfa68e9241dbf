"""Export an agent's versions and scores as a workspace."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from agents.dimensions import DEFAULTS
from agents.export_secrets import Secrets
from agents.live import summary, traffic, weights
from agents.live.inngest_format.layout import REGISTRY, THEIR_NAMES
from agents.models import Agent, Score, Version
from harness.archives import Tree
from harness.spreadsheets import to_jsonl


def export(agent: Agent) -> Tree:
    shares = traffic.weights_of(agent)
    secrets = Secrets(agent)
    versions = list(agent.numbered.select_related("parent").reverse())
    tree = {f"prompts/{version}/SOUL.md": version.prompt.encode() for version in versions}
    secrets.refuse_in(tree)
    registry = {
        "versions": [_entry(version, shares) for version in versions],
        "currentDefault": str(agent.current),
    }
    tree |= _score_files(agent, secrets)
    tree[REGISTRY] = json.dumps(registry, indent=2).encode()
    tree["SOUL.md"] = agent.current.prompt.encode()
    tree["performance-summary.md"] = summary.as_it_stands(agent).encode()
    return tree


def _score_files(agent: Agent, secrets: Secrets) -> Tree:
    """One file for each day."""
    scores = Score.objects.filter(version__agent=agent).prefetch_related("version", "judge")
    days: dict[str, list[bytes]] = defaultdict(list)
    for score in scores.iterator(2000):
        line = _line(score) | {"rationale": secrets.hidden(score.rationale)}
        days[f"scores/{score.created_at:%Y-%m-%d}.jsonl"].append(to_jsonl([line]))
    return {path: b"".join(lines) for path, lines in days.items()}


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _entry(version: Version, shares: weights.Weights) -> dict[str, Any]:
    parent = {}
    source = "baseline"
    if version.parent and version.parent.number:
        parent["parentVersion"] = str(version.parent)
        source = "evaluation-pipeline"
    return parent | {
        "id": str(version),
        "created": _stamp(version.created_at),
        "source": source,
        "active": version.number in shares,
        "weight": shares.get(traffic.number_of(version), 0),
    }


def _line(score: Score) -> dict[str, Any]:
    usual = {dimension.name for dimension in DEFAULTS}
    marks = {THEIR_NAMES.get(name, name): mark for name, mark in score.dimensions.items() if name in usual}
    others = {name: mark for name, mark in score.dimensions.items() if name not in usual}
    line = {
        "timestamp": _stamp(score.created_at),
        "sessionKey": score.conversation_key,
        "promptVersion": str(score.version),
        **marks,
        "composite": score.composite,
        "rationale": score.rationale,
        "judge": score.judge.exported_name,
    }
    if others:
        line["otherDimensions"] = others
    return line
