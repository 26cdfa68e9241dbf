"""The workspace of Inngest's self-learning agent: a registry, SOUL.md versions and daily scores."""

from agents.live.inngest_format.exporting import export
from agents.live.inngest_format.importing import Report, holds_workspace, take_in
from agents.live.inngest_format.layout import (
    FAKE,
    OUR_NAMES,
    REGISTRY,
    THEIR_NAMES,
    Entry,
    Id,
    Line,
    Mark,
    Registry,
)

__all__ = [
    "FAKE",
    "OUR_NAMES",
    "REGISTRY",
    "THEIR_NAMES",
    "Entry",
    "Id",
    "Line",
    "Mark",
    "Registry",
    "Report",
    "export",
    "holds_workspace",
    "take_in",
]
