import csv
import io
import json

from django.core.files.uploadedfile import SimpleUploadedFile

from agents.files import new_files
from agents.live.views import replies as views
from agents.models import Agent
from tests.helpers import finish
from tests.logs import add_logs, past, tool_turn

EXPORT = "/agents/router/replies/export/"


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def test_the_csv_holds_what_the_filter_matches_and_no_formula(agent, owner):
    add_logs(agent, [past(1, "=1+1", user="@kim", feedback={"rating": 0}), past(2)])
    (row,) = rows_of(owner.get(f"{EXPORT}?rating=down"))
    assert (row["message"], row["user"], row["rating"], row["judge_score"]) == ("'=1+1", "'@kim", "down", "")


def test_a_value_put_in_the_vault_later_is_hidden(agent, owner):
    value = "hunter2-Zx81-qq77"
    add_logs(
        agent, [past(1, value, user=value, vars={"a": value}, after=tool_turn("f", {"b": value}, value))]
    )
    owner.post("/agents/router/vault/", {"name": "TOKEN", "value": value})
    for kind in ("csv", "jsonl"):
        text = owner.get(EXPORT, {"format": kind}).getvalue().decode()
        assert value not in text and "[secret]" in text


def test_a_file_that_is_cut_short_says_so_and_a_bad_filter_gives_none(agent, owner, monkeypatch):
    monkeypatch.setattr(views, "MOST_EXPORTED", 2)
    add_logs(agent, 3)
    response = owner.get(EXPORT)
    assert response.filename == "router-replies-first-2.csv" and len(rows_of(response)) == 2
    assert "not valid" in owner.get(f"{EXPORT}?since=soon", follow=True).text


def test_an_export_comes_back_in_as_a_log(agent, owner):
    earlier = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    add_logs(
        agent,
        [
            past(1, user="kim", version=1, before=earlier, vars={"plan": "pro"}, feedback={"rating": 0}),
            past(2, after=tool_turn("close", {"id": 4}, "closed"), feedback={"resolved": 1}),
            past(3, reply="", error="It timed out."),
        ],
    )

    def exported(name):
        return owner.get(f"/agents/{name}/replies/export/?format=jsonl").getvalue()

    def without_ids(data):
        return [json.loads(line) | {"id": None} for line in data.splitlines()]

    Agent.create("copy", new_files("Route."), "ada", model="openai/agent")
    preview = owner.post(
        "/agents/copy/logs/", {"file": SimpleUploadedFile("a.jsonl", exported("router"))}
    ).url
    owner.post(preview, {"sample": 0})
    finish()
    assert without_ids(exported("copy")) == without_ids(exported("router"))
