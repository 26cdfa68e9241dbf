import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import files as version_files
from agents import variables
from agents.files import PROMPT
from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.cases.splits import SPLITS
from benchmarks.models import Benchmark
from harness.errors import RatchetError
from tests.benchmarks.variables.drafts import SERVE, case, change
from tests.forms import words
from tests.helpers import (
    edit,
    evaluate,
    make_benchmark,
    marks,
    optimize,
    propose,
    rewrite,
    use_models,
)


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


def test_variables_may_stand_in_for_the_input(agent, model, command, tmp_path):
    edit(agent, "Translate into {{language}}: {{phrase}}")
    (tmp_path / "c.csv").write_text("language,phrase,expected\nDutch,Hello,Hallo\nCzech,Hello,Ahoj")
    assert command("import_benchmark", "router", tmp_path / "c.csv", "--runs", 1)["cases"] == 2
    evaluate(Benchmark.objects.get(), concurrency=1)
    assert (model.requests[0].system, model.requests[0].last) == (
        "Translate into Dutch: Hello",
        "language: Dutch\nphrase: Hello",
    )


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
