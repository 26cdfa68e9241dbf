"""What the guards are given, and what they give back. It is all plain data."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import yaml

from agents import example_bank
from agents import files as version_files
from agents.example_bank import BANK, NEAREST
from agents.files import EXAMPLES, MODEL, RESPONSE_SCHEMA, TOOL_SPECS, Files
from agents.proposals.guards.reading import Sentence, sentences, squash, stems
from harness.text import trim

# Such as "Look an order up." or, with its colon, a key.
JSON_STRING = re.compile(r'"(?P<text>(?:[^"\\]|\\.)*+)"(?P<colon>\s*+:)?')
BANK_LINE = re.compile(r"[^\r\n]+")


@dataclass(frozen=True)
class Finding:
    guard: str
    reason: str
    path: str = ""
    # The span is in the new text, or for something that was removed, in the old.
    start: int = 0
    end: int = 0
    text: str = ""
    in_old: bool = False


@dataclass(frozen=True)
class Source:
    """Text that must not reach a prompt: a case, a conversation, or a judge's instructions."""

    name: str
    statement: str = ""
    rubric: str = ""
    expected: str = ""
    is_train: bool = False
    # A judge's skill is general advice, which an honest prompt may share ideas with. Only its wording is private.
    wording_only: bool = False
    # The names that a case gives values to.
    variables: tuple[str, ...] = ()
    # A case's statement without its variables.
    input: str = ""


@dataclass
class Change:
    old: Files
    new: Files
    # Called once for each pass, since there may be too many to hold.
    sources: Callable[[], Iterable[Source]] = tuple
    dimensions: Sequence[str] = ("relevance", "completeness", "tool efficiency", "tone")
    secrets: Sequence[str] = ()
    most_growth: float = 2.5
    # The examples' outputs are expected answers, or the agent's own replies to train cases.
    examples_from_train: bool = False
    # The user's own documents. Knowledge that comes from them is not a leak.
    references: str = ""
    findings: list[Finding] = field(default_factory=list)
    # The criteria and the judge's reasons that a person let the rewriter see. Their wording is no leak either.
    shared: Sequence[str] = ()

    @cached_property
    def shared_squashed(self) -> str:
        return "\n".join(map(squash, self.shared))

    @cached_property
    def shared_stems(self) -> set[str]:
        return stems("\n".join(self.shared))

    @cached_property
    def old_text(self) -> str:
        """Without the bank, since a prompt that quotes one of its cases has still memorised that."""
        return "\n".join([*example_bank.without_bank(self.old).values(), self.references])

    @cached_property
    def old_squashed(self) -> str:
        return squash(self.old_text)

    @cached_property
    def old_stems(self) -> set[str]:
        return stems(self.old_text)

    @cached_property
    def old_sentences(self) -> list[Sentence]:
        files = example_bank.without_bank(self.old)
        return [sentence for path, text in files.items() for sentence in sentences(path, text)]

    @cached_property
    def added(self) -> list[Sentence]:
        """Sentences that the parent does not have, in any file, apart from declared examples."""
        known = {sentence.squashed for sentence in self.old_sentences}
        added = []
        for path, text in self.new.items():
            if text == self.old.get(path):
                continue
            found = self._undeclared_in_bank() if path == BANK else sentences(path, self._undeclared(path))
            for sentence in found:
                if sentence.squashed and sentence.squashed not in known:
                    added.append(sentence)
        return added

    @cached_property
    def removed(self) -> list[Sentence]:
        everything = squash("\n".join(example_bank.without_bank(self.new).values()))
        return [
            sentence
            for sentence in self.old_sentences
            if sentence.path != EXAMPLES and sentence.squashed not in everything
        ]

    def _undeclared(self, path: str) -> str:
        """The file with its declared examples blanked out, so that positions stay as they are."""
        text = self.new[path]
        if path in (MODEL, NEAREST):
            return ""
        if path in (TOOL_SPECS, RESPONSE_SCHEMA):
            return _prose_in_json(text)
        if path != EXAMPLES:
            return text
        root = yaml.compose(text, yaml.SafeLoader)
        if not isinstance(root, yaml.SequenceNode):
            return text
        examples = [_fields(item) for item in root.value if isinstance(item, yaml.MappingNode)]
        statements = [squash(example.text) for example in version_files.examples(self.new)]
        answers = self._train_answers(set(statements))
        kept = ["\n" if character == "\n" else " " for character in text]
        for example, statement in zip(examples, statements, strict=True):
            expected = answers.get(statement)
            for name, node in example.items():
                if expected is None or not self._is_declared(name, node, expected):
                    span = slice(node.start_mark.index, node.end_mark.index)
                    kept[span] = text[span]
        return "".join(kept)

    def _undeclared_in_bank(self) -> Iterator[Sentence]:
        """The text of each example that is new, and is not a train case with its answer."""
        had = {
            example.to_line()
            for example in (*example_bank.examples(self.old), *version_files.examples(self.old))
        }
        bank = example_bank.examples(self.new)
        answers = self._train_answers({squash(example.text) for example in bank})
        lines = (line for line in BANK_LINE.finditer(self.new[BANK]) if line[0].strip())
        for example, line in zip(bank, lines, strict=True):
            expected = answers.get(squash(example.text))
            is_answer = self.examples_from_train or squash(example.output) == squash(expected or "")
            if example.to_line() not in had and not (expected is not None and is_answer):
                for sentence in sentences(BANK, _prose_in_json(line[0])):
                    yield replace(sentence, start=line.start() + sentence.start)

    def _train_answers(self, inputs: set[str]) -> dict[str, str]:
        """The expected answers of the train cases that are used as examples, by squashed statement."""
        answers = {}
        for source in self.sources():
            if not source.is_train:
                continue
            statement = squash(source.statement)
            if statement in inputs:
                answers[statement] = source.expected
        return answers

    def _is_declared(self, name: str, node: yaml.Node, expected: str) -> bool:
        """Whether this field of an example only repeats the train case that the example comes from."""
        if name == "output":
            return self.examples_from_train or _squashed(node) == squash(expected)
        return name == "input" or (name == "vars" and isinstance(node, yaml.MappingNode))

    def flag(
        self, guard: str, reason: str, path: str, span: tuple[int, int], *, in_old: bool = False
    ) -> None:
        """One finding for each guard and place is enough."""
        start, end = span
        for found in self.findings:
            is_alike = found.guard == guard and found.path == path and found.in_old == in_old
            if is_alike and found.start < end and start < found.end:
                return
        files = self.old if in_old else self.new
        text = files.get(path, "")[start:end]
        self.findings.append(Finding(guard, reason, path, start, end, trim(text, 300), in_old))


def _prose_in_json(text: str) -> str:
    """JSON with all but its string values blanked out. Each stands alone, as a sentence would."""
    kept = ["\n"] * len(text)
    for match in JSON_STRING.finditer(text):
        if not match["colon"]:
            kept[slice(*match.span("text"))] = match["text"].replace("\\n", " \n")
    return "".join(kept)


def _fields(mapping: yaml.MappingNode) -> dict[str, yaml.Node]:
    return {key.value: value for key, value in mapping.value}


def _squashed(node: yaml.Node) -> str:
    return squash(str(node.value))
