"""The `rewrite` strategy: the optimizer model edits the prompt, skills and safe settings."""

from collections import Counter
from typing import Any

from agents import files as version_files
from agents import variables
from agents.files import PROMPT
from agents.models import Trace, Version
from agents.proposals.rewriter import NoIdea, Rewriter
from agents.proposals.screening import Idea
from agents.runtime import tools
from benchmarks.evaluator.train_results import Lesson
from benchmarks.optimizer.round_input import RoundInput
from harness.jobs.work import Work
from harness.text import as_text, trim

LOST_SHOWN = 10
WON_SHOWN = 3
LONGEST_TEXT = 1500
STEPS_SHOWN = 12
FIELDS_SHOWN = 30


def suggest(situation: RoundInput, work: Work, parent: Version) -> Idea:
    shuffled = situation.rng.sample(situation.lessons, len(situation.lessons))
    lost = [lesson for lesson in shuffled if lesson.lost][:LOST_SHOWN]
    won = [lesson for lesson in shuffled if not lesson.lost][:WON_SHOWN]
    if not lost:
        raise NoIdea(
            "No train case lost points, so there is nothing to learn from. Add harder cases.", final=True
        )
    traces = Trace.objects.in_bulk([lesson.trace_id for lesson in lost + won])
    focus = ""
    if parent.agent.target:
        focus = _prompt_in_turn(
            situation, [traces[lesson.trace_id] for lesson in lost if lesson.trace_id in traces]
        )
    material = {
        "evidence": [_evidence(lesson, traces.get(lesson.trace_id), focus) for lesson in lost + won],
        "already_tried": situation.failed_ideas,
    }
    return Rewriter(work, parent, situation.files, situation.is_new, focus).rewrite(material)


def _prompt_in_turn(situation: RoundInput, lost: list[Trace]) -> str:
    """The name of the prompt that this round rewrites, or nothing for the main one.

    The prompts take turns, first those that the most lost runs name in a step. If no step names any, all do.
    """
    named = version_files.named_prompts(situation.files)
    blamed = Counter(name for trace in lost for name in named if _steps_naming(trace, name))
    turns = [name for name, _ in blamed.most_common()] or list(named)
    if situation.files.get(PROMPT, "").strip() or not turns:
        turns.append("")
    return turns[situation.earlier_rounds % len(turns)]


def _steps_naming(trace: Trace, name: str) -> list[dict[str, Any]]:
    return [step for step in trace.steps if as_text(step.get("prompt") or step.get("name")) == name]


def _evidence(lesson: Lesson, trace: Trace | None, focus: str) -> dict[str, Any]:
    evidence: dict[str, Any] = {
        "task": trim(lesson.input, LONGEST_TEXT),
        "reply": trim(lesson.reply, LONGEST_TEXT),
        "points": f"{lesson.score:g} of {lesson.points:g}",
    }
    optional: dict[str, Any] = {"variables": variables.shortened(lesson.vars, 2 * LONGEST_TEXT)}
    if trace:
        steps = tools.steps(trace.messages, trace.as_call(), LONGEST_TEXT // 3)
        optional["tool_calls"] = steps[:STEPS_SHOWN]
        own = _steps_naming(trace, focus or "main")[:STEPS_SHOWN]
        optional["steps_with_this_prompt"] = [tools.brief(step, LONGEST_TEXT) for step in own]
        optional["stopped"] = trim(trace.error, LONGEST_TEXT)
    optional["earlier_messages"] = _earlier_messages(lesson)
    optional["expected"] = trim(lesson.expected, LONGEST_TEXT)
    optional["expected_calls"] = trim(lesson.expected_calls, LONGEST_TEXT)
    optional["wrong_fields"] = lesson.wrong_fields[:FIELDS_SHOWN]
    optional["feedback"] = trim(lesson.feedback, LONGEST_TEXT)
    optional["cut_off"] = lesson.cut_off
    return evidence | {key: value for key, value in optional.items() if value}


def _earlier_messages(lesson: Lesson) -> list[dict[str, str]]:
    return [
        {"role": message["role"], "content": trim(message["content"], LONGEST_TEXT // 3)}
        for message in lesson.context[-4:]
    ]
