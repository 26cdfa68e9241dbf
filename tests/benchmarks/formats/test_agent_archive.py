import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.files import new_files
from agents.models import (
    Agent,
    ApiKey,
    Erasure,
    Proposal,
    Secret,
    SlackMessage,
    SlackReaction,
    Span,
    SpanGroup,
    StoredResponse,
    Theme,
    ThemeMember,
    Vector,
)
from benchmarks import example
from benchmarks.formats import agent_archive
from benchmarks.formats.archive_tables import TABLES
from benchmarks.reports import setups
from harness import archives
from harness.errors import NeedsConfirmation, RatchetError
from harness.transactions import as_of_now
from tests import strategies
from tests.helpers import edit, finish, make_benchmark, optimize, propose, undone


def tree_of(agent, **options):
    return archives.read_archive(agent_archive.export(agent, **options), "file")


def move(agent):
    """Export, delete and restore. Return the new agent, and whether it exports as the old one did."""
    before = tree_of(agent)
    agent.remove()
    restored = agent_archive.take_in(before, "file", "ada")
    restored.decisions.first().delete()
    return restored, tree_of(restored) == before


def test_every_table_about_an_agent_is_in_the_archive_except_secrets_caches_and_slacks_own_ids():
    stored = {model for app in ("agents", "benchmarks") for model in apps.get_app_config(app).get_models()}
    assert stored - {model for model, _ in TABLES.values()} == {
        Secret,
        ApiKey,
        Erasure,
        Span,
        SpanGroup,
        SlackMessage,
        SlackReaction,
        StoredResponse,
        Theme,
        ThemeMember,
        Vector,
    }


def test_a_restored_agent_goes_on_where_it_left_off(owner, benchmark):
    optimize(benchmark)
    agent, same = move(benchmark.agent)
    assert same
    proposal = agent.proposals.get()
    assert "cases won" in owner.get(proposal.get_absolute_url()).text
    assert propose(agent, "Again.", agent.benchmarks.get()).challenges.get().attempt == 2
    proposal.approve("ada"), finish()
    assert setups.chart(agent.benchmarks.get())["labels"] == ["v1", "v2"]


def test_a_taken_name_needs_another(command, agent, tmp_path):
    command("export_agent", "router", "-o", path := tmp_path / "a.tar.gz")
    assert "already an agent" in command("import_agent", path)["error"]
    assert command("import_agent", path, "--name", "copy") == {"agent": "copy", "current": 1}


def test_secrets_stay_behind(agent):
    Secret.store(agent, "CRM", "tok-stays-home")
    assert b"CRM" not in b"".join(tree_of(agent).values())
    edit(agent, "Use tok-stays-home")
    with pytest.raises(NeedsConfirmation, match="AGENTS.md of v2"):
        tree_of(agent)
    assert b"tok-stays-home" not in b"".join(tree_of(agent, confirmed=True).values())


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        ("ratchet-agent.json", b'"format_version": 1', b'"format_version": 2', "newer Ratchet"),
        ("ratchet-agent.json", b'"cases.jsonl": 30', b'"cases.jsonl": 31', "incomplete"),
        ("cases.jsonl", b'"benchmark": 1', b'"benchmark": 2', "do not fit"),
        ("cases.jsonl", b'"kind": "equals"', b'"kind": "exec"', "no check called"),
        ("versions.jsonl", b"AGENTS.md", b"../AGENTS.md", "leaves its folder"),
        ("agent.jsonl", b'"current_version": 1', b'"current_version": null', "do not fit"),
        ("agent.jsonl", b'"description"', b'"id"', "damaged"),
    ],
)
def test_a_damaged_archive_restores_nothing(benchmark, path, old, new, cause):
    tree = tree_of(benchmark.agent)
    with pytest.raises(RatchetError, match=cause):
        agent_archive.take_in(tree | {path: tree[path].replace(old, new)}, "file", "ada", "copy")
    assert Agent.objects.count() == 1


def test_the_recording_is_loaded_once_labelled_and_stays_deleted(owner):
    example.on_serve(wanted=False)
    agent = Agent.objects.get()
    assert (
        "from a real run on local/HuggingFaceTB/SmolLM2-360M-Instruct"
        in owner.get(agent.get_absolute_url()).text
    )
    assert json.dumps(setups.chart(agent.benchmarks.get())["labels"]) == '["v1", "v2"]'
    agent.remove()
    example.on_serve(wanted=False)
    assert not Agent.objects.exists()


@pytest.mark.django_db
@settings(max_examples=20)
@given(st.lists(strategies.text, min_size=3, max_size=4, unique=True), strategies.drafts, strategies.text)
def test_export_then_import_changes_nothing(prompts, drafts, reason):
    with undone():
        agent = Agent.create("a", new_files(prompts[0]), "ada")
        make_benchmark(agent, drafts)
        edit(agent, prompts[1])
        for prompt in prompts[2:]:
            propose(agent, prompt)
        Proposal.objects.first().reject("ada", reason)
        restored, same = move(agent)
        assert same and restored.current.prompt == prompts[1] and restored.current.parent.prompt == prompts[0]


def test_an_export_sees_one_moment_and_lets_others_write(agent):
    def rename():
        Agent.objects.update(name="renamed")
        connection.close()

    with as_of_now(), ThreadPoolExecutor() as pool:
        before = Agent.objects.get().name
        pool.submit(rename).result()
        assert Agent.objects.get().name == before
    assert Agent.objects.get().name == "renamed"
