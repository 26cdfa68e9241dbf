"""A lone surrogate, which JSON can spell and no page or database takes, never gives a 500."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from agents.models import Trace
from benchmarks.formats import agent_archive
from harness import archives
from tests.helpers import calling, evaluate, make_benchmark, results_in, routing_cases, use_models

BAD = "a\ud800"


@pytest.mark.parametrize(
    "row",
    [
        {"input": "Hi", "expected": "Ho", BAD: 1},
        {BAD: "Hi", "b": "Ho"},
        {"input": "Hi", "expected": "Ho", "split": BAD},
        {"input": BAD, "expected": BAD, "id": BAD, "tags": [BAD]},
        {"input": "Hi", "expected": "Ho", "metadata": {f"tags{BAD}": "x"}},
        {"input": [{"role": BAD, "content": "Hi"}], "expected": "Ho"},
        {"vars": {BAD: "Hi"}, "assert": [{"type": BAD, "value": BAD}], BAD: 1},
        {"input": "Hi", "ratchet": {"rubric": {"checks": [{"kind": BAD, "value": "x"}]}}},
        {"input": "Hi", "expected": "Ho", "ratchet": {"attachments": {f"statement/{BAD}": "eA=="}}},
    ],
)
def test_in_a_case_file(owner, agent, row):
    file = SimpleUploadedFile("cases.json", json.dumps([row]).encode())
    preview = owner.post("/agents/router/new-benchmark/", {"file": file}, follow=True)
    assert preview.status_code == 200
    url = preview.wsgi_request.get_full_path()
    page = owner.post(url, {"import": "", "input": "input", "expected": "expected", "runs": 1}, follow=True)
    assert page.status_code == 200 and agent_archive.export(agent)


def test_in_the_id_of_a_tool_call(owner, agent, model):
    use_models(agent, tools=["list_files"])
    call = calling(("list_files", {}))
    call.tool_calls[0]["id"] = BAD
    model.script("agent", lambda request: "refund" if results_in(request) else call)
    evaluation = evaluate(make_benchmark(agent, routing_cases(1)))
    if connection.vendor == "sqlite":  # Which took one as it came, so old traces may have it.
        Trace.objects.update(tool_calls=call.tool_calls)
    assert owner.get("/agents/router/benchmarks/cases/export/?traces").status_code == 200
    tree = archives.read_archive(agent_archive.export(agent), "a.tar.gz")
    assert (
        agent_archive.take_in(tree, "a.tar.gz", "ada", "copy").traces.count() == 1
        and evaluation.percent == 100
    )


def test_in_a_commands_argument(agent, command):
    assert "not UTF-8" in command("create_key", "router", "--label", "a\udcff")["error"]
