"""What any layout may say beside the words: who, when, which version, how it was rated and what it cost."""

import re
from dataclasses import dataclass, field
from typing import Any

from agents.logs.readers import feedback
from agents.logs.readers.fields import Fields, as_label, as_number, as_object, is_blank, names, plain
from agents.logs.readers.times import as_time_text
from agents.variables import Vars
from harness.text import as_text, trim

CONVERSATION = names(
    "conversation_id conversation session_id session thread_id thread chat_id dialog_id dialogue_id ticket_id"
)
USER = names("user_id end_user user customer_id username user_email safety_identifier")
TIME = names(
    "timestamp time created_at created datetime start_time started_at date ts logged_at sent_at "
    "timestamp_utc time_utc"
)
ID = names("completion_id response_id reply_id id request_id message_id run_id trace_id uuid custom_id")
INPUT_TOKENS = names("prompt_tokens input_tokens")
OUTPUT_TOKENS = names("completion_tokens output_tokens")
COST = names("cost cost_usd total_cost response_cost calculated_total_cost")
DURATION = names("duration_ms latency_ms response_time_ms elapsed_ms")
# Metadata that tracing tools add, or that changes with every request. It fills no prompt.
NOT_VARIABLES = re.compile(
    r"""
      (ls | lc | langgraph | langsmith | langchain | langfuse | checkpoint) _
    | (revision_id | resourceAttributes | scope | attributes | request_id | trace_id | run_id | usage_metadata) \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Such as 3 or v3, but not "1.0" or a date.
_VERSION = re.compile(r"v?([1-9][0-9]{0,5})", re.IGNORECASE)
# Such as "1.200", which is a little over one or over a thousand.
_UNCLEAR_COUNT = re.compile(r"[1-9]\d?\.\d{3}")
LARGEST_COUNT = 2**31 - 1
LONGEST_ERROR = 10_000


@dataclass
class Details:
    conversation: str = ""
    user: str = ""
    # The time and the feedback are as the file spells them. What they mean can depend on its other records.
    time: str = ""
    feedback: dict[str, Any] = field(default_factory=dict)
    version: int | None = None
    vars: Vars = field(default_factory=dict)
    error: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    duration_ms: int = 0


def details_in(fields: Fields, metadata: Fields, *, has_own_versions: bool = False) -> Details:
    """With `has_own_versions`, the record is from a tool whose `version` is not Ratchet's."""
    for part in (*fields.every_part(), fields):
        part.part("usage")
    conversation = fields.find(*CONVERSATION, read=_as_key) or metadata.take(*CONVERSATION, read=_as_key)
    user = fields.find(*USER, read=_as_key) or as_label(metadata.peek("userid")) or ""
    details = Details(
        conversation=conversation or user,
        user=user,
        time=_time(fields) or metadata.take("timestamp", read=as_time_text) or "",
        feedback=feedback.given_in(metadata, strictly=True) | feedback.given_in(fields),
        version=_version(fields, has_own_versions) or _version(metadata, has_own_versions),
        error=fields.find("error", "errorstr", "errormessage", read=as_error) or "",
        model=fields.find("model", "modelname", "providedmodelname", read=as_label) or "",
        input_tokens=fields.find(*INPUT_TOKENS, read=as_count) or 0,
        output_tokens=fields.find(*OUTPUT_TOKENS, read=as_count) or 0,
        cost=fields.find(*COST, read=as_amount),
        duration_ms=fields.find(*DURATION, read=as_count) or 0,
    )
    details.vars = _variables(fields, metadata)
    fields.parts.append(metadata)
    return details


def metadata_in(fields: Fields) -> Fields:
    values = fields.find("metadata", read=lambda value: as_object(value) or None) or {}
    if "user_api_key_hash" in values:
        # litellm's own, which holds the caller's apart.
        return Fields(as_object(values.get("requester_metadata")), "metadata.")
    return Fields(values | _dotted(fields, ("metadata",)), "metadata.")


def _dotted(fields: Fields, parents: tuple[str, ...]) -> dict[str, Any]:
    """Columns such as vars.customer, as flattening an object makes."""
    found = {}
    for name, value in fields.values.items():
        parent, _, child = name.partition(".")
        if child and plain(parent) in parents:
            fields.taken.add(name)
            found[child] = value
    return {name: value for name, value in found.items() if not is_blank(value)}


def _as_key(value: Any) -> str | None:
    return as_label(value.get("id") if isinstance(value, dict) else value)


def _time(fields: Fields) -> str | None:
    clock = as_label(fields.peek("time")) or ""
    if ":" in clock[:3] and fields.peek("date"):
        return f"{fields.label('date')} {fields.label('time')}"
    return fields.find(*TIME, read=as_time_text)


def _version(fields: Fields, has_own_versions: bool) -> int | None:
    nested = fields.take("ratchet", read=lambda value: _as_version(as_object(value).get("version")))
    wanted = ("ratchetversion",) if has_own_versions else ("ratchetversion", "version")
    return nested or fields.take(*wanted, read=_as_version)


def _as_version(value: Any) -> int | None:
    match = _VERSION.fullmatch(value.strip() if isinstance(value, str) else as_label(value) or "")
    return int(match[1]) if match else None


def _variables(fields: Fields, metadata: Fields) -> Vars:
    wanted = ("vars", "variables")
    named: Vars = {}
    for source in (metadata, fields):
        named |= source.take(*wanted, read=lambda value: as_object(value) or None) or {}
    left = {name: value for name, value in metadata.left().items() if not NOT_VARIABLES.match(name)}
    metadata.taken.update(left)
    return left | named | _dotted(fields, wanted)


def as_error(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("message") or value
    text = as_label(as_text(value))
    if text is None or text.casefold() in ("false", "0", "no"):
        return None
    return trim(text, LONGEST_ERROR)


def as_count(value: Any) -> int | None:
    number = as_amount(value)
    if number is None or (isinstance(value, str) and _UNCLEAR_COUNT.fullmatch(value)):
        return None
    return round(number)


def as_amount(value: Any) -> float | None:
    number = as_number(value)
    if number is None or not 0 <= number <= LARGEST_COUNT:
        return None
    return number
