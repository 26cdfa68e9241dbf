"""What goes into a model call, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from harness.errors import RatchetError

# A longer Retry-After pauses a job instead of holding its worker.
LONGEST_WAIT = 60.0
DEADLINE = 300.0
# The finish reason of a run in which the user's own code raised, hung or exited.
CRASH = "crash"
# The same, where the owner has chosen to leave such runs unscored.
UNSCORED_CRASH = "unscored crash"

Message = dict[str, Any]
# A piece of a streamed reply, as OpenAI spells it.
Delta = dict[str, Any]
# setup: no call can work until a person acts. passing: may work later. request: this input is the trouble.
Fault = Literal["setup", "passing", "request"]


def last_user_turn(messages: list[Message]) -> int:
    return max((n for n, message in enumerate(messages) if message["role"] == "user"), default=0)


def text_of(message: Message) -> str:
    """A message's content may be text, a list of parts, or missing."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(_text_of_part(part) for part in content)


def _text_of_part(part: dict[str, Any]) -> str:
    placeholder = f"[{part.get('type')}]"
    return str(part.get("text", placeholder))


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    max_tokens: int | None = None
    temperature: float | None = None
    schema: dict[str, Any] | None = None
    deadline: float | None = None
    attempts: int = 4
    longest_wait: float = LONGEST_WAIT
    # More of OpenAI's parameters, such as tools.
    options: dict[str, Any] = field(default_factory=dict)
    # A provider's own fields. They go into the JSON body as they are, and replace nothing of Ratchet's.
    extra_body: dict[str, Any] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return self.deadline or DEADLINE


@dataclass
class Call:
    """One call, answered or not, or a run of several `turns` added up. `cost` is None when it is unknown."""

    model: str
    messages: list[Message] = field(default_factory=list)
    reply: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    finish_reason: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    duration_ms: int = 0
    error: str = ""
    turns: int = 1
    # What a run with tools wrote, by path. None marks a file that it removed.
    files: dict[str, str | None] = field(default_factory=dict)
    # From a target of the user's: the steps that it reported, and what it printed.
    steps: list[dict[str, Any]] = field(default_factory=list)
    printed: str = ""
    # What the model thought before it replied. It is shown, and never scored.
    reasoning: str = ""
    # Of the input tokens, those that the provider read from its cache. Of the output tokens, those spent thinking.
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    # How the request was changed so that the model would take it, a sentence to a line.
    notes: str = ""
    # Fields of the reply's message that the provider wants back with it on the next turn.
    reasoning_state: dict[str, Any] = field(default_factory=dict)
    # The response's headers that speak of rate limits.
    limits: dict[str, str] = field(default_factory=dict)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Embedded:
    """One vector for each text, in order. `cost` is None when it is unknown."""

    vectors: Sequence[Sequence[float]]
    tokens: int = 0
    cost: float | None = None


class ModelError(RatchetError):
    def __init__(self, message: str, fault: Fault, *, status: int | None = None, wait: float = 0) -> None:
        super().__init__(message)
        self.fault = fault
        self.status = status
        self.wait = wait
        self.model = ""
        # The provider's own words, if it had any.
        self.said = ""
        # The calls that led here. They are traced and their cost counts, like any others.
        self.calls: list[Call] = []


class ProgramError(ModelError):
    """A target, scorer or MCP server of the user's is down or misconfigured. Jobs treat it as they do a model."""
