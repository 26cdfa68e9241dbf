"""One train case as the rewriter sees it, within a number of tokens."""

import json
from contextlib import suppress
from typing import Any

from agents import variables
from agents.models import Trace
from agents.runtime import tools
from benchmarks.cases import json_checks
from benchmarks.evaluator.train_results import Lesson
from harness import excerpts, json_values
from harness.errors import RatchetError
from harness.text import as_text, map_text

STEPS_SHOWN = 12
MOST_FIELDS = 12
MOST_VARIABLES = 12
MOST_CRITERIA = 8
EARLIER_MESSAGES = 4
# A step is cut to this before it gets its share of the room.
LONGEST_TEXT = 4000
ALWAYS = ("task", "reply")


def steps_naming(trace: Trace, name: str) -> list[dict[str, Any]]:
    return [step for step in trace.steps if as_text(step.get("prompt") or step.get("name")) == name]


def of(lesson: Lesson, trace: Trace | None, focus: str, room: int) -> dict[str, Any]:
    reply = trace.reply if trace else lesson.reply
    parts: dict[str, Any] = {
        "task": lesson.input,
        "variables": _variables(lesson),
        "earlier_messages": lesson.context[-EARLIER_MESSAGES:],
        "reply": reply,
        "points": f"{lesson.score:g} of {lesson.points:g}",
        "expected": lesson.expected,
        "expected_means": lesson.expected_means,
        "also_right": lesson.also_right[:MOST_FIELDS],
        "expected_calls": lesson.expected_calls,
        "wrong_fields": _wrong_fields(lesson, reply),
        "failed_checks": list(dict.fromkeys(name for name, passed in lesson.checks if not passed))[
            :MOST_CRITERIA
        ],
        "failed_criteria": [{"criterion": text, "why": why} for text, why in lesson.shared[:MOST_CRITERIA]],
        "feedback": lesson.feedback,
        "cut_off": lesson.cut_off,
    }
    if trace:
        parts["tool_calls"] = tools.steps(trace.messages, trace.as_call(), LONGEST_TEXT)[:STEPS_SHOWN]
        own = steps_naming(trace, focus or "main")[:STEPS_SHOWN]
        parts["steps_with_this_prompt"] = [tools.brief(step, LONGEST_TEXT) for step in own]
        parts["stopped"] = trace.error
    shown: dict[str, Any] = _fitted(
        {name: part for name, part in parts.items() if part or name in ALWAYS}, room
    )
    return shown


def size(evidence: dict[str, Any]) -> int:
    return excerpts.tokens(json.dumps(evidence, ensure_ascii=False))


def _variables(lesson: Lesson) -> dict[str, str]:
    """If there are too many, those that ask something come first."""
    texts = variables.as_texts(lesson.vars)
    ranked = sorted(
        texts, key=lambda name: not (name.lower().startswith("q") or texts[name].rstrip().endswith("?"))
    )
    return {name: text for name, text in texts.items() if name in ranked[:MOST_VARIABLES]}


def _wrong_fields(lesson: Lesson, reply: str) -> list[dict[str, Any]]:
    if not lesson.wrong_fields:
        return []
    given = json_checks.parsed(reply)
    values = {}
    with suppress(RatchetError):
        for path, wanted in json_checks.fields_in(lesson.expected).items():
            found = json_values.at(given, path)
            got = "missing" if found is json_values.ABSENT else json.dumps(found, ensure_ascii=False)
            values[json_values.name_of(path)] = {
                "expected": json.dumps(wanted, ensure_ascii=False),
                "got": got,
            }
    return [{"field": name} | values.get(name, {}) for name in lesson.wrong_fields[:MOST_FIELDS]]


def _fitted(value: Any, room: int) -> Any:
    """Every text inside it is cut apart, so that a long one cannot hide a short one."""
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return ""

    room -= size(map_text(value, collect))
    cut = iter(excerpts.fitted({str(number): text for number, text in enumerate(texts)}, room).values())
    return map_text(value, lambda text: next(cut))
