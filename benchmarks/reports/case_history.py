"""One case through all of its edits: what it has been, and what each version replied."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import F, Q

from benchmarks.cases.models import Case
from benchmarks.evaluator import keys, single_run, twins
from benchmarks.evaluator.models import Run, Series
from harness.stats.intervals import TINY
from harness.text import count, digest


@dataclass
class State:
    """A wording with its rubric. Rows that differ only in their tags or their split are one state."""

    case: Case
    # How it differs from the newest: "wording", "rubric" or "wording and rubric". Blank for the newest.
    difference: str


@dataclass
class Answer:
    """One reply, with its marks."""

    run: Run
    state: State
    series_id: int
    # None for one from an imported evaluation.
    version: int | None
    # Every version that it counts for, since one with the same files may have reused it.
    versions: set[int] = field(default_factory=set)

    @property
    def is_single(self) -> bool:
        """It was asked for on the case's page, and is in no evaluation."""
        return self.run.pk is None

    @property
    def shared_with(self) -> list[int]:
        return sorted(self.versions - {self.version}, reverse=True)

    @property
    def share(self) -> float | None:
        if self.run.score is None:
            return None
        return self.run.score / self.state.case.points


@dataclass(frozen=True)
class Outcome:
    """How the current version does on the case."""

    headline: str
    word: str = ""
    tone: str = ""
    # What the headline rests on.
    basis: str = ""


class CaseHistory:
    def __init__(self, any_row: Case) -> None:
        self.benchmark = any_row.benchmark
        self.agent = self.benchmark.agent
        self.rows = list(self.benchmark.all_cases.filter(key=any_row.key).order_by("-pk"))
        self.case = next((row for row in self.rows if row.removed_in is None), self.rows[0])
        self.states = self._states()
        self.jobs = single_run.jobs_of(self.agent, list(self.states))

    def _states(self) -> dict[int, State]:
        """By the id of each row."""
        newest = _parts(self.case)
        distinct: dict[tuple[str, ...], State] = {}
        states = {}
        for row in self.rows:
            parts = _parts(row)
            difference = " and ".join(name for name in parts if parts[name] != newest[name])
            states[row.pk] = distinct.setdefault(tuple(parts.values()), State(row, difference))
        return states

    @property
    def is_deleted(self) -> bool:
        return self.case.removed_in is not None

    @property
    def earlier_states(self) -> list[State]:
        return [state for pk, state in self.states.items() if state.difference and state.case.pk == pk]

    @property
    def earlier_splits(self) -> list[str]:
        return list(dict.fromkeys(row.split for row in self.rows if row.split != self.case.split))

    @cached_property
    def single_runs(self) -> list[Answer]:
        """Newest first."""
        found = single_run.finished(self.jobs)
        versions = self.agent.numbered.filter(pk__in={params.version for params, _ in found})
        numbers = dict(versions.values_list("pk", "number"))
        return [
            Answer(run, self.states[params.case], params.series, numbers[params.version])
            for params, run in reversed(found)
        ]

    @cached_property
    def _evaluated(self) -> list[Answer]:
        """Newest first, without those of candidates that were never approved."""
        runs: Any = Run.objects.filter(
            Q(evaluation__version=None) | Q(evaluation__version__number__isnull=False),
            case__in=list(self.states),
            state__in=[Run.State.SCORED, Run.State.FAILED],
        )
        runs = runs.annotate(version=F("evaluation__version__number"), series_id=F("evaluation__series"))
        return [
            Answer(run, self.states[run.case_id], run.series_id, run.version)
            for run in runs.order_by("-evaluation", "number")
        ]

    def answers(self) -> list[Answer]:
        """Each reply once, the newest version's first."""
        found = _once_each(self.single_runs + self._evaluated)
        return sorted(found, key=lambda answer: (-(answer.version or 0), bool(answer.state.difference)))

    def outcome(self) -> Outcome:
        key = self.case.key
        if self.is_deleted:
            return Outcome(f"{key} has been deleted")
        current = self.agent.current
        same_files = self.agent.versions.filter(pk__in=[current.pk, *twins.of(current)])
        numbers = set(same_files.values_list("number", flat=True))
        own = [answer for answer in self.single_runs + self._evaluated if answer.version in numbers]
        fitting = [answer for answer in own if not answer.state.difference]
        scored = [answer for answer in fitting if answer.share is not None]
        if fitting and not scored:
            return Outcome(f"{current} has no score on {key}: its runs ended in errors")
        if own and not fitting:
            return Outcome(f"{current} has not been run on {key} since the case was changed")
        usual = Series.objects.filter(pk__in={answer.series_id for answer in scored}, imposes_model=False)
        setups = {series.pk: series for series in usual}
        scored = [answer for answer in scored if answer.series_id in setups]
        if not scored:
            return Outcome(f"{current} has not been run on {key} yet")
        newest = setups[max(scored, key=lambda answer: answer.run.trace_id or 0).series_id]
        alike = [answer for answer in scored if _setup(setups[answer.series_id]) == _setup(newest)]
        counted = _once_each(alike)
        word, tone, headline = _in_words(key, [answer.share or 0 for answer in counted])
        return Outcome(f"{current} {headline}", word, tone, self._basis(counted, newest))

    def _basis(self, counted: list[Answer], series: Series) -> str:
        current = self.agent.current
        basis = f"{current} is the current version. This rests on {count(len(counted), 'scored run')}"
        singles = sum(answer.is_single for answer in counted)
        if singles:
            basis += f", {singles:,} started on this page"
        model = series.target.model_of(current)
        if model != current.model:
            basis += f", from before its model was changed to {current.model}"
        return f"{basis}."


def _parts(case: Case) -> dict[str, str]:
    rubric_files = {path: data for path, data in case.attachments.items() if path.startswith("rubric/")}
    return {"wording": keys.reply_key("", case), "rubric": digest([case.rubric_json, rubric_files])}


def _setup(series: Series) -> dict[str, Any]:
    """The model, the judge and the tools, whatever happened to the other cases."""
    return series.identity_with({"revision": 0})


def _once_each(answers: list[Answer]) -> list[Answer]:
    """A reply that several evaluations share keeps the marks that say most about the case as it stands."""
    by_reply = defaultdict(list)
    for position, answer in enumerate(answers):
        by_reply[answer.run.trace_id or -position].append(answer)
    kept = []
    for copies in by_reply.values():
        best = max(copies, key=_relevance)
        best.versions |= {copy.version for copy in copies if copy.version}
        kept.append(best)
    return kept


def _relevance(answer: Answer) -> tuple[bool, bool, int]:
    return not answer.state.difference, answer.share is not None, answer.version or 0


def _in_words(key: str, shares: list[float]) -> tuple[str, str, str]:
    """A badge, its tone, and the rest of a sentence that starts with the version."""
    right = sum(share >= 1 - TINY for share in shares)
    if right == len(shares):
        return "right", "good", f"gets {key} right"
    if right:
        return "unsteady", "warn", f"gets {key} right in {right:,} of {len(shares):,} runs"
    if not any(shares):
        return "wrong", "bad", f"gets {key} wrong"
    percent = min(99, round(100 * sum(shares) / len(shares)))
    return "partly wrong", "warn", f"gets {percent}% of the points for {key}"
