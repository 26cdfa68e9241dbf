"""Match a file's cases with those that a benchmark has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from agents import variables
from benchmarks.cases.drafts import BESIDE_INPUT, Draft
from benchmarks.cases.models import Case
from benchmarks.cases.rubric import Rubric
from harness.llm.calls import Message
from harness.text import digest, fold


def pair_up(present: list[Case], drafts: Sequence[Draft], by_key: bool) -> list[tuple[Case | None, Draft]]:
    """Each case as it is and as it should be: first those of the drafts, then duplicates that move with them."""
    fingerprints = [draft.fingerprint for draft in drafts]
    olds = _counterparts(present, drafts, fingerprints, by_key)
    homes = _home_splits(present, drafts, fingerprints)
    pairs: list[tuple[Case | None, Draft]] = []
    for old, draft, fingerprint in zip(olds, drafts, fingerprints, strict=True):
        if old:
            new = replace(_updated(old, draft), split=homes.get(fingerprint, old.split))
        else:
            new = replace(draft, split=homes.get(fingerprint, ""))
        pairs.append((old, new))
    matched = {old.pk for old in olds if old}
    for case in present:
        home = homes[case.fingerprint]
        if case.pk not in matched and case.split != home:
            pairs.append((case, replace(case.draft(), split=home)))
    return pairs


def _home_splits(present: list[Case], drafts: Sequence[Draft], fingerprints: list[str]) -> dict[str, str]:
    """Duplicates stay together: in the split that the file first names for them, or else where they are."""
    current = {case.fingerprint: case.split for case in present}
    named: dict[str, str] = {}
    for fingerprint, draft in zip(fingerprints, drafts, strict=True):
        if draft.split:
            named.setdefault(fingerprint, draft.split)
    return current | named


def _counterparts(
    present: list[Case], drafts: Sequence[Draft], fingerprints: list[str], by_key: bool
) -> list[Case | None]:
    keyed = {}
    if by_key:
        keyed = {case.key: case for case in present}
    olds = [keyed.pop(draft.key, None) for draft in drafts]
    taken = {old.pk for old in olds if old}
    waiting: dict[str, list[Case]] = defaultdict(list)
    for case in reversed(present):
        if case.pk not in taken:
            waiting[case.fingerprint].append(case)
    for position, fingerprint in enumerate(fingerprints):
        if not olds[position] and waiting.get(fingerprint):
            olds[position] = waiting[fingerprint].pop()
    if not any(case.vars for case in present) and any(draft.vars for draft in drafts):
        _match_without_variables(olds, drafts, [case for cases in waiting.values() for case in cases])
    return olds


def _match_without_variables(olds: list[Case | None], drafts: Sequence[Draft], spare: list[Case]) -> None:
    """The same file may have come in before its columns were variables: they were left out, or lines of the input."""
    waiting: dict[str, list[Case]] = defaultdict(list)
    for case in spare:
        waiting[_bare_lines(case.context, case.input)].append(case)
    for position, draft in enumerate(drafts):
        if olds[position] or not draft.vars:
            continue
        folded_in = {name: value for name, value in draft.vars.items() if name.casefold() in BESIDE_INPUT}
        for values in (draft.vars, folded_in, {}):
            earlier = waiting.get(_bare_lines(draft.context, variables.described(draft.input, values)))
            if earlier:
                olds[position] = earlier.pop()
                break


def _bare_lines(context: list[Message], text: str) -> str:
    """The same whatever the order of the lines, and whatever names stand before them."""
    lines = [fold(line.rpartition(": ")[2]) for line in text.split("\n") if not line.rstrip().endswith(":")]
    return digest([context, sorted(lines)])


def _updated(old: Case, draft: Draft) -> Draft:
    """What the file does not speak of, such as criteria added in the browser, stays."""
    answer = draft.rubric.expected
    if draft.rubric == Rubric.expecting(answer) or _gives_only_the_answer(draft.rubric, old.rubric):
        rubric = old.rubric.with_expected(answer)
    else:
        checks = draft.rubric.checks or old.rubric.checks
        criteria = draft.rubric.criteria or old.rubric.criteria
        rubric = Rubric(checks, criteria)
    return replace(
        draft,
        key=old.key,
        rubric=rubric,
        tags=draft.tags or old.tags,
        attachments=draft.attachments or old.attachments,
    )


def _gives_only_the_answer(new: Rubric, old: Rubric) -> bool:
    """By fields or for the scorer, as the case has it already."""
    answer = new.answer_check
    if answer is None or old.answer_check is None or len(new.items) > 1 or answer.others:
        return False
    return answer.kind == old.answer_check.kind and (answer.kind == "fields" or answer.is_for_scorer)
