import json
import re

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agents.files import new_files
from agents.models import Agent
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import totals
from benchmarks.formats import folder_export, folder_import, prose
from benchmarks.models import Run, Series
from benchmarks.reports import scoreboard
from harness import archives, yamls
from harness.errors import RatchetError
from tests import strategies
from tests.helpers import evaluate, make_benchmark, undone, zipped

HEAD = {"time": "2026-05-01T08:00:00Z", "version": 4, "provider": "acme", "model_id": "m1"}


def run(score, session="s-1", **more):
    return {"score": score, "duration_ms": 900, "session_id": session} | more


OLDEST = HEAD | {
    "score": 7,
    "cases": [{"case": "CASE-001-a", **run(3)}, {"case": "CASE-002-b", **run(4, "12345e67")}],
}
V2 = HEAD | {
    "score": 7,
    "cost": 0.5,
    "cases": [
        {"case": "CASE-001-a", "runs": [run(2), run(4)]},
        {"case": "CASE-002-b", "score": 4, "runs": [run(4)]},
    ],
}
CURRENT = HEAD | {
    "thinking_level": "high",
    "score": 70,
    "cost": 0.1,
    "note": "kept",
    "cases": [
        {"case": "CASE-001-a", "score": 60, "runs": [run(60, cost=0.1)]},
        {"case": "CASE-009-gone", "score": 80, "runs": [run(80, cost=None)]},
    ],
}


def folder(*records):
    tree = {
        "benchmark_config.toml": b'title = "Sorting"\nruns = 2\nmine = 1\n',
        "CASE-001-a/statement/notes.txt": b"\xff",
    }
    for case in ("CASE-001-a", "CASE-002-b"):
        tree[f"{case}/statement/README.md"] = f"# Do {case}\n".encode()
        tree[f"{case}/rubric/README.md"] = (
            b"# Marks (max 5 points)\n- 2 pts: at most 150 words\n- 3 pts: right\n"
        )
    return tree | {"scoreboard.yaml": yamls.dump({"evaluations": list(records)}).encode()}


def take(agent, tree, name="sorting"):
    return folder_import.take_in(agent, folder_import.read(tree, "upload"), name)


def records(benchmark, generation):
    return yaml.safe_load(folder_export.export(benchmark, generation)["scoreboard.yaml"])["evaluations"]


def assert_current_reader_keeps(record):
    assert (
        record.keys() >= {"time", "version", "provider", "model_id", "thinking_level", "cases"}
        and record["cases"]
    )
    assert isinstance(record["time"], str)
    runs = [run for case in record["cases"] for run in case["runs"]]
    for level in (record, *record["cases"], *runs):
        assert 0 <= level["score"] <= 100 and "cost" in level and type(level["duration_ms"]) is int
    assert all(
        case["runs"] and "max_score" not in case and case["case"].startswith("CASE-")
        for case in record["cases"]
    )
    assert all(isinstance(run["session_id"], str) and run["session_id"] for run in runs)


@pytest.mark.parametrize(("record", "stored"), [(OLDEST, (7, 10)), (V2, (7, 10)), (CURRENT, (70, 100))])
def test_each_generation_imports_with_its_stored_score_and_exports_as_either(owner, agent, record, stored):
    benchmark = take(agent, folder(record)).benchmark
    evaluation = scoreboard.evaluations(benchmark).get()
    assert (evaluation.score, evaluation.max_score, evaluation.label, benchmark.runs) == (*stored, "v4", 2)
    assert ">imported<" in owner.get(benchmark.get_absolute_url()).text
    assert "Imported without its trace" in owner.get(evaluation.get_absolute_url()).text
    (current,), (v2,) = records(benchmark, "current"), records(benchmark, "v2")
    assert_current_reader_keeps(current)
    assert current["score"] == 70 and v2["score"] == sum(case["score"] for case in v2["cases"])


def test_unknown_keys_files_and_ids_survive(agent):
    tree = folder_export.export(take(agent, folder(OLDEST, CURRENT)).benchmark)
    assert b"mine = 1" in tree["benchmark_config.toml"] and tree["CASE-001-a/statement/notes.txt"] == b"\xff"
    assert b"note: kept" in tree["scoreboard.yaml"] and b'"12345e67"' in tree["scoreboard.yaml"]


def test_a_mean_that_skips_unknown_costs_is_not_shown_as_the_total(agent):
    assert scoreboard.evaluations(take(agent, folder(CURRENT)).benchmark).get().cost is None


def test_importing_twice_adds_nothing_but_late_traces(agent):
    events = [
        ("session_meta", {"provider": "acme", "model_id": "m1", "system_prompt": "Sort."}),
        ("model_msg", {"type": "text", "role": "user", "text": "Go"}),
        ("model_msg", {"type": "tool_call", "name": "ls", "arguments": "{}", "tool_call_id": "1"}),
        ("model_msg", {"type": "tool_call_output", "output": "a.txt", "tool_call_id": "1"}),
        ("model_msg", {"type": "text", "role": "assistant", "text": "Done"}),
        ("event_msg", {"type": "token_usage", "session": {"output": 5, "total": 30}}),
    ]
    lines = (
        "".join(json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in events) + '{"cut'
    )
    take(agent, folder(OLDEST))
    whole = {f"me/benchmarks/sorting/{path}": data for path, data in folder(OLDEST).items()}
    merge = take(
        agent, archives.read_archive(zipped(whole | {"me/traces/2026-05-01/s-1_001.jsonl": lines}), "z")
    )
    assert (merge.added, merge.evaluations) == (0, 0)
    trace = Run.objects.exclude(trace=None).get().trace
    assert ([m["role"] for m in trace.messages], trace.reply, trace.tokens) == (
        ["system", "user", "assistant", "tool"],
        "Done",
        30,
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (folder(V2, HEAD), "evaluation 2, score"),
        (folder(V2 | {"score": float("nan")}), "evaluation 1, score"),
        (folder(V2, V2 | {"cases": V2["cases"] * 2}), "lists a case twice"),
        ({"benchmark_config.toml": b"runs = 0"}, "`runs`"),
        ({"benchmark_config.toml": b"runs ="}, "not valid TOML"),
        ({"CASE-003-c/statement/README.md": b"Lonely"}, "CASE-003-c has no rubric/README.md"),
        ({"CASE-001-a/rubric/ratchet.json": b'{"attachments": {"../x": ""}}'}, "leaves its folder"),
    ],
)
def test_a_bad_folder_imports_nothing(agent, change, cause):
    with pytest.raises(RatchetError, match=re.escape(cause)):
        take(agent, folder(V2) | change)
    assert not agent.benchmarks.exists()


@pytest.mark.parametrize(
    ("text", "maximum"),
    [
        ("# Rubric (max 5 points)\n- at most 150 words", 5),
        ("- style (max 2 pts)\n- facts (max 3 pts)", 5),
        ("- style (max 2 pts)\nTotal: 12.5 points", 12.5),
        ("Score it out of 10.", 10),
        ("Maximum score: 20", 20),
        ("Deduct a maximum of 2 points for typos.\nTotal: 10 points", 10),
        ("Accuracy (max 5 points)\nStyle (max 5 points)", 10),
        ("Must say the order total: 42.", 100),
        ("Score from 0 to 10.", 10),
        ("- 2 pts: a\n- 3 pts: b", 5),
        ("评分标准（满分 8 分）", 8),
        ("Keep it to a maximum of 150 words. Two out of 3 facts will do.", 100),
    ],
)
def test_a_prose_rubric_takes_its_maximum_from_its_words(text, maximum):
    assert prose.maximum(text) == maximum


def test_our_results_export_with_traces_and_come_back_linked(command, benchmark, tmp_path):
    evaluate(benchmark)
    assert_current_reader_keeps(records(benchmark, "current")[0])
    command("export_benchmark", "router", "cases", "-o", tmp_path / "out", "--traces")
    result = command("import_benchmark", "router", tmp_path / "out/benchmarks/cases", "--name", "copy")
    assert (result["cases"], result["evaluations"]) == (30, 1)
    assert command("import_benchmark", "router", tmp_path / "out/benchmarks/cases")["evaluations"] == 0
    assert {run.trace.reply for run in Run.objects.filter(evaluation__version=None)} == {"refund"}


def test_a_readme_edited_after_the_export_wins(agent, benchmark):
    tree = folder_export.export(benchmark) | {"CASE-001/rubric/README.md": b"Be nice (max 3 points)"}
    first, second = take(agent, tree).benchmark.cases()[:2]
    assert (first.judged, first.points, second.judged) == (True, 3, False)


@pytest.mark.django_db
@pytest.mark.parametrize("generation", ["current", "v2"])
@settings(max_examples=25, phases=[Phase.generate])
@given(
    drafts=strategies.drafts,
    shares=st.lists(st.integers(0, 4), min_size=8, max_size=8),
    cost=st.sampled_from([None, 0.25]),
)
def test_export_then_import_changes_nothing(generation, drafts, shares, cost):
    with undone():
        first, second = (Agent.create(name, new_files("Hi"), "ada", judge_model="j/j") for name in "ab")
        benchmark = make_benchmark(first, drafts, runs=2)
        evaluation = Series.current(benchmark).evaluation_of(first.current, 2)
        evaluation.cover(SPLITS)
        for row, share in zip(evaluation.runs.all(), shares, strict=False):
            Run.objects.filter(pk=row.pk).update(
                state="scored", score=row.case.points * share / 4, cost=cost, duration_ms=7
            )
        totals.finish(evaluation)
        tree = folder_export.export(benchmark, generation)
        copy = take(second, archives.read_archive(archives.pack(tree), "file"), benchmark.name).benchmark
        assert [case.draft() for case in copy.cases()] == [case.draft() for case in benchmark.cases()]
        imported = scoreboard.evaluations(copy).get()
        assert (imported.percent, imported.cost) == (evaluation.percent, evaluation.cost)
        assert folder_export.export(copy, generation) == tree


@pytest.mark.django_db
def test_full_marks_are_exported_as_a_decimal_like_any_other_score(agent):
    benchmark = make_benchmark(agent, [Draft("Hi", Rubric.expecting("Hello"))])
    evaluation = Series.current(benchmark).evaluation_of(agent.current, 1)
    evaluation.cover(SPLITS)
    evaluation.runs.update(state="scored", score=benchmark.cases().get().points)
    totals.finish(evaluation)
    [record] = yaml.safe_load(folder_export.export(benchmark)["scoreboard.yaml"])["evaluations"]
    assert repr(record["cases"][0]["runs"][0]["score"]) == "100.0"
