"""Make a draft into a reply: read its time and feedback, and give it an id and a conversation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from agents.logs.masking import mask_text
from agents.logs.past_replies import PastReply
from agents.logs.readers import drafts, feedback, times
from agents.logs.readers.drafts import Draft
from agents.logs.readers.feedback import Scale
from agents.logs.readers.fields import as_number, plain
from agents.logs.readers.spool import Spool
from agents.variables import as_texts
from harness.llm.calls import text_of
from harness.text import digest

LONGEST_ID = 200
LONGEST_MODEL = 300
MOST_UNUSED = 50
# A UUID, or twenty letters and digits together, as in chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG.
_RANDOM_PART = re.compile(
    r"[0-9a-f]{8} (-[0-9a-f]{4}){3} -[0-9a-f]{12} | [0-9a-z]{20}", re.VERBOSE | re.IGNORECASE
)


@dataclass
class Conventions:
    """What only the whole file can tell."""

    days_first: set[bool] = field(default_factory=set)
    scales: dict[str, Scale] = field(default_factory=dict)

    def add(self, draft: Draft) -> None:
        shown = times.shows_day_first(draft.details.time)
        if shown is not None:
            self.days_first.add(shown)
        for name, value in draft.details.feedback.items():
            number = as_number(value)
            if number is not None and feedback.is_rating(name):
                scale = self.scales.get(plain(name), Scale())
                self.scales[plain(name)] = Scale(min(scale.least, number), max(scale.most, number))


class Finisher:
    def __init__(self, spool: Spool, every_draft: Callable[[], Iterator[Draft]]) -> None:
        """`every_draft` reads the file again from its start. It is called once at most."""
        self.spool = spool
        self.every_draft = every_draft

    @cached_property
    def _conventions(self) -> Conventions:
        conventions = Conventions()
        for draft in self.every_draft():
            conventions.add(draft)
        return conventions

    def _is_day_first(self) -> bool | None:
        shown = self._conventions.days_first
        return True in shown if len(shown) == 1 else None

    def _scale_of(self, name: str) -> Scale:
        return self._conventions.scales.get(name, Scale())

    def finished(self, draft: Draft) -> PastReply:
        details = draft.details
        time = times.read(details.time, self._is_day_first)
        given, not_kept = feedback.read(details.feedback, self._scale_of)
        error = details.error
        if error and drafts.is_answer(draft.answer):
            # The user got a reply all the same.
            not_kept.append("error")
            error = ""
        reply_id = self._id(draft, time)
        past = PastReply(
            id=reply_id,
            conversation=_conversation(draft, reply_id),
            user=details.user,
            messages=draft.messages,
            reply=text_of(draft.answer),
            tool_calls=draft.answer.get("tool_calls", []),
            steps=draft.steps,
            lacks_history=draft.lacks_history,
            time=time,
            version=details.version,
            vars=details.vars,
            feedback=given,
            error=error,
            model=details.model[:LONGEST_MODEL],
            input_tokens=details.input_tokens,
            output_tokens=details.output_tokens,
            cost=details.cost,
            duration_ms=details.duration_ms,
            unused=tuple(dict.fromkeys([*not_kept, *draft.unused]))[:MOST_UNUSED],
            other_fields=draft.other_fields,
        )
        return past if draft.previous_id is None else self._continued(past, draft)

    def _id(self, draft: Draft, time: datetime | None) -> str:
        given = draft.given_id or draft.record_id
        if _is_unique(given) and self._is_first_with(given, draft):
            return given if mask_text(given) == given else f"log-{digest(given)}"
        details = draft.details
        second = int(time.timestamp()) if time and draft.has_own_time else None
        # Rows are numbered anew in each export, so a number serves only where there is no time.
        number = draft.record_id if second is None else ""
        who = details.conversation or as_texts(details.vars)
        return f"log-{digest([who, second, draft.given_id, number, draft.words])}"

    def _is_first_with(self, given: str, draft: Draft) -> bool:
        """An `id` that looks unique may be a conversation's, and stand on each of its rows."""
        self.spool.note(f"id {given}", draft.words)
        return bool(self.spool.noted(f"id {given}") == draft.words)

    def _continued(self, past: PastReply, draft: Draft) -> PastReply:
        """The Responses API keeps the history itself, and a request only names the response before it."""
        before = self.spool.noted(f"response {draft.previous_id}") if draft.previous_id else None
        if before:
            system = [message for message in past.messages if message["role"] == "system"]
            said = [message for message in past.messages if message["role"] != "system"]
            past = replace(
                past,
                conversation=draft.details.conversation or before["conversation"],
                messages=drafts.kept(system + before["messages"] + said),
                lacks_history=before["lacks_history"],
            )
        if draft.given_id:
            said = [message for message in [*past.messages, draft.answer] if message["role"] != "system"]
            state = {"conversation": past.conversation, "messages": said, "lacks_history": past.lacks_history}
            self.spool.note(f"response {draft.given_id}", state)
        return past


def _is_unique(given: str) -> bool:
    return len(given) <= LONGEST_ID and not given.isdecimal() and bool(_RANDOM_PART.search(given))


def _conversation(draft: Draft, reply_id: str) -> str:
    if draft.details.conversation:
        return draft.details.conversation
    if draft.lacks_history:
        # Its words do not show which conversation it is from, and strangers must not become each other's history.
        return f"alone:{digest(reply_id)}"
    return f"opening:{digest([draft.opening, as_texts(draft.details.vars)])}"
