"""What holds for every route: its role, its description, and its errors."""

import json
import re
import subprocess
import sys

import jsonschema
import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.accounts.models import Access
from harness.jobs.models import Job
from tests.helpers import evaluate, propose, undone

EVALUATE = "/agents/router/benchmarks/cases/evaluate"
FOR_APPROVERS = {"approve_proposal", "reject_proposal"}
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20) | st.just(10**400)
VALUES = (
    SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.sampled_from(["calls", "input"]), SCALARS)
)


@pytest.fixture
def description(transactional_db):
    return Client().get("/api/v1/openapi.json").json()


def operations(description, **values):
    values = {"agent": "router", "benchmark": "cases", "number": 1, "id": 1} | values
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            yield method, path.format(**values), operation


def test_without_a_token_every_route_is_refused(description, owner, api):
    found = list(operations(description))
    assert len(found) > 20
    for method, path, _ in found:
        assert {client.generic(method, path).status_code for client in (Client(), owner, api)} == {401}, path


@pytest.mark.parametrize("access", Access)
def test_each_role_is_refused_exactly_what_is_above_it(description, agent, with_role, access):
    caller = with_role(access)
    for method, path, operation in operations(description):
        needed = Access.VIEWER if method == "get" else Access.EDITOR
        if operation["operationId"] in FOR_APPROVERS:
            needed = Access.APPROVER
        assert (caller.generic(method, path).status_code == 403) == (access < needed), path
        assert f"{needed.label.lower()} role" in operation["description"]


def test_every_answer_fits_the_description(description, agent, benchmark, caller):
    ids = {"evaluations": evaluate(benchmark).pk, "proposals": propose(agent, "Be careful.", benchmark).pk}
    ids["jobs"] = Job.objects.first().pk
    for method, path, operation in operations(description):
        path = re.sub(r"(evaluations|proposals|jobs)/1", lambda found: f"{found[1]}/{ids[found[1]]}", path)
        response = caller.generic(method, path)
        assert method == "post" or response.status_code == 200, path
        schema = operation["responses"][str(response.status_code)]["content"]["application/json"]["schema"]
        jsonschema.validate(response.json(), schema | {"components": description["components"]})


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"{", "line 1 is not valid JSON"),
        (b"\xff", "not UTF-8"),
        (b"[]", "should be a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"verison": 1}', "verison: There is no such field"),
        (b'{"budget": {"cals": 1}}', "budget.cals: There is no such field"),
        (b'{"fresh": "no"}', "fresh: Input should be a valid boolean"),
        (b'{"model": "a\\u0000"}', "NUL"),
        (b'{"\\ud800": 1}', "lone surrogate"),
        (b'{"budget": {"dollars": NaN}}', "impossible number"),
        (b'{"budget": {"dollars": 1e999}}', "too large"),
        (b'{"budget": {"calls": 0}}', "above 0"),
        (b'{"version": 1%s}' % (b"0" * 30), "has no v1000"),
        (b'{"version": 1%s}' % (b"0" * 5000), "impossible number"),
        (b'{"concurrency": 0}', "Concurrency must be"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_explained_and_starts_nothing(benchmark, caller, body, said):
    response = caller.send_raw(EVALUATE, body)
    assert response.status_code == 400 and said in response.json()["error"]["message"]
    assert not Job.objects.exists() and not benchmark.agent.current.evaluations.exists()


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/", 404, "openapi.json"),
        ("/docs", 404, "no such route"),
        ("/agents/a%00", 404, "no such route"),
        ("/agents/a%0Ab", 404, "no such route"),
        ("/agents/rooter", 404, "The agents are: router"),
        (f"/agents/router/versions/{10**30}", 404, "newest version is v1"),
        (f"/jobs/{10**30}", 404, "no job"),
        (f"/proposals/{10**30}", 404, "no proposal"),
        (f"/evaluations/{10**30}", 404, "no evaluation"),
        (EVALUATE, 405, "Use POST"),
        ("/jobs?agnet=router", 400, "“agnet”. This route takes: page, page_size, agent, state"),
        ("/me?page=1", 400, "takes: none"),
        ("/jobs?page=1&page=2", 400, "only once"),
        ("/jobs?agent=a%00", 400, "query, agent"),
        ("/jobs?state=asleep", 400, "'queued'"),
        (f"/jobs?page={10**30}", 400, "query, page"),
        ("/jobs?page_size=201", 400, "200"),
        ("/jobs?" + "a&" * 1001, 400, "too many"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_address_gets_the_error_of_the_agents_routes(agent, caller, path, status, said):
    response = caller.ask(path)
    error = response.json()["error"]
    assert response.status_code == status and said in error["message"]
    assert error.keys() == Client().get("/v1/models").json()["error"].keys()


def test_a_body_past_the_limit_is_refused(benchmark, caller):
    response = caller.send(EVALUATE, model="m" * 2**22)
    assert response.status_code == 413 and response.json()["error"]["code"] == "request_too_large"


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_no_value_of_any_field_is_taken_for_a_bug(description, benchmark, caller, data):
    with undone():
        found = operations(description, id=propose(benchmark.agent, "Be brief.").pk)
        _, path, operation = data.draw(st.sampled_from([entry for entry in found if entry[0] == "post"]))
        name = re.search(r"schemas/(\w+)", json.dumps(operation["requestBody"]))[1]
        fields = list(description["components"]["schemas"][name]["properties"]) or ["any"]
        body = data.draw(st.dictionaries(st.sampled_from(fields), VALUES, min_size=1, max_size=2))
        assert caller.post(path, body, content_type="application/json").status_code < 500


def test_a_job_that_links_to_its_result_does_not_load_ninja():
    code = "import sys, django; django.setup(); django.urls.reverse('home'); sys.exit('ninja' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0
