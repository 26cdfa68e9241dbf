from typing import Any

from django import template

from agents.diff import Span, diff_files, marked
from agents.models import Proposal, Trace, Version
from agents.runtime import tools

register = template.Library()
LONGEST_ARGUMENTS = 300


@register.inclusion_tag("versions/diff.html")
def diff(old: Version, new: Version) -> dict[str, Any]:
    blobs = [path for path in sorted(old.blobs | new.blobs) if old.blobs.get(path) != new.blobs.get(path)]
    changed = diff_files(old.shown_files, new.shown_files)
    diffs = [marked(file, _spans(old, new, file.path)) for file in changed]
    return {"diffs": diffs, "blobs": blobs}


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
    return Proposal.visible().filter(state=Proposal.State.PENDING).count()


@register.simple_tag
def tool_calls(trace: Trace) -> list[dict[str, str]]:
    return tools.steps(trace.messages, trace.as_call(), LONGEST_ARGUMENTS)
