"""Match a file's cases with those that a benchmark has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from agents import variables
from benchmarks.cases.checks import Check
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
    if waiting:
        _match_earlier_readings(olds, drafts, waiting)
    if not any(case.vars for case in present) and any(draft.vars for draft in drafts):
        _match_without_variables(olds, drafts, [case for cases in waiting.values() for case in cases])
    return olds


def _match_earlier_readings(
    olds: list[Case | None], drafts: Sequence[Draft], waiting: dict[str, list[Case]]
) -> None:
    """The same row may have come in without its choices or passages, or without its file's prompt."""
    for position, draft in enumerate(drafts):
        if olds[position]:
            continue
        for (*context, last), values in product(draft.other_readings, ({}, draft.vars)):
            earlier = waiting.get(Draft(last["content"], Rubric(), context, vars=values).fingerprint)
            if earlier:
                olds[position] = earlier.pop()
                break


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
    if (
        _gives_only_an_answer(draft.rubric)
        and not draft.is_check_chosen
        and _can_keep(old.rubric, draft.rubric)
    ):
        rubric = old.rubric.with_expected(draft.rubric.expected)
    elif _gives_only_an_answer(draft.rubric):
        rubric = old.rubric.with_answer(draft.rubric)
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


def _gives_only_an_answer(rubric: Rubric) -> bool:
    """With no points, name or strictness of its own."""
    if len(rubric.items) != 1 or not rubric.expected:
        return False
    answer = rubric.answer_check
    if answer is None:
        return True
    points = answer.points if answer.kind == "fields" else 1
    return answer == Check(answer.kind, answer.value, points, others=answer.others, choices=answer.choices)


def _can_keep(old: Rubric, new: Rubric) -> bool:
    """Whether the case's own way of checking its answer, such as with a tolerance, serves the new answer too."""
    was = old.answer_check
    now = new.answer_check
    if now is None or now.others or now.choices:
        return False
    if was is None:
        return bool(old.expected)
    if was.kind == now.kind:
        return True
    if was.kind == "equals":
        return was.value == now.value and was.match_case
    return now.kind in ("equals", "number") and (was.value == now.value or was.kind == "contains_answer")
