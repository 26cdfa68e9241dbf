"""A request to /v1/responses, as chat messages and chat options."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agents.live.responses import reasoning
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import trim
from harness.validation import checked

Item = dict[str, Any]
# Passing over one of these would give a reply to another question than the one that was asked.
REFUSED = {
    "conversation": "Use `previous_response_id`, or send the earlier turns in `input`.",
    "background": "Stream the reply instead.",
    "prompt": "The agent's version is the prompt. Send variables in `metadata`.",
}


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Part(BaseModel):
    type: Literal["input_text", "output_text", "text", "refusal", "input_image", "input_file"]
    text: str = ""
    refusal: str = ""
    image_url: str | None = None
    detail: str | None = None
    file_data: str | None = None
    filename: str | None = None


def _as_parts(given: Any) -> Any:
    if isinstance(given, str):
        return [{"type": "text", "text": given}]
    return given or []


def _as_items(given: Any) -> Any:
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    return given or []


# Plain text is short for a list of one.
_Parts = Annotated[list[_Part], BeforeValidator(_as_parts)]
_Items = Annotated[list[Item], BeforeValidator(_as_items)]


class _Said(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: _Parts


class _FunctionCall(BaseModel):
    call_id: str
    name: str
    arguments: str = ""


class _FunctionOutput(BaseModel):
    call_id: str
    output: _Parts


class _Text(_Open):
    format: Item | None = None


class _Reasoning(_Open):
    effort: str | None = None


class Asked(_Open):
    model: str
    input: _Items = []
    instructions: str | None = None
    previous_response_id: Annotated[str, Field(max_length=200)] | None = None
    store: bool | None = True
    stream: bool | None = False
    user: str | None = None
    safety_identifier: str | None = None
    metadata: Item | None = None
    tools: list[Item] | None = None
    tool_choice: Literal["auto", "none", "required"] | Item | None = None
    parallel_tool_calls: bool | None = None
    text: _Text | None = None
    reasoning: _Reasoning | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    max_output_tokens: Annotated[int, Field(ge=1)] | None = None

    def check(self) -> None:
        for name, advice in REFUSED.items():
            if (self.model_extra or {}).get(name):
                raise RatchetError(f"`{name}` is not supported. {advice}")

    def unused(self) -> list[str]:
        names = []
        for prefix, part in (("", self), ("text.", self.text), ("reasoning.", self.reasoning)):
            extra = part.model_extra if part else None
            for name, value in (extra or {}).items():
                if value not in (None, []):
                    names.append(prefix + name)
        return names

    def messages(self) -> list[Message]:
        """What this call adds to its conversation. The instructions are no part of that."""
        messages: list[Message] = []
        states = []
        for number, item in enumerate(self.input, 1):
            if item.get("type") == "reasoning":
                states.append(item)
            else:
                _add(messages, item, f"The body, input, item {number}")
        reasoning.restore(states, messages)
        return messages

    def options(self) -> dict[str, Any]:
        options = {
            "temperature": self.temperature,
            "top_p": self.top_p,
            "max_tokens": self.max_output_tokens,
            "reasoning_effort": self.reasoning.effort if self.reasoning else None,
            "response_format": _response_format(self.text.format if self.text else None),
            "tools": [_tool(tool) for tool in self.tools or []] or None,
            "tool_choice": _tool_choice(self.tool_choice),
            "parallel_tool_calls": self.parallel_tool_calls,
        }
        if not self.tools and self.tool_choice in (None, "auto"):
            # These are harmless here, and a chat model refuses them when there are no tools.
            del options["tool_choice"], options["parallel_tool_calls"]
        return {name: value for name, value in options.items() if value is not None}


def _add(messages: list[Message], item: Item, where: str) -> None:
    kind = item.get("type") or "message"
    if kind == "message":
        said = checked(_Said, item, where)
        content = _content(said.content, where)
        if (
            said.role == "assistant"
            and messages
            and messages[-1].get("tool_calls")
            and not messages[-1]["content"]
        ):
            # The results must come straight after the calls.
            messages[-1]["content"] = content
        else:
            messages.append({"role": said.role, "content": content})
    elif kind == "function_call":
        made = checked(_FunctionCall, item, where)
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        function = {"name": made.name, "arguments": made.arguments}
        messages[-1].setdefault("tool_calls", []).append(
            {"id": made.call_id, "type": "function", "function": function}
        )
    elif kind == "function_call_output":
        result = checked(_FunctionOutput, item, where)
        messages.append(
            {"role": "tool", "tool_call_id": result.call_id, "content": _content(result.output, where)}
        )
    elif kind == "item_reference":
        raise RatchetError(
            f"{where}: an item cannot be named by its id. Send it whole, as clients do with store=false."
        )
    else:
        raise RatchetError(
            f"{where}: “{trim(str(kind), 60)}” is not supported. Only messages and function calls are."
        )


def _content(content: list[_Part], where: str) -> list[Item] | str:
    parts = [_part(part, where) for part in content]
    if all(part["type"] == "text" for part in parts):
        return "\n".join(part["text"] for part in parts)
    return parts


def _part(part: _Part, where: str) -> Item:
    if part.type == "input_image" and part.image_url:
        return {"type": "image_url", "image_url": {"url": part.image_url, "detail": part.detail or "auto"}}
    if part.type == "input_file" and part.file_data:
        return {"type": "file", "file": {"file_data": part.file_data, "filename": part.filename or "file"}}
    if part.type in ("input_image", "input_file"):
        raise RatchetError(
            f"{where}: send an image as `image_url` and a file as `file_data`. Ratchet keeps no files."
        )
    return {"type": "text", "text": part.text or part.refusal}


def _tool(tool: Item) -> Item:
    if tool.get("type") != "function":
        raise RatchetError(f"Only function tools are supported, and not “{trim(str(tool.get('type')), 60)}”.")
    if not isinstance(tool.get("name"), str):
        raise RatchetError('Give each tool as {"type": "function", "name": …}.')
    return {"type": "function", "function": _picked(tool, "name", "description", "parameters", "strict")}


def _tool_choice(choice: Item | str | None) -> Item | str | None:
    if not isinstance(choice, dict):
        return choice
    if choice.get("type") != "function" or not choice.get("name"):
        raise RatchetError("`tool_choice` must be auto, none, required, or name one function.")
    return {"type": "function", "function": _picked(choice, "name")}


def _response_format(form: Item | None) -> Item | None:
    if not form or form.get("type") == "text":
        return None
    if form.get("type") == "json_schema":
        return {
            "type": "json_schema",
            "json_schema": _picked(form, "name", "description", "schema", "strict"),
        }
    return form


def _picked(given: Item, *names: str) -> Item:
    return {name: given[name] for name in names if given.get(name) is not None}
