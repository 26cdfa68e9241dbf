"""Seeing how a file was read, choosing its check, and changing one that does not fit."""

import io
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from benchmarks.cases import revisions, scoring
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import exports, folder_export, folder_import
from benchmarks.formats.case_files import read_cases
from benchmarks.models import Evaluation
from benchmarks.reports import misfits
from benchmarks.reports.breakdown import Breakdown
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.jobs.models import Job
from tests.forms import press, signed_in, words
from tests.helpers import evaluate, finish, make_benchmark, marks, right, routing_cases, use_models

LONG = "It leaves from the north pier at ten past every hour"
RICH = Draft(
    "Pick",
    Rubric(
        [Check("choice", "B", choices=["ash", "tin"]), Check("contains", "B", others=[" c "], exact=True)],
        [Criterion("Is kind", reference="Tin.", threshold=0.5)],
    ),
    split="train",
    key="CASE-001",
)


@pytest.fixture
def take(command, agent, tmp_path):
    """Import a CSV, and return the command's result with the benchmark's cases."""

    def run(text, *options):
        (tmp_path / "a.csv").write_text(text)
        result = command("import_benchmark", "router", tmp_path / "a.csv", *options)
        return result, [case for benchmark in agent.benchmarks.all() for case in benchmark.cases()]

    return run


@pytest.mark.parametrize(
    ("match", "answer", "passing", "failing"),
    [
        ("equals", "3.10", "3.10", "3.1"),
        ("contains", "Oslo", "It is Oslo, I think", "Bergen"),
        ("contains", '"{""city"": ""Oslo""}"', "Oslo it is", "city"),
        ("number", "12 km", "About 12.0 kilometres", "120"),
        ("choice", "c", "**C** it is", "B"),
        ("fields", '"[""a"", ""b""]"', '["a", "b"]', "a"),
    ],
)
def test_match_overrides_the_guess(take, match, answer, passing, failing):
    _, [case] = take(f"input,expected\nHi,{answer}", "--match", match)
    assert case.expected and [case.rubric.checks[0].passes(reply) for reply in (passing, failing)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("match", ["number", "choice", "fields"])
def test_a_row_that_the_match_cannot_serve_is_named(take, match):
    result, cases = take("input,expected\nHi,Oslo", "--match", match)
    assert "line 2" in result["error"] and "“Oslo”" in result["error"] and not cases


@pytest.mark.parametrize("options", [["--match", "judge"], ["--criterion", "Names the pier"]])
def test_the_judge_gets_the_answer_as_its_reference_and_the_agent_does_not(take, agent, model, options):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(1))
    result, [case] = take(f"input,expected\nWhen?,{LONG}", *options)
    assert (case.expected, case.rubric.checks, result["warnings"]) == (LONG, [], [])
    assert evaluate(case.benchmark).percent == 100
    assert model.received("judge")[0].material["criteria"]["criterion_1"]["reference_answer"] == LONG
    assert "pier" not in model.received("agent")[0].text


def test_a_criterion_needs_no_answer_and_can_stand_beside_a_check(take):
    _, [case] = take("input\nHi", "--criterion", "Is kind")
    assert case.rubric == Rubric(criteria=[Criterion("Is kind")])
    _, [_, case] = take("input,expected\nSum?,4", "--criterion", "Is kind", "--match", "number")
    assert case.rubric == Rubric([Check("number", "4")], [Criterion("Is kind", reference="4")])


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        (f"input,expected\nWhen?,{LONG}", [], "word for word"),
        (f"input,expected\nWhen?,{LONG}", ["--match", "equals"], "word for word"),
        ("input,expected\nCity?,New York; NYC", [], "look like lists"),
        ("input,system_prompt,expected\nHi,Be brief,a", [], "will not get system_prompt"),
        ("input,A,B,expected\nTree?,ash,tin,A", ["--input", "input"], "will not get A, B"),
        ("input,choices,expected\nTree?,ash|tin,oak", [], "no answer is a choice"),
        ("input,expected\nHi,a", ["--input", "input", "--input", "expected"], "gets expected, which is the"),
        ("input;expected\nHalf?;3,50\nJug?;1,250", [], "“1,250” is read as 1250"),
        ("input,context,expected\nA?,Text,a\nB?,,b", [], "merged cell"),
        ("input,option_1,option_2,answer\nTree?,ash,tin,1", [], "--choice-by from-0"),
        ("input,expected\nRecipe?,Boil it. #### Enjoy", [], "only the final answer"),
        ("input,expected\nSum?,4\nTotal,4", [], "sums up the others"),
        ("input,expected\nWet?,True", [], "yes or no is wrong"),
        ("input,rubric\nHi,Is kind", ["--match", "contains"], "changes nothing"),
    ],
)
def test_what_may_be_a_misread_is_pointed_out(take, text, options, warning):
    assert warning in " ".join(take(text, *options)[0]["warnings"])


def test_the_command_shows_what_the_agent_will_get(take, agent, model, tmp_path):
    text = "question,A,B,answer,notes\nA tree?\x1b[2J,ash,tin,A,old"
    result, cases = take(text, "--preview")
    assert (result["unused"], cases) == (["notes"], [])
    said = io.StringIO()
    call_command("import_benchmark", "router", tmp_path / "a.csv", stdout=said, stderr=said)
    assert all(
        part in said.getvalue() for part in ("B) tin", "Picks the choice “A” (ash)", "not used: notes")
    )
    assert "\x1b" not in said.getvalue()
    evaluate(agent.benchmarks.get())
    assert model.received("agent")[0]["messages"][1:] == result["first_cases"][0]["messages"]


def test_the_preview_shows_it_too_and_takes_a_match(owner, agent):
    upload = SimpleUploadedFile("a.csv", b"question,contexts,answer,notes\nWhen?,['At <b>six'],six,old")
    page = owner.get(owner.post("/agents/router/new-benchmark/", {"file": upload}).url)
    assert all(part in page.text for part in ("contexts: At &lt;b&gt;six", "Equals “six”", "Not used: notes"))
    press(page, "Import", match="contains")
    assert agent.benchmarks.get().cases().get().rubric.checks[0].kind == "contains_answer"


@pytest.mark.parametrize(
    "options", [["--match", "equals"], ["--match", "contains"], ["--criterion", "Is right"]]
)
def test_importing_again_keeps_the_chosen_check_and_gives_it_to_new_cases(take, options):
    _, [before] = take("input,expected\nSum?,4", *options)
    _, [same, added] = take("input,expected\nSum?,4\nMore?,4")
    assert same == before and added.rubric == before.rubric


@pytest.mark.parametrize(
    ("answer", "match"), [("12 km", "number"), ('"[""a"", ""b""]"', "fields"), ("B", "choice")]
)
def test_importing_again_keeps_a_match_that_no_guess_would_give(take, answer, match):
    _, before = take(f"input,expected\nHi,{answer}", "--match", match)
    assert take(f"input,expected\nHi,{answer}")[1] == before


def test_a_check_chosen_in_the_browser_stays_until_match_is_given(take):
    _, [case, _] = take("input,expected\nSum?,4\nWho?,Kim")
    revisions.edit(case, replace(case.draft(), rubric=Rubric([Check("number", "4", 2, tolerance=1)])))
    assert take("input,expected\nSum?,5")[1][-1].rubric == Rubric([Check("number", "5", 2, tolerance=1)])
    assert take("input,expected\nSum?,5", "--match", "equals")[1][-1].rubric == Rubric(
        [Check("equals", "5", 2)]
    )


@pytest.mark.parametrize(
    ("stored", "text", "mended"),
    [
        ("A tree?", "question,A,B,answer\nA tree?,ash,tin,A", "question: A tree?\nchoices: \nA) ash\nB) tin"),
        ("q: Peru\nexpected_city: Lima", "q,expected_city,__expected\nPeru,Lima,{{expected_city}}", "Peru"),
        (
            '[{"role": "user", "content": "Hi"}]',
            'input,label\n"[{""role"": ""user"", ""content"": ""Hi""}]",a',
            "Hi",
        ),
    ],
)
def test_importing_again_mends_cases_that_were_misread(take, agent, stored, text, mended):
    make_benchmark(agent, [Draft(stored, Rubric.expecting("A"))], name="a")
    assert [case.input for case in take(text)[1]] == [mended]


def test_exports_and_the_case_form_lose_none_of_the_new_fields(owner, agent):
    benchmark = make_benchmark(
        agent,
        [
            RICH,
            Draft('[{"role": "user", "content": "4"}]', Rubric.expecting("4"), split="train", key="CASE-002"),
        ],
    )
    drafts = [case.draft() for case in benchmark.cases()]
    assert read_cases(exports.cases(benchmark, "csv"), "a.csv") == drafts
    folder = folder_import.read(folder_export.export(benchmark), "f", "f")
    assert [case.draft() for case in folder_import.take_in(agent, folder, "again").cases] == drafts
    press(owner.get(f"/cases/{benchmark.cases()[0].pk}/"), "Save", tags="new")
    benchmark.refresh_from_db()
    assert benchmark.cases().get(key="CASE-001").draft() == replace(RICH, tags=["new"])


@pytest.mark.parametrize(
    ("question", "answer", "reply", "match"),
    [
        ("Capital?", "Oslo", "It is Oslo.", "contains"),
        ("Sum?", "1200", "It comes to $1,200", "number"),
        ("Sum?", "600 * 2\n#### 1200", "So 1200", "number"),
        ("A metal? A) ash B) tin", "B", "B) tin", "choice"),
        ("Order?", '{"a": 1, "b": 2}', '{"b":2,"a":1}', "fields"),
        ("Capital?", "Oslo", "Bergen", None),
        ("Capital?", "Oslo", "Oslo", None),
        ("Grade?", "A", "I have a doubt", None),
    ],
)
def test_a_score_near_0_offers_the_check_that_would_fit(agent, model, question, answer, reply, match):
    model.script("agent", reply)
    misfit = misfits.of(evaluate(make_benchmark(agent, [Draft(question, Rubric.expecting(answer))])))
    assert (misfit and misfit.match) == match


def test_taking_the_offer_marks_the_stored_replies_again(owner, agent, model):
    model.script("agent", lambda request: f"That is one for {right(request)}, I think.")
    first = evaluate(make_benchmark(agent, routing_cases(), runs=2))
    page = owner.get(first.get_absolute_url())
    others = [first.series.benchmark, Job.objects.get()]
    assert all(
        "60 of the 60 replies" in words(owner.get(shown.get_absolute_url())) for shown in [first, *others]
    )
    assert "/rescore/" not in signed_in("vic", Access.VIEWER).get(first.get_absolute_url()).text
    assert (
        len({press(page, "Check that the reply contains the answer").redirect_chain[0] for _ in range(2)})
        == 1
    )
    finish()
    assert [evaluation.percent for evaluation in Evaluation.objects.order_by("pk")] == [0, 100]
    assert len(model.received("agent")) == 60
    assert "/rescore/" not in owner.get(first.get_absolute_url()).text


def test_a_match_that_no_case_can_take_changes_nothing(benchmark):
    with pytest.raises(RatchetError, match="is not one number"):
        scoring.set_match(benchmark, "number", "ada")
    assert benchmark.revision == 1


def test_a_wrong_pick_is_listed_by_its_letter(agent, model):
    model.script("agent", "B) tin")
    rows = "".join(f"Which {n}?,ash,tin,{'AB'[n % 2]}\n" for n in range(4))
    evaluation = evaluate(make_benchmark(agent, read_cases(f"question,A,B,answer\n{rows}".encode(), "a.csv")))
    assert "A was answered with B in 2 runs." in Breakdown([evaluation]).lines()
