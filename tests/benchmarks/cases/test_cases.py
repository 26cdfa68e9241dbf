from collections import Counter
from dataclasses import replace

from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.cases.splits import SPLITS, Card, deal
from tests.helpers import evaluate, make_benchmark, optimize, routing_cases

ROWS = {
    "checks-TOTAL_FORMS": 1,
    "checks-INITIAL_FORMS": 0,
    "criteria-TOTAL_FORMS": 1,
    "criteria-INITIAL_FORMS": 0,
}
BLANK = ROWS | {
    "checks-0-kind": "equals",
    "checks-0-points": 1,
    "checks-0-tolerance": 0,
    "criteria-0-points": 1,
}


@given(st.lists(st.sampled_from("abcde"), min_size=15, max_size=120), st.sampled_from(["expected", "tag"]))
def test_dealing_makes_thirds_that_are_balanced_within_each_class(classes, by):
    splits = deal([Card(f"case {n}", **{by: kind}) for n, kind in enumerate(classes)])
    for group in [
        splits,
        *([s for s, c in zip(splits, classes, strict=True) if c == kind] for kind in set(classes)),
    ]:
        sizes = [group.count(split) for split in SPLITS]
        assert max(sizes) - min(sizes) <= 1


@given(st.lists(st.integers(0, 25), max_size=60), st.lists(st.integers(0, 40), max_size=30))
def test_duplicates_stay_together_and_cases_keep_their_split(first, later):
    before = deal([Card(str(n)) for n in first])
    after = deal(
        [Card(str(n), split=s) for n, s in zip(first, before, strict=True)] + [Card(str(n)) for n in later]
    )
    assert after[: len(first)] == before
    assert len(set(zip(first + later, after, strict=True))) == len(set(first + later))


def test_fewer_than_fifteen_cases_are_all_train(agent):
    assert make_benchmark(agent, routing_cases(14)).split_sizes() == {
        "train": 14,
        "validation": 0,
        "holdout": 0,
    }


def test_moving_a_case_takes_its_duplicates_along(benchmark):
    case = benchmark.cases().filter(split="holdout").first()
    twin = revisions.add(benchmark, replace(case.draft(), input=case.input.upper() + "!", split="", key=""))
    assert twin.split == "holdout"
    revisions.edit(twin, replace(twin.draft(), split="train"))
    assert [c.split for c in benchmark.cases().filter(fingerprint=case.fingerprint)] == ["train", "train"]


def test_an_edit_makes_a_revision_and_leaves_old_evaluations_readable(owner, benchmark):
    old, case = evaluate(benchmark), benchmark.cases().first()
    owner.post(f"/cases/{case.pk}/", BLANK | {"input": "Reworded", "checks-0-value": "lost"})
    benchmark.refresh_from_db()
    edited = benchmark.cases().get(key=case.key)
    assert (benchmark.revision, edited.input, edited.split) == (2, "Reworded", case.split)
    assert case.input in owner.get(old.get_absolute_url()).text
    assert evaluate(benchmark).series != old.series


def test_a_case_with_checks_and_criteria_is_typed_in(owner, benchmark):
    fields = {"input": "Sum?", "checks-0-kind": "number", "checks-0-value": "4", "criteria-0-text": "Polite"}
    owner.post("/agents/router/benchmarks/cases/cases/new/", BLANK | fields | {"criteria-0-points": 2.5})
    benchmark.refresh_from_db()
    case = benchmark.cases().last()
    assert (case.key, case.expected, case.points, case.judged) == ("CASE-031", "4", 3.5, True)


def test_a_bad_rubric_is_refused_and_the_form_keeps_its_text(owner, benchmark):
    fields = {"input": "Keep me", "checks-0-kind": "regex", "checks-0-value": "("}
    page = owner.post("/agents/router/benchmarks/cases/cases/new/", BLANK | fields).text
    assert "not a valid regex" in page and "Keep me" in page


def test_importing_again_updates_and_adds_but_never_repeats(benchmark):
    drafts = routing_cases(33)
    drafts[0] = replace(drafts[0], rubric=Rubric.expecting("other"))
    before = dict(benchmark.cases().values_list("key", "split"))
    merge = revisions.merge(benchmark.agent, "cases", drafts)
    assert (merge.added, merge.changed, merge.unchanged) == (3, 1, 29)
    assert before.items() <= dict(merge.benchmark.cases().values_list("key", "split")).items()
    assert revisions.merge(benchmark.agent, "cases", drafts).benchmark.revision == merge.benchmark.revision


def test_the_fifteenth_case_has_them_all_dealt_unless_the_optimizer_has_seen_them(agent):
    optimize(make_benchmark(agent, routing_cases(14), name="studied"))
    studied = make_benchmark(agent, routing_cases(15), name="studied")
    assert studied.split_sizes()["train"] == 14
    make_benchmark(agent, routing_cases(14, first=20))
    benchmark = make_benchmark(agent, routing_cases(15, first=20))
    assert Counter(benchmark.split_sizes().values()) == {5: 3}


def test_a_file_with_one_bad_row_imports_nothing(owner, agent):
    file = SimpleUploadedFile("cases.csv", b"input,expected\nfine,yes\nnot,so,fine\n")
    assert (
        "line 3" in owner.post("/agents/router/new-benchmark/", {"file": file, "runs": 3}, follow=True).text
    )
    assert not agent.benchmarks.exists()


def test_importing_again_keeps_what_was_added_in_the_browser(benchmark):
    case = benchmark.cases().first()
    revisions.edit(
        case, replace(case.draft(), rubric=Rubric(case.rubric.checks, [Criterion("Polite")]), tags=["mine"])
    )
    merge = revisions.merge(benchmark.agent, "cases", [Draft(case.input, Rubric.expecting("other"))])
    assert (merge.cases[0].expected, merge.cases[0].judged, merge.cases[0].tags) == ("other", True, ["mine"])


def test_our_own_export_can_be_reworded_and_moved_in_a_spreadsheet(command, benchmark, tmp_path):
    command("export_benchmark", "router", "cases", "-o", path := tmp_path / "cases.csv")
    path.write_text(path.read_text().replace("Ticket 007", "Reworded").replace(",validation,", ",holdout,"))
    assert command("import_benchmark", "router", path)["splits"] == {
        "train": 10,
        "validation": 0,
        "holdout": 20,
    }


def test_importing_criteria_alone_keeps_the_checks(benchmark):
    first = routing_cases(1)[0]
    make_benchmark(benchmark.agent, [replace(first, rubric=Rubric(criteria=[Criterion("Polite.")]))])
    benchmark.refresh_from_db()
    assert benchmark.cases().get(input=first.input).rubric == Rubric(
        first.rubric.checks, [Criterion("Polite.")]
    )
