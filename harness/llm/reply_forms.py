"""What models put around an answer: their reasoning, and code fences."""

import re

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
    """Some chat templates open <think> themselves, so that the reply holds only its end."""
    if THINKING.match(reply):
        return THINKING.sub("", reply)
    reasoning, closed, answer = reply.partition("</think>")
    is_in_json = reasoning.lstrip().startswith(('{"', "{\n", '["', "[{", "[\n", "```"))
    is_mentioned = "<think>" in reasoning or reasoning.endswith("`")
    if not closed or is_in_json or is_mentioned:
        return reply
    return answer.lstrip()


def unfenced(reply: str) -> str:
    """What is inside a code fence that is the whole reply, or else the reply."""
    return FENCE.sub(r"\1", reply.strip()).strip()
