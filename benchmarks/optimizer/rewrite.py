"""The `rewrite` strategy: the optimizer model edits the prompt, skills and safe settings."""

from typing import Any

from agents.models import Trace, Version
from agents.proposals.rewriter import NoIdea, Rewriter
from agents.proposals.screening import Idea
from agents.runtime import tools
from benchmarks.evaluator.train_results import Lesson
from benchmarks.optimizer.round_input import RoundInput
from harness.jobs.work import Work
from harness.text import trim

LOST_SHOWN = 10
WON_SHOWN = 3
LONGEST_TEXT = 1500
STEPS_SHOWN = 12


def suggest(situation: RoundInput, work: Work, parent: Version) -> Idea:
    shuffled = situation.rng.sample(situation.lessons, len(situation.lessons))
    lost = [lesson for lesson in shuffled if lesson.lost][:LOST_SHOWN]
    won = [lesson for lesson in shuffled if not lesson.lost][:WON_SHOWN]
    if not lost:
        raise NoIdea(
            "No train case lost points, so there is nothing to learn from. Add harder cases.", final=True
        )
    material = {
        "evidence": [_evidence(lesson) for lesson in lost + won],
        "already_tried": situation.failed_ideas,
    }
    return Rewriter(work, parent, situation.files, situation.is_new).rewrite(material)


def _evidence(lesson: Lesson) -> dict[str, Any]:
    evidence: dict[str, Any] = {
        "task": trim(lesson.input, LONGEST_TEXT),
        "reply": trim(lesson.reply, LONGEST_TEXT),
        "points": f"{lesson.score:g} of {lesson.points:g}",
    }
    optional: dict[str, Any] = {}
    trace = Trace.objects.filter(pk=lesson.trace_id).first()
    if trace:
        steps = tools.steps(trace.messages, trace.as_call(), LONGEST_TEXT // 3)
        optional["tool_calls"] = steps[:STEPS_SHOWN]
        optional["stopped"] = trace.error
    optional["earlier_messages"] = _earlier_messages(lesson)
    optional["expected"] = trim(lesson.expected, LONGEST_TEXT)
    optional["cut_off"] = lesson.cut_off
    return evidence | {key: value for key, value in optional.items() if value}


def _earlier_messages(lesson: Lesson) -> list[dict[str, str]]:
    return [
        {"role": message["role"], "content": trim(message["content"], LONGEST_TEXT // 3)}
        for message in lesson.context[-4:]
    ]
