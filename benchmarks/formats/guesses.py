"""What a file's columns mean, where their names alone do not settle it."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS

from benchmarks.formats import columns, promptfoo_templates, structured_cells
from benchmarks.formats.columns import Mapping
from benchmarks.formats.records import Record
from harness.llm.calls import Message
from harness.text import as_text

# Such as "B", "2" or "2.0".
LONGEST_MARK = 3
ROWS_SAMPLED = 100


def for_columns(names: list[str], records: list[Record], in_prompt: Sequence[str]) -> Mapping:
    guess = structured_cells.without_lookalikes(
        columns.guess(names, variables=False, in_prompt=in_prompt), records
    )
    # A column such as `document` may be where the answer is found, or may be the answer.
    telling = [name for name in giving_away(guess, records) if columns.plain(name) in columns.PASSAGES]
    guess = replace(guess, input=[name for name in guess.input if name not in telling])
    lettered = columns.choice_columns(guess.input)
    if not lettered or not columns.plain(lettered[0]).startswith(("ans", "sol")):
        return guess
    # Columns such as answer1 and answer2 are choices only if the answer points at one. Else they give it away.
    marks = [as_text(record.values.get(guess.expected)).strip() for record in records]
    if guess.expected and all(len(mark) <= LONGEST_MARK or mark in lettered for mark in marks):
        return guess
    return replace(guess, input=[column for column in guess.input if column not in lettered])


def giving_away(mapping: Mapping, records: list[Record]) -> list[str]:
    """The columns that the agent would get, and that are the expected answer in most rows."""
    sent = dict.fromkeys(mapping.input + mapping.variables)
    sample = [record.values for record in records[:ROWS_SAMPLED] if record.values.get(mapping.expected)]
    lettered = columns.choice_columns(list(sent))
    return [
        column
        for column in sent
        if column not in lettered
        and 2 * sum(values.get(column) == values[mapping.expected] for values in sample) > len(sample)
    ]


def for_promptfoo(
    names: list[str], records: list[Record], in_prompt: Sequence[str], prompt: list[Message]
) -> Mapping:
    """The agent gets the variables that a prompt names. Without one, it gets all but those of the assertions."""
    guess = columns.guess(names, variables=True, in_prompt=in_prompt)
    if prompt:
        used = [column for column in names if column in names_in(prompt)]
        filling = list(dict.fromkeys(used + guess.vars))
        return replace(guess, input=[] if is_covered(prompt, in_prompt) else used, vars=filling)
    asked = [column for column in guess.input + guess.vars if _is_asked(column, in_prompt)]
    withheld: set[str] = set()
    for record in records:
        # A rubric may name what was asked, so its variables are kept back only beside a clear question.
        withheld.update(name for name, is_sought in record.asserted_variables.items() if is_sought or asked)
    sent = [column for column in guess.input if column not in withheld or column in asked]
    return replace(guess, input=sent) if sent or guess.vars else guess


def _is_asked(column: str, in_prompt: Sequence[str]) -> bool:
    name = columns.plain(column)
    is_named_so = name in (*columns.NAMES["input"], *columns.PASSAGES, *columns.CHOICES)
    return is_named_so or bool(columns.variable_for(column, in_prompt))


def names_in(prompt: list[Message]) -> list[str]:
    return promptfoo_templates.names_in("\n".join(message["content"] for message in prompt))


def is_covered(prompt: list[Message], in_prompt: Sequence[str]) -> bool:
    """Whether the agent's own prompt has a place for each of this one's variables."""
    names = names_in(prompt)
    return bool(names) and all(columns.variable_for(name, in_prompt) for name in names)


def missing_header(names: list[str], records: list[Record]) -> str:
    """The header that a grid needs, if its first row reads like those below it."""
    if len(names) < 2 or any(map(columns.is_known, names)):
        return ""
    last_cells = [as_text(record.values.get(names[-1])).strip() for record in records[:ROWS_SAMPLED]]
    has_letters = len(names) > 3 and all(len(cell) == 1 for cell in (names[-1], *last_cells))
    if has_letters:
        return ",".join(["question", *LETTERS[: len(names) - 2], "answer"])
    is_sentence = any(name.endswith(("?", ".", "？", "。")) or len(name.split()) > 3 for name in names)
    return "input,expected" if is_sentence or names[-1] in last_cells else ""
