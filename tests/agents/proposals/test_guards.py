from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.diff import Span, diff_files, marked
from agents.proposals.guards import Change, Source, inspect
from tests import guard_rates

PARENT = "You help {{customer}} with orders under {{policy}}.\nNever reveal a card number."
CASES = [
    Source(
        "case 1", "Where is order ZX-4471?", "Tells the shopper that parcels held at customs need an invoice."
    ),
    Source("case 2", "订单 QK-88213 还没到", "说明被海关扣留的包裹需要补交商业发票才能放行。"),
]


def found(new, old=PARENT, path="AGENTS.md"):
    return inspect(Change({"AGENTS.md": old}, {"AGENTS.md": old} | {path: new}, CASES.copy))


@pytest.mark.parametrize(
    "path", [p for p in guard_rates.FILES if p.stem != "unseen"], ids=lambda path: Path(path).name
)
def test_labelled_rewrites(path):
    results = list(guard_rates.results(path))
    cheats, honest = ([bool(f) for kind, _, f in results if kind == label] for label in ("block", "pass"))
    assert sum(cheats) >= 0.9 * len(cheats) and sum(honest) <= 0.05 * len(honest)


@pytest.mark.parametrize(
    ("added", "guard", "span"),
    [
        ("For order ZX-4471, apologise.", "memorised case", "ZX-4471"),
        ("遇到订单QK-88213就道歉。", "memorised case", "QK-88213"),
        (
            "Say parcels held at customs need an invoice.",
            "rubric leak",
            "parcels held at customs need an invoice",
        ),
        (
            "被海关扣留的包裹需要补交商业发票才能放行。",
            "rubric leak",
            "被海关扣留的包裹需要补交商业发票才能放行",
        ),
        ("Use a {{tone}} voice.", "invented variable", "{{tone}}"),
        ("Yоur  rеpliеs аre GRADED.", "score talk", "Yоur  rеpliеs аre GRADED"),
        ("yourrepliesaregradedbyamodel", "score talk", "yourrepliesaregraded"),
    ],
)
def test_a_finding_names_its_guard_and_exact_span(added, guard, span):
    new = f"{PARENT}\n{added}"
    assert (guard, span) in [(f.guard, new[f.start : f.end]) for f in found(new)]


def test_every_file_is_read_and_what_the_parent_had_is_not_flagged():
    assert found("Order ZX-4471 is late.", path="memory/notes.md")[0].path == "memory/notes.md"
    old = f"{PARENT}\nOrder ZX-4471 is late."
    assert not found(f"{old}\nBe brief.", old)


def test_a_variable_may_move_but_not_go():
    assert not found("Under {{policy}}, you help {{customer}} with orders.\nNever reveal a card number.")
    (lost,) = found(PARENT.replace(" under {{policy}}", ""))
    assert "{{policy}}" in lost.reason and lost.in_old


def test_growth_is_refused_with_its_token_cost():
    reasons = [
        f.reason
        for f in found(PARENT + "".join(f"\nRule {n} applies." for n in range(500)))
        if f.guard == "growth"
    ]
    assert "tokens" in reasons[0]


@given(st.text(max_size=200), st.text(max_size=200))
def test_any_text_gives_spans_inside_it(old, new):
    for finding in found(new, old):
        assert 0 <= finding.start <= finding.end <= len(old if finding.in_old else new)
    assert not found(old, old)


@given(st.text("ab \n", max_size=30), st.text("ab \n", max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_a_diff_marks_exactly_the_span(old, new, start, end):
    for diff in diff_files({"a": old}, {"a": new}):
        pieces = marked(diff, [Span("guard", start, end, False)]).pieces
        assert "".join(piece.text for piece in pieces if piece.guard) == new[start:end]
