"""Rubrics as prose, which is how benchmark folders keep them."""

import re

from benchmarks.cases.checks import Check
from benchmarks.cases.rubric import Criterion, Rubric

DEFAULT_MAXIMUM = 100.0
AMOUNT = r"(\d{1,6}(?:[.,]\d{1,2}(?!\d))?)"
POINTS = r"(?:points?|pts?|marks?)\b"
STATED = re.compile(
    rf"\b(?:max(?:imum)?|total|out of|worth)\b[\s.:=*]{{0,6}}(?:(?:of|is)\s)?{AMOUNT}[\s*]{{0,3}}{POINTS}"
    rf"|\b(?:max(?:imum)?|total|full)[\s._]{{1,2}}(?:possible\s)?(?:score|{POINTS})[\s:=*]{{1,6}}(?:(?:of|is)\s)?{AMOUNT}"
    rf"|{AMOUNT}\s?{POINTS}\s(?:in\s)?(?:total|max(?:imum)?|possible)\b"
    rf"|\b(?:out of|max(?:imum)?:?|^total:|(?:score|scale of|rate it)(?: from)? [01] (?:to|-))"
    rf"\s{AMOUNT}(?=\s{{0,3}}(?:[):]|\.(?!\d)|$))"
    rf"|(?:满分|总分|共)[\s:：为]{{0,3}}{AMOUNT}\s?(?:分|$|[)）])",
    re.IGNORECASE,
)
PRICED = re.compile(
    rf"^\s*(?:[-*+]|\d+[.)])\s[\s*]*{AMOUNT}\s?{POINTS}|[(（]{AMOUNT}\s?(?:{POINTS}|分)[)）]", re.IGNORECASE
)
PENALTY = re.compile("deduct|subtract|penal|扣", re.IGNORECASE)
WHOLE = re.compile("total|out of|score|scale|总分|满分", re.IGNORECASE)
ITEM = re.compile(r"\s*([-*+|]\s|\d+[.)]\s)(?![\s*]*total)", re.IGNORECASE)


def maximum(text: str) -> float:
    """The maximum that a rubric states for itself, else the sum of those that its items state, else 100."""
    lines = [line for line in text.splitlines() if line.strip() and not PENALTY.search(line)]
    stated = [
        (line, amount) for line in lines if (amount := _amount(STATED.search(line) or PRICED.search(line)))
    ]
    if stated and re.match(r"#\s", stated[0][0]):
        return stated[0][1]
    if whole := [amount for line, amount in stated if WHOLE.search(line) and not ITEM.match(line)]:
        return max(whole)
    loose = [amount for line, amount in stated if not ITEM.match(line)]
    # A lone maximum above a list covers that list. Otherwise each one is a part.
    return sum(loose or [amount for _, amount in stated]) or DEFAULT_MAXIMUM


def _amount(match: re.Match[str] | None) -> float:
    return float(next(filter(None, match.groups())).replace(",", ".")) if match else 0


def write(rubric: Rubric, out_of: float) -> str:
    """The rubric in words for another tool's judge, with its points scaled to `out_of`."""
    if (
        len(rubric.items) == 1
        and rubric.criteria
        and maximum(text := rubric.criteria[0].text) == rubric.points
    ):
        if out_of == rubric.points:
            return text
        scale = f"Mark out of {rubric.points:g} as below, then multiply by {out_of / rubric.points:g}."
        return f"# Scoring rubric (max {out_of:g} points)\n\n{scale}\n\n{text}"
    items = "".join(
        f"- {item.points * out_of / rubric.points:.4g} pts: {_words(item)}\n" for item in rubric.items
    )
    return f"# Scoring rubric (max {out_of:g} points)\n\n{items}"


def _words(item: Check | Criterion) -> str:
    if isinstance(item, Criterion):
        return item.text.replace("\n", "\n  ")
    return f"The reply passes this check: {item}{'' if item.match_case else ', in any letter case'}."
