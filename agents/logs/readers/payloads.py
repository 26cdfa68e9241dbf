"""What was asked and what was answered, from a model's request and response or a function's input and output."""

from dataclasses import dataclass, field
from typing import Any

from agents.logs.readers import chats
from agents.logs.readers.fields import Fields, as_list, as_object, is_blank, names
from agents.logs.readers.records import structure_in
from agents.variables import Vars
from harness.llm.calls import Message
from harness.text import as_text

MESSAGE = names(
    "message user_message user_input user_query user_text user_prompt customer_message question query input "
    "input_text prompt request utterance human"
)
REPLY = names(
    "reply response answer assistant_message assistant_reply assistant_response bot_message bot_reply "
    "bot_response agent_message agent_reply agent_response ai_response model_response llm_response "
    "output output_text completion assistant bot ai"
)
CHAT = names("messages conversations conversation transcript chat turns")
HISTORY = names("history chat_history")
SYSTEM = names("system system_prompt system_message instructions")


@dataclass
class Asked:
    messages: list[Message] = field(default_factory=list)
    # Only the user's latest words were recorded.
    lacks_history: bool = False
    # A function's other arguments.
    vars: Vars = field(default_factory=dict)


def chat_in(value: Any) -> list[Any] | None:
    """A list of messages, as they were written. LangChain puts it in a batch of one."""
    items = structure_in(value)
    if isinstance(items, list) and len(items) == 1 and chats.is_chat(items[0]):
        items = items[0]
    if chats.is_chat(items):
        return list(items)
    if isinstance(items, dict) and chats.is_message(items):
        return [items]
    return None


def asked_in(fields: Fields, message_names: tuple[str, ...] = MESSAGE) -> Asked:
    system = fields.take(*SYSTEM)
    before = [{"role": "system", "content": chats.text_in(system)}] if system else []
    chat = fields.take(*CHAT, *message_names, read=chat_in)
    if chat:
        return Asked(before + chats.messages_in(chat))
    message = fields.take(*message_names, "messages", "prompts")
    if message is None:
        return Asked()
    history = fields.take(*HISTORY, read=chat_in)
    said = {"role": "user", "content": chats.text_in(message).strip()}
    return Asked([*before, *chats.messages_in(history or []), said], lacks_history=not history)


def asked_of_function(given: Any) -> Asked:
    """The input of a traced function. If it has one argument, or one with a usual name, that is the message."""
    value = structure_in(given)
    if not isinstance(value, dict) or chats.is_message(value):
        return asked_in(Fields({"input": value}))
    arguments = _by_name(value)
    fields = Fields(arguments)
    asked = asked_in(fields, (*MESSAGE, "text", "content"))
    if asked.messages:
        asked.vars = fields.left()
        return asked
    if len(arguments) == 1:
        return asked_of_function(*arguments.values())
    return asked_in(Fields({"input": arguments}))


def _by_name(arguments: dict[str, Any]) -> dict[str, Any]:
    """Langfuse's decorator records {"args": […], "kwargs": {…}}, and LangChain wraps an input in "input"."""
    if arguments.keys() == {"args", "kwargs"}:
        positional = enumerate(as_list(arguments["args"]))
        named = {f"argument {position + 1}" if position else "input": value for position, value in positional}
        arguments = named | as_object(arguments["kwargs"])
    inner = arguments.get("input")
    if isinstance(inner, dict) and not chats.is_message(inner):
        return {name: value for name, value in arguments.items() if name != "input"} | inner
    return arguments


def from_model(given: Any) -> list[Message] | None:
    """The messages of a provider's or LangChain's response. None if it is not one."""
    value = structure_in(given)
    if isinstance(value, list) and value and "choices" in as_object(value[0]):
        return _streamed(value)
    body = value if isinstance(value, dict) else {}
    choices = as_list(body.get("choices")) or as_list(body.get("generations"))
    if choices:
        return _first_choice(choices)
    for candidate in (value, body.get("output"), body.get("message"), body.get("messages")):
        chat = chat_in(candidate)
        if chat:
            return chats.messages_in(chat)
    if "choices" in body or body.get("object") == "response":
        return []
    return None


def _streamed(chunks: list[Any]) -> list[Message]:
    """Only their text is put together."""
    choices = [choice for chunk in chunks for choice in as_list(as_object(chunk).get("choices"))[:1]]
    deltas = [as_object(as_object(choice).get("delta")) for choice in choices]
    return [chats.assistant("".join(as_text(delta.get("content")) for delta in deltas))]


def _first_choice(choices: list[Any]) -> list[Message] | None:
    choice = as_object((as_list(choices[0]) or choices)[0])
    message = chats.unwrapped(choice.get("message"))
    if message:
        return chats.messages_in([message | {"role": "assistant"}])
    if "text" in choice:
        return [chats.assistant(as_text(choice["text"]))]
    return [] if "finish_reason" in choice or "delta" in choice else None


def answered(given: Any) -> list[Message]:
    """Anything that is not a model's response is the reply itself, even if it is JSON."""
    if is_blank(given):
        return []
    if isinstance(given, dict) and given.keys() in ({"content"}, {"text"}):
        return answered(*given.values())
    messages = from_model(given)
    if messages is None:
        return [chats.assistant(as_text(given).strip())]
    return messages


def answered_by_function(given: Any) -> list[Message]:
    value = structure_in(given)
    if isinstance(value, dict) and from_model(value) is None:
        fields = Fields(value)
        wanted = (*REPLY, "result", "text", "content", "message", "generation")
        if fields.has(*wanted):
            return answered_by_function(fields.take(*wanted))
    return answered(given)
