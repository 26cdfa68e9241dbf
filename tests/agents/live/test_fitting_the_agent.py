"""What the live rewriter may see, and the dimensions that the judge scores."""

from agents.live import dimension_drafts
from agents.live.conversations import Exchange, conversation_for
from agents.models import Agent, Proposal
from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from harness.llm.calls import Call
from tests.forms import form_on, press, words
from tests.helpers import cycle, finish, make_benchmark, routing_cases, set_policy

DRAFT = {"dimensions": [{"name": "Right queue", "weight": 2, "description": "Names the queue\nthat | fits."}]}


def talk(agent):
    """Message n scores n out of 10."""
    for score in range(10):
        conversation = conversation_for(agent, f"talk{score}")
        said = [{"role": "user", "content": f"MESSAGE-{score}"}]
        Exchange(conversation, agent.current, said).record(Call("m", reply=str(score), finish_reason="stop"))


def messages_shown(model):
    return [shown["message"] for shown in model.received("optimizer")[0].material.get("worst_exchanges", [])]


def test_by_default_the_rewriter_sees_no_message(agent, model):
    talk(agent), cycle(agent)
    assert "MESSAGE" not in model.received("optimizer")[0].text


def test_an_approver_can_allow_it_the_worst_exchanges_but_never_a_held_out_case(agent, model, owner):
    make_benchmark(agent, [Draft("message 1", Rubric.expecting("a"), split="holdout")])
    press(owner.get("/agents/router/policy/"), "Save", shares_exchanges="on")
    assert agent.decisions.filter(action="switched shared exchanges on").exists()
    talk(agent), cycle(agent)
    assert messages_shown(model) == [f"MESSAGE-{score}" for score in (0, 2, 3, 4, 5, 6)]
    assert "saw 6 of the worst live exchanges" in words(owner.get(Proposal.objects.get().get_absolute_url()))


def test_an_exchange_or_a_note_that_it_saw_does_not_count_if_it_becomes_a_case(agent):
    set_policy(agent, shares_exchanges=True)
    talk(agent), cycle(agent)
    drafts = [
        *routing_cases(30),
        *(Draft(f"MESSAGE-{n}", Rubric.expecting("a"), split="holdout") for n in (0, 9)),
    ]
    benchmark = make_benchmark(agent, drafts)
    learnt = benchmark.cases().filter(input__startswith="MESSAGE")
    assert {case.split for case in learnt} == {"train"}
    learnt.update(split="holdout")  # As an earlier release may have stored them.
    result = finish(start.challenge(Proposal.objects.get(), benchmark)).result
    assert result["cases"] == benchmark.split_sizes()["holdout"] - 2


def test_a_new_agents_dimensions_suit_any_kind_of_work(agent):
    assert "commands" not in str(agent.settings.dimensions)


def test_dimensions_are_drafted_from_the_prompt_and_used_only_once_saved(agent, model, owner):
    model.script("optimizer", DRAFT)
    form = form_on(owner.get("/agents/router/live/settings/"), "Draft them from the prompt")
    form.send(), form.send()
    job = finish(agent.jobs().get())
    assert model.received("optimizer")[0].material["prompts"] == {"main": "Route the ticket."}
    assert len(Agent.named("router").settings.dimensions) == 4
    press(owner.get(job.result["link"]), "Save")
    assert Agent.named("router").settings.dimensions == [
        {"name": "right_queue", "weight": 2, "description": "Names the queue that | fits."}
    ]


def test_a_draft_that_cannot_be_used_says_so(agent, model):
    model.script("optimizer", {"dimensions": []})
    assert "The draft cannot be used" in finish(dimension_drafts.start(agent)).error
