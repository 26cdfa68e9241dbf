"""promptfoo's files mean what they mean in promptfoo 0.121."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.formats import promptfoo
from benchmarks.formats.case_files import CaseFile, read_cases
from harness.errors import RatchetError
from tests.benchmarks.formats.promptfoo_verdicts import VERDICTS
from tests.forms import press, words
from tests.helpers import edit, evaluate, make_benchmark, marks, use_models

CONFIG = """
description: Capitals
prompts: [file://prompts/chat.json]
providers: [openai:gpt-4o]
defaultTest: file://defaults.yaml
tests:
  - file://tests/*.csv
  - vars: {country: file://country.txt, city: Lima}
    assert: [{type: not-contains, value: file://banned.txt}]
"""
PROJECT = {
    "config.yaml": CONFIG,
    "prompts/chat.json": json.dumps(
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Capital of {{ country }}?"}]
    ),
    "defaults.yaml": "assert: [{type: contains, value: '{{city}}'}]",
    "tests/a.csv": "country,city,__expected\nNorway,Oslo,\n",
    "country.txt": "Peru\n",
    "banned.txt": "sorry\n",
}


@pytest.fixture
def project(tmp_path):
    for name, text in PROJECT.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project/config.yaml"


def drafts_of(text, **options):
    return CaseFile(text.encode(), "a.yaml", **options).read().accepted("a.yaml")


@pytest.mark.parametrize(("assertion", "passing", "failing"), VERDICTS)
def test_an_assertion_passes_what_it_does_in_promptfoo(assertion, passing, failing):
    if isinstance(assertion, str):
        row = {"q": "Hi", "__expected": assertion}
    else:
        row = {"vars": {"q": "Hi"}, "assert": [assertion]}
    [check] = read_cases(json.dumps([row]).encode(), "a.json")[0].rubric.checks
    assert [reply for reply in passing + failing if check.passes(reply)] == passing


@given(st.lists(st.text(), max_size=4), st.sampled_from([",", " , ", ",,"]))
def test_quoted_values_come_back_whole(values, comma):
    quoted = ['"' + value.replace("\\", "\\\\").replace('"', '""') + '"' for value in values]
    assert promptfoo.split_values(comma.join(quoted)) == values


@pytest.mark.parametrize("value", ['"a, b', '"a" b'])
def test_a_badly_quoted_value_is_named(value):
    with pytest.raises(RatchetError, match="quoted value"):
        drafts_of(json.dumps([{"vars": {"q": "Hi"}, "assert": [{"type": "contains-any", "value": value}]}]))


def test_a_ref_is_followed_anywhere_in_the_file():
    text = """
    shared: {a/b: {q: Hello}, base: {assert: [{$ref: '#/shared/checks/0', weight: 3}]}, checks: [{type: is-json}]}
    defaultTest: {$ref: '#/shared/base'}
    tests: [{vars: {$ref: '#/shared/a~1b'}}]
    """
    [draft] = drafts_of(text)
    assert (draft.input, draft.rubric.checks[0].kind, draft.rubric.points) == ("Hello", "json", 3)


@pytest.mark.parametrize("pointer", ["#/absent", "other.yaml#/a", "#/tests/0/vars", "#/tests"])
def test_a_ref_that_leads_nowhere_or_in_a_circle_is_named(pointer):
    with pytest.raises(RatchetError, match=r"\$ref"):
        drafts_of(json.dumps({"tests": [{"vars": {"$ref": pointer}, "assert": [{"type": "is-json"}]}]}))


def test_scenarios_and_lists_make_a_case_for_each_combination():
    text = """
    prompts: ['Say {{word}} in {{language}}']
    scenarios:
      - config: [{vars: {language: Dutch, hello: Hallo}}, {vars: {language: Polish, hello: Witaj}}]
        tests: [{vars: {word: [hi, hey]}, assert: [{type: equals, value: '{{hello}}'}]}]
    """
    assert [(draft.input, draft.rubric.expected) for draft in drafts_of(text)] == [
        ("Say hi in Dutch", "Hallo"),
        ("Say hey in Dutch", "Hallo"),
        ("Say hi in Polish", "Witaj"),
        ("Say hey in Polish", "Witaj"),
    ]


def test_a_test_can_turn_off_the_defaults_and_name_another_variable():
    text = """
    defaultTest: {assert: [{type: is-json}], vars: {name: Kim}}
    prompts: ['{{q}}']
    tests: [{vars: {q: 'Greet {{name}}'}, options: {disableDefaultAsserts: true}, assert: [{type: contains, value: Hi}]}]
    """
    [draft] = drafts_of(text)
    assert (draft.input, len(draft.rubric.checks)) == ("Greet Kim", 1)


@pytest.mark.parametrize(("mark", "percent"), [(0.8, 100), (0.79, 0)])
def test_a_rubrics_threshold_makes_it_all_or_nothing(agent, model, mark, percent):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(mark))
    drafts = drafts_of("- {vars: {q: Hi}, assert: [{type: llm-rubric, value: Kind, threshold: 0.8}]}")
    assert evaluate(make_benchmark(agent, drafts)).percent == percent


@pytest.mark.parametrize(
    "test",
    [
        "vars: {country: Peru, expected_city: Lima}, assert: [{type: is-json}]",
        "vars: {country: Peru, capital: Lima}, assert: [{type: icontains, value: '{{ capital }}'}]",
        "vars: {question: Peru, facts: Lima}, assert: [{type: llm-rubric, value: '{{question}}: {{facts}}'}]",
        "input: Peru, vars: {capital: Lima}, assert: [{type: contains, value: '{{capital}}'}]",
    ],
)
def test_a_variable_that_only_an_assertion_needs_is_kept_from_the_agent(test):
    [draft] = drafts_of(f"- {{{test}}}")
    assert draft.text == "Peru"


def test_one_that_the_agents_prompt_names_is_not():
    [draft] = drafts_of(
        "- {vars: {q: Hi, name: Kim}, assert: [{type: contains, value: '{{name}}'}]}", in_prompt=["name"]
    )
    assert draft.vars == {"name": "Kim"}


def test_a_project_comes_in_with_its_files(command, agent, model, project):
    result = command("import_benchmark", "router", project)
    assert result["unused"] == ["description", "providers"]
    model.script("agent", lambda request: "Oslo" if "Norway" in request.last else "Lima, sorry")
    evaluation = evaluate(agent.benchmarks.get())
    assert (evaluation.score, evaluation.max_score) == (2, 3)
    assert {(request.system, request.last) for request in model.received("agent")} == {
        ("Route the ticket.\n\nBe brief.", f"Capital of {country}?") for country in ("Norway", "Peru")
    }


def test_its_prompt_can_become_a_version(command, agent, model, project):
    for _ in range(2):
        assert command("import_benchmark", "router", project, "--take-prompt")["cases"] == 2
    assert command("import_benchmark", "router", project)["added"] == 0
    agent.refresh_from_db()
    evaluate(agent.benchmarks.get(), agent.current)
    assert agent.current.number == 2
    assert {(request.system, request.last) for request in model.received("agent")} == {
        ("Be brief.", f"Capital of {country}?") for country in ("Norway", "Peru")
    }


def test_taking_the_prompt_later_updates_the_same_cases(command, agent, project):
    command("import_benchmark", "router", project)
    assert command("import_benchmark", "router", project, "--take-prompt")["cases"] == 2


def test_an_agent_that_names_the_variables_keeps_its_own_prompt(command, agent, project):
    edit(agent, "Name the capital of {{country}}.")
    [first, _] = command("import_benchmark", "router", project, "--preview")["first_cases"]
    assert first["vars"] == {"country": "Norway"} and "Capital of" not in str(first["messages"])


@pytest.mark.parametrize(
    ("pointer", "cause"),
    [
        ("../secret.txt", "outside its own folder"),
        ("link.txt", "outside its own folder"),
        ("../*.txt", "outside its own folder"),
        (".env", "hidden"),
        ("make.py:value", "never runs code"),
        ("absent.txt", "no file"),
    ],
)
def test_only_text_inside_the_folder_is_read(command, agent, project, pointer, cause):
    for path in (project.parent.parent / "secret.txt", project.parent / ".env"):
        path.write_text("SECRET")
    (project.parent / "link.txt").symlink_to(project.parent.parent / "secret.txt")
    project.write_text(CONFIG.replace("country.txt", pointer))
    error = command("import_benchmark", "router", project)["error"]
    assert cause in error and "SECRET" not in error


def test_an_upload_reads_no_file_and_can_give_its_prompt(owner, agent, project, monkeypatch):
    def preview(value):
        text = f"prompts: ['Say {{{{q}}}}']\ntests: [{{vars: {{q: '{value}'}}, assert: [{{type: is-json}}]}}]"
        upload = SimpleUploadedFile("a.yaml", text.encode())
        return owner.get(owner.post("/agents/router/new-benchmark/", {"file": upload}).url)

    monkeypatch.chdir(project.parent)
    assert "only `ratchet import_benchmark` can read" in words(preview("file://country.txt"))
    press(preview("hi"), "Import", take_prompt="on")
    agent.refresh_from_db()
    assert (agent.current.number, agent.benchmarks.get().cases().get().vars) == (2, {"q": "hi"})


def test_a_prompt_that_cannot_be_filled_is_named():
    file = CaseFile(
        b"prompts: ['{{q | upper}}']\ntests: [{vars: {q: Hi}, assert: [{type: is-json}]}]", "a.yaml"
    )
    assert "prompt is not used" in file.notes(file.guess, file.read().drafts)[0]


def test_a_prompt_taken_in_the_browser_sends_each_variable_once(owner, agent, model):
    text = b"prompts: ['Say {{a}} to {{b}}']\ntests: [{vars: {a: hi, b: Kim}, assert: [{type: is-json}]}]"
    url = owner.post("/agents/router/new-benchmark/", {"file": SimpleUploadedFile("a.yaml", text)}).url
    press(owner.get(url), "Import", take_prompt="on")
    evaluate(agent.benchmarks.get(), agent.version(2))
    assert model.received("agent")[0].last == "Say hi to Kim"
