from dataclasses import replace

import pytest

from benchmarks.cases import live_cases, revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.models import Benchmark, Case
from harness.accounts.models import Access
from tests.forms import form_on, press, signed_in, words
from tests.helpers import make_benchmark, routing_cases
from tests.logs import add_logs, past

LIST = "/agents/router/benchmarks/cases/cases/"
APPLY = "Apply to the ticked"


def present(name="cases"):
    return Benchmark.objects.get(name=name).cases()


def apply(client, cases, action, **fields):
    return press(client.get(LIST), APPLY, case=[case.pk for case in cases], action=action, **fields)


def test_tags_are_added_and_removed_once_and_logged(agent, benchmark, owner):
    first, second = present()[:2]
    apply(owner, [first], "tag", tags="vip")
    page = words(apply(owner, [first, second], "tag", tags="vip"))
    assert "Added “vip” to 1 case." in page and "1 case already had it." in page
    assert "Nothing was changed." in words(apply(owner, [first, second], "tag", tags="vip"))
    apply(owner, [first], "untag", tags="vip")
    assert [case.tags for case in present()[:3]] == [[], ["vip"], []]
    assert agent.decisions.filter(action__endswith="tagged cases", actor="ada").count() == 3
    assert Benchmark.objects.get().revision == 1


def test_an_edit_from_an_older_tab_keeps_a_tag_added_meanwhile(benchmark, owner):
    case = present().first()
    form = form_on(owner.get(f"/cases/{case.pk}/?back=case"), "Save")
    apply(owner, [case], "tag", tags="vip")
    page = form.send(input="Reworded")
    saved = present().get(key=case.key)
    assert (saved.input, saved.tags) == ("Reworded", ["vip"])
    assert page.wsgi_request.path == saved.get_absolute_url()


def test_all_that_match_spans_the_pages_and_asks_first(agent, owner):
    make_benchmark(agent, routing_cases(180))
    page = owner.get(LIST, {"q": "lost"})
    question = press(page, APPLY, all=page.context["stamp"], action="delete")
    assert "Delete 60 cases?" in words(question) and present().count() == 180
    press(question, "Confirm")
    assert present().count() == 120 and not present().filter(expected="lost").exists()
    assert agent.decisions.filter(action="deleted cases").count() == 1


def test_all_that_match_never_takes_in_a_case_that_the_page_did_not_count(benchmark, owner):
    page = owner.get(LIST)
    question = press(page, APPLY, all=page.context["stamp"], action="delete")
    revisions.revise(benchmark, routing_cases(1, first=30), [present().first()])
    assert "The list has changed" in words(press(question, "Confirm")) and present().count() == 30


def test_a_case_edited_meanwhile_or_of_another_benchmark_is_left_out(agent, benchmark, owner):
    first, second = present()[:2]
    foreign = make_benchmark(agent, routing_cases(1), name="other").cases().get()
    revisions.edit(first, replace(first.draft(), input="Reworded"))
    page = apply(owner, [first, second, foreign], "delete", confirm="")
    assert "Left out 2 cases: edited, moved or deleted" in words(page)
    assert (present().count(), present("other").count()) == (29, 1)


def test_duplicates_move_to_a_split_together(benchmark, owner):
    case = present().filter(split="train").first()
    twin = revisions.add(benchmark, Draft(case.input.upper(), case.rubric))
    question = apply(owner, [case], "split", to_split="holdout")
    assert "Move 2 cases to holdout?" in words(question) and twin.key in words(question)
    press(question, "Confirm")
    assert [found.split for found in present().filter(fingerprint=case.fingerprint)] == ["holdout"] * 2


def test_a_copy_is_whole_and_is_made_once(agent, owner):
    draft = Draft(
        "Where is it?",
        Rubric(Rubric.expecting("Leeds").checks, [Criterion("Polite", 2)]),
        [{"role": "assistant", "content": "Hello"}],
        ["vip"],
        "validation",
        "mine",
        {"statement/a.txt": "YQ==", "rubric/b.txt": "Yg=="},
        {"name": "Kim"},
        [{"name": "find", "arguments": {"id": 1}, "result": "Leeds"}],
    )
    make_benchmark(agent, [draft], runs=2)
    apply(owner, present(), "copy", benchmark="+", new_benchmark="hard")
    assert "already in hard" in words(apply(owner, present(), "copy", benchmark="hard"))
    assert present("hard").get().draft() == present().get().draft() == draft
    assert Benchmark.objects.get(name="hard").runs == 2


def test_a_moved_case_keeps_its_reply_until_that_is_erased(agent, owner):
    add_logs(agent, [past(1, "Where is my parcel?", "Soon.")])
    reply = agent.replies.get()
    live_cases.from_reply(reply, "cases")
    question = apply(owner, present(), "move", benchmark="+", new_benchmark="hard")
    assert "Move 1 case to hard?" in words(question) and agent.benchmarks.count() == 1
    press(question, "Confirm")
    assert not present().exists() and live_cases.reply_behind(present("hard").get()) == reply
    owner.post(f"/agents/router/replies/{reply.pk}/erase/", {"confirm": ""})
    assert live_cases.reply_behind(present("hard").get()) is None


def test_a_copy_joins_its_duplicate_and_takes_no_other_cases_key(agent, benchmark, owner):
    case = present().filter(split="holdout").first()
    make_benchmark(agent, [Draft(case.input, Rubric.expecting("other"), key=case.key)], name="other")
    page = words(apply(owner, [case], "copy", benchmark="other"))
    first, copy = present("other")
    assert copy.split == "train" and "1 case went to train" in page
    assert copy.key != first.key and f"{case.key} is {copy.key}" in page


def test_a_case_whose_scorer_would_be_missing_is_named_and_stays(agent, owner):
    make_benchmark(agent, [Draft("Scored", Rubric().with_scorer()), *routing_cases(1)])
    Benchmark.objects.update(scorer={"address": "score.py:mark"})
    apply(owner, present(), "copy", benchmark="+", new_benchmark="owners")
    assert present("owners").count() == 2 and Benchmark.objects.get(name="owners").scorer
    editor = signed_in("ed", Access.EDITOR)
    page = apply(editor, present(), "move", benchmark="+", new_benchmark="new", confirm="")
    assert "(CASE-001): marked by a scorer that new lacks" in words(page)
    assert present().get().input == "Scored" and not Benchmark.objects.get(name="new").scorer


@pytest.mark.parametrize(
    "fields, problem",
    [
        ({"action": "tag", "tags": " , "}, "Type the tag."),
        ({"action": "tag", "tags": "a\0"}, "Null characters"),
        ({"action": "copy", "new_benchmark": "two words"}, "cannot be a name"),
        ({"action": "copy"}, "Give the new benchmark a name."),
        ({"action": "split", "to_split": ""}, "Choose the split"),
    ],
)
def test_bad_input_is_explained_and_the_ticks_stay(benchmark, owner, fields, problem):
    case = present().first()
    page = apply(owner, [case], **fields)
    assert problem in words(page) and form_on(page, APPLY).values["case"] == [str(case.pk)]
    assert Case.objects.count() == 30
