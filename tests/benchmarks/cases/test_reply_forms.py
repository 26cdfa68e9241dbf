"""The same answer, in the many forms that models give it."""

import json
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases import choices, numbers
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.evaluator.series import Series
from benchmarks.start import complete
from harness.llm.reply_forms import unfenced, without_reasoning
from tests.helpers import evaluate, finish, judged_cases, make_benchmark, marks, use_models

TOOLS = ["a rake", "hammer", "claw hammer", "none of these"]


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        (
            Check("number", "2500"),
            [
                "2,500",
                "$2,500.00",
                r"\boxed{2{,}500} for 3 days",
                r"2\,500",
                "2\u202f500",
                "２５００",
                "**2500**",
            ],
            ["250", "2,5000", "-$2500", "$-2500", "–2500", "2.500", "", "2500/3"],
        ),
        (
            Check("number", "18"),
            [
                "The answer is 18 (2 trips of 9).",
                "#### 18\nThat took 2 steps",
                "Answer: 2 * 9 = 18",
                "Answer: $18, in 3 parts",
            ],
            [
                "The answer is 18 or 19",
                "Not 18. The answer is 20.",
                "The answer is 18 * 2 = 36",
                r"18, so \boxed{9}",
            ],
        ),
        (
            Check("number", "18"),
            [
                *(r"\boxed{18 \text{ cm}^2}", r"\boxed{x = 18^\circ}", r"\boxed{\$18}", r"\boxed{\text{18}}"),
                *(
                    "**Answer:** She makes **$18** in 1 day.",
                    "Answer: It is 18 euros.\nConfidence: 95%",
                    "18,0",
                ),
                *(
                    "**18**\n\nExplanation: 9 * 2",
                    "#### 1. Eggs\n9\n#### 2. Total\nSo $18.",
                    '{"answer": 18, "n": 2}',
                ),
                *(
                    "She makes **18** in 2 days",
                    "**Step 2:** that is 18",
                    "**9** eggs * 2 = 18",
                    "2 * 9 = 18 pens in 2 boxes.",
                    "n = 9, so 18",
                ),
            ],
            [
                r"\boxed{\sqrt{18}}",
                r"\boxed{18\pi}",
                r"\boxed{1, 18}",
                r"\boxed{18x}",
                "17 or 18",
                "#### 18. Sum\n9",
            ],
        ),
        (Check("number", "1.200,5"), ["1200.50", "1,200.5", "1200,5", "1 200.5"], ["1.2005", "5"]),
        (
            Check("choice", "B", choices=["silk", "tin", "Both (A) and (B)"]),
            [
                *(
                    "The answer is B.\n\n#### Explanation\nIt conducts.",
                    "**Answer: B**\n\nThis answer is right.",
                ),
                *(
                    "Answer: B\n\nWhy the other answers are wrong:\nA) silk",
                    "The answer is B. Option A is a cloth.",
                ),
                *("The correct answer is B) tin, not A) silk.", "**B) tin**\nExplanation: (A) is a fibre."),
                *(
                    "<answer>B</answer>",
                    '{"answer": "B", "why": "not A"}',
                    "The answer is B given that silk burns.",
                ),
            ],
            [
                *("The answer is C given that tin melts.", "B is tempting, but the right one is C."),
                *("C) Both (A) and (B)", "B) tin, or maybe A) silk", "B) is a metal.\nA) is a cloth."),
            ],
        ),
        (
            Check("choice", "C", choices=["silk", "tin", "Both (A) and (B)"]),
            ["C) Both (A) and (B)"],
            ["A and B"],
        ),
        (Check("number", "-$7"), ["-7", "−$7.00", "It is $-7"], ["$7", "12-7"]),
        (Check("number", "0.75"), ["3/4", r"\boxed{\frac{3}{4}}", ".750"], ["4", "75"]),
        (Check("number", "40%"), ["40 percent", "40%"], ["4%"]),
        (Check("number", "1" + "0" * 40), ["1e40"], ["1" + "0" * 39 + "1"]),
        (
            Check("choice", "B", choices=TOOLS),
            [
                *(
                    "b",
                    "(B)",
                    "B.",
                    "**B**",
                    "B) hammer",
                    "B. Hammer.",
                    "B hammer",
                    "Option B",
                    "Hammer",
                    r"\boxed{\text{B}}",
                ),
                *(
                    "ANSWER: $B$",
                    "The answer is B because A is for leaves.",
                    "**Answer:**\n\nB",
                    "I would use a hammer.",
                ),
                *(
                    "A) is for leaves.\nC) pulls nails.\n\nThe correct option is (B).",
                    "B\nA rake would not do.",
                    "I pick B.",
                ),
                *(
                    "B) hammer, as a rake is not heavy",
                    "B is correct.",
                    "Ｂ",
                    "答案是B",
                    "It is heavy.\n\nB",
                    "b) hammer",
                ),
                "The answer is A. No, wait. The answer is B.",
            ],
            [
                *(
                    "A",
                    "A) hammer",
                    "B) claw hammer",
                    "A or B",
                    "B or C",
                    "A, B",
                    "The answer is not B.",
                    "Not a hammer.",
                    "",
                ),
                *(
                    "A) a rake\nB) hammer\nC) claw hammer",
                    "B) hammer\n\nC) claw hammer",
                    "Use a claw hammer.",
                    "Bolt",
                    "2",
                ),
                *("The answer is B or C", "B is wrong.", "Answer: C\n\nB) is too light", "B is not it"),
            ],
        ),
        (
            Check("choice", "A", choices=["saw", "file"]),
            ["A saw", "a"],
            ["A file", "A good question.", "I am a model"],
        ),
        (Check("choice", "D", choices=TOOLS), ["None of these.", "It is none of these"], ["None"]),
        (
            Check("choice", "A, C"),
            ["C, A", "AC", "A and C", "A) 1\nC) 3", "Answers: a, c"],
            ["A", "A, B, C", "CAT"],
        ),
        (Check("choice", "A", choices=["-3", "3"]), ["-3", "It is -3."], ["3", "It is 3."]),
        (Check("choice", "B", choices=["-3", "3"]), ["3", "It is 3."], ["-3", "It is -3.", "It is 3.5"]),
        (Check("contains_answer", "no"), ["No, it is not.", "I say NO"], ["I know", "Nothing"]),
        (Check("contains_answer", "1200"), ["It is $1,200 for 3"], ["12000", "1200.5"]),
        (Check("contains_answer", "东京"), ["首都是东京。"], ["京都"]),
        (
            Check("final_answer", r"\dfrac{x}{2}"),
            [r"So $\boxed{\frac{x} {2}}$.", r"Answer: $\frac{x}{2}$"],
            [r"\boxed{x}"],
        ),
        (Check("equals", "5 km by e-bike"), ["５\u202fkm by e\u2011bike\u200b"], ["5km by ebike"]),
        (Check("equals", "x2"), ["ｘ２"], ["x²"]),
        (Check("equals", "yes"), ["Hm, no?</think>\nYes", "<think>no</think>yes"], ["yes</think>no"]),
        (
            Check("json", '{"a": "e-bike"}'),
            [
                '```JSON\n{"a": "e-bike"}```',
                '``` json \r\n{"a": "e\u2011bike"}\r\n```\n',
                '```json{"a": "e-bike"}```',
            ],
            ['```json\n{"a": "e-bike"}', 'Here: {"a": "e-bike"}'],
        ),
        (Check("fields", '{"a": "5 km"}'), ['~~~\n{"a": "5\u202fkm"}\n~~~'], ['{"a": "5km"}']),
        (Check("contains_all", '["a b", "c"]'), ["C, A B"], ["a b"]),
        (Check("starts_with", "Dear"), [" dear Kim"], ["My dear"]),
    ],
)
def test_what_passes_and_what_fails(check, passing, failing):
    check.validate()
    assert [reply for reply in passing + failing if check.passes(reply)] == passing


@given(
    st.decimals(-(10**12), 10**12, places=2),
    st.sampled_from(["{}", "So {} it is.", r"\boxed{{{}}} in 2 steps"]),
)
def test_an_amount_is_read_however_it_is_written(amount, sentence):
    sign = "-" if amount < 0 else ""
    for digits in (
        f"{abs(amount)}",
        f"{abs(amount):,}",
        f"${abs(amount):,}",
        f"{abs(amount):,}".replace(",", "{,}"),
    ):
        assert numbers.given_in(sentence.format(sign + digits)) == amount


@given(st.text("0123456789,.-$/e{}\\ boxed#"))
def test_any_text_gives_a_number_or_none(text):
    assert isinstance(numbers.given_in(text), Decimal | None)


@given(
    st.sets(st.sampled_from("ABCD"), min_size=1),
    st.sampled_from([", ", " and ", "\n", ""]),
    st.text(max_size=30),
)
def test_an_announced_pick_outranks_whatever_came_before(letters, joiner, before):
    listed = joiner.join(sorted(letters))
    assert choices.picked(listed, TOOLS) == letters
    assert choices.picked(f"{before}\nAnswer: {', '.join(letters)}", TOOLS) == letters


@given(st.text(), st.sampled_from(["", "json", "JSON", "javascript"]), st.sampled_from(["", "\n", "\r\n  "]))
def test_a_fence_comes_off_whatever_is_inside(text, language, ending):
    assert unfenced(f"```{language}\n{json.dumps(text)}{ending}```") == json.dumps(text)


@pytest.mark.parametrize(
    "reply",
    [
        '{"prompt": "End with </think>."}',
        "Close it with `</think>` always.",
        "Write <think>this</think> first.",
    ],
)
def test_a_reply_that_only_mentions_the_tag_is_kept_whole(reply):
    assert without_reasoning(reply) == reply


def test_a_judges_reasoning_is_dropped_too(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", f"Let me see.\n</think>\n```JSON\n{json.dumps(marks(7))}```")
    assert evaluate(make_benchmark(agent, judged_cases())).percent == 70


@pytest.mark.parametrize(
    ("check", "reply"),
    [
        (Check("number", "400"), r"\boxed{7{,}400}"),
        (Check("number", "40"), "-$40"),
        (Check("equals", "e-bike", negate=True), "e\u2011bike"),
        (Check("equals", "yes", negate=True), "Hm</think>yes"),
        (Check("json", "", negate=True), "```JSON\n{}\n```"),
    ],
)
def test_the_first_version_of_the_checks_marks_as_it_did(check, reply):
    assert replace(check, version=1).passes(reply) and not check.passes(reply)


def test_an_older_series_keeps_its_checks_and_a_new_one_marks_its_replies_again(agent, model):
    model.script("agent", "e\u2011bike")
    benchmark = make_benchmark(agent, [Draft("What?", Rubric.expecting("e-bike"))])
    older = Series.current(benchmark, 1).evaluation_of(agent.current, 1)
    finish(complete(older))
    older.refresh_from_db()
    newer = evaluate(benchmark)
    assert (older.percent, newer.percent, len(model.received("agent"))) == (0, 100, 1)
    assert newer.series != older.series
