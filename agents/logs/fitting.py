"""Fit a past reply to the agent: its prompt's variables, and its examples, which are no part of a conversation."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from agents import example_bank, variables
from agents.files import EXAMPLES, examples
from agents.logs.past_replies import PastReply
from agents.logs.readers.fields import plain
from agents.models import Version
from agents.runtime import prompt
from harness.llm.calls import Message, text_of


def with_variables(past: PastReply, names: list[str]) -> PastReply:
    """A column such as “Customer Name” fills {{customer_name}}."""
    columns = {plain(column): column for column in past.other_fields}
    matched = {
        name: columns[plain(name)] for name in names if plain(name) in columns and name not in past.vars
    }
    if not matched:
        return past
    values = {name: past.other_fields[column] for name, column in matched.items()}
    unused = tuple(name for name in past.unused if name not in matched.values())
    return replace(past, vars=past.vars | values, unused=unused)


def variables_of(version: Version) -> list[str]:
    return variables.keys_for(*prompt.all_variables(version.files))


def without_examples(messages: list[Message], version: Version) -> list[Message]:
    """An app sends the version's examples as the first turns after its system prompt."""
    start = next((n for n, message in enumerate(messages) if message["role"] not in prompt.SYSTEM_ROLES), 0)
    end = start
    while end + 2 < len(messages) and _is_example(messages[end], messages[end + 1], version):
        end += 2
    return messages[:start] + messages[end:]


def _is_example(asked: Message, answer: Message, version: Version) -> bool:
    if (asked["role"], answer["role"]) != ("user", "assistant"):
        return False
    inputs = _inputs_by_output(version.files.get(EXAMPLES, ""), version.files.get(example_bank.BANK, ""))
    # The message template may have put words around the input.
    return any(text in text_of(asked) for text in inputs.get(text_of(answer).strip(), ()))


@lru_cache(maxsize=8)
def _inputs_by_output(fixed: str, bank: str) -> dict[str, list[str]]:
    files = {EXAMPLES: fixed, example_bank.BANK: bank}
    inputs = defaultdict(list)
    for example in (*examples(files), *example_bank.examples(files)):
        inputs[example.output.strip()].append(example.input.strip())
    return dict(inputs)
