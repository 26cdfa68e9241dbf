"""One reply from the spans of one trace, whichever tool recorded them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from agents.logs.readers import chats, payloads, times
from agents.logs.readers.details import Details, as_count
from agents.logs.readers.drafts import MOST_STEPS, Draft, exchange
from agents.logs.readers.fields import Fields, as_object
from agents.logs.readers.records import BadRecord, structure_in
from harness.llm.calls import Message, last_user_turn, text_of
from harness.text import as_text, trim

Kind = Literal["model", "tool", "retrieval", "other"]
LONGEST_STEP = 20_000


@dataclass
class Span:
    id: str
    name: str
    kind: Kind
    is_root: bool
    input: Any
    output: Any
    details: Details
    fields: Fields


def milliseconds(start: str, end: Any) -> int:
    with suppress(BadRecord):
        started = times.read(start, lambda: None)
        ended = times.read(times.as_time_text(end) or "", lambda: None)
        if started and ended:
            return as_count((ended - started).total_seconds() * 1000) or 0
    return 0


def reply_of(trace_id: str, given: list[Span]) -> Draft:
    """The root says what the user sent and got. Failing that, the last call to a model does."""
    once_each = {(span.id, span.name): span for span in given}
    spans = sorted(once_each.values(), key=lambda span: span.details.time)
    roots = [span for span in once_each.values() if span.is_root]
    calls = [span for span in spans if span.kind == "model"]
    source, draft = _first_readable([*roots, *reversed(calls)], spans)
    if source.kind != "model":
        draft = _with_history(draft, calls)
    draft.details = _details(draft.details, roots, calls, spans)
    # The reply that follows a call to tools may be in another file, and must find the trace's id free.
    is_unfinished = "tool_calls" in draft.answer and not source.is_root
    draft.given_id = source.id if is_unfinished else trace_id
    draft.steps = [_brief(span) for span in spans if span.kind == "retrieval"][-MOST_STEPS:]
    draft.unused = [name for span in (*roots, source) for name in span.fields.unused()]
    return draft


def _first_readable(candidates: list[Span], spans: list[Span]) -> tuple[Span, Draft]:
    problems = []
    for span in candidates:
        try:
            return span, _exchange(span, spans)
        except BadRecord as problem:
            problems.append(problem)
    if problems:
        raise problems[0]
    raise BadRecord("its trace has neither a root nor a call to a model in this file.")


def _exchange(span: Span, spans: list[Span]) -> Draft:
    asked = payloads.asked_of_function(span.input)
    if span.kind == "model":
        # Its other arguments are the model's settings, and it was sent all the history that there is.
        return exchange(payloads.Asked(asked.messages), payloads.answered(span.output), replace(span.details))
    answered = payloads.answered_by_function(span.output)
    if len(answered) == 1:
        tools = [_step(other) for other in spans if other.kind == "tool" and other is not span]
        answered = chats.calls_and_results(tools[-MOST_STEPS:]) + answered
    draft = exchange(asked, answered, replace(span.details, vars=asked.vars | span.details.vars))
    draft.lacks_history = asked.lacks_history and not any(message["role"] == "user" for message in answered)
    return draft


def _with_history(draft: Draft, calls: list[Span]) -> Draft:
    """The call that took the same message and gave the same reply also knows what came before."""
    for call in reversed(calls):
        with suppress(BadRecord):
            fuller = _exchange(call, [])
            has_the_steps = len(_turn(fuller)) > 1 or len(_turn(draft)) == 1
            if _ends(fuller) == _ends(draft) and has_the_steps:
                return replace(fuller, details=draft.details)
    return draft


def _turn(draft: Draft) -> list[Message]:
    return draft.messages[last_user_turn(draft.messages) :]


def _ends(draft: Draft) -> tuple[str, str]:
    return text_of(_turn(draft)[0]).strip(), text_of(draft.answer).strip()


def _step(span: Span) -> dict[str, Any]:
    """LangSmith wraps a tool's text in {"input": …} and its result in {"output": …}, which may be a message."""
    arguments = structure_in(_only(span.input, "input"))
    if not isinstance(arguments, dict):
        arguments = as_object(span.input) or {"input": span.input}
    if arguments.keys() == {"args", "kwargs"} and not arguments["args"]:
        arguments = arguments["kwargs"]
    result = _only(span.output, "output")
    if chats.is_message(result):
        result = chats.unwrapped(result).get("content")
    return {
        "name": span.name or span.kind,
        "arguments": arguments,
        "result": result,
        "error": span.details.error,
    }


def _only(value: Any, key: str) -> Any:
    wrapper = as_object(value)
    return wrapper[key] if wrapper.keys() == {key} else structure_in(value)


def _brief(span: Span) -> dict[str, Any]:
    return {name: trim(as_text(value), LONGEST_STEP) for name, value in _step(span).items() if value}


def _details(main: Details, roots: list[Span], calls: list[Span], spans: list[Span]) -> Details:
    """A root's counts are the whole trace's, where it has any."""
    every = [span.details for span in (*roots, *reversed(spans))]
    totals = roots[0].details if roots else Details()
    of_calls = [call.details for call in calls]
    costs = [details.cost for details in of_calls if details.cost is not None]
    cost = totals.cost
    if not cost and costs and len(costs) == len(of_calls):
        cost = sum(costs)
    return replace(
        main,
        conversation=_first(every, "conversation") or "",
        user=_first(every, "user") or "",
        version=_first(every, "version"),
        model=_first(every, "model") or "",
        feedback={name: value for details in reversed(every) for name, value in details.feedback.items()},
        vars=main.vars | totals.vars,
        input_tokens=totals.input_tokens or as_count(sum(call.input_tokens for call in of_calls)) or 0,
        output_tokens=totals.output_tokens or as_count(sum(call.output_tokens for call in of_calls)) or 0,
        # Both tools write 0 for a model whose price they do not know.
        cost=cost or None,
        duration_ms=totals.duration_ms or main.duration_ms,
    )


def _first(every: list[Details], name: str) -> Any:
    return next(filter(None, (getattr(details, name) for details in every)), None)
