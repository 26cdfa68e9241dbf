"""What Ratchet keeps of a span, whichever convention it follows."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agents.variables import Vars
from harness.llm.calls import Message

# A helper's model calls never answer the user. A label does no work, and names a version or a conversation.
Kind = Literal["model", "tool", "agent", "chain", "helper", "label"]


@dataclass(kw_only=True)
class Operation:
    id: str
    parent_id: str
    kind: Kind
    # In nanoseconds since 1970.
    start: int
    end: int
    error: str = ""

    request: list[Message] = field(default_factory=list)
    response: Message | None = None
    response_id: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None

    # Of a tool or a retrieval, as a target would report it.
    step: dict[str, str] = field(default_factory=dict)
    call_id: str = ""

    session: str = ""
    user: str = ""
    version: int | None = None
    resource_version: int | None = None
    vars: Vars = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.response["content"] if self.response else ""

    @property
    def has_content(self) -> bool:
        return bool(self.request and (self.response or self.error))
