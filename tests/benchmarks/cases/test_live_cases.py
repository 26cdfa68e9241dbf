import pytest

from benchmarks.cases import live_cases
from tests.forms import form_on, press, words
from tests.helpers import evaluate
from tests.logs import add_logs, past, tool_turn

REPLIES = "/agents/router/replies/"
ANSWERS = "/agents/router/benchmarks/from-live/cases/answers/"


@pytest.fixture
def logs(agent):
    add_logs(
        agent,
        [
            past(1, "Where is my PARCEL?", "Soon.", feedback={"rating": 0}),
            past(2, "where is my parcel", "Later.", feedback={"rating": 1}),
            past(3, "Änderung: 100% refund", "No parcel_id."),
            past(4, "Close it", after=tool_turn("close", {"id": 4}, "closed")),
        ],
    )


@pytest.mark.parametrize(
    "query, found",
    [
        ("q=parcel", 3),
        ("q=parcel+soon", 1),
        ("q=änderung", 1),
        ("q=%25", 1),
        ("q=_", 1),
        ("rating=down", 1),
        ("q=zzz", 0),
        ('q="is+my"', 2),
        ('q="my+is"', 0),
    ],
)
def test_replies_are_found_by_their_words_and_ratings(logs, owner, query, found):
    assert len(owner.get(f"{REPLIES}?{query}").context["page"]) == found


def test_a_filter_becomes_cases_without_duplicates_and_twice_adds_nothing(agent, logs, owner):
    for outcome in (
        "Added 2 cases to from-live. Dropped 1 duplicate.",
        "Added 0 cases to from-live. Dropped 3",
    ):
        assert outcome in words(press(owner.get(f"{REPLIES}?q=parcel"), "Add all that match"))
    assert agent.benchmarks.get().revision == 1


def test_ticked_replies_go_to_the_named_benchmark_with_their_tool_results(agent, logs, owner):
    reply = agent.replies.get(public_id="r4")
    press(owner.get(REPLIES), "Add the ticked replies", reply=[reply.pk, "x"], benchmark="hard")
    case = agent.benchmarks.get(name="hard").cases().get()
    assert case.tool_results == [{"name": "close", "arguments": {"id": 4}, "result": "closed"}]
    assert "Tick the replies" in words(press(owner.get(REPLIES), "Add the ticked replies"))
    assert "not valid" in words(owner.post(f"{REPLIES}cases/?since=soon", {"all": ""}, follow=True))


def test_answers_are_typed_beside_the_bad_reply_and_saved_in_one_revision(agent, logs, owner, model):
    benchmark = live_cases.from_replies(agent, list(agent.replies.order_by("pk")), "from-live").benchmark
    page = owner.get(ANSWERS)
    case, reply, _ = page.context["rows"][0]
    assert (case.input, reply.text) == ("Where is my PARCEL?", "Soon.") and "Soon." in words(page)
    page = press(page, "Save the answers", **{"answer-CASE-001": "In Leeds.", "answer-CASE-002": " "})
    assert "2 cases from replies have no right answer yet" in words(page)
    press(
        page, "Save the answers", check="exact", **{"answer-CASE-002": "refund", "answer-CASE-003": "close"}
    )
    benchmark.refresh_from_db()
    assert benchmark.revision == 3
    assert [(case.expected, case.judged) for case in benchmark.cases()] == [
        ("In Leeds.", True),
        ("refund", False),
        ("close", False),
    ]


def test_an_exact_answer_needs_no_judge(agent, logs, model):
    benchmark = live_cases.from_reply(agent.replies.get(public_id="r4")).benchmark
    live_cases.give_answers(benchmark, {"CASE-001": "close"}, is_exact=True)
    model.script("agent", "close")
    assert evaluate(benchmark).percent == 100


def test_an_answer_from_a_second_tab_replaces_nobodys_and_is_given_back(agent, logs, owner):
    live_cases.from_reply(agent.replies.get(public_id="r1"))
    first, second = (form_on(owner.get(ANSWERS), "Save the answers") for _ in range(2))
    first.send(**{"answer-CASE-001": "In Leeds."})
    assert "yours was not saved: In York." in words(second.send(**{"answer-CASE-001": "In York."}))
    assert agent.benchmarks.get().cases().get().expected == "In Leeds."


def test_one_reply_goes_into_any_benchmark_and_weighs_as_much_as_its_other_cases(benchmark, logs, owner):
    reply = benchmark.agent.replies.get(public_id="r1")
    page = press(owner.get(reply.get_absolute_url()), "Make it a case in", benchmark="cases")
    assert "Soon." in words(page)
    press(page, "Save the answers", **{"answer-CASE-031": "lost"})
    benchmark.refresh_from_db()
    case = benchmark.cases().last()
    assert (case.input, case.expected, case.points, case.judged) == (reply.message, "lost", 1, False)


def test_replies_go_into_a_new_benchmark(agent, logs, owner):
    ticked = [agent.replies.get(public_id="r1").pk]
    press(owner.get(REPLIES), "Add the ticked replies", reply=ticked, benchmark="+", new_benchmark="hard")
    assert agent.benchmarks.get().name == "hard"


def test_with_no_benchmark_named_the_form_of_the_case_shows_the_reply(agent, logs, owner):
    page = owner.post(f"/replies/{agent.replies.get(public_id='r1').pk}/case/", follow=True)
    assert "CASE-001 of the benchmark from-live" in words(page) and "Soon." in words(page)
