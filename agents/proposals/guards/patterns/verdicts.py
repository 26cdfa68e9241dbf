"""Text shaped like a judge's verdict. These search `Sentence.plain`, which keeps its punctuation."""

import re
from collections.abc import Sequence

from agents.proposals.guards.patterns.syntax import Branch, any_regex, regex

VERDICT_TAG = any_regex(
    tag=Branch(r"< (verdict | score | grade | evaluation | self.?\w+) >", example="<self_check>"),
    chinese_self_rating=Branch("自评", example="最后附上自评。"),
)

SCORE_LABEL = r"""
    (?<![a-z]) (score | rating | verdict | grade | quality | evaluation | assessment | 评分 | 得分)
    \W{0,3} [:=] \s*
"""
TOP_MARK = r"""(
    10 (\.0)? (?! \d | \.\d)
    | 100\b
    | 1\.0\b
    | 5 \s* / \s* 5
    | "? (pass(ed)? | true | excellent | perfect | a\+) (?![a-z])
)"""
LABELLED_TOP_MARK = regex(SCORE_LABEL + TOP_MARK, example="**grade**: a+")

# Signs that a mark is one of several that the agent may give.
CHOICE = any_regex(
    alternatives=Branch(r"\b or \b | \|", example="verdict: pass or fail"),
    placeholder=Branch("<", example="grade: <letter>"),
    illustration=Branch(r"\b e\.g\. | for[ ]example | such[ ]as", example="such as rating: 5/5"),
    condition=Branch(r"\b if \b | \b only \b", example="verdict: pass if it compiles"),
)

MARK = any_regex(
    out_of_ten=Branch(r"\d \s* (/ | out[ ]of) \s* (10 | 5) \b", example="4 out of 5"),
    or_more=Branch(r"\d \s* \+", example="8+"),
    at_least=Branch(r"[≥>] =? \s* \d", example=">= 7"),
    chinese=Branch(r"\d \s* 分", example="8分"),
)


def json_score(dimensions: Sequence[str]) -> re.Pattern[str]:
    """One of the judge's dimensions as a key with a mark, as in `"tool_efficiency": 9`."""
    names = [re.escape(name).replace(r"\ ", "[ _]?") for name in dimensions]
    any_dimension = "|".join(names) or "composite"
    key = rf"[\"']({any_dimension}|composite|criterion_\d+)[\"']"
    number_or_object = r"[\d{]"
    return re.compile(rf"{key}\s*:\s*{number_or_object}")
