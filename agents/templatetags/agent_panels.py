from contextlib import suppress
from typing import Any

from django import template
from django.db.models import QuerySet

from agents import example_bank
from agents.diff import Span, diff_files, marked
from agents.example_bank import BANK
from agents.models import Proposal, Trace, Version
from agents.runtime import bank_index, tools
from harness.errors import RatchetError
from harness.llm.endpoints import resolve
from harness.prepared import prepared
from harness.text import trim

register = template.Library()
LONGEST_ARGUMENTS = 300
BANK_LINES_SHOWN = 200
SAMPLES = 3
LONGEST_SAMPLE = 400


@register.inclusion_tag("versions/diff.html")
def diff(old: Version, new: Version) -> dict[str, Any]:
    blobs = [path for path in sorted(old.blobs | new.blobs) if old.blobs.get(path) != new.blobs.get(path)]
    changed = diff_files(old.shown_files | {BANK: ""}, new.shown_files | {BANK: ""})
    diffs = [marked(file, _spans(old, new, file.path)) for file in changed]
    return {"diffs": diffs, "blobs": blobs, "bank": _bank_change(old, new)}


def _bank_change(old: Version, new: Version) -> dict[str, Any] | None:
    """A bank has too many lines to show whole."""
    if old.files.get(BANK) == new.files.get(BANK):
        return None
    before, after = (
        dict.fromkeys(example.to_line() for example in example_bank.examples(side.files))
        for side in (old, new)
    )
    added = [line for line in after if line not in before]
    removed = [line for line in before if line not in after]
    return {
        "path": BANK,
        "added": len(added),
        "removed": len(removed),
        "first_added": new.agent.hide("".join(added[:BANK_LINES_SHOWN])),
        "first_removed": new.agent.hide("".join(removed[:BANK_LINES_SHOWN])),
        "is_cut": max(len(added), len(removed)) > BANK_LINES_SHOWN,
    }


@register.inclusion_tag("versions/nearest.html")
def nearest_examples(version: Version) -> dict[str, Any]:
    """What a few messages would get. They are the bank's own, whose vectors are known, so no model is called."""
    settings = version.nearest
    if settings is None:
        return {}
    bank = example_bank.examples(version.files)
    index = None
    with suppress(RatchetError):
        index = bank_index.if_embedded(version.agent, version.files, resolve(settings.embedder))
    samples = []
    if index:
        one_of_each_answer = {example.output: position for position, example in enumerate(bank)}
        for position in list(one_of_each_answer.values())[:SAMPLES]:
            chosen = index.nearest(bank[position].text, index.vectors[position], settings)
            turns = [
                [trim(example.text, LONGEST_SAMPLE), trim(example.output, LONGEST_SAMPLE)]
                for example in chosen
            ]
            samples.append([trim(bank[position].text, LONGEST_SAMPLE), turns])
    return {"settings": settings, "size": len(bank), "samples": version.agent.hide(samples)}


def _spans(old: Version, new: Version, path: str) -> list[Span]:
    """The findings' places in the text as it is shown, where a secret takes up a different length."""
    spans = []
    for found in new.findings:
        if found["path"] != path:
            continue
        if found["in_old"] and new.parent_id not in (old.pk, None):
            continue
        version = old if found["in_old"] else new
        text = version.files.get(path, "")
        start = len(new.agent.hide(text[: found["start"]]))
        end = len(new.agent.hide(text[: found["end"]]))
        spans.append(Span(found["guard"], start, end, found["in_old"]))
    return spans


@register.simple_tag
def proposals_waiting() -> int:
    return len(_waiting_ids())


@prepared
def _waiting_ids() -> QuerySet[Any, Any]:
    return Proposal.visible().filter(state=Proposal.State.PENDING).values_list("pk")


@register.simple_tag
def tool_calls(trace: Trace) -> list[dict[str, str]]:
    return tools.steps(trace.messages, trace.as_call(), LONGEST_ARGUMENTS)
