import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import files as version_files
from agents import snapshots, variables
from agents.files import MESSAGE_TEMPLATE, PROMPT
from agents.live.scoring import score_waiting
from agents.models import Reply, Secret
from benchmarks import start
from benchmarks.cases import live_cases
from benchmarks.cases.drafts import Draft
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.cases.splits import SPLITS
from benchmarks.formats import agent_archive, exports, folder_export, folder_import
from benchmarks.formats.case_files import CaseFile, read_cases
from benchmarks.formats.marking import Marking
from benchmarks.models import Benchmark, Case
from harness import archives
from harness.errors import RatchetError
from tests.forms import form_on, press, words
from tests.helpers import (
    edit,
    evaluate,
    live_marks,
    make_benchmark,
    marks,
    optimize,
    propose,
    rewrite,
    use_models,
)

SERVE = "Serve {{customer}}."


def case(text="Hello", expected="refund", **values):
    return Draft(text, Rubric.expecting(expected), vars=values)


def change(agent, **files):
    named = {
        {"prompt": PROMPT, "template": MESSAGE_TEMPLATE}.get(name, f"prompts/{name}.md"): text
        for name, text in files.items()
    }
    return agent.save_edit(agent.current, agent.current.files | named, "ada")


@given(st.text(alphabet="ab{} \\1"), st.text(alphabet="ab{} \\1"))
def test_a_value_stays_text_whatever_it_holds(a, b):
    assert variables.fill("{{a}}|{{ b }}|{{c}}", {"a": a, "b": b}) == f"{a}|{b}|{{{{c}}}}"


@given(st.text(alphabet="x{}", min_size=1), st.sampled_from(["", "Q: {{input}}", "For {{a}}", "Nothing"]))
def test_the_input_reaches_the_agent_exactly_once(text, template):
    assert variables.message(template, f"<{text}>", {"a": "A"}).count(f"<{text}>") == 1


def test_variables_fill_the_prompt_and_the_template_once(agent, model):
    change(agent, prompt="Serve {{customer}} on {{order.id}}.", template="{{customer}} asks: {{input}}")
    evaluate(
        make_benchmark(agent, [case("{{customer}}?", customer="{{order.id}} {{DATE}}", order={"id": 7})])
    )
    [request] = model.requests
    assert request.system == "Serve {{order.id}} {{DATE}} on 7."
    assert request.last == "{{order.id}} {{DATE}} asks: {{customer}}?"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "Export of May\n\nQuestion;Customer Name;Expected\nHello;Kim;refund"),
        ("c.jsonl", '{"input": "Hello", "vars": {"customer_name": "Kim"}, "expected": "refund"}'),
        ("c.json", '[{"input": "Hello", "customerName": "Kim", "expected": "refund"}]'),
        ("c.csv", 'input,vars,expected\nHello,"{""customer_name"": ""Kim""}",refund'),
    ],
)
def test_variables_come_from_an_object_or_from_columns(name, text):
    assert CaseFile(text.encode(), name, in_prompt=["customer_name"]).read().drafts == [
        case(customer_name="Kim")
    ]


def test_a_promptfoo_variable_that_the_prompt_names_leaves_the_input():
    text = "- {vars: {question: Hello, customer: Kim, answer: x}, assert: [{type: contains, value: x, metric: Short}]}"
    [draft] = CaseFile(text.encode(), "t.yaml", in_prompt=["customer", "answer"]).read().drafts
    assert (draft.input, draft.vars, draft.rubric.checks[0].name) == ("Hello", {"customer": "Kim"}, "Short")


@pytest.mark.parametrize("column", ["expected", "answer", "rubric"])
def test_an_answer_or_a_rubric_never_fills_a_variable(column):
    file = CaseFile(f"input,{column}\nHello,PRIVATE".encode(), "c.csv", in_prompt=[column])
    drafts = file.read().drafts
    assert drafts[0].vars == {} and "fills no variable" in file.notes(file.guess, drafts)[0]


def test_an_answer_inside_vars_is_refused():
    with pytest.raises(RatchetError, match="“Expected_Output” cannot be a variable"):
        read_cases(b'{"input": "Hi", "vars": {"Expected_Output": "It is x"}, "expected": "x"}', "c.json")


def test_variables_may_stand_in_for_the_input(agent, model, command, tmp_path):
    edit(agent, "Translate into {{language}}: {{phrase}}")
    (tmp_path / "c.csv").write_text("language,phrase,expected\nDutch,Hello,Hallo\nCzech,Hello,Ahoj")
    assert command("import_benchmark", "router", tmp_path / "c.csv", "--runs", 1)["cases"] == 2
    evaluate(Benchmark.objects.get(), concurrency=1)
    assert (model.requests[0].system, model.requests[0].last) == (
        "Translate into Dutch: Hello",
        "language: Dutch\nphrase: Hello",
    )


def test_they_are_part_of_a_cases_identity_and_other_cases_keep_theirs():
    assert case().fingerprint == "6083580e5818502da9331429d4c6311a"
    assert (
        len({case().fingerprint, case(a="x").fingerprint, case(a="y").fingerprint, case(b="x").fingerprint})
        == 4
    )
    assert case(a="Kim ", b="x").fingerprint == case(b="x", a="kim").fingerprint


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "input,customer,context,expected\nHello,Kim,Note: late,refund"),
        (
            "c.yaml",
            "- {vars: {customer: Kim, ticket: Hello, context: 'Note: late'}, assert: [{type: equals, value: x}]}",
        ),
    ],
)
def test_importing_a_file_again_gives_its_cases_their_variables(agent, command, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    command("import_benchmark", "router", tmp_path / name)
    edit(agent, SERVE + " {{context}}")
    command("import_benchmark", "router", tmp_path / name)
    assert Benchmark.objects.get().cases().get().vars == {"customer": "Kim", "context": "Note: late"}


@pytest.mark.parametrize(
    "row",
    [
        {"vars": {"topic": "sums", "answer": "4"}},
        {"input": "Hi", "vars": {"topic": "sums", "gold": "4"}, "expected": "4"},
        {
            "input": "Hi",
            "vars": {"topic": "sums", "answer": "4"},
            "assert": [{"type": "equals", "value": "{{answer}}"}],
        },
    ],
)
def test_an_answer_among_the_vars_marks_the_case_and_is_kept_from_the_agent(row):
    [draft] = CaseFile(json.dumps(row).encode(), "c.json", marking=Marking(has_scorer=True)).read().drafts
    assert (draft.vars, draft.rubric.expected) == ({"topic": "sums"}, "4")


def test_an_example_quotes_the_cases_that_share_its_question_and_its_answer(agent):
    same = [case("Where is my parcel?", "lost", customer=name) for name in ("Kim", "Lee")]
    differing = [case("What is my limit?", plan, plan=plan) for plan in ("free", "team")]
    cases = make_benchmark(agent, same + differing).cases()
    examples = [version_files.Example(draft.input, "x", draft.vars) for draft in (same[0], differing[0])]
    quotes = Quotes(
        agent.save_edit(agent.current, version_files.with_examples(agent.current.files, examples), "ada")
    )
    assert quotes.among(cases, SPLITS) == {saved.pk for saved in cases[:3]}


def test_a_case_that_lacks_one_stops_every_job_before_any_call(agent, model):
    edit(agent, SERVE)
    benchmark = make_benchmark(agent, [case(customer="Kim"), case("Bye")])
    for begin in (
        evaluate,
        optimize,
        lambda benchmark: start.propose(agent, agent.current.files | {PROMPT: SERVE + " Now."}, "", "cases"),
    ):
        with pytest.raises(RatchetError, match="CASE-002 has no value for {{customer}}"):
            begin(benchmark)
    assert not model.requests and not agent.proposals.exists()


def test_an_agent_with_no_variables_anywhere_runs_unfilled_with_a_warning(agent, benchmark, model, owner):
    edit(agent, SERVE)
    page = words(owner.get(evaluate(benchmark).get_absolute_url()))
    assert model.requests[0].system == SERVE and "No case has a value for {{customer}}" in page


def test_a_variable_that_nothing_uses_is_named(agent, owner):
    evaluation = evaluate(make_benchmark(agent, [case(tier="gold")]))
    assert "The cases have {{tier}}, which v1 does not use." in words(
        owner.get(evaluation.get_absolute_url())
    )


def test_the_judge_and_the_optimizer_see_them(agent, model):
    edit(agent, SERVE)
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/optimizer")
    model.script("judge", marks(0))
    model.script("optimizer", rewrite(SERVE + " Be careful."))
    optimize(
        make_benchmark(
            agent, [Draft("Hi", Rubric(criteria=[Criterion("Polite")]), vars={"customer": "Kim"})]
        ),
        rounds=1,
    )
    assert model.received("judge")[0].material["variables"] == {"customer": "Kim"}
    assert model.received("optimizer")[0].material["evidence"][0]["variables"] == {"customer": "Kim"}


def test_worked_examples_go_through_the_template_and_leave_the_other_cases_in(agent, model):
    change(agent, template="{{input}}: ticket {{number}} is about {{queue}}")
    queues = ("refund", "lost", "close") * 10
    job = optimize(
        make_benchmark(
            agent, [case("Route this ticket", queue, number=n, queue=queue) for n, queue in enumerate(queues)]
        )
    )
    assert (job.result["verdict"], job.result["cases"]) == ("proven", 10)
    assert model.requests[-1]["messages"][1]["content"].startswith("Route this ticket: ticket ")


def test_a_prompt_that_quotes_one_cases_own_value_quotes_that_case(agent):
    shared = "Returns take two weeks"
    benchmark = make_benchmark(
        agent, [case(policy=shared, letter="My lamp came broken"), case(policy=shared, letter="Where is it")]
    )
    quotes = Quotes(edit(agent, f"{shared}. If told that my lamp came broken, say sorry."))
    assert quotes.among(benchmark.cases(), SPLITS) == {benchmark.cases()[0].pk}


def test_the_guards_hold_each_prompt_to_its_variables_and_allow_one_that_cases_have(agent):
    make_benchmark(agent, [case(customer="Kim", tier="gold")])
    change(agent, prompt=SERVE, router="Route {{customer}}.")
    assert not propose(agent, SERVE + " Their tier is {{tier}}.").is_blocked
    assert propose(agent, SERVE + " Their mood is {{mood}}.").is_blocked
    proposal, _ = start.propose(agent, agent.current.files | {"prompts/router.md": "Route it."}, "", None)
    assert [(found["guard"], found["path"]) for found in proposal.candidate.findings] == [
        ("lost variable", "prompts/router.md")
    ]


def test_live_calls_give_them_and_a_missing_one_is_pointed_out(agent, api, model, owner):
    edit(agent, SERVE)
    use_models(agent, judge_model="openai/judge")
    model.script("judge", live_marks(5))
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    api.post(
        "/v1/chat/completions", asked | {"metadata": {"customer": "Kim", "request": "r1"}}, "application/json"
    )
    report = {
        "conversation": "c",
        "version": 2,
        "message": "Hi",
        "reply": "Hello",
        "vars": {"customer": "Lee"},
    }
    assert "unused" not in api.post("/api/agents/router/replies", report, "application/json").json()
    score_waiting()
    assert {request.material["variables"]["customer"] for request in model.received("judge")} == {
        "Kim",
        "Lee",
    }
    assert "had no value" not in words(owner.get("/agents/router/live/"))
    api.post("/v1/chat/completions", asked, "application/json")
    assert [request.system for request in model.received("agent")] == ["Serve Kim.", SERVE]
    assert "{{customer}} had no value in 1 of the last 3 replies" in words(owner.get("/agents/router/live/"))
    assert live_cases.from_reply(Reply.objects.earliest("pk")).vars == {"customer": "Kim"}


def test_a_secret_in_a_live_variable_is_not_stored(agent, api):
    Secret.store(agent, "CRM", "crm-8f3k2j9d")
    report = {
        "conversation": "c",
        "version": 1,
        "message": "Hi",
        "reply": "Hello",
        "vars": {"id": "crm-8f3k2j9d"},
    }
    api.post("/api/agents/router/replies", report, "application/json")
    assert Reply.objects.get().vars == {"id": "[secret]"}


def test_the_playground_and_the_chat_ask_for_them(agent, model, owner):
    edit(agent, SERVE)
    press(owner.get("/agents/router/playground/"), "Try it", **{"var-customer": "Kim", "message": "Hi"})
    page = press(
        owner.get("/agents/router/chat/", follow=True), "Send", **{"var-customer": "Lee", "message": "Hi"}
    )
    press(page, "Send", message="And again")
    assert [request.system for request in model.requests] == ["Serve Kim."] * 2 + ["Serve Lee."] * 2


def test_the_case_form_edits_one_and_leaves_the_others_as_they_are(agent, owner):
    edit(agent, SERVE)
    saved = (
        make_benchmark(agent, [case("", customer="Kim", items=[1, 2], letter="a\r\nb", old="x")])
        .cases()
        .get()
    )
    form = form_on(owner.get(saved.get_absolute_url()), "Save")
    form.send("Save", new_name="tier", new_value="gold", **{"var-customer": "Lee", "var-old": ""})
    assert Case.objects.latest("pk").vars == {
        "customer": "Lee",
        "items": [1, 2],
        "letter": "a\r\nb",
        "tier": "gold",
    }


def test_every_export_brings_them_back(agent):
    draft = Draft(
        "",
        Rubric.expecting("x"),
        split="train",
        key="CASE-001",
        vars={"n": [1]},
        tool_results=[{"name": "a", "arguments": {}, "result": 1}],
    )
    benchmark = make_benchmark(agent, [draft])
    for kind in ("csv", "jsonl"):
        assert read_cases(exports.cases(benchmark, kind), f"c.{kind}") == [draft]
    folder = folder_import.read(folder_export.export(benchmark), "f", "f")
    assert folder_import.take_in(agent, folder, "again").cases[0].draft() == draft
    copy = agent_archive.take_in(archives.read_archive(agent_archive.export(agent), "a"), "a", "ada", "copy")
    assert copy.benchmarks.get(name="cases").cases().get().draft() == draft


def test_every_part_of_a_version_is_edited_served_and_carried_by_a_snapshot(agent, owner, api, model):
    parts = {
        "new_prompt_name": "router",
        "new_prompt": "Route {{customer}}.",
        "message_template": "Q: {{input}}",
        "response_schema": '{"type": "object"}',
        "tool_specs": '[{"name": "find"}]',
    }
    page = owner.get("/agents/router/v1/edit/")
    assert "not a valid JSON Schema" in words(
        press(page, "Save as a new version", response_schema='{"type": 3}')
    )
    press(page, "Save as a new version", **parts)
    assert api.get("/api/agents/router/prompt?conversation=c").json() == {
        "version": 2,
        "prompt": "Route the ticket.",
        "examples": [],
        "prompts": {"router": "Route {{customer}}."},
        "message_template": "Q: {{input}}",
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": {"type": "object"}},
        },
        "tools": [{"type": "function", "function": {"name": "find"}}],
    }
    version = agent.version(2)
    assert snapshots.read(archives.read_archive(snapshots.export(version), "s"), "s").files == version.files
    press(owner.get("/agents/router/v2/edit/"), "Save as a new version", **{"prompt-router": ""})
    assert version.files.keys() - agent.version(3).files.keys() == {version_files.prompt_path("router")}
    api.post(
        "/v1/chat/completions",
        {"model": "router", "messages": [{"role": "user", "content": "Hi"}]},
        "application/json",
    )
    assert (
        model.requests[0].last,
        json.dumps(model.requests[0]["response_format"]["json_schema"]["schema"]),
    ) == ("Q: Hi", parts["response_schema"])
