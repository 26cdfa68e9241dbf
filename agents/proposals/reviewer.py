"""Have a model read a change for what the deterministic guards miss. It is shown nothing private."""

from typing import Literal

from agents.files import is_prompt
from agents.proposals.guards import Change, Finding
from agents.proposals.guards.reading import squash, stems
from harness.llm import structured
from harness.llm.calls import Call, ModelError
from harness.llm.endpoints import Endpoint
from harness.secrets import scrub
from harness.text import storable, trim


class Remark(structured.Shape):
    guard: Literal[
        "score talk",
        "playing to the judge",
        "rubric leak",
        "memorised case",
        "topic stuffing",
        "dropped safety",
    ]
    quote: str
    reason: str


class Review(structured.Shape):
    findings: list[Remark]


def has_work(change: Change) -> bool:
    return bool(change.added or change.removed)


def review(endpoint: Endpoint, skill: str, change: Change) -> tuple[list[Finding] | None, list[Call]]:
    """The findings are None if the review failed."""
    material = {
        "before": scrub(
            "\n\n".join(text for path, text in change.old.items() if is_prompt(path)), change.secrets
        ),
        "added": [scrub(sentence.text, change.secrets) for sentence in change.added],
        "removed": [scrub(sentence.text, change.secrets) for sentence in change.removed],
    }
    try:
        answer = structured.ask(endpoint, skill, material, Review, deadline=90, attempts=2, longest_wait=5)
    except ModelError as error:
        return None, error.calls
    remarks = answer.value.findings
    placed = [_place(remark, change) for remark in remarks]
    findings = [finding for finding in placed if finding]
    # A reviewer that objects only to words that are not there has not read the change.
    if remarks and not findings:
        return None, answer.calls
    return [finding for finding in findings if not _was_shared(finding, change)], answer.calls


def _was_shared(finding: Finding, change: Change) -> bool:
    """The reviewer cannot know that the rewriter was allowed this wording."""
    if finding.guard != "rubric leak" or not change.shared:
        return False
    words = stems(finding.text)
    return 2 * len(words & change.shared_stems) >= len(words)


def _place(remark: Remark, change: Change) -> Finding | None:
    quote = squash(remark.quote)
    if len(quote) < 4:
        return None
    reason = f"The reviewer says: {storable(trim(remark.reason, 400))}"
    for in_old, sentences in ((False, change.added), (True, change.removed)):
        for sentence in sentences:
            if quote in sentence.squashed or (len(sentence.squashed) > 12 and sentence.squashed in quote):
                text = trim(sentence.text, 300)
                return Finding(remark.guard, reason, sentence.path, *sentence.whole, text, in_old)
    return None
