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

LOST_SHOWN, WON_SHOWN = 10, 3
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
    context = [
        {"role": m["role"], "content": trim(m["content"], LONGEST_TEXT // 3)} for m in lesson.context[-4:]
    ]
    trace = Trace.objects.filter(pk=lesson.trace_id).first()
    optional = {
        "tool_calls": trace and tools.steps(trace.messages, trace.as_call(), LONGEST_TEXT // 3)[:STEPS_SHOWN],
        "stopped": trace and trace.error,
        "earlier_messages": context,
        "expected": trim(lesson.expected, LONGEST_TEXT),
        "cut_off": lesson.cut_off,
    }
    return {
        "task": trim(lesson.input, LONGEST_TEXT),
        "reply": trim(lesson.reply, LONGEST_TEXT),
        "points": f"{lesson.score:g} of {lesson.points:g}",
    } | {key: value for key, value in optional.items() if value}
