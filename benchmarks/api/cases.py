"""Add cases, by reading the records as a case file."""

import json
from typing import Any

from django.db import transaction
from django.http import HttpRequest
from pydantic import Field

from agents.models import Agent
from agents.runtime.prompt import all_variables
from benchmarks.api import find
from benchmarks.api.routing import Routes
from benchmarks.api.schemas import Body, Failure, Out
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.formats.case_files import CaseFile, Reading, UnmappedColumns
from benchmarks.formats.marking import MATCHES, Marking
from harness.errors import NeedsConfirmation, RatchetError
from harness.names import current_name
from harness.text import digest, trim
from harness.web import actor

router = Routes(tags=["cases"])


class NewCases(Body):
    cases: list[dict[str, Any]] = Field(min_length=1, examples=[[{"input": "2 + 2?", "expected": "4"}]])
    """Records as a JSON case file holds them."""
    match: str | None = Field(default=None, examples=list(MATCHES))
    """How a reply is held to the expected answer. By default, as in the benchmark's other cases."""
    criterion: str = ""
    """Judge every case by it, with its answer as the reference."""
    runs_per_case: int | None = None
    skip_unsupported: bool = False
    """Add the others, even if some records cannot be cases."""
    confirm: bool = False
    """Go ahead, even if that changes cases that the benchmark has."""


class AddedCases(Out):
    summary: str
    added: int
    changed: int
    unchanged: int
    duplicates: int
    """Records that were dropped, since an earlier one has the same statement and answer."""
    unsupported: list[str]
    """Records that were left out, each with the reason."""
    unused: list[str]
    """Fields of the records that no case holds."""
    warnings: list[str]
    revision: int
    splits: dict[str, int]


@router.post(
    "/agents/{slug:agent}/benchmarks/{slug:benchmark}/cases", response={200: AddedCases, 409: Failure}
)
def add_cases(request: HttpRequest, agent: str, benchmark: str, body: NewCases) -> AddedCases:
    """It makes the benchmark if there is none. A case that is there already is not added again."""
    owner = find.agent(agent)
    benchmark = current_name(owner.benchmarks.all(), benchmark)
    usual = Marking.like(owner.benchmarks.filter(name=benchmark).first())
    file = CaseFile(
        json.dumps(body.cases, ensure_ascii=False).encode(),
        "cases.json",
        in_prompt=all_variables(owner.current.files),
        marking=usual.with_choices(body.match or "", body.criterion),
    )
    reading = _read(file, body.skip_unsupported)
    drafts = _distinct(reading.drafts)
    merge = _store(owner, benchmark, drafts, body, actor(request), by_key=file.is_ours)
    return AddedCases(
        summary=str(merge),
        added=merge.added,
        changed=merge.changed,
        unchanged=merge.unchanged,
        duplicates=len(reading.drafts) - len(drafts),
        unsupported=owner.hide(reading.problems),
        unused=file.unused(file.guess),
        warnings=owner.hide(file.notes(file.guess, drafts)),
        revision=merge.benchmark.revision,
        splits=merge.benchmark.split_sizes(),
    )


def _read(file: CaseFile, skip_unsupported: bool) -> Reading:
    """The reader's own advice names a command's flags, which are of no use here."""
    try:
        reading = file.read()
    except UnmappedColumns:
        fields = trim(", ".join(file.columns), 500) or "none"
        raise RatchetError(
            f"Give each case an `input`, and `expected` or `rubric`. The fields that came are: {fields}."
        ) from None
    if reading.drafts and (skip_unsupported or not reading.problems):
        return reading
    way_out = 'Fix them, or send "skip_unsupported": true.' if reading.drafts else "None of them is a case."
    raise RatchetError(f"Nothing was added, because of these records:\n{reading.listed()}\n{way_out}")


def _distinct(drafts: list[Draft]) -> list[Draft]:
    first: dict[str, Draft] = {}
    for draft in drafts:
        first.setdefault(digest([draft.fingerprint, draft.rubric.to_json()]), draft)
    return list(first.values())


@transaction.atomic
def _store(
    agent: Agent, name: str, drafts: list[Draft], body: NewCases, who: str, *, by_key: bool
) -> revisions.Merge:
    agent.lock()  # So that two requests at once cannot both find a case missing.
    existing = agent.benchmarks.filter(name=name).first()
    if existing and not body.confirm:
        replaced = revisions.would_replace(existing, drafts, by_key=by_key)
        if replaced:
            raise NeedsConfirmation(f"In {name}, this would replace {replaced}.")
    merge = revisions.merge(agent, name, drafts, body.runs_per_case, by_key=by_key)
    if merge.added or merge.changed or merge.replaced:
        merge.log(who)
    return merge
