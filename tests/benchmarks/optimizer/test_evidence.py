"""What the rewriter is shown of the train cases."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.proposals.rewriter import EVIDENCE_TOKENS
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from harness import excerpts
from tests.helpers import make_benchmark, marks, optimize, rewrite, use_models

PASSAGE = "The harbour was busy that year. " * 600
QUESTION = "Who built the lighthouse number {n}?"


@pytest.fixture
def shown(agent, model):
    """The rewriter's material, for these train cases."""
    use_models(agent, optimizer_model="openai/optimizer", judge_model="openai/judge")
    model.script("optimizer", rewrite("Shout."))
    model.script("judge", marks(0))

    def material(drafts):
        optimize(make_benchmark(agent, [replace(draft, split="train") for draft in drafts]), rounds=1)
        return model.received("optimizer")[0].material

    return material


@pytest.mark.parametrize(
    "layout",
    [
        lambda question: {"input": f"{PASSAGE}\n{question}"},
        lambda question: {"input": f"{PASSAGE}\n{question}\n{PASSAGE}"},
        lambda question: {"input": f"{PASSAGE}\nQuestion: {question[:-1]}\n{PASSAGE}"},
        lambda question: {"input": question, "vars": {"passages": [PASSAGE] * 3}},
        lambda question: {
            "input": "",
            "vars": {f"p{n}": PASSAGE[:3000] for n in range(30)} | {"z": question},
        },
    ],
)
def test_the_question_is_always_there_and_the_evidence_keeps_to_its_budget(shown, layout):
    material = shown(
        [Draft(rubric=Rubric.expecting("Ann"), **layout(QUESTION.format(n=n))) for n in range(12)]
    )
    assert len(material["evidence"]) >= 5
    assert all("Who built the lighthouse number" in json.dumps(case) for case in material["evidence"])
    assert excerpts.tokens(json.dumps(material["evidence"], ensure_ascii=False)) < 1.15 * EVIDENCE_TOKENS


def test_each_variable_and_the_reply_show_their_head_and_tail(shown, model):
    model.script("agent", f"First thought. {PASSAGE} Final answer.")
    values = {name: f"Head of {name}. {PASSAGE} Tail of {name}." for name in "ab"}
    [case] = shown([Draft("Who?", Rubric.expecting("Ann"), vars=values)])["evidence"]
    assert all(
        text.startswith(f"Head of {name}") and text.endswith(f"Tail of {name}.")
        for name, text in case["variables"].items()
    )
    assert case["reply"].startswith("First thought.") and case["reply"].endswith("Final answer.")


def test_totals_are_by_check_tag_and_confusion_and_rare_failures_are_among_the_cases(shown, model):
    labels = ["lost"] * 30 + ["close"] + ["refund"] * 4
    checks = lambda label: [Check("equals", label), Check("contains", "!", name="Lively", negate=True)]  # noqa: E731
    model.script("agent", lambda r: "refund!" if r.last.startswith("Ticket 34") else "refund")
    material = shown(
        [
            Draft(f"Ticket {n} is {label}", Rubric(checks(label)), tags=[label[0]])
            for n, label in enumerate(labels)
        ]
    )
    assert material["totals"] == {
        "cases_that_lost_points": "32 of 35",
        "by_check": {"Equals": "32 of 35", "Lively": "1 of 35"},
        "by_tag": {"l": "30 of 30", "c": "1 of 1", "r": "1 of 4"},
        "confusions": {
            "expected lost, replied refund": "30 of 35",
            "expected close, replied refund": "1 of 35",
        },
    }
    assert {"Ticket 30 is close", "Ticket 34 is refund"} <= {case["task"] for case in material["evidence"]}


@pytest.mark.parametrize("kind", ["fields", "json"])
def test_each_wrong_field_stands_beside_its_expected_value(shown, model, kind):
    model.script("agent", '{"name": "Ann", "total": 7}')
    material = shown(
        [Draft("Read it", Rubric([Check(kind, '{"name": "Ann", "total": 12.5, "day": "Monday"}')]))]
    )
    assert sorted(material["evidence"][0]["wrong_fields"], key=str) == [
        {"field": "day", "expected": '"Monday"', "got": "missing"},
        {"field": "total", "expected": "12.5", "got": "7"},
    ]
    assert material["totals"]["by_field"] == {"total": "1 of 1", "day": "1 of 1"}


@pytest.mark.parametrize(
    ("rubric", "expected"),
    [
        (
            Rubric([Check("contains", "please"), Check("equals", "Ann", others=["Anne"])]),
            {"expected": "Ann", "also_right": ["Anne"]},
        ),
        (Rubric([Check("choice", "B", choices=["Bob", "Ann"])]), {"expected": "B", "expected_means": "Ann"}),
        (Rubric([Check("number", "12", tolerance=0.5)]), {"expected": "12", "expected_means": "within 0.5"}),
        (Rubric(criteria=[Criterion("Is it right?", reference="Ann")]), {"expected": "Ann"}),
    ],
)
def test_the_expected_answer_is_shown_whatever_the_rubrics_shape(shown, rubric, expected):
    assert expected.items() <= shown([Draft("Who?", rubric)])["evidence"][0].items()


@given(
    st.dictionaries(st.text(max_size=3), st.text("ab好?\n ", max_size=3000), max_size=6), st.integers(0, 1000)
)
def test_texts_fit_their_room_and_are_cut_only_if_they_must_be(texts, room):
    cut = excerpts.fitted(texts, room)
    assert list(cut) == list(texts)
    assert sum(map(len, cut.values())) <= 4 * 2 * (room + (excerpts.FEWEST_TOKENS + 5) * len(texts))
    if sum(map(excerpts.tokens, texts.values())) <= room:
        assert cut == texts
