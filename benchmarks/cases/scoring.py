"""Give a benchmark the user's own scorer, take it away, or check its answers in another way."""

from dataclasses import replace

from django.db import transaction

from agents.models import Agent
from benchmarks.cases import answers, revisions
from benchmarks.cases.models import Benchmark
from harness.errors import RatchetError
from harness.programs.program import Program
from harness.text import count


def as_scorer(typed: Program, agent: Agent) -> Program:
    """Unless it names its own, a function runs in the interpreter of the agent's target."""
    target = agent.target_program
    if target and target.is_on and not (typed.python or typed.is_url):
        typed = replace(typed, python=target.python)
    return typed.as_function()


def describe(benchmark: Benchmark) -> str:
    program = benchmark.scorer_program
    scored = f"is scored by {program.label}" if program else "has no scorer"
    return f"{benchmark.name} {scored}. The next evaluation of a version marks its stored replies again."


@transaction.atomic
def set_scorer(benchmark: Benchmark, program: Program | None, actor: str) -> None:
    """A first scorer is put into every case's rubric. A later one takes over the cases that use the first."""
    benchmark.refresh_from_db(from_queryset=Benchmark.objects.select_for_update())
    cases = benchmark.cases()
    if program is None:
        old = list(cases.filter(needs_scorer=True))
        new = [replace(case.draft(), rubric=case.rubric.without_scorer()) for case in old]
    else:
        old = [] if benchmark.scorer else list(cases.filter(needs_scorer=False))
        new = [replace(case.draft(), rubric=case.rubric.with_scorer()) for case in old]
    for draft in new:
        if not draft.rubric.items:
            raise RatchetError(
                f"Without a scorer, nothing would mark {draft.key}. Give it an expected answer first."
            )
    revisions.revise(benchmark, new, old)
    if benchmark.scorer_program == program:
        return
    benchmark.scorer = program or {}
    benchmark.save(update_fields=["scorer"])
    if program:
        benchmark.log("set a scorer", actor, f"{program.label} on {benchmark.name}")
    else:
        benchmark.log("removed a scorer", actor, benchmark.name)


@transaction.atomic
def set_match(benchmark: Benchmark, match: str, actor: str) -> str:
    """Check every expected answer that can be in this way. Return what happened, in words."""
    if match not in answers.MATCHES:
        raise RatchetError(f"Match by one of: {', '.join(answers.MATCHES)}.")
    benchmark.refresh_from_db(from_queryset=Benchmark.objects.select_for_update())
    old = []
    new = []
    unfit = []
    cases = list(benchmark.cases().exclude(expected=""))
    for case in cases:
        try:
            draft = replace(case.draft(), rubric=answers.rematched(case.rubric, match, case.input))
            draft.validate()
        except RatchetError as reason:
            unfit.append(f"{case.key}: {reason}")
            continue
        if draft.rubric != case.rubric:
            old.append(case)
            new.append(draft)
    if len(unfit) == len(cases):
        raise RatchetError(
            " ".join([f"No case of {benchmark.name} has an answer to match by {match}.", *unfit[:1]])
        )
    revisions.revise(benchmark, new, old)
    done = f"Changed {count(len(new), 'case')} of {benchmark.name} to match by {match}."
    if new:
        benchmark.log("changed the checks", actor, done)
    if unfit:
        done += f" {count(len(unfit), 'keeps its', 'keep their')} check. The first is {unfit[0]}"
    return done
