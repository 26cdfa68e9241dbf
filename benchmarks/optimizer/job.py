"""The improvement job: rounds on the validation cases, then one meeting on the holdout."""

from django.utils.module_loading import import_string

from agents.example_bank import NEAREST
from agents.models import Version
from benchmarks.evaluator import target_revisions
from benchmarks.evaluator.job import baseline
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.optimizer import nearest_label
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.nearest_label import NearestLabel
from benchmarks.optimizer.records import AUTO, NothingProposed, OptimizeParams, Proposed, RoundStep
from benchmarks.optimizer.rounds import RoundLoop
from benchmarks.optimizer.savings import OTHER_MODEL
from benchmarks.optimizer.search import Search, starting_point
from benchmarks.optimizer.strategies import STRATEGIES
from benchmarks.verdicts import holdout
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work
from harness.llm import embeddings
from harness.llm.endpoints import resolve


def run(work: Work) -> Proposed | NothingProposed:
    params = OptimizeParams.read(work.params)
    series = target_revisions.settle(work, Series.objects.get(pk=params.series))
    parent = Version.objects.get(pk=params.version)
    loop: Search | RoundLoop
    if params.strategy == AUTO:
        first = starting_point(work, series, parent)
        loop = Search(work, first)
    else:
        if params.embedder:
            work.step("Try the embedder", lambda: _try_embedder(params), key="embedder")
        try:
            first = baseline(work, series, parent)
        except OverBudget as stop:
            return NothingProposed.because(
                f"{stop} The baseline is not complete, and the next job will go on from here."
            )
        loop = import_string(STRATEGIES[params.strategy].loop)(work, first)
    reason = loop.play_rounds()
    notes = list(loop.unavailable.values()) if isinstance(loop, Search) else []
    notes += _models_not_called(work)
    if loop.best == first:
        notes += _about_the_nearest_label(work, params, first, met_holdout=False)
        return NothingProposed.because(f"{reason} {_why_none(work, params, parent)}".strip(), notes or None)
    if isinstance(loop, Search):
        loop.complete_baseline()
    hypothesis = _hypothesis(work)
    result = holdout.challenge(work, first, loop.best.subject, hypothesis=hypothesis, margin=params.margin)
    notes += _about_the_nearest_label(work, params, loop.best, met_holdout=result.after is not None)
    return Proposed(stop_reason=reason, notes=notes or None, **vars(result))


def _hypothesis(work: Work) -> str:
    """Those of the kept rounds. Each choice of nearest examples replaces the one before."""
    kept = list(work.job.rounds.filter(outcome=Round.Outcome.KEPT))
    replaced = [record for record in kept if record.strategy == "nearest"][:-1]
    return "\n".join(record.hypothesis for record in kept if record not in replaced)


def _models_not_called(work: Work) -> list[str]:
    dropped = work.job.rounds.filter(strategy=OTHER_MODEL, outcome=Round.Outcome.ROLLED_BACK, standing={})
    return [
        f"{record.candidate.model} was not tested. {record.detail}" for record in dropped if record.candidate
    ]


def _try_embedder(params: OptimizeParams) -> RoundStep:
    """Before the baseline is paid for."""
    embeddings.ping(resolve(params.embedder or ""))
    return RoundStep()


def _why_none(work: Work, params: OptimizeParams, parent: Version) -> str:
    rounds = work.job.rounds
    if params.strategy == AUTO and not rounds.exists():
        return ""
    reason = f"No candidate scored higher than {parent}."
    if params.margin:
        reason = f"No candidate was both cheaper than {parent} and close enough to its score."
    blocked = rounds.filter(outcome=Round.Outcome.BLOCKED).count()
    if blocked:
        reason += f" The guards blocked {blocked}."
    last = rounds.last()
    if last and not rounds.exclude(outcome=Round.Outcome.NO_CANDIDATE).exists():
        reason += f" No round made one: {last.detail}"
    return reason


def _about_the_nearest_label(
    work: Work, params: OptimizeParams, best: Evaluation, *, met_holdout: bool
) -> list[str]:
    if not params.embedder:
        return []
    tried = work.job.rounds.exclude(evaluation=None).values("candidate")
    with_bank: Version | None = best.subject
    if not best.subject.nearest:
        with_bank = Version.objects.filter(pk__in=tried, files__has_key=NEAREST).last()
    if with_bank is None or not with_bank.nearest:
        return []

    def measure() -> NearestLabel:
        best.refresh_from_db()
        return nearest_label.measure(work, with_bank, best, met_holdout=met_holdout)

    found = NearestLabel.read(work.step("Try the nearest answer alone", measure, key="nearest-label"))
    note = found.note(str(best.subject))
    return [note] if note else []
