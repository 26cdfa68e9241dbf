"""Turn poor live replies into benchmark cases, and give those their right answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet

from agents.live.requests import earlier_turns, recorded_results
from agents.models import Agent, Reply
from agents.models.agent import check_name
from agents.proposals import learned
from agents.runtime.prompt import all_variables
from agents.variables import keys_for
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft, is_private
from benchmarks.cases.models import Benchmark, Case, CaseSource
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.cases.splits import TRAIN
from harness.errors import RatchetError
from harness.names import current_name
from harness.text import count

# A benchmark of their own, so that each new case does not start a new revision of the main one.
BENCHMARK = "from-live"
STANDARD = "The reply answers this specific message directly, completely and with concrete steps."
AGREES = "The reply agrees with the reference, and leaves out nothing that matters in it."
MOST_AT_ONCE = 1000
POINTS = 10


@dataclass
class Made:
    benchmark: Benchmark
    added: int = 0
    duplicates: int = 0
    # Why each of the other replies cannot be a case.
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [f"Added {count(self.added, 'case')} to {self.benchmark.name}."]
        if self.duplicates:
            parts.append(f"Dropped {count(self.duplicates, 'duplicate')}.")
        if self.problems:
            parts.append(
                f"{count(len(self.problems), 'reply', 'replies')} cannot be a case. {self.problems[0]}"
            )
        return " ".join(parts)


@transaction.atomic
def from_reply(reply: Reply, name: str = BENCHMARK) -> Case:
    made = from_replies(reply.agent, [reply], name)
    if made.problems:
        raise RatchetError(made.problems[0])
    fingerprints = _fingerprints(_draft(reply, set(), POINTS))
    return made.benchmark.cases().filter(fingerprint__in=fingerprints).earliest("pk")


@transaction.atomic
def from_replies(agent: Agent, replies: Sequence[Reply], name: str) -> Made:
    check_name(name)
    agent.lock()
    benchmark, _ = agent.benchmarks.get_or_create(name=current_name(agent.benchmarks.all(), name))
    made = Made(benchmark)
    read_by_rewriters = learned.by_any_rewriter(agent)
    taken = set(benchmark.cases().values_list("fingerprint", flat=True))
    points = _usual_points(benchmark)
    drafts = []
    sources = []
    for reply in replies:
        draft = _draft(reply, read_by_rewriters, points)
        try:
            draft.validate()
        except RatchetError as error:
            made.problems.append(str(error))
            continue
        if taken & _fingerprints(draft):
            made.duplicates += 1
            continue
        taken |= _fingerprints(draft)
        drafts.append(draft)
        sources.append(CaseSource(benchmark=benchmark, fingerprint=draft.fingerprint, reply=reply))
    made.added = len(revisions.revise(benchmark, drafts))
    CaseSource.objects.bulk_create(sources, ignore_conflicts=True, batch_size=200)
    return made


def _usual_points(benchmark: Benchmark) -> float:
    """So that a case from a reply weighs as much as the others there."""
    tally = benchmark.cases().values_list("points").annotate(cases=Count("pk"))
    commonest = tally.order_by("-cases", "points").first()
    if commonest is None or benchmark.name == BENCHMARK:
        return POINTS
    return float(commonest[0])


def _fingerprints(draft: Draft) -> set[str]:
    """The same request with other tool results, or with none, is a duplicate."""
    return {draft.fingerprint, replace(draft, tool_results=[]).fingerprint}


def _draft(reply: Reply, read_by_rewriters: set[str], points: float) -> Draft:
    """What a rewriter has learned from goes in train, where it proves nothing."""
    scores = list(reply.scores.all())
    text = STANDARD
    if scores:
        text += f" It avoids this weakness of an earlier reply: {scores[-1].rationale}"
    keys = {learned.key_of_conversation(reply.conversation.key), learned.key_of(reply.message)}
    return Draft(
        reply.message,
        Rubric(criteria=[Criterion(text, points)]),
        earlier_turns(reply),
        tags=["live"],
        split=TRAIN if keys & read_by_rewriters else "",
        vars=_variables(reply),
        tool_results=recorded_results(reply),
    )


def _variables(reply: Reply) -> dict[str, Any]:
    """A client's metadata may also hold such things as a request's id. Only a target could have a use for those."""
    named = keys_for(*all_variables((reply.version or reply.agent.current).files))
    wanted = [name for name in reply.vars if name in named or reply.agent.target]
    return {name: reply.vars[name] for name in wanted if not is_private(name)}


def reply_behind(case: Case) -> Reply | None:
    source = case.benchmark.sources.filter(fingerprint=case.fingerprint).first()
    return source.reply if source else None


def unanswered(benchmark: Benchmark) -> QuerySet[Case]:
    """The cases made from replies that have no right answer yet."""
    return benchmark.cases().filter(expected="", fingerprint__in=benchmark.sources.values("fingerprint"))


@transaction.atomic
def give_answers(benchmark: Benchmark, answers: Mapping[str, str], *, is_exact: bool) -> list[str]:
    """By case key, in one revision. Return the keys of those that someone else has answered or deleted meanwhile."""
    benchmark.refresh_from_db(from_queryset=Benchmark.objects.select_for_update())
    cases = list(benchmark.cases().filter(key__in=answers))
    open_cases = [case for case in cases if not case.expected]
    drafts = [_answered(case.draft(), answers[case.key], is_exact) for case in open_cases]
    revisions.revise(benchmark, drafts, open_cases)
    as_wanted = {case.key for case in cases if case.expected in ("", answers[case.key])}
    return [key for key in answers if key not in as_wanted]


def _answered(draft: Draft, answer: str, is_exact: bool) -> Draft:
    """The answer replaces the criterion that the case was made with, and leaves whatever a person has added."""
    rubric = draft.rubric
    added = [criterion for criterion in rubric.criteria if not criterion.text.startswith(STANDARD)]
    points = sum(criterion.points for criterion in rubric.criteria if criterion not in added) or POINTS
    if is_exact:
        check = replace(Rubric.expecting(answer).checks[0], points=points)
        return replace(draft, rubric=Rubric([check, *rubric.checks], added))
    return replace(draft, rubric=Rubric(rubric.checks, [Criterion(AGREES, points, reference=answer), *added]))
