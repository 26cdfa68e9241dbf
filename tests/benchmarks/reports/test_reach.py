"""What a benchmark could prove is said before a job, and its shares are the user's to choose."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases import splits
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.reports import reach
from harness.errors import RatchetError
from tests import simulations
from tests.forms import press, words
from tests.helpers import edit, evaluate, judged_cases, make_benchmark, propose, routing_cases


def test_the_improve_page_and_the_command_say_what_could_be_proven(owner, agent, command):
    make_benchmark(agent, routing_cases(99))
    page = words(owner.get("/agents/router/benchmarks/cases/improve/"))
    assert "33 holdout cases can prove a gain of 16 points at best, or of about 22 points if" in page
    assert all(way in page for way in ("import a file", "type some in", "live replies", "a larger share"))
    assert command("optimize", "router", "cases", "--estimate")["reach"]["least_gain"] == pytest.approx(
        500 / 33
    )


def test_it_allows_for_earlier_challenges_and_for_the_room_that_is_left(agent, benchmark):
    propose(agent, "One.", benchmark)
    assert str(reach.of(benchmark)).startswith(
        "10 holdout cases, judged more strictly after 1 earlier test against this version, "
        "cannot prove a gain under 70 points"
    )
    assert reach.of(benchmark, all_cases=True, margin=5).cases_for_margin == 86
    evaluate(benchmark, edit(agent, "Be careful."))
    benchmark.agent.refresh_from_db()
    assert "already scores 100% there" in str(reach.of(benchmark))


def test_marks_can_prove_less_than_whole_cases_and_a_tiny_benchmark_nothing(agent):
    assert reach.of(make_benchmark(agent, judged_cases(99))).least_gain == pytest.approx(9.5, abs=0.01)
    two_checks = Rubric([Check("contains", "a"), Check("contains", "b")])
    checked = make_benchmark(agent, [Draft(f"Ticket {n}", two_checks) for n in range(99)], name="checked")
    assert reach.of(checked).least_gain == pytest.approx(9.5, abs=0.01)
    assert "no holdout to prove anything on" in str(
        reach.of(make_benchmark(agent, routing_cases(6), name="few"))
    )


@given(st.integers(5, 120), st.integers(0, 3))
def test_the_gain_that_it_names_is_the_smallest_that_is_proven(cases, lost):
    gain = reach.gain_by_whole_cases(cases, lost)
    won = cases - lost + 1 if gain is None else round(gain * cases / 100) + lost

    def is_proven(won):
        after = [10] * won + [0] * (cases - won)
        return simulations.compare([0] * (cases - lost) + [10] * lost, after).is_proven(0.05)

    assert not is_proven(won - 1) and (gain is None or is_proven(won))


@given(
    st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(1, 9)),
    st.integers(15, 200),
    st.integers(1, 200),
)
def test_each_split_gets_its_share_however_many_classes_there_are(shares, cases, classes):
    cards = [splits.Card(str(n), tag=str(n % classes)) for n in range(cases)]
    dealt = Counter(splits.deal(cards, "/".join(map(str, shares))))
    for split, share in zip(splits.SPLITS, shares, strict=True):
        assert abs(dealt[split] - cases * share / sum(shares)) < 1.5 and (share or not dealt[split])


def test_unequal_shares_keep_every_class_in_proportion():
    cards = [splits.Card(str(n), expected=str(n % 4)) for n in range(200)]
    dealt = Counter(zip([card.expected for card in cards], splits.deal(cards, "20/20/60"), strict=True))
    assert {dealt[str(n), "holdout"] for n in range(4)} == {30}


@pytest.mark.parametrize(
    "typed", ["30/20/50", "30, 20, 50", " 30% 20% 50% ", "30:20:50", "30-20-50", "30 / 20 / 50"]
)
def test_shares_as_people_type_them(typed):
    assert splits.tidy_shares(typed) == "30/20/50"


@pytest.mark.parametrize("typed", ["80/20", "50/50/0", "a/b/c", "-1/1/1", "1/1/1/1", "123"])
def test_other_shares_are_refused(typed):
    with pytest.raises(RatchetError, match="three shares"):
        splits.tidy_shares(typed)


def test_shares_are_chosen_at_import_and_move_no_case_until_it_is_dealt_again(
    owner, agent, command, tmp_path
):
    path = tmp_path / "cases.csv"
    path.write_text("input,expected\n" + "".join(f"Ticket {n},q{n % 2}\n" for n in range(40)))

    def sizes(*options):
        return list(command("import_benchmark", "router", path, *options)["splits"].values())

    assert sizes("--shares", "30/20/50") == sizes("--shares", "1/1/8") == [12, 8, 20]
    assert sizes("--deal-again") == [4, 4, 32]
    page = press(owner.get("/agents/router/benchmarks/cases/settings/"), "Save", shares="2 1 1")
    assert "split the cases again" in words(page) and sizes("--deal-again") == [20, 10, 10]
