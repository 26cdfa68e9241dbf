import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.live import retention, tallies
from agents.live.scoring import score_waiting
from agents.logs import importing, sampling, storing
from agents.models import Conversation, Judge, LogImport, Reply, Secret, Trace, Usage
from harness.accounts.models import Access
from harness.jobs.work import Interrupted
from harness.uploads import Upload, delete_old
from tests.forms import form_on, press, signed_in, words
from tests.helpers import converse, edit, finish, judge_by_number, set_policy, use_models
from tests.logs import add_logs, past, tool_turn
from tests.scripted import Reply as Scripted

PAGE = "/agents/router/logs/"


@pytest.fixture
def agent(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    return agent


def line(number, message="", **more):
    messages = [
        {"role": "user", "content": message or f"Order {number}?"},
        {"role": "assistant", "content": "5"},
    ]
    return json.dumps({"conversation": f"c{number}", "messages": messages} | more)


@pytest.fixture
def imported(agent, command, tmp_path):
    def run(lines, *options, name="logs.jsonl"):
        (tmp_path / name).write_text("\n".join(lines))
        return command("import_logs", "router", tmp_path / name, *options)

    return run


def test_times_conversations_variables_tools_ratings_and_outcomes_are_kept(agent, imported):
    messages = [{"role": "user", "content": "Order 1?"}, *tool_turn("get_order", {"id": 1}, "lost")]
    messages.append({"role": "assistant", "content": "It is lost."})
    more = {
        "time": "2026-03-04T05:06:00Z",
        "vars": {"shop": "Acme"},
        "rating": "down",
        "outcome": "escalated",
    }
    assert imported([line(1, messages=messages, host="web-3", **more)])["unused"] == ["host"]
    reply = agent.replies.get()
    assert (reply.created_at, reply.conversation.key) == (datetime(2026, 3, 4, 5, 6, tzinfo=UTC), "log:c1")
    assert (reply.vars, reply.version, reply.state) == ({"shop": "Acme"}, None, "skipped")
    assert reply.tool_calls == [{"name": "get_order", "arguments": '{"id": 1}', "result": "lost"}]
    assert dict(reply.feedback.values_list("name", "value")) == {
        "rating": 0,
        "escalated": 1,
        "tool failures": 0,
    }


def test_importing_twice_adds_nothing_and_unreadable_lines_are_counted_and_named(agent, imported):
    lines = [line(1), "{broken", line(2), *["[]"] * 30]
    first = imported(lines)
    assert (first["added"], first["unreadable"], len(first["problems"])) == (2, 31, 20)
    assert first["problems"][0].startswith("Line 2")
    second = imported([*lines, line(3)], "--mask")
    assert (second["added"], second["known"], agent.replies.count()) == (1, 2, 3)


def test_a_preview_or_a_file_with_no_reply_leaves_nothing(agent, imported):
    assert imported([line(1), line(2)], "--preview")["calls"] == 2
    assert "error" in imported(['{"a": 1}'])
    assert "no v7" in imported([line(1)], "--made-by", "v7")["error"]
    assert not (agent.replies.exists() or LogImport.objects.exists())


def test_masking_leaves_no_copy_and_the_conversation_can_still_be_erased(agent, imported):
    Secret.store(agent, "TOKEN", "sk-very-secret-value")
    text = "I am kim@example.com, card 4111 1111 1111 1111, token sk-very-secret-value"
    imported([line(1, text, conversation="kim@example.com")], "--mask")
    stored = str([list(model.objects.values()) for model in (Reply, Trace, Conversation, LogImport)])
    assert "I am [email], card [card]" in stored and "kim@" not in stored and "sk-very" not in stored
    assert retention.erase(agent, "kim@example.com", "ada") == {"conversations": 1, "replies": 1}


def test_rows_of_one_turn_get_their_history_whatever_their_order(agent, imported):
    rows = ["session,time,message,reply", "a,2026-01-01 10:02,Third,C", "b,2026-01-01 10:00,Other,X"]
    rows += ["a,2026-01-01 10:00,First,A", "a,2026-01-01 10:01,Second,B"]
    imported(rows, name="logs.csv")
    histories = {reply.message: [turn["content"] for turn in reply.context] for reply in agent.replies.all()}
    assert histories == {
        "First": [],
        "Other": [],
        "Second": ["First", "A"],
        "Third": ["First", "A", "Second", "B"],
    }


def test_rows_with_no_conversation_get_no_history(agent, imported):
    imported(
        ["time,message,reply", "2026-01-01 10:00,Hi,Hello", "2026-01-02 10:00,Hi,Hello"], name="logs.csv"
    )
    assert [reply.context for reply in agent.replies.all()] == [[], []]


def test_an_import_that_is_cut_off_goes_on_and_counts_each_record_once(agent, tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "BATCH", 4)
    (path := tmp_path / "logs.jsonl").write_text(
        "\n".join([*map(line, range(5)), "{", *map(line, range(5, 10))])
    )
    record = importing.begin(agent, path.name, mask=False)

    def cut_off():
        raise Interrupted

    with path.open("rb") as file, pytest.raises(Interrupted):
        importing.read(record, file, "UTF-8", cut_off)
    record.refresh_from_db()
    with path.open("rb") as file:
        importing.read(record, file, "UTF-8", lambda: None)
    assert (record.added, record.known, record.unreadable, agent.replies.count()) == (10, 0, 1, 10)


def test_nothing_is_scored_unasked_and_a_sample_is_as_large_as_its_estimate(agent, imported, command, model):
    assert imported(map(line, range(30)))["scored"] == 0 and not model.requests
    assert command("score_logs", "router", "--sample", 12, "--estimate")["calls"] == 12
    job = finish(sampling.start(agent, 12))
    assert (job.result["scored"], job.result["composite"], job.calls) == (12, 5, 12)
    assert finish(sampling.start(agent, 200)).calls == 18


def test_a_logs_score_is_charted_on_the_day_of_its_reply(agent, imported, owner):
    imported([line(1, time="2026-03-04T05:06:00Z")])
    finish(sampling.start(agent, 1))
    (point,) = owner.get("/agents/router/live/").context["chart"]["lines"][0]["points"]
    assert point["x"] == "2026-03-04" and len(owner.get(point["url"]).context["page"]) == 1


def test_a_judge_that_fails_or_a_cap_leaves_no_score(agent, model):
    add_logs(agent, [past(number, reply=str(number)) for number in range(6)])

    def judge(request):
        if not request.last.startswith("{"):
            return "OK"
        return Scripted(status=400) if request.material["reply"] == "3" else judge_by_number(request)

    model.script("judge", judge)
    set_policy(agent, job_calls=2)
    job = finish(sampling.start(agent, 6))
    assert job.state == "failed" and agent.replies.filter(state="scored").count() == 2
    set_policy(agent, job_calls=None)
    job.retry()
    assert (finish(job).result["scored"], job.result["unscored"]) == (5, 1)


def upload(client, text, name="logs.jsonl"):
    return client.post(PAGE, {"file": SimpleUploadedFile(name, text)}, follow=True)


def test_the_browser_previews_with_the_cost_and_imports_once(agent, owner):
    lines = [line(0, "<b>Hi</b> kim@example.com"), "{", *map(line, range(1, 9))]
    page = upload(owner, "\n".join(lines).encode())
    text = words(page)
    assert "9 replies in 9 conversations" in text and "up to 9 calls" in text and "Line 2" in text
    assert b"<b>Hi" not in page.content and not agent.replies.exists()
    assert signed_in("vi", Access.VIEWER).get(page.wsgi_request.path).status_code == 404
    form = form_on(page, "Import")
    for sample in (4, 5):
        form.send(sample=sample, version=1)
    job = finish(agent.jobs().get())
    assert job.result["summary"].startswith(
        "Added 9 replies from logs.jsonl. 1 record could not be read. Scored 4"
    )
    assert agent.current.scores.count() == 4 and not Upload.objects.exists()
    assert agent.replies.filter(message__endswith="[email]").exists()


def test_a_file_in_another_encoding_can_be_read_again(agent, owner):
    page = upload(owner, "message,reply\nGrüße,5".encode("cp1252"), "logs.csv")
    assert "UTF-8" in words(page) and "Read again" in words(page)
    press(owner.get(page.wsgi_request.path, {"encoding": "cp1252"}), "Import")
    finish()
    assert agent.replies.get().message == "Grüße"


def test_removing_an_import_leaves_the_totals_as_they_were(agent, owner):
    converse(agent, 1, 4, 6, key="c1")
    score_waiting()
    before = tallies.totals(Judge.deciding(agent)), list(Usage.objects.values("replies", "tokens"))
    record = add_logs(
        agent, [past(n, reply="9", conversation=f"c{n % 2}", version=n % 2, input_tokens=7) for n in range(6)]
    )
    finish(sampling.start(agent, 6))
    press(press(owner.get(PAGE), "Remove"), "Confirm")
    assert (tallies.totals(Judge.deciding(agent)), list(Usage.objects.values("replies", "tokens"))) == before
    assert (agent.replies.count(), agent.conversations.count()) == (2, 1)
    assert not LogImport.objects.filter(pk=record.pk).exists()


def test_removing_an_import_leaves_the_deciding_judge(agent, model):
    add_logs(agent, [past(0, reply="5")])
    record = add_logs(agent, [past(1, reply="5")])
    finish(sampling.start(agent, 2))
    model.script("newer", judge_by_number)
    use_models(agent, judge_model="openai/newer")
    converse(agent, 1, 5)
    score_waiting()
    retention.remove_import(record, "ada")
    assert Judge.deciding(agent).model == "openai/newer"


def test_an_upload_goes_with_its_import_or_after_a_day(agent, owner):
    press(upload(owner, line(1).encode()), "Import")
    retention.remove_import(agent.log_imports.get(), "ada")
    assert not Upload.objects.exists()
    upload(owner, line(1).encode())
    Upload.objects.update(created_at=datetime.now(UTC) - timedelta(hours=25))
    delete_old()
    assert not Upload.objects.exists()


def test_a_column_fills_the_variable_that_it_is_named_like_and_is_masked(agent, imported):
    edit(agent, "Help {{customer_name}}.")
    rows = ["Message,Reply,Customer Name,Host", "Hi,Hello,kim@example.com,web-3"]
    assert imported(rows, "--mask", name="logs.csv")["unused"] == ["Host"]
    assert agent.replies.get().vars == {"customer_name": "[email]"}


def test_masking_what_is_there_already_takes_replace_and_says_so(agent, imported):
    lines = [line(1, "I am kim@example.com")]
    imported(lines)
    imported([*lines, line(2)], "--mask")
    assert "--replace" in agent.log_imports.first().notes[-1]
    assert imported(lines, "--mask", "--replace")["added"] == 1
    assert agent.replies.get().message == "I am [email]"


def test_turns_that_are_named_as_examples_are_no_replies_and_no_history(agent, imported):
    example = [{"role": role, "name": f"example_{role}", "content": "Old"} for role in ("user", "assistant")]
    imported([json.dumps({"messages": example + json.loads(line(n))["messages"]}) for n in range(3)])
    assert agent.conversations.count() == 3 and [reply.context for reply in agent.replies.all()] == [[]] * 3
