"""Have a model mark a reply. It is given the task, the reply and the criteria, and nothing of the version."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field, create_model

from agents import variables
from agents.sandbox.workspace import readable
from benchmarks.cases.models import Case
from benchmarks.cases.rubric import Criterion
from harness.llm import event_loop, structured
from harness.llm.calls import Call, Message
from harness.llm.endpoints import Endpoint
from harness.text import storable, trim

LONGEST_REPLY = 100_000
LONGEST_STEP = 2000
MOST_STEPS = 50
MOST_FILES = 100
ROOM_FOR_FILES = 60_000


def mark(
    endpoint: Endpoint, skill: str, case: Case, call: Call, steps: list[dict[str, str]]
) -> tuple[list[dict[str, Any]], list[Call]]:
    return event_loop.run(mark_async(endpoint, skill, case, call, steps))


async def mark_async(
    endpoint: Endpoint, skill: str, case: Case, call: Call, steps: list[dict[str, str]]
) -> tuple[list[dict[str, Any]], list[Call]]:
    material = _material(case, call, steps)
    maxima = tuple(criterion.points for criterion in case.rubric.criteria)
    answer = await structured.ask_async(endpoint, skill, material, _shape(maxima))
    given = answer.value.model_dump().values()
    marks = [
        {"points": criterion.earned(item["points"]), "reason": storable(item["reason"])}
        for criterion, item in zip(case.rubric.criteria, given, strict=True)
    ]
    return marks, answer.calls


def _material(case: Case, call: Call, steps: list[dict[str, str]]) -> dict[str, Any]:
    work = {
        "variables": variables.shortened(case.vars, LONGEST_REPLY),
        "tool_calls": steps[-MOST_STEPS:],
        "files_written": _excerpts(_files_written(call)),
        "task_files": _excerpts(_readable_files(case, "statement")),
        "rubric_files": _excerpts(_readable_files(case, "rubric")),
    }
    return {
        "task": _task(case),
        "reply": trim(call.reply, LONGEST_REPLY),
        **{name: part for name, part in work.items() if part},
        "criteria": {
            f"criterion_{number}": _described(criterion)
            for number, criterion in enumerate(case.rubric.criteria, 1)
        },
    }


def _described(criterion: Criterion) -> dict[str, Any]:
    described = {"text": criterion.text, "max_points": criterion.points}
    if criterion.reference:
        described["reference_answer"] = criterion.reference
    return described


def _task(case: Case) -> str | list[Message]:
    statement = case.statement
    if len(statement) == 1:
        return statement[0]["content"]
    return statement


def _files_written(call: Call) -> dict[str, str]:
    return {path: "[removed]" if text is None else text for path, text in call.files.items()}


def _readable_files(case: Case, half: str) -> dict[str, str]:
    return {path: readable(data) for path, data in case.files(half).items()}


def _excerpts(files: dict[str, str]) -> dict[str, str]:
    """Short files go whole, and the long ones share the room that is left."""
    chosen = sorted(files, key=lambda path: len(files[path]))[:MOST_FILES]
    room = ROOM_FOR_FILES
    shown = {}
    for position, path in enumerate(chosen):
        share = room // (len(chosen) - position)
        shown[path] = trim(files[path], share)
        room -= min(share, len(files[path]))
    return shown


@lru_cache(maxsize=256)
def _shape(maxima: tuple[float, ...]) -> type[structured.Shape]:
    """One required field for each criterion, so that none can be left out, repeated or marked out of range."""
    fields: dict[str, Any] = {
        f"criterion_{number}": create_model(
            f"Mark{number}",
            __base__=structured.Shape,
            reason=str,
            points=Annotated[float, Field(ge=0, le=most)],
        )
        for number, most in enumerate(maxima, 1)
    }
    return create_model("Marks", __base__=structured.Shape, **fields)
