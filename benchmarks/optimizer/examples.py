"""The `examples` strategy: search for the set of worked examples that helps most. It needs no model."""

from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest

from agents import example_bank
from agents import files as version_files
from agents.files import Example
from agents.proposals.rewriter import NoIdea
from agents.proposals.screening import Idea
from benchmarks.evaluator.train_results import diagnose
from benchmarks.optimizer.round_input import RoundInput
from harness.text import count, fold

BATCH = 15
MOST_EXAMPLES = 30
MOST_CHARACTERS = 16_000
TRIES = 40
NO_EXAMPLES = (
    "No train case has an expected answer or a reply with full marks to show as an example. "
    "Set an optimizer model to rewrite the prompt instead."
)


class Search:
    def __init__(self, situation: RoundInput) -> None:
        self.rng = situation.rng
        self.present = version_files.examples(situation.files)
        cases = situation.train_cases if situation.is_sampled else situation.lessons
        by_input = {fold(lesson.text): lesson for lesson in cases if lesson.as_example}
        self.usable = list(by_input.values())
        self.most = max(len(self.present), MOST_EXAMPLES)
        if situation.decided_on_train:
            self.most = max(len(self.present), min(self.most, len(cases) // 2))

    def grow(self) -> tuple[list[Example], str]:
        """Add cases that lost points, in equal numbers for each answer so that none is favoured."""
        added = self._fresh(self.present, min(BATCH, self.most - len(self.present)))
        noun = "more train case" if self.present else "train case"
        change = f"Showing {count(len(added), noun)} with the right answer"
        if not added:
            return self.present, change
        return self._mixed(self.present + added), change

    def reorder(self) -> tuple[list[Example], str]:
        return self._mixed(self.present), "A model leans on the last examples that it read, so another order"

    def swap(self) -> tuple[list[Example], str]:
        kept = self.rng.sample(self.present, len(self.present) * 2 // 3)
        added = self._fresh(kept, len(self.present) - len(kept))
        return self._mixed(kept + added), f"Drawing {count(len(added), 'example')} afresh, lost cases first,"

    def prune(self) -> tuple[list[Example], str]:
        kept = self._mixed(self.present)[: len(self.present) * 2 // 3]
        return kept, f"Some examples may mislead, so keeping {len(kept)} of the {len(self.present)}"

    def _fresh(self, beside: list[Example], wanted: int) -> list[Example]:
        taken = {fold(example.text) for example in beside}
        pool = [lesson for lesson in self.usable if fold(lesson.text) not in taken]
        self.rng.shuffle(pool)
        pool.sort(key=lambda lesson: not (lesson.was_run and lesson.lost))
        room = MOST_CHARACTERS - sum(example.size for example in beside)
        chosen: list[Example] = []
        for example in self._in_turns([lesson.as_example for lesson in pool if lesson.as_example]):
            if len(chosen) < wanted and example.size <= room:
                chosen.append(example)
                room -= example.size
        return chosen

    def _mixed(self, examples: list[Example]) -> list[Example]:
        return self._in_turns(self.rng.sample(examples, len(examples)), shuffled=True)

    def _in_turns(self, examples: list[Example], *, shuffled: bool = False) -> list[Example]:
        """One of each answer, then a second of each, and so on."""
        by_answer = defaultdict(list)
        for example in examples:
            by_answer[fold(example.output)].append(example)
        ordered = []
        for padded in zip_longest(*by_answer.values()):
            turn = [example for example in padded if example]
            if shuffled:
                turn = self.rng.sample(turn, len(turn))
            ordered += turn
        return ordered


def suggest(situation: RoundInput) -> Idea:
    search = Search(situation)
    if not search.usable:
        raise NoIdea(NO_EXAMPLES, final=True)
    moves: list[Callable[[], tuple[list[Example], str]]] = [search.grow]
    if search.present:
        moves += [search.grow, search.reorder, search.swap, search.prune]
    for attempt in range(TRIES):
        move = moves[(situation.round_number - 1 + attempt) % len(moves)]
        chosen, change = move()
        files = version_files.with_examples(example_bank.without_bank(situation.files), chosen)
        if chosen != search.present and situation.is_new(files):
            cause = diagnose(situation.lessons) if situation.lessons else ""
            return Idea(f"{cause} {change} should help.".strip(), files)
    raise NoIdea("Every set of examples that the train cases allow has been tried.", final=True)
