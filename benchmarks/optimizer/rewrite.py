"""The `rewrite` strategy: the optimizer model edits the prompt, skills and safe settings."""

from collections import Counter
from typing import Any

from agents import files as version_files
from agents.files import PROMPT
from agents.models import Trace, Version
from agents.proposals.rewriter import NoIdea, Rewriter, room_for_evidence
from agents.proposals.screening import Idea
from agents.skill_calls import Pinned
from benchmarks.evaluator.train_results import Lesson
from benchmarks.optimizer import evidence
from benchmarks.optimizer.failures import Failures
from benchmarks.optimizer.round_input import RoundInput
from harness.jobs.work import Work
from harness.text import trim

LOST_SHOWN = 10
WON_SHOWN = 3
# With less room than this for each case, fewer cases are shown.
FEWEST_TOKENS = 250
LONGEST_IDEA = 300


def suggest(situation: RoundInput, work: Work, parent: Version) -> Idea:
    failures = Failures(situation.rng.sample(situation.lessons, len(situation.lessons)))
    if not failures.lost:
        raise NoIdea(
            "No train case was wrong, so there is nothing to learn from. Add harder cases.", final=True
        )
    totals = failures.totals()
    room = room_for_evidence(Pinned.read(work.params).optimizer_model) - evidence.size(totals)
    most = max(2, room // FEWEST_TOKENS)
    won = [lesson for lesson in failures.studied if not lesson.lost][: min(WON_SHOWN, most // 4)]
    lost = failures.covering(min(LOST_SHOWN, most - len(won)))
    traces = Trace.objects.in_bulk([lesson.trace_id for lesson in lost + won])
    focus = ""
    if parent.agent.target:
        focus = _prompt_in_turn(
            situation, [traces[lesson.trace_id] for lesson in lost if lesson.trace_id in traces]
        )
    shown = _evidence(lost + won, traces, focus, room)
    material = {
        "totals": totals,
        "evidence": shown,
        "already_tried": [trim(idea, LONGEST_IDEA) for idea in situation.failed_ideas],
    }
    shared = situation.shared.plus(_feedback_in(shown))
    return Rewriter(work, parent, situation.files, situation.is_new, focus, shared).rewrite(material)


def _evidence(chosen: list[Lesson], traces: dict[int, Trace], focus: str, room: int) -> list[dict[str, Any]]:
    """What a short case leaves of its share goes to those after it."""
    shown: list[dict[str, Any]] = []
    for lesson in chosen:
        share = room // (len(chosen) - len(shown))
        if shown and share < FEWEST_TOKENS / 2:
            break  # The cases so far have so many parts that they took more than their share.
        shown.append(evidence.of(lesson, traces.get(lesson.trace_id), focus, share))
        room -= evidence.size(shown[-1])
    return shown


def _feedback_in(shown: list[dict[str, Any]]) -> list[str]:
    """The criteria and reasons, as they were cut for the rewriter."""
    texts = []
    for case in shown:
        for failed in case.get("failed_criteria", []):
            texts += [text for text in failed.values() if text]
    return texts


def _prompt_in_turn(situation: RoundInput, lost: list[Trace]) -> str:
    """The name of the prompt that this round rewrites, or nothing for the main one.

    The prompts take turns, first those that the most lost runs name in a step. If no step names any, all do.
    """
    named = version_files.named_prompts(situation.files)
    blamed = Counter(name for trace in lost for name in named if evidence.steps_naming(trace, name))
    turns = [name for name, _ in blamed.most_common()] or list(named)
    if situation.files.get(PROMPT, "").strip() or not turns:
        turns.append("")
    return turns[situation.earlier_rounds % len(turns)]
