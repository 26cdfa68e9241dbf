"""The strategies of a search for the cheapest version that is as good."""

from dataclasses import replace

from agents import example_bank
from agents import files as version_files
from agents.files import Files
from agents.models import Version
from agents.proposals.rewriter import NoIdea, Rewriter
from agents.proposals.screening import Idea
from benchmarks.optimizer.goals import TOO_LOW
from benchmarks.optimizer.records import OptimizeParams
from benchmarks.optimizer.round_input import RoundInput
from benchmarks.optimizer.strategies import Examples, Rewrite, Strategy
from harness import excerpts
from harness.jobs.work import Work
from harness.text import count, fold

OTHER_MODEL = "other model"
MOST_MODELS = 10
# In tokens. A rewrite of a shorter prompt would cost more than it could save.
WORTH_SHORTENING = 40


class FewerExamples(Examples):
    origin: str = Version.Origin.SEARCH
    studies_runs = False
    per_round = 2

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        # What lost too much will not do better with a shorter prompt or a smaller model.
        too_few = set(work.job.rounds.filter(detail__endswith=TOO_LOW).values_list("hypothesis", flat=True))
        tries = _with_fewer_examples(given.files)
        for change, files in tries:
            hypothesis = f"{change} should cost less and do as well."
            if given.is_new(files) and hypothesis not in too_few:
                return given.screened(Idea(hypothesis, files), self.origin, work, parent)
        if tries:
            raise NoIdea("There is no smaller number of examples left to try.", final=True)
        raise NoIdea("It has no examples left to do without.", final=True)


def _with_fewer_examples(files: Files) -> list[tuple[str, Files]]:
    """None at all, half of them, and then three quarters."""
    nearest = example_bank.settings(files)
    fixed = version_files.examples(files)
    number = nearest.count if nearest else len(fixed)
    if not number:
        return []
    tries = [("No examples at all", version_files.with_examples(example_bank.without_bank(files), []))]
    for fewer in filter(None, [number // 2, number * 3 // 4]):
        change = f"{count(fewer, 'example')} in place of {number}"
        if nearest:
            tries.append((change, example_bank.with_settings(files, replace(nearest, count=fewer))))
        else:
            tries.append((change, version_files.with_examples(files, _keeping_each_answer(fixed, fewer))))
    return tries


def _keeping_each_answer(examples: list[example_bank.Example], wanted: int) -> list[example_bank.Example]:
    """The first of each answer is the last to go. Their order stays."""
    answers = [fold(example.output) for example in examples]
    ranked = sorted(range(len(examples)), key=lambda position: answers[:position].count(answers[position]))
    return [examples[position] for position in sorted(ranked[:wanted])]


class OtherModel(Examples):
    origin: str = Version.Origin.SEARCH
    studies_runs = False
    per_round = MOST_MODELS

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        models = OptimizeParams.read(work.params).models or []
        present = version_files.model(given.files) or parent.model
        if present in models:
            models = models[: models.index(present)]
        # One that failed with the whole prompt and all the examples is not tried again with less.
        if given.round_number == 1:
            for model in models:
                files = version_files.with_model(given.files, model)
                if given.is_new(files):
                    idea = Idea(f"{model} should cost less and do as well.", files)
                    return given.screened(idea, self.origin, work, parent)
        raise NoIdea("There is no other model left to try.", final=True)


class ShorterPrompt(Rewrite):
    studies_runs = False

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        prompts = {"": given.files.get(version_files.PROMPT, "")} | version_files.named_prompts(given.files)
        focus = max(prompts, key=lambda name: len(prompts[name]))
        if excerpts.tokens(prompts[focus]) < WORTH_SHORTENING:
            raise NoIdea("The prompt is too short to save much on.", final=True)
        material = {"shorten": "To about half of its length.", "already_tried": given.failed_ideas}
        return Rewriter(work, parent, given.files, given.is_new, focus, given.shared, given.margin).rewrite(
            material
        )


SAVINGS: dict[str, Strategy] = {
    "fewer examples": FewerExamples(),
    OTHER_MODEL: OtherModel(),
    "shorter prompt": ShorterPrompt(),
}
