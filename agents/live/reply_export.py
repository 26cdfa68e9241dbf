"""Replies as a file, under the names that the import of logs reads."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from agents.export_secrets import Secrets
from agents.live.feedback_metrics import is_ratchets_own
from agents.live.reply_query import in_order
from agents.models import Agent, Reply
from agents.models.conversation import LOGGED
from harness.spreadsheets import to_csv, to_jsonl
from harness.text import as_text, map_text_and_keys

MOST_EXPORTED = 10_000
BATCH = 500
COLUMNS = (
    "id",
    "time",
    "conversation",
    "user",
    "version",
    "message",
    "reply",
    "judge_score",
    "judge_reason",
    "rating",
    "outcomes",
    "state",
    "error",
    "tool_calls",
    "vars",
    "history",
)


def as_jsonl(agent: Agent, ids: list[int]) -> bytes:
    return to_jsonl(_rows(agent, ids))


def as_csv(agent: Agent, ids: list[int]) -> bytes:
    rows = ({name: _cell(value) for name, value in row.items()} for row in _rows(agent, ids))
    return to_csv(COLUMNS, rows)


FORMATS = {"csv": as_csv, "jsonl": as_jsonl}


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return as_text(value) if value else ""
    return value


def _rows(agent: Agent, ids: list[int]) -> Iterator[dict[str, Any]]:
    secrets = Secrets(agent)
    for start in range(0, len(ids), BATCH):
        for reply in in_order(ids[start : start + BATCH]):
            # A value may have been put in the vault after the reply was stored.
            yield {name: map_text_and_keys(value, secrets.hidden) for name, value in _row(reply).items()}


def _row(reply: Reply) -> dict[str, Any]:
    outcomes = defaultdict(list)
    for given in reply.feedback.all():
        if not given.thumb and not is_ratchets_own(given.name):
            outcomes[given.name].append(given.value)
    return {
        "id": reply.public_id,
        "time": reply.created_at.isoformat(),
        "conversation": reply.conversation.key.removeprefix(LOGGED),
        "user": reply.user,
        "version": reply.version.number if reply.version else None,
        "message": reply.message,
        "reply": reply.text,
        "judge_score": reply.composite,
        "judge_reason": reply.reason if reply.state == Reply.State.SCORED else "",
        # Down if anyone gave it a thumb down.
        "rating": reply.thumbs[0][0] if reply.thumbs else None,
        "outcomes": {name: fmean(values) for name, values in outcomes.items()},
        "state": reply.state,
        "error": reply.note if reply.state == Reply.State.FAILED else "",
        "tool_calls": reply.tool_calls,
        "vars": reply.vars,
        "history": reply.context,
    }
