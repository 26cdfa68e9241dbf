"""A version with a bank, wherever it runs."""

import numpy as np
import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from agents import example_bank, playground, snapshots
from agents.example_bank import BANK, NEAREST, Example, Settings
from agents.files import MESSAGE_TEMPLATE, PROMPT, validate
from agents.live import conversations
from agents.models import Agent, Secret, Spending, Trace
from agents.runtime import bank_index
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.formats import agent_archive
from harness import archives
from harness.errors import RatchetError
from harness.llm.models import Price
from tests.banks import EMBEDDER, answers_in, copycat, give_bank, ticket, with_bank
from tests.forms import words
from tests.helpers import evaluate, make_benchmark
from tests.scripted import Reply
from tests.strategies import text

MESSAGE = "Ticket 110 was lost"
ROUTE = "/api/agents/router/prompt"


def examples_sent(model):
    return [message["content"] for message in model.requests[-1]["messages"] if message["role"] == "user"][
        :-1
    ]


@pytest.mark.parametrize(
    ("settings", "numbers"),
    [({}, [106, 112, 109]), ({"order": "nearest first"}, [109, 112, 106]), ({"count": 1}, [109])],
)
def test_a_message_gets_its_nearest_examples_in_the_versions_order(agent, model, embedder, settings, numbers):
    give_bank(agent, **settings)
    conversations.say(agent, "one", MESSAGE)
    assert examples_sent(model) == [ticket(number).input for number in numbers]


@pytest.mark.parametrize("stream", [False, True])
def test_completions_get_them(agent, api, model, embedder, stream):
    give_bank(agent)
    model.script("agent", copycat)
    sent = {"model": "router", "messages": [{"role": "user", "content": MESSAGE}], "stream": stream}
    response = api.post("/v1/chat/completions", sent, content_type="application/json")
    assert b"lost" in response.getvalue() and answers_in(model.requests[-1]) == ["lost"] * 3
    assert (agent.replies.get().message, agent.replies.get().context) == (MESSAGE, [])


def test_they_go_through_the_message_template(agent, model, embedder):
    agent.save_edit(
        agent.current, with_bank(agent.current.files, count=1) | {MESSAGE_TEMPLATE: "Q: {{input}}"}, "ada"
    )
    playground.answers(agent, [agent.current], MESSAGE)
    assert examples_sent(model) == [f"Q: {ticket(109).input}"]


def test_the_prompt_route_chooses_by_the_message_and_otherwise_serves_the_fixed_set(agent, api, embedder):
    give_bank(agent, count=1)
    chosen = api.get(ROUTE, {"conversation": "a", "message": MESSAGE}).json()
    assert (chosen["examples"], chosen["examples_are"]) == ([ticket(109).to_json()], "nearest")
    fixed = api.get(ROUTE, {"conversation": "a", "message": " "}).json()
    assert (fixed["examples"], fixed["examples_are"]) == (
        [{"input": "A fixed question", "output": "fixed"}],
        "fixed",
    )


@pytest.mark.parametrize("spelling", ["Ticket 109 is about lost", "ticket 109,  is about LOST!"])
def test_a_case_gets_neither_itself_nor_a_duplicate(agent, model, embedder, spelling):
    twin = Example("TICKET 109 is about: lost", "lost")
    give_bank(agent, [ticket(106), ticket(109), twin, ticket(110)], count=8)
    evaluate(make_benchmark(agent, [Draft(spelling, Rubric.expecting("lost"))]))
    assert examples_sent(model) == [ticket(110).input, ticket(106).input]


def test_vectors_are_kept_so_that_another_process_embeds_only_the_message(agent, embedder):
    give_bank(agent)
    conversations.say(agent, "one", MESSAGE)
    bank_index._slot.cache_clear()
    conversations.say(agent, "two", MESSAGE)
    assert [len(request["input"]) for request in embedder] == [30, 1, 1]


def test_a_long_passage_does_not_crowd_the_question_out_of_what_is_embedded():
    embedded = bank_index.text_to_embed("", {"a_passage": "Filler. " * 5000, "question": "Who won?"})
    assert "Who won?" in embedded and len(embedded) < 1200


def test_what_the_embedder_costs_is_part_of_the_reply_and_unknown_stays_unknown(agent, embedder):
    give_bank(agent)
    Price.objects.create(model="openai/agent", input=0, output=1e6)
    assert conversations.say(agent, "one", MESSAGE).trace.cost is None
    Price.objects.create(model=EMBEDDER, input=1e6, output=0)
    assert conversations.say(agent, "two", MESSAGE).trace.cost == 2 + 5
    give_bank(agent, [ticket(200), ticket(201)])
    conversations.say(agent, "three", MESSAGE)
    assert (Spending.today(agent).dollars, Spending.today(agent).calls) == (10, 0)


@pytest.mark.parametrize(
    "failure", [Reply("Down", status=503), Reply(body=b'{"data": []}'), Reply(body=b"<html>")]
)
def test_without_its_embedder_a_user_gets_the_fixed_set_and_the_trace_says_so(agent, api, model, failure):
    model.script("embedder", failure)
    give_bank(agent)
    reply = conversations.say(agent, "one", MESSAGE)
    assert (
        examples_sent(model) == ["A fixed question"] and "The fixed examples were used" in reply.trace.error
    )
    served = api.get(ROUTE, {"conversation": "a", "message": MESSAGE}).json()
    assert served["examples_are"] == "fixed" and EMBEDDER in served["warning"]


def test_the_live_page_counts_the_replies_that_went_without(agent, owner, model, embedder):
    give_bank(agent)
    conversations.say(agent, "one", MESSAGE)
    assert "got the fixed examples" not in owner.get("/agents/router/live/").text
    model.script("embedder", Reply("Gone", status=404))
    conversations.say(agent, "two", MESSAGE)
    assert "1 of the last 2 replies got the fixed examples" in owner.get("/agents/router/live/").text


def test_the_editor_says_that_the_fixed_set_is_not_what_is_sent(agent, owner):
    give_bank(agent)
    assert "only for callers that give no message" in owner.get(reverse("propose", args=["router"])).text


@pytest.mark.parametrize("is_embedded", [False, True])
def test_without_its_embedder_no_run_is_scored(agent, benchmark, model, embedder, is_embedded):
    give_bank(agent)
    if is_embedded:
        conversations.say(agent, "one", MESSAGE)
    model.script("embedder", Reply("Bad key", status=401))
    assert evaluate(benchmark).runs_scored == 0
    assert f"refused the API key for {EMBEDDER}" in benchmark.jobs().get().error
    assert not Trace.objects.filter(job__isnull=False).exclude(reply="").exists()


def test_an_embedder_that_has_become_another_model_is_named(agent, model, embedder):
    give_bank(agent)
    conversations.say(agent, "one", MESSAGE)
    model.script("embedder", lambda text: [1.0, 2.0])
    assert "vectors of another length" in conversations.say(agent, "two", MESSAGE).trace.error


def test_a_snapshot_and_an_archive_carry_the_bank(agent, model, embedder):
    version = give_bank(agent)
    snapshot = snapshots.read(archives.read_archive(snapshots.export(version), "v2.tar.gz"), "v2.tar.gz")
    copy = snapshots.take_in("copy", snapshot, "ada")
    assert copy.files == version.files
    Secret.store(agent, "NUMBER", "918273645546")
    give_bank(agent, [Example("Where is it?", "lost", {"order": 918273645546})])
    tree = archives.read_archive(agent_archive.export(agent, confirmed=True), "all.tar.gz")
    agent_archive.take_in(tree, "all.tar.gz", "ada", "again")
    assert example_bank.examples(Agent.named("again").current.files)[0].vars == {"order": "[secret]"}


def test_a_versions_page_shows_samples_without_calling_the_embedder(agent, owner, embedder):
    version = give_bank(
        agent, [ticket(100), Example("<b>Ticket 103 is lost</b>", "lost"), ticket(101)], count=1
    )
    assert "once this version has been run" in words(owner.get(version.get_absolute_url())) and not embedder
    conversations.say(agent, "one", MESSAGE)
    bank_index._slot.cache_clear()
    page = owner.get(version.get_absolute_url())
    assert "<b>Ticket 103 is lost</b>" in words(page) and "Ticket 100 is about lost" in words(page)
    assert "<b>Ticket 103" not in page.text and len(embedder) == 2


def test_removing_either_file_leaves_the_fixed_examples(agent, model):
    files = with_bank(agent.current.files)
    for path in (BANK, NEAREST):
        agent.save_edit(agent.current, {name: kept for name, kept in files.items() if name != path}, "ada")
        playground.answers(agent, [agent.current], MESSAGE)
        assert examples_sent(model) == ["A fixed question"]


@pytest.mark.parametrize(
    ("path", "content", "says"),
    [
        (BANK, '{"input": "a", "output": "b"}\n\n{"input": "a"', "line 3 is not valid JSON"),
        (BANK, '{"input": "a", "answer": "b"}', "line 1 needs an `input` and an `output`"),
        (BANK, '{"input": " ", "output": "b"}', "empty `input`"),
        (BANK, '{"input": "a", "output": "b", "vars": [1]}', "an object as its `vars`"),
        (BANK, '{"input": "a", "output": "b"}\n' * 10_001, "limit of 10,000 examples"),
        (NEAREST, "count: 3", "must name its model"),
        (NEAREST, "embedder: e\nk: 3", "takes only"),
        (NEAREST, "embedder: e\ncount: 0", "from 1 to 50"),
        (NEAREST, "embedder: e\norder: [last]", "nearest last"),
        (NEAREST, "embedder: e\nagreeing: 2", "true or false"),
        (NEAREST, "embedder: http://e", "no URL"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused_with_its_cause(path, content, says):
    with pytest.raises(RatchetError, match=says):
        validate({PROMPT: "Hi", path: content})


@given(
    st.lists(st.builds(Example, text, text, st.dictionaries(text, text, max_size=2)), min_size=1, max_size=5)
)
def test_a_bank_reads_back_as_it_was_written_whatever_its_line_ends(bank):
    written = example_bank.with_bank({}, bank)[BANK]
    for saved in (written, written.replace("\n", "\r\n\r\n")):
        assert list(example_bank.examples({BANK: saved})) == bank


@given(st.integers(0, 1000), st.integers(1, 12))
def test_no_example_that_is_left_out_is_nearer_than_one_that_is_sent(seed, wanted):
    vectors = np.random.default_rng(seed).normal(size=(10, 4)).astype(np.float32)
    bank = [ticket(number) for number in range(10)]
    sent = bank_index.Index(bank, vectors).nearest(
        bank[0].input, vectors[0], Settings("e", wanted, "nearest first")
    )
    by_closeness = sorted(range(1, 10), key=lambda position: -vectors[position] @ vectors[0])
    assert sent == [bank[position] for position in by_closeness[:wanted]]


@pytest.mark.parametrize(("answers", "favoured"), [("abbbba", "b"), ("abbcab", "a"), ("abcdeb", "a")])
def test_agreeing_examples_all_have_the_answer_that_the_five_nearest_vote_for(answers, favoured):
    bank = [Example(f"Case {rank}", answer) for rank, answer in enumerate(answers)]
    vectors = np.array([[1 - rank / 10] for rank in range(len(bank))], np.float32)
    sent = bank_index.Index(bank, vectors).nearest(
        "New", vectors[0], Settings("e", 8, "nearest first", agreeing=True)
    )
    assert sent == [example for example in bank if example.output == favoured]
