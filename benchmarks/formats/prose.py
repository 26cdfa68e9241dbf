"""Rubrics as prose, which is how benchmark folders keep them."""

import re

from benchmarks.cases.checks import Check
from benchmarks.cases.rubric import Criterion, Rubric

DEFAULT_MAXIMUM = 100.0
# Such as "10", "2.5" or "2,5".
AMOUNT = r"(\d{1,6}(?:[.,]\d{1,2}(?!\d))?)"
POINTS = r"(?:points?|pts?|marks?)\b"
_MAX = r"max(?:imum)?"
_OF_OR_IS = r"(?:(?:of|is)\s)?"

# "Maximum of 10 points", "worth **5** marks"
_LABEL_THEN_POINTS = rf"""
    \b (?: {_MAX} | total | out[ ]of | worth ) \b
    [\s.:=*]{{0,6}} {_OF_OR_IS}
    {AMOUNT} [\s*]{{0,3}} {POINTS}
"""
# "Max score: 10", "total possible points is 10"
_SCORE_LABEL = rf"""
    \b (?: {_MAX} | total | full ) [\s._]{{1,2}} (?: possible\s )? (?: score | {POINTS} )
    [\s:=*]{{1,6}} {_OF_OR_IS}
    {AMOUNT}
"""
# "10 points in total", "10 pts max"
_POINTS_THEN_LABEL = rf"{AMOUNT} \s? {POINTS} \s (?: in\s )? (?: total | {_MAX} | possible ) \b"
# "(out of 10)", "on a scale of 1 to 5."
_BARE_AMOUNT = rf"""
    \b (?: out[ ]of | {_MAX}:? | ^total: | (?: score | scale[ ]of | rate[ ]it ) (?:[ ]from)? [ ][01][ ] (?:to|-) )
    \s {AMOUNT}
    (?= \s{{0,3}} (?: [):] | \.(?!\d) | $ ) )  # the clause ends here
"""
# "满分 10 分"
_CHINESE_LABEL = rf"(?: 满分 | 总分 | 共 ) [\s:：为]{{0,3}} {AMOUNT} \s? (?: 分 | $ | [)）] )"
STATED = re.compile(
    f"{_LABEL_THEN_POINTS} | {_SCORE_LABEL} | {_POINTS_THEN_LABEL} | {_BARE_AMOUNT} | {_CHINESE_LABEL}",
    re.IGNORECASE | re.VERBOSE,
)

# "- 3 points: names the cause", "1. **3 pts** for the cause"
_POINTS_AFTER_BULLET = rf"^ \s* (?: [-*+] | \d+[.)] ) \s [\s*]* {AMOUNT} \s? {POINTS}"
# "(3 points)", "（3分）"
_POINTS_IN_BRACKETS = rf"[(（] {AMOUNT} \s? (?: {POINTS} | 分 ) [)）]"
PRICED = re.compile(f"{_POINTS_AFTER_BULLET} | {_POINTS_IN_BRACKETS}", re.IGNORECASE | re.VERBOSE)

PENALTY = re.compile("deduct|subtract|penal|扣", re.IGNORECASE)
WHOLE = re.compile("total|out of|score|scale|总分|满分", re.IGNORECASE)
ITEM = re.compile(r"\s*([-*+|]\s|\d+[.)]\s)(?![\s*]*total)", re.IGNORECASE)


def maximum(text: str, unstated: float = DEFAULT_MAXIMUM) -> float:
    """The maximum that a rubric states for itself, else the sum of those that its items state, else `unstated`."""
    stated = _stated_amounts(text)
    if not stated:
        return unstated
    first_line, first_amount = stated[0]
    if re.match(r"#\s", first_line):
        return first_amount
    whole = [amount for line, amount in stated if WHOLE.search(line) and not ITEM.match(line)]
    if whole:
        return max(whole)
    # A lone maximum above a list covers that list. Otherwise each one is a part.
    loose = [amount for line, amount in stated if not ITEM.match(line)]
    if loose:
        return sum(loose)
    return sum(amount for _, amount in stated)


def _stated_amounts(text: str) -> list[tuple[str, float]]:
    """Each line that gives points, with how many."""
    stated = []
    for line in text.splitlines():
        if not line.strip() or PENALTY.search(line):
            continue
        amount = _amount(line)
        if amount:
            stated.append((line, amount))
    return stated


def _amount(line: str) -> float:
    match = STATED.search(line) or PRICED.search(line)
    if not match:
        return 0
    number = next(group for group in match.groups() if group)
    return float(number.replace(",", "."))


def write(rubric: Rubric, out_of: float) -> str:
    """The rubric in words for another tool's judge, with its points scaled to `out_of`."""
    heading = f"# Scoring rubric (max {out_of:g} points)"
    if _states_its_own_maximum(rubric) and not rubric.criteria[0].reference:
        text = rubric.criteria[0].text
        if out_of == rubric.points:
            return text
        scale = f"Mark out of {rubric.points:g} as below, then multiply by {out_of / rubric.points:g}."
        return f"{heading}\n\n{scale}\n\n{text}"
    items = [f"- {item.points * out_of / rubric.points:.4g} pts: {_words(item)}\n" for item in rubric.items]
    return f"{heading}\n\n" + "".join(items)


def _states_its_own_maximum(rubric: Rubric) -> bool:
    """Whether it is one criterion, whose text would be read back with the right points."""
    if len(rubric.items) != 1 or not rubric.criteria:
        return False
    return maximum(rubric.criteria[0].text) == rubric.points


def _words(item: Check | Criterion) -> str:
    if isinstance(item, Criterion):
        text = f"{item.text}\nReference answer: {item.reference}" if item.reference else item.text
        return text.replace("\n", "\n  ")
    if item.match_case:
        return f"The reply passes this check: {item}."
    return f"The reply passes this check: {item}, in any letter case."
