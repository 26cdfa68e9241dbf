"""The `nearest` strategy: a bank of train cases, of which each message gets the closest. It needs only an embedder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import fmean

import numpy as np

from agents import example_bank
from agents import files as version_files
from agents.caps import DayIsSpent
from agents.example_bank import ORDERS, Example, Settings
from agents.export_secrets import Secrets
from agents.models import Version
from agents.proposals.guards.patterns.secrets import SECRET
from agents.proposals.rewriter import NoIdea
from agents.proposals.screening import Idea
from agents.runtime import bank_index
from benchmarks.optimizer.examples import MOST_CHARACTERS, NO_EXAMPLES
from benchmarks.optimizer.records import OptimizeParams
from benchmarks.optimizer.round_input import RoundInput
from harness.errors import RatchetError
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work
from harness.llm import embeddings
from harness.llm.embeddings import Vectors, default_embedder
from harness.llm.endpoints import resolve
from harness.text import count, digest, fold

COUNTS = (1, 2, 3, 5, 8, 12)
# Far apart at first, to learn soon whether this model does better with few examples or with many.
FIRST_COUNTS = (3, 1, 8, 5, 2, 12)
FIRST_ROUND = 4
AGREEING_COUNT = 8
LONGEST_EXAMPLE = MOST_CHARACTERS // 2
FIXED_WITH_LABELS = 24
FIXED_WITHOUT = 8
MOST_COMPARED = 1000


class NoEmbedder(NoIdea):
    def __init__(self, cause: Exception) -> None:
        super().__init__(f"Nearest examples were not tried, for want of an embedder. {cause}", final=True)


def suggest(given: RoundInput, work: Work, parent: Version) -> Idea:
    bank, remarks = _bank(given, parent)
    if not bank:
        raise NoIdea(NO_EXAMPLES, final=True)
    embedder = OptimizeParams.read(work.params).embedder or default_embedder()
    files = example_bank.with_bank(given.files, bank)
    try:
        endpoint = resolve(embedder)
        embeddings.ping(endpoint)  # The bank's vectors may all be stored, and each run will still need it.
        index = bank_index.of(parent.agent, files, endpoint, work)
    except (OverBudget, DayIsSpent):
        raise
    except RatchetError as error:
        raise NoEmbedder(error) from None
    files = version_files.with_examples(files, _fixed_set(given, index))
    for settings in _settings_to_try(example_bank.settings(given.files), embedder, index):
        candidate = example_bank.with_settings(files, settings)
        if candidate != given.files and given.is_new(candidate):
            hypothesis = f"From a bank of {len(bank):,}, sending each message {settings} should help."
            return Idea(f"{hypothesis} {remarks}".strip(), candidate)
    raise NoIdea(
        "Every number and order of nearest examples that looks promising has been tried.", final=True
    )


def _bank(given: RoundInput, parent: Version) -> tuple[list[Example], str]:
    """The examples, and what a person should know of how they were chosen."""
    train = given.train
    assert train
    cases = sorted(given.train_cases, key=lambda lesson: digest(lesson.text))
    if given.decided_on_train:
        cases = cases[: len(cases) // 2]  # The others must be left to decide.
    had = [*version_files.examples(given.files), *example_bank.examples(given.files)]
    answered = {fold(example.text): example for example in had}
    # A case with no expected answer keeps the good reply that an earlier search found for it.
    offered = [lesson.as_example or answered.get(fold(lesson.text)) for lesson in cases]
    # A person's own examples stay. One from a case that has since been changed or removed does not.
    own = [example for example in had if not train.has_been_a_case(example.text)]
    secrets = Secrets(parent.agent)
    bank: dict[str, Example] = {}
    room = example_bank.MOST_CHARACTERS // 2
    for example in [*own, *filter(None, offered)]:
        line = example.to_line()
        is_private = train.is_held_out(example.text) or SECRET.search(line) or secrets.found_in(line.encode())
        fits = (
            example.size <= LONGEST_EXAMPLE and len(line) <= room and len(bank) < example_bank.MOST_EXAMPLES
        )
        if fits and not is_private and example.text.strip() and fold(example.text) not in bank:
            bank[fold(example.text)] = example
            room -= len(line)
    missing = sum(fold(lesson.text) not in bank for lesson in given.train_cases)
    in_both = bank.keys() & answered.keys()
    replaced = sum(bank[text].output != answered[text].output for text in in_both)
    return list(bank.values()), _remarks(missing, replaced)


def _remarks(missing: int, replaced: int) -> str:
    remarks = []
    if missing:
        remarks.append(f"{count(missing, 'train case is', 'train cases are')} not in the bank.")
    if replaced:
        remarks.append(
            f"In {count(replaced, 'example')}, the train case's answer replaces the one that was there. "
            "To keep a correction, make it in the case."
        )
    return " ".join(remarks)


def _settings_to_try(present: Settings | None, embedder: str, index: bank_index.Index) -> list[Settings]:
    usual_size = fmean(example.size for example in index.examples)
    most = int(min(len(index.examples), max(1, MOST_CHARACTERS // usual_size)))
    if present:
        return _next_to(replace(present, embedder=embedder), most, index.has_labels)
    tries = [Settings(embedder, number) for number in FIRST_COUNTS if number <= most]
    if index.has_labels and most > 1:
        # A weak model follows examples only if they agree. A strong one learns more from those that differ.
        tries.insert(FIRST_ROUND - 1, Settings(embedder, min(most, AGREEING_COUNT), agreeing=True))
    return tries


def _next_to(present: Settings, most: int, has_labels: bool) -> list[Settings]:
    """The same settings on today's cases, and then those that differ in one thing."""
    fewer = [number for number in reversed(COUNTS) if number < present.count]
    more = [number for number in COUNTS if present.count < number <= most]
    by_count = []
    for pair in zip_longest(fewer[:2], more[:2]):
        by_count += [replace(present, count=number) for number in pair if number]
    if present.count == 1:
        return [present, *by_count]
    others = [replace(present, order=ORDERS[1 - ORDERS.index(present.order)])]
    if has_labels:
        others.append(replace(present, agreeing=not present.agreeing))
    if present.agreeing:
        return [present, *by_count, *others]  # Among examples with one answer, the order matters least.
    return [present, *others, *by_count]


def _fixed_set(given: RoundInput, index: bank_index.Index) -> list[Example]:
    """For a caller that sends no message: the version's own examples, and then those that best stand for the rest."""
    assert given.train
    in_bank = {example.to_line() for example in index.examples}
    chosen = [
        example
        for example in version_files.examples(given.files)
        if example.to_line() in in_bank or not given.train.has_been_a_case(example.text)
    ]
    by_answer = defaultdict(list)
    for position, example in enumerate(index.examples):
        by_answer[fold(example.output)].append(position)
    groups = [list(range(len(index.examples)))]
    wanted = FIXED_WITHOUT
    if index.has_labels:
        groups = sorted(by_answer.values(), key=len, reverse=True)[:FIXED_WITH_LABELS]
        wanted = min(FIXED_WITH_LABELS, 3 * len(groups))
    ranked = [_most_typical(group, index.vectors, -(-wanted // len(groups))) for group in groups]
    room = MOST_CHARACTERS - sum(example.size for example in chosen)
    for turn in zip_longest(*ranked):
        for example in [index.examples[position] for position in turn if position is not None]:
            if len(chosen) < wanted and example.size <= room and example not in chosen:
                chosen.append(example)
                room -= example.size
    return chosen


def _most_typical(positions: Sequence[int], vectors: Vectors, wanted: int) -> list[int]:
    """Each next one is the example that brings the others closest to one that has been chosen."""
    positions = positions[:MOST_COMPARED]
    closeness = vectors[positions] @ vectors[positions].T
    covered = np.full(len(positions), -1, np.float32)
    chosen: list[int] = []
    for _ in range(min(wanted, len(positions))):
        cover = np.maximum(closeness, covered).sum(axis=1)
        cover[chosen] = -np.inf
        chosen.append(int(cover.argmax()))
        covered = np.maximum(covered, closeness[chosen[-1]])
    return [positions[place] for place in chosen]
