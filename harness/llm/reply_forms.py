"""What models put around an answer: their reasoning, and code fences."""

import re

OPEN = "<think>"
CLOSE = "</think>"
THINKING = re.compile(r"\A\s*+<think>.*?</think>\s*+", re.DOTALL)
_FENCE_MARK = r"(?: `{3,8} | ~{3,8} )"
# Such as "```JSON\n{}\n```" or "```json {}```".
FENCE = re.compile(
    rf"""
    \A {_FENCE_MARK} [ \t]*+
    (?: [a-z]\w*+ (?= [ \t\r]*+ \n ) | json )?+  # the language
    ( .* [^`~] )
    {_FENCE_MARK} \Z
    """,
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


def without_reasoning(reply: str) -> str:
    return split_reasoning(reply)[1]


def split_reasoning(reply: str) -> tuple[str, str]:
    """The reasoning and the answer. A reply that ends inside <think> has no answer.

    Some chat templates open <think> themselves, so that the reply holds only its end.
    """
    reasoning, closed, answer = reply.partition(CLOSE)
    if reasoning.lstrip().startswith(OPEN):
        return reasoning.lstrip().removeprefix(OPEN).strip(), answer.lstrip()
    is_in_json = reasoning.lstrip().startswith(('{"', "{\n", '["', "[{", "[\n", "```"))
    is_mentioned = OPEN in reasoning or reasoning.endswith("`")
    if not closed or is_in_json or is_mentioned:
        return "", reply
    return reasoning.strip(), answer.lstrip()


class ReasoningFilter:
    """Does the same for a stream, which it holds back no longer than it must."""

    def __init__(self, *, thinks_unannounced: bool = False) -> None:
        self.state = "start"
        self.thinks_unannounced = thinks_unannounced
        self.held: list[str] = []
        # The end of what has come so far, in which a closing tag may have begun.
        self.tail = ""

    def add(self, text: str) -> tuple[str, str]:
        """The reasoning and the answer that can be passed on now."""
        if self.state == "start":
            return self._at_start(text)
        if self.state == "thinking":
            return self._while_thinking(text)
        if self.state == "unsure":
            return self._while_unsure(text)
        if self.state == "thought":
            text = text.lstrip()
            if text:
                self.state = "answering"
        return "", text

    def end(self) -> tuple[str, str]:
        if self.state == "thinking":
            return self.tail, ""
        return "", "".join(self.held)

    def _at_start(self, text: str) -> tuple[str, str]:
        self.held.append(text)
        self.tail = (self.tail + text).lstrip()
        if self.tail != OPEN and OPEN.startswith(self.tail):
            return "", ""
        text = "".join(self.held)
        self.held = []
        self.tail = ""
        if text.lstrip().startswith(OPEN):
            self.state = "thinking"
            return self.add(text.lstrip().removeprefix(OPEN))
        self.state = "unsure" if self.thinks_unannounced else "answering"
        return self.add(text)

    def _while_thinking(self, text: str) -> tuple[str, str]:
        reasoning, closed, answer = (self.tail + text).partition(CLOSE)
        if not closed:
            self.tail = reasoning[-len(CLOSE) :]
            return reasoning[: -len(CLOSE)], ""
        self.state = "thought"
        return reasoning, self.add(answer)[1]

    def _while_unsure(self, text: str) -> tuple[str, str]:
        self.held.append(text)
        recent = self.tail + text
        self.tail = recent[-len(CLOSE) :]
        if CLOSE not in recent:
            return "", ""
        reasoning, answer = split_reasoning("".join(self.held))
        self.held = []
        self.state = "answering" if answer else "thought"
        return reasoning, answer


def unfenced(reply: str) -> str:
    """What is inside a code fence that is the whole reply, or else the reply."""
    return FENCE.sub(r"\1", reply.strip()).strip()
