"""A request to a model with its response, in Chat Completions or the Responses API."""

from collections.abc import Callable

from agents.logs.readers import payloads
from agents.logs.readers.details import ID, as_error, details_in, metadata_in
from agents.logs.readers.drafts import Draft, exchange
from agents.logs.readers.fields import Fields, as_label, as_object, names
from agents.logs.readers.records import BadRecord
from harness.llm.calls import Message

REQUEST = names("request request_body req body kwargs params input")
RESPONSE = names("response response_body res resp result completion output")
_BODY = names("body json data")
# What a provider's response has beside the reply, where there is nothing to tell the user about.
_ENVELOPE = ("choices", "output", "outputtext", "message", "content", "role", "type", "object")


class Pairs:
    def matches(self, fields: Fields) -> bool:
        if self.group(fields):
            return True
        if fields.has("messages"):
            return fields.has("choices") or _ends_before_the_reply(fields)
        if fields.peek("object") == "response" or fields.has("previousresponseid"):
            return True
        if _holding(fields, REQUEST, _is_request):
            return True
        return fields.has(*payloads.MESSAGE) and bool(_holding(fields, RESPONSE, _is_response))

    def group(self, fields: Fields) -> str:
        """OpenAI's Batch API has requests in one file and responses in another."""
        has_request = fields.has(*REQUEST, *payloads.MESSAGE, "messages")
        is_half = has_request != fields.has("response") and fields.has("body", "response")
        return (as_label(fields.peek("customid")) or "") if is_half else ""

    def drafts(self, records: list[Fields]) -> list[Draft]:
        fields = _as_one(records)
        request = _inside(fields, _holding(fields, REQUEST, _is_request))
        asked = payloads.asked_in(request)
        is_responses_api = not request.has("messages")
        response, answered = _response(fields)
        previous_id = fields.find("previousresponseid", read=as_label) or ""
        asked.lacks_history = bool(previous_id)
        given_id = response.label("id")
        details = details_in(fields, metadata_in(fields))
        details.error = details.error or _refusal(fields)
        draft = exchange(asked, answered, details)
        draft.given_id = given_id
        draft.record_id = "" if given_id else fields.label(*ID)
        draft.previous_id = previous_id if is_responses_api else None
        draft.unused = list(fields.unused())
        return [draft]


def _ends_before_the_reply(fields: Fields) -> bool:
    """A transcript may have a `result` or an `error` too."""
    chat = payloads.chat_in(fields.peek("messages")) or [{}]
    last = as_object(chat[-1])
    if last.get("role") == "assistant":
        return payloads.from_model(fields.peek(*RESPONSE)) is not None
    return fields.has(*RESPONSE, *payloads.REPLY) or bool(as_error(fields.peek("error", "errorstr")))


def _is_request(value: dict[str, object]) -> bool:
    bodies = [value, *(as_object(value.get(key)) for key in _BODY)]
    return any(key in body for body in bodies for key in ("messages", "input", "prompt"))


def _holding(
    fields: Fields, wanted: tuple[str, ...], is_it: Callable[[dict[str, object]], bool]
) -> list[str]:
    objects = {name: as_object(fields.peek(name)) for name in wanted if name in fields.spelt}
    return [name for name, value in objects.items() if value and is_it(value)]


def _as_one(records: list[Fields]) -> Fields:
    if len(records) == 1 and not Pairs().group(records[0]):
        return records[0]
    if sorted(record.has("response") for record in records) != [False, True]:
        raise BadRecord(
            "its custom_id needs one request and one response. Join a batch's input and output in one file."
        )
    return Fields(records[0].values | records[1].values)


def _inside(fields: Fields, wanted: list[str]) -> Fields:
    """The object of that name, or its HTTP body. With no such object, its fields are the record's own."""
    part = fields.part(*wanted)
    if not part.values:
        return fields
    body = part.part(*_BODY)
    return body if body.values else part


def _response(fields: Fields) -> tuple[Fields, list[Message]]:
    response = _inside(fields, _holding(fields, RESPONSE, _is_response))
    body = {name: value for name, value in response.values.items() if name not in response.taken}
    answered = payloads.from_model(body)
    if answered is not None:
        for name in _ENVELOPE:
            response.take(name)
        return response, answered
    return response, payloads.answered(response.take(*payloads.REPLY, *RESPONSE))


def _is_response(value: dict[str, object]) -> bool:
    """A reply that is itself JSON is not one."""
    bodies = [value, *(as_object(value.get(key)) for key in _BODY)]
    is_failure = "status_code" in value or any(body.keys() == {"error"} for body in bodies)
    return is_failure or any(payloads.from_model(body) is not None for body in bodies)


def _refusal(fields: Fields) -> str:
    status = fields.find("statuscode", read=as_label) or ""
    return f"The provider answered with status {status}." if status.startswith(("4", "5")) else ""
