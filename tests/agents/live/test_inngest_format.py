import json

import pytest

from agents.live import inngest_format, tallies, traffic
from agents.live.scoring import score_waiting
from agents.models import Agent, Judge
from harness.errors import RatchetError
from tests.helpers import converse, cycle, use_models


def line(n, version="v2", **more):
    marks = {
        "relevance": 6,
        "completeness": 4,
        "toolEfficiency": 5,
        "tone": 7,
        "composite": 5.3,
        "rationale": "No rollback.",
    }
    return json.dumps(
        {"timestamp": f"2026-05-01T08:00:{n:02}.000Z", "sessionKey": "s", "promptVersion": version}
        | marks
        | more
    )


REGISTRY = {
    "versions": [
        {"id": "v1", "active": False, "weight": 0},
        {"id": "v2", "active": True, "weight": 0.6, "parentVersion": "v1"},
        {"id": "v5", "active": True, "weight": 0.2, "parentVersion": "v2"},
    ],
    "currentDefault": "v2",
}
LINES = [
    *map(line, range(10)),
    line(9),
    line(11, rationale="Failed to parse LLM scoring response"),
    line(12, tone=11),
    "{cut",
]
TREE = {
    "workspace/SOUL.md": b"Root soul",
    "workspace/prompts/registry.json": json.dumps(REGISTRY).encode(),
    "workspace/prompts/v2/SOUL.md": b"Second",
    "workspace/prompts/v5/SOUL.md": b"Fifth",
    "workspace/scores/2026-05-01.jsonl": "\r\n".join(LINES).encode(),
}


def take(tree=TREE, name="soul"):
    return inngest_format.take_in(name, tree, "folder", "ada")


def test_a_workspace_imports_with_its_lineage_weights_and_real_scores(owner):
    report, agent = take(), Agent.named("soul")
    assert (report.versions, report.scores, report.fake, report.unreadable) == (3, 11, 1, 2)
    assert (agent.current.number, agent.current.parent.prompt) == (2, "Root soul")
    assert traffic.weights_of(agent) == pytest.approx({2: 0.75, 5: 0.25})
    assert tallies.composites(Judge.deciding(agent), 1) == pytest.approx({2: 5.3})
    assert "<b>5.3</b>" in owner.get("/agents/soul/live/").text
    assert "No rollback." in owner.get("/agents/soul/v2/imported-scores/").text


def test_importing_twice_adds_nothing_even_under_other_numbers(agent):
    take(name="router")
    again = take(name="router")
    assert (again.versions, again.scores, again.already_there) == (0, 0, 11)


def test_imported_scores_drive_a_rewrite(agent):
    take()
    use_models(soul := Agent.named("soul"), optimizer_model="openai/optimizer")
    assert cycle(soul).result["rewrites"]["v5"].startswith("It has 0") and not soul.proposals.exists()
    traffic.reweight(soul, {2: 1}, "ada")
    assert cycle(soul).result["rewrites"]["v2"].startswith("Made proposal")


def test_an_export_imports_elsewhere_and_adds_nothing_here(agent):
    converse(agent, 1, 4, 6), score_waiting()
    tree = inngest_format.export(agent)
    assert (take(tree, "copy").scores, take(tree, "router").scores, agent.last_number()) == (2, 0, 1)
    scores = [path for path in tree if path.startswith("scores/")]
    assert [inngest_format.export(Agent.named("copy"))[path] for path in scores] == [
        tree[path] for path in scores
    ]


@pytest.mark.parametrize(
    "registry",
    [b"{", b'{"versions": [{"id": "v1"}], "currentDefault": "v3"}', b'{"versions": [{"id": "../x"}]}'],
)
def test_a_bad_registry_imports_nothing(db, registry):
    with pytest.raises(RatchetError, match="registry.json"):
        take(TREE | {"workspace/prompts/registry.json": registry})
    assert not Agent.objects.exists()
