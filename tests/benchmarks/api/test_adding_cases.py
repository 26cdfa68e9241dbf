import re

import pytest

from agents.files import new_files

ADD = "/agents/router/benchmarks/faq/cases"
RECORDS = [{"input": f"Question {n}", "expected": f"answer {n}"} for n in range(3)]


def stored(agent):
    return [(case.input, case.expected) for case in agent.benchmarks.get(name="faq").cases()]


def test_plain_records_make_a_benchmark_and_sending_twice_adds_nothing(agent, caller):
    first = caller.send(ADD, cases=RECORDS, runs_per_case=1).json()
    again = caller.send(ADD, cases=RECORDS, runs_per_case=1).json()
    assert (first["added"], again["added"], again["unchanged"], again["revision"]) == (3, 0, 3, 1)
    assert stored(agent) == [tuple(record.values()) for record in RECORDS]
    assert agent.decisions.get(action="imported cases").actor == "approver"


def test_a_duplicate_is_dropped_and_counted(agent, caller):
    added = caller.send(ADD, cases=[*RECORDS, {"input": "question  0?", "expected": "answer 0"}]).json()
    assert (added["added"], added["duplicates"]) == (3, 1)


def test_variables_are_read_as_from_a_file_and_other_fields_are_named(agent, caller):
    agent.save_edit(agent.current, new_files("Help {{customer}}."), "ada")
    record = {
        "question": "Where is it?",
        "answer": "lost",
        "customer": "Bo",
        "mood": "cross",
        "split": "train",
    }
    assert caller.send(ADD, cases=[record], match="contains").json()["unused"] == ["mood"]
    case = agent.benchmarks.get().cases().get()
    assert (case.vars, case.rubric.checks[0].kind) == ({"customer": "Bo"}, "contains_answer")


def test_replacing_an_answer_waits_for_confirmation(agent, caller):
    caller.send(ADD, cases=RECORDS)
    changed = [{"input": "Question 0", "expected": "other"}]
    question = caller.send(ADD, cases=changed)
    assert question.status_code == 409 and "would replace CASE-001" in question.json()["error"]["message"]
    assert caller.send(ADD, cases=changed, confirm=True).json()["changed"] == 1
    assert ("Question 0", "other") in stored(agent)


def test_one_bad_record_stops_all_unless_it_may_be_skipped(agent, caller):
    records = [*RECORDS, {"input": "", "expected": "x"}]
    message = caller.send(ADD, cases=records).json()["error"]["message"]
    assert "item 4" in message and "skip_unsupported" in message and not agent.benchmarks.exists()
    added = caller.send(ADD, cases=records, skip_unsupported=True).json()
    assert added["added"] == 3 and "item 4" in added["unsupported"][0]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"cases": []}, "at least 1 item"),
        ({"cases": [{}]}, "Nothing was added|Give each case"),
        ({"cases": ["Hi"]}, r"cases\[0\]"),
        ({"cases": [{"input": "Hi"}]}, "`expected` or `rubric`"),
        ({"cases": [{"input": "x" * 200_001, "expected": "y"}]}, "longer than the limit"),
        (
            {"cases": [{"vars": {"q": "file://prompt.md"}, "assert": [{"type": "equals", "value": "y"}]}]},
            "file://",
        ),
        ({"cases": RECORDS, "match": "roughly"}, "one of: equals"),
        ({"cases": RECORDS, "runs_per_case": 101}, "from 1 to 100"),
    ],
)
def test_what_an_import_refuses_adds_nothing(agent, caller, body, said):
    response = caller.send(ADD, **body)
    assert response.status_code == 400 and re.search(said, response.json()["error"]["message"])
    assert not agent.benchmarks.exists()
