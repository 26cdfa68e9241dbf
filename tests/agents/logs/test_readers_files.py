import gzip
import json
import math
import random
from dataclasses import asdict
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.logs import storing
from agents.logs.masking import masked
from agents.logs.past_replies import PastReply
from agents.logs.readers import json_files, streams
from agents.logs.readers.records import LONGEST_RECORD
from agents.runtime.tools import steps
from harness.errors import RatchetError
from harness.llm.calls import Call
from harness.text import storable_json
from tests.agents.logs import test_readers_traces as traces
from tests.agents.logs.samples import (
    CALL,
    CALLING,
    RESULT,
    SYSTEM,
    as_csv,
    assistant,
    completion,
    flat,
    jsonl,
    only,
    outline,
    read,
    replies,
    user,
)

ROWS = [flat('Olá, "Ann"\nBye', time="2026-03-04 10:15"), flat("B; C", time="2026-03-25 09:00")]
CLEAN = as_csv(*ROWS, lineterminator="\n")
SAVED = {
    "semicolons.csv": as_csv(*ROWS, delimiter=";"),
    "unicode.txt": as_csv(*ROWS, delimiter="\t").encode("utf-16"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "titled.csv": "Support log,,\n\n" + CLEAN.replace("message,reply", "MESSAGE,Reply ") + ",,\n",
    "american.csv": CLEAN.replace("2026-03-04 10:15", "3/4/26 10:15 AM").replace("2026-03-25", "3/25/2026"),
    "british.csv": CLEAN.replace("2026-03-04", "04/03/2026").replace("2026-03-25", "25/03/2026"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.json": jsonl(*ROWS),
    "list.jsonl": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "wrapped.json": json.dumps({"meta": {"pages": [1]}, "data": ROWS, "links": [{"next": None}]}),
    "pages.jsonl": jsonl({"data": ROWS[:1], "meta": {}}, {"data": ROWS[1:]}),
    "pretty.log": "\n".join(json.dumps(row, indent=2) for row in ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name):
    assert read(SAVED[name], name) == replies(*ROWS)


def test_another_encoding_can_be_named():
    assert read(CLEAN.encode("cp1252"), "logs.csv", "cp1252") == replies(*ROWS)
    assert "encoding" in read(CLEAN.encode("cp1252"), "logs.csv")[0].problem


@pytest.mark.parametrize(
    "time",
    [1772619300, "1772619300000", 1772619300 * 10**9, 46085.4270833, "04.03.2026 10:15", "March 4, 2026 10:15 UTC",
     "Wed Mar 04 2026 12:15:00 GMT+0200 (Eastern European Time)", "20260304101500", "2026/03/04 10:15"],
)  # fmt: skip
def test_times(time):
    assert only(flat(time=time)).time == datetime(2026, 3, 4, 10, 15, tzinfo=UTC)


BAD_LINES = {
    "not valid JSON": b'{"message": "Hi", "reply": }',
    "not text": b'{"message": "caf\xe9", "reply": "x"}',
    "longer than": b'{"message": "' + b"x" * LONGEST_RECORD + b'"}',
    "deeper than": b'{"a": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    "too many digits": b'{"a": ' + b"1" * 5000 + b"}",
    "no reply": b'{"messages": [{"role": "user", "content": "Hi"}]}',
    "fields are: colour": b'{"colour": "red"}',
    "day or the month": b'{"message": "Hi", "reply": "x", "time": "03/04/2026"}',
    "not a time": b'{"message": "Hi", "reply": "x", "time": "10:15"}',
    "EST": b'{"message": "Hi", "reply": "x", "time": "2026-03-04 10:15 EST"}',
}


@pytest.mark.parametrize("problem", BAD_LINES)
def test_a_bad_record_costs_only_itself(problem):
    lines = [json.dumps(flat("A")).encode(), BAD_LINES[problem], json.dumps(flat("B")).encode()]
    by_line = read(b"\n".join(lines))
    in_a_list = read(b"[" + b",\n".join(lines) + b"]", "logs.json")
    assert outline(by_line) == ["A", "line 2", "B"] and problem in by_line[1].problem
    assert outline(in_a_list) == ["A", "item 2, on line 2", "B"] and problem in in_a_list[1].problem


def test_an_open_quote_or_a_stray_separator_costs_one_row():
    text = 'message,reply\nq,"open\nq,A\nq,"B\nb"\nq,one,two\nq,\nq,C\n'
    assert outline(read(text, "logs.csv")) == ["line 2", "A", "B\nb", "line 6", "line 7", "C"]


def test_a_file_that_was_cut_short_gives_what_it_has_and_says_so():
    records = [flat(f"Reply {number}") for number in range(2000)]
    *found, last = read(gzip.compress(jsonl(*records).encode())[:-200], "logs.jsonl.gz")
    assert len(found) > 1500 and "truncated" in last.problem
    assert "cut short" in read(json.dumps(records[:2])[:-5], "logs.json")[1].problem


def test_a_packed_file_may_not_expand_without_limit(monkeypatch):
    monkeypatch.setattr(streams, "ALWAYS_UNPACKED", 1000)
    with pytest.raises(RatchetError, match="300 times"):
        read(gzip.compress(b" " * 5_000_000), "logs.jsonl.gz")


@pytest.mark.parametrize(
    ("data", "name", "said"),
    [
        ("", "a.csv", "no records"),
        ("\ufeff\ufeff\n", "a.csv", "no records"),
        ("colour,size\nred,1\n", "a.csv", "colour, size. It needs `message` and `reply`"),
        ("message,reply,reply\na,b,c\n", "a.csv", "2 columns called"),
        ("message,reply,date\na,b,03/04/2026\n", "a.csv", "Line 2: “03/04/2026” could have"),
        (CLEAN.encode("utf-16-le"), "a.csv", "name its encoding"),
        (b"PK\x03\x04", "a.xlsx", "Save it as CSV"),
        (b"PAR1 and no more", "a.parquet", "not a Parquet file"),
    ],
)
def test_a_file_of_no_use_is_refused_with_the_cause(data, name, said):
    with pytest.raises(RatchetError, match=said):
        read(data, name)


@given(st.lists(st.text('a"\\[]{},\n'), min_size=1, max_size=4), st.integers(1, 9))
def test_a_list_is_cut_at_the_right_places_wherever_its_chunks_end(texts, chunk):
    records = [flat(f"<{text}>") for text in texts]
    with patch.object(json_files, "CHUNK", chunk):
        assert read(json.dumps({"data": records}), "logs.json") == replies(*records)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([b"message", b"reply", *(bytes([b]) for b in b',,\n\n";{}[]: \0\xff\r')])),
    st.booleans(),
)
def test_any_bytes_are_read_or_refused(parts, is_csv):
    try:
        assert any(
            isinstance(item, PastReply) for item in read(b"".join(parts), "a.csv" if is_csv else "a.json")
        )
    except RatchetError as error:
        assert "a.csv" in str(error) or "a.json" in str(error)


SAMPLES = [
    [
        {
            "messages": [SYSTEM, user("Hi"), CALLING, RESULT, assistant("Hello")],
            "metadata": {"a": 1},
            "rating": 1,
        }
    ],
    [{"request": {"messages": [user([{"type": "text", "text": "Hi"}])]}, "response": completion(CALLING)}],
    [{"request": {"input": "Hi"}, "response": {"id": "r", "output": [assistant("Hello")]}}],
    [
        flat(
            time=1772619300,
            tool_calls=[CALL | {"result": 1}],
            outcome="won",
            cost=1,
            scores=[{"name": "a", "value": 1}],
        )
    ],
    [traces.TRACE | {"observations": [traces.TOOL]}, traces.ANSWERING, traces.SEARCH],
    [traces.RUN, traces.MODEL_RUN],
]
ODD = [None, True, -1, 10**400, 1e300, math.nan, "", "\0\ud800", '["\\u0000"]', "x" * 400, [], [[]], [1], {}, {"a": {}},
       [{}], ["a", "b"], "tool", "system", "assistant", [{"type": {}}], [user("x")], "0001-01-01T00:00+14:00"]  # fmt: skip


def with_one_value_changed(value):
    yield from ODD
    if isinstance(value, dict):
        for name, item in value.items():
            yield from (value | {name: changed} for changed in with_one_value_changed(item))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], changed, *value[at + 1 :]] for changed in with_one_value_changed(item))


@pytest.mark.parametrize("sample", SAMPLES)
def test_whatever_a_field_holds_the_reply_is_safe_to_store(sample, agent):
    changed = [records for records in with_one_value_changed(sample) if isinstance(records, list)]
    chosen = random.Random(1).sample(changed, min(len(changed), 500))
    found = [item for records in chosen for item in read(jsonl(flat(), *records))[1:]]
    kept = [masked(item) for item in found if isinstance(item, PastReply)]
    for past in kept:
        values = asdict(past) | {"time": None, "unused": list(past.unused)}
        assert storable_json(values, "It") == values and len(past.id) <= 200
        assert all(0 <= count < 2**31 for count in (past.input_tokens, past.output_tokens, past.duration_ms))
        assert all(
            isinstance(step["name"], str) for step in steps(past.messages, Call("m", steps=past.steps), 99)
        )
    distinct = list({past.id: past for past in kept}.values())[: storing.BATCH]
    assert len(storing.add(agent, distinct)) == len(distinct) > 0
