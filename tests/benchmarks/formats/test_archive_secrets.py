"""Export then import gives back the same agent, whatever is in any vault, but for its own secrets in free text."""

import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agents.files import Example, new_files, skill_file, with_examples
from agents.live.scoring import score_waiting
from agents.models import Agent, Reference, Secret
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import agent_archive
from harness import archives, secrets, yamls
from tests.helpers import (
    calling,
    converse,
    evaluate,
    live_marks,
    make_benchmark,
    marks,
    on_trial,
    results_in,
    undone,
    use_models,
)

# Values that a secret may change. Of the version's files, the YAML ones are compared by what they hold.
FREE_TEXT = re.compile(
    r"""\.( description | note | hypothesis | headline | reason | reply | content | arguments | result | error | input
    | expected | value | others | text | message | rationale | skill | judge_skill | summary | summary_title | output
    | system_prompt | files\..*\.(md|txt) )$""",
    re.VERBOSE,
)


@pytest.fixture
def busy(agent, model):
    use_models(agent, judge_model="openai/judge", tools=["write_file"], description="x7#q " * 100)
    files = with_examples(new_files("Use acme-prod-01, x7#q."), [Example("Pay 12345678", "paid-in-full")])
    agent.save_edit(
        agent.current, files | skill_file("crm-lookup", "Finds acme-prod-01", "Ask."), "ada", "A note."
    )
    write = calling(("write_file", {"path": "out-1.txt", "content": "acme-prod-01"}))
    model.script("agent", lambda request: "12345678" if results_in(request) else write)
    model.script("judge", lambda request: live_marks(5) if "dimensions" in request.material else marks(1))
    checks = [
        Check("number", "12345678"),
        Check("json", '{"id": 12345678}'),
        Check("regex", "(acme-prod-01)+"),
        Check("tool", "write_file"),
    ]
    case = Draft("Pay acme-prod-01", Rubric(checks, [Criterion("Names acme-prod-01")]), tags=["tier-gold"])
    evaluate(make_benchmark(agent, [case], name="pay-cases"))
    on_trial(agent, "Use acme-prod-01 well.")
    converse(agent, 2, "It is acme-prod-01", key="customer-42", feedback={"rating": 1}), score_waiting()
    Reference.attach(agent, "guide-1.md", b"About acme-prod-01.")
    return agent


def exported(agent):
    return archives.read_archive(
        agent_archive.export(Agent.objects.get(pk=agent.pk), confirmed=True), "a.tar.gz"
    )


def leaves(value, path=""):
    if path.endswith(".yaml") and isinstance(value, str):
        value = yamls.load(value, path)
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in leaves(item, f"{path}.{key}")]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    return [(path, value)]


def contents(tree):
    tables = {path: [*map(json.loads, data.splitlines())] for path, data in tree.items() if ".jsonl" in path}
    tables["decisions.jsonl"] = [row for row in tables["decisions.jsonl"] if "archive" not in row["action"]]
    return leaves(tables)


def test_whatever_is_in_any_vault(busy):
    before = contents(exported(busy))
    texts = sorted({text for _, text in before if isinstance(text, str) and 4 <= len(text.strip()) < 60})
    keys = sorted({path.rpartition(".")[2] for path, _ in before if len(path.rpartition(".")[2]) >= 4})
    pieces = ["acme-prod-01", "(acme-prod", "x7#q", "12345678", "crm-lookup", "AGENTS_MD", "[secret]", '", "']
    anything = st.text('ab-1 "é', min_size=4, max_size=9).filter(lambda text: len(text.strip()) >= 4)
    values = st.lists(st.one_of(*map(st.sampled_from, (texts, keys, pieces)), anything), max_size=6)

    @settings(max_examples=30)
    @given(values, values)
    @example(pieces, [])
    @example([], texts + keys + pieces)
    @example(texts + keys, [])
    def check(own, others):
        with undone():
            for owner, vault in ((busy, own), (Agent.create("other", new_files("Hi."), "ada"), others)):
                for number, value in enumerate(vault):
                    Secret.store(owner, f"S{number}", value)
            tree = exported(busy)
            Agent.objects.get(pk=busy.pk).remove()
            after = contents(exported(agent_archive.take_in(tree, "a.tar.gz", "ada")))
        hidden = [value.strip() for value in own if not secrets.is_ordinary(value.strip())]
        assert [path for path, _ in after] == [path for path, _ in before]
        for (path, old), (_, new) in zip(before, after, strict=True):
            if old == new:
                continue
            if path.endswith("checks.kind") or path.endswith("versions.jsonl.digest"):
                assert hidden
            else:
                assert FREE_TEXT.search(path) and any(
                    s in old for v in hidden for s in secrets.spellings(v)
                ), path
        if "acme-prod-01" in hidden:
            assert b"acme-prod-01" not in b"".join(tree.values())

    check()
