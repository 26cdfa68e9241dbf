"""Signs that an evaluation did not measure what its user meant it to."""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from agents import files as version_files
from agents import variables
from agents.models import Proposal
from agents.proposals.guards.patterns.drafts import VARIABLE as IN_BRACES
from agents.runtime import prompt
from agents.tool_specs import name_of
from benchmarks.evaluator import case_variables, crashes
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.reports import misfits
from benchmarks.verdicts.models import Challenge
from harness.jobs.models import Job
from harness.llm.gateway import MORE_TOKENS
from harness.prepared import prepared
from harness.text import as_text, count

# How many other evaluations, and how many cases of each, are read in the search for the same replies.
MOST_COMPARED = 5
MOST_CASES = 1000
FEWEST_ALIKE = 2


def about(evaluation: Evaluation, other: Evaluation | None = None, *, with_misfit: bool = True) -> list[str]:
    """`other` is what it is being compared with. Without one, the newest of its series are looked at."""
    if evaluation.version is None:
        return []
    found = [
        _unfilled(evaluation),
        _not_variables(evaluation),
        _unused(evaluation),
        _crashed(evaluation),
        _out_of_tokens(evaluation),
        _adapted(evaluation),
        _same_replies(evaluation, other),
        str(misfits.of(evaluation) or "") if with_misfit else "",
    ]
    return [warning for warning in found if warning]


def about_pair(before: Evaluation, after: Evaluation, *, back_to_back: bool = False) -> list[str]:
    apart = "" if back_to_back else _measured_apart(before, after)
    found = [
        _crashed(before),
        apart,
        _about_models(before, after),
        _both_zero(before, after),
        *about(after, before),
    ]
    return [warning for warning in found if warning]


def about_proposal(proposal: Proposal) -> list[str]:
    challenge = Challenge.last_with_a_result(proposal)
    if challenge and challenge.before and challenge.after:
        return notes_of(challenge.job) + about_pair(challenge.before, challenge.after)
    return []


def about_job(job: Job) -> list[str]:
    """For an improvement job, by its proposal, or else its last candidate."""
    notes = notes_of(job)
    challenge = Challenge.objects.filter(job=job).last()
    if challenge and challenge.before and challenge.after:
        return notes + about_pair(challenge.before, challenge.after)
    last = job.rounds.exclude(evaluation=None).last()
    if last and last.evaluation:
        return notes + about(last.evaluation)
    return notes


def notes_of(job: Job | None) -> list[str]:
    """What a search found out beside its result."""
    if job is None:
        return []
    return list(job.row().values_list("result", flat=True).get().get("notes", []))


def _measured_apart(before: Evaluation, after: Evaluation) -> str:
    """Without a revision, a change to the app's data or behind its URL would pass for the version's doing."""
    target = before.series.target.target
    if not target or target.get("revision"):
        return ""
    jobs = [set(side.runs.values_list("trace__job", flat=True).distinct()) for side in (before, after)]
    if jobs[0] <= jobs[1]:
        return ""
    return (
        f"{before.subject} was measured in another job, and your code does not say which build it is (in “revision”). "
        "If its data, its model or a service behind it changed in between, the difference may come from that."
    )


def _both_zero(before: Evaluation, after: Evaluation) -> str:
    if before.score == 0 and after.score == 0:
        return "Both sides score 0 on every case, so their tie says nothing."
    return ""


def _about_models(before: Evaluation, after: Evaluation) -> str:
    if before.model == after.model:
        return ""
    if before.series.judge_model and before.series.judge_model in (before.model, after.model):
        return f"The judge is {before.series.judge_model}, one of the two models, and may flatter its own replies."
    if not before.series.target.target:
        return ""
    old = _replies(before)
    new = _replies(after)
    shared = old.keys() & new.keys()
    if len(shared) < FEWEST_ALIKE or any(old[case] != new[case] for case in shared):
        return ""
    return (
        f"The target gave the same replies with {after.model} on all {len(shared):,} cases compared. "
        'Check that it calls case["model"], or this compares one model with itself.'
    )


def _not_variables(evaluation: Evaluation) -> str:
    """Such as {{name|upper}}, which looks as if it would be filled."""
    files = evaluation.subject.files
    texts = [
        text
        for path, text in files.items()
        if version_files.is_prompt(path) or path == version_files.MESSAGE_TEMPLATE
    ]
    odd = [
        match[0] for text in texts for match in IN_BRACES.finditer(text) if not variables.names_in(match[0])
    ]
    if not odd or not evaluation.series.cases().exclude(vars={}).exists():
        return ""
    return f"{evaluation.subject.agent.hide(odd[0])} is not a plain variable, so the agent gets it as it is written."


def _unfilled(evaluation: Evaluation) -> str:
    names = case_variables.unfilled(evaluation.subject, evaluation.series.cases())
    if not evaluation.series.target.target:
        names = [name for name in names if name in prompt.needed_variables(evaluation.subject.files)]
    if not names:
        return ""
    return f"No case has a value for {variables.braced(*names)}, so the agent gets that unfilled."


def _unused(evaluation: Evaluation) -> str:
    """What the cases hold that Ratchet's own loop has no use for. A target is handed all of it."""
    if evaluation.series.target.target:
        return ""
    version = evaluation.subject
    used = variables.keys_for(*prompt.needed_variables(version.files))
    specs = [name_of(spec) for spec in version_files.tools(version.files)]
    offered = {*evaluation.series.tools, *specs, *version.agent.mcp_tools}
    cases = evaluation.series.cases().exclude(vars={}, tool_results=[])
    unused: set[str] = set()
    for text, values, results in cases.values_list("input", "vars", "tool_results")[:MOST_CASES]:
        # Without an input or a template, the variables are the message.
        if text.strip() or version_files.MESSAGE_TEMPLATE in version.files:
            unused.update(
                variables.braced(name)
                for name in values
                if name not in used and as_text(values[name]) not in text
            )
        unused.update(f"the results for {entry['name']}" for entry in results if entry["name"] not in offered)
    if not unused:
        return ""
    return f"The cases have {', '.join(sorted(unused)[:10])}, which {version} does not use."


def _crashed(evaluation: Evaluation) -> str:
    if not evaluation.series.target.target:
        return ""
    crashed = crashes.of(evaluation)
    first = crashed.first()
    if first is None:
        return ""
    runs = count(crashed.count(), "run")
    cause = first.error.partition("\n")[0].removeprefix("The target crashed: ")
    return (
        f"With {evaluation.subject}, your code crashed in {runs}. A crash scores 0. The first error: {cause}"
    )


def _out_of_tokens(evaluation: Evaluation) -> str:
    errors = [error for (error,) in _errors_asking_for_tokens(evaluation.pk)]
    if not errors:
        return ""
    return f"{count(len(errors), 'run')} gave no answer, and scored 0. {errors[0]}"


@prepared
def _errors_asking_for_tokens(evaluation_id: int) -> QuerySet[Any, Any]:
    empty = Run.objects.filter(evaluation=evaluation_id, state=Run.State.SCORED, error__contains=MORE_TOKENS)
    return empty.order_by("pk").values_list("error")


def _adapted(evaluation: Evaluation) -> str:
    """Every call to a model gets the same changes, so a few tell of them all."""
    notes = _first_notes(evaluation.pk)
    return " ".join(dict.fromkeys(line for (note,) in notes for line in note.splitlines()))


@prepared
def _first_notes(evaluation_id: int) -> QuerySet[Any, Any]:
    answered = Run.objects.filter(evaluation=evaluation_id).exclude(trace=None)
    return answered.values_list("trace__notes")[:MOST_COMPARED]


def _same_replies(evaluation: Evaluation, other: Evaluation | None) -> str:
    """Nothing if some version did change the replies, since two versions of a classifier often tie."""
    if not evaluation.series.target.target:
        return ""
    others = evaluation.series.evaluations.exclude(version__digest=evaluation.subject.digest).exclude(
        version=None
    )
    ours = _replies(evaluation)
    alike = {}
    for candidate in others.order_by("-pk")[:MOST_COMPARED]:
        theirs = _replies(candidate)
        shared = ours.keys() & theirs.keys()
        if any(ours[case] != theirs[case] for case in shared):
            return ""
        if len(shared) >= FEWEST_ALIKE:
            alike[candidate] = len(shared)
    twin = other or next(iter(alike), None)
    if twin is None or twin not in alike or twin.model != evaluation.model:
        return ""
    name = twin.subject if twin.subject.number else "a candidate"
    if version_files.differ_only_in_examples(twin.subject.files, evaluation.subject.files):
        return (
            f"The target gave the same replies with other examples on all {alike[twin]:,} cases compared, so it "
            'probably ignores them. Have it send case["examples"] as chat turns.'
        )
    return (
        f"The target gave {evaluation.subject} the same replies as {name} on all {alike[twin]:,} cases compared, "
        'so it probably ignores the prompt that Ratchet sends. Have it use case["prompt"] and case["prompts"].'
    )


def _replies(evaluation: Evaluation) -> dict[int, set[str]]:
    answered = evaluation.runs.filter(state=Run.State.SCORED, trace__finish_reason="stop").order_by("case_id")
    replies = defaultdict(set)
    for case, reply in answered.values_list("case_id", "trace__reply")[
        : MOST_CASES * evaluation.runs_per_case
    ]:
        replies[case].add(reply)
    return replies
