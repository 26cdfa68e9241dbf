import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from agents.live import retention
from agents.logs import sampling
from agents.models import Vector
from agents.themes import grouping, job
from tests.forms import press, words
from tests.helpers import finish, judge_by_number, use_models
from tests.logs import add_logs, past

PAGE = "/agents/router/themes/"


def unit_rows(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@given(st.lists(st.integers(2, 12), min_size=2, max_size=8), st.integers(0, 99), st.sampled_from([0, 3]))
def test_clear_groups_are_found_whatever_all_vectors_share(sizes, seed, shared):
    truth = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(0, 0.02, (len(truth), 16))
    groups = grouping.groups_of(unit_rows(np.eye(16)[truth] + noise + shared))
    assert sorted(sorted(truth[group]) for group in groups) == [
        [label] * size for label, size in enumerate(sizes)
    ]
    assert [len(group) for group in groups] == sorted(sizes, reverse=True)


@given(st.integers(1, 40), st.integers(1, 5), st.integers(0, 99))
def test_every_text_is_in_one_group_even_among_copies(size, distinct, seed):
    rng = np.random.default_rng(seed)
    vectors = unit_rows(rng.normal(size=(distinct, 8)))[rng.integers(distinct, size=size)]
    groups = grouping.groups_of(vectors)
    assert sorted(sum(groups, [])) == list(range(size)) and len(groups) <= distinct


def test_a_name_has_what_sets_a_group_apart_and_no_word_of_one_text_alone():
    groups = [
        ["the refund for Zelda", "the refund please"],
        ["the parcel is lost", "the lost parcel"],
        ["the Ann"],
    ]
    assert grouping.names_of(groups) == ["refund", "lost, parcel", grouping.UNNAMED]


def troubled(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    logs = [past(n, f"Ticket {n} is about refund", "2") for n in range(6)]
    logs += [past(10 + n, f"Ticket {n} is about lost", "9", feedback={"rating": 0}) for n in range(4)]
    logs += [past(20 + n, f"Ticket {n} is about close", "9", feedback={"rating": 1}) for n in range(5)]
    add_logs(agent, logs)
    finish(sampling.start(agent, 200))


def test_low_scores_and_thumbs_down_fall_into_themes_that_become_cases(agent, model, embedder, owner):
    troubled(agent, model)
    press(owner.get(PAGE), "Group them into themes")
    owner.post(f"{PAGE}find/")
    finish()
    text = words(page := owner.get(PAGE))
    assert "10 poor replies fall into 2 themes" in text and agent.jobs().filter(kind="themes").count() == 1
    assert "4 thumbs down" in text
    assert [(s.theme.name, s.replies, s.composite) for s in page.context["summaries"]] == [
        ("refund", 6, 2),
        ("lost", 4, 9),
    ]
    assert "Added 6 cases to from-live" in words(press(page, "Turn into cases"))
    assert {case.input.split()[-1] for case in agent.benchmarks.get().cases()} == {"refund"}


def test_nothing_of_an_erased_conversation_stays_and_a_stale_theme_makes_no_cases(
    agent, model, embedder, owner
):
    troubled(agent, model)
    finish(job.start(agent))
    retention.erase(agent, "c0", "ada")
    page = owner.get(PAGE)
    assert "9 poor replies" in words(page) and "Ticket 0 is about refund" not in words(page)
    assert not Vector.objects.exists()
    finish(job.start(agent))
    assert "No reply matches that now" in words(press(page, "Turn into cases"))


def test_with_no_poor_reply_there_is_nothing_to_start(agent, owner):
    assert "No reply has scored under 7" in words(owner.post(f"{PAGE}find/", follow=True))


def test_a_rating_of_a_whole_chat_goes_by_its_question(agent, embedder):
    asked = [
        [{"role": "user", "content": f"Ticket {n} is about {('refund', 'lost')[n % 2]}"}] for n in range(8)
    ]
    add_logs(agent, [past(n, "thanks", before=asked[n], feedback={"rating": 0}) for n in range(8)])
    finish(job.start(agent))
    assert sorted(agent.themes.values_list("name", flat=True)) == ["lost", "refund"]
