"""What the optimizer model may change in a version, and what it is shown of one."""

import re
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import Field

from agents import files as version_files
from agents.files import LONGEST_PROMPT, MOST_TURNS, PROMPT, Files, with_file
from agents.runtime.template import is_headless_skill
from harness.errors import RatchetError
from harness.llm.structured import Shape
from harness.secrets import scrub, unscrub
from harness.text import storable, trim

EDITABLE = re.compile(r"skills/[\w-]{1,64}/SKILL\.md|memory/([\w-]{1,64}/)?[\w-]{1,64}\.md")
MOST_SHOWN = 60_000


class File(Shape):
    path: Annotated[str, Field(description="skills/<name>/SKILL.md or memory/<name>.md")]
    text: Annotated[str, Field(description="The whole file. Empty removes it")]


class Rewrite(Shape):
    hypothesis: Annotated[str, Field(description="What goes wrong, and what change should fix it")]
    prompt: Annotated[str, Field(description="The whole prompt, changed or not")]
    files: Annotated[list[File], Field(description="Only the files that change")] = []
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] | None = None
    max_turns: Annotated[int, Field(ge=1, le=MOST_TURNS)] | None = None


def shown(files: Files, tools: list[str], secrets: Collection[str] = ()) -> dict[str, Any]:
    editable = {path: scrub(text, secrets) for path, text in files.items() if EDITABLE.fullmatch(path)}
    model = version_files.model_settings(files)
    return {
        "prompt": scrub(files.get(PROMPT, ""), secrets),
        "files": {path: trim(text, MOST_SHOWN // len(editable)) for path, text in editable.items()},
        "settings": {
            "temperature": model.get("temperature"),
            "max_tokens": model.get("max_tokens"),
            "max_turns": version_files.max_turns(files),
        },
        "tools": tools,
    }


def applied(files: Files, rewrite: Rewrite, secrets: Collection[str] = ()) -> Files:
    """Raise RatchetError, with what was written in place of a usable edit."""
    prompt = storable(rewrite.prompt).strip()
    if not prompt:
        raise RatchetError("an empty prompt")
    if prompt.startswith("<think>") and "</think>" not in prompt:
        raise RatchetError("unfinished thoughts instead of a prompt")
    others = [(file.path, storable(file.text)) for file in rewrite.files]
    for path, _ in others:
        if not EDITABLE.fullmatch(path):
            raise RatchetError(f"to {trim(storable(path), 80)}, which is not a skill or a memory file")
    for path, text in [(PROMPT, prompt), *others]:
        if len(text) > LONGEST_PROMPT:
            raise RatchetError(f"a prompt of more than {LONGEST_PROMPT:,} characters")
        if text.strip() and is_headless_skill(path, text):
            raise RatchetError(f"{path} without a name and a description at its top")
        files = with_file(files, path, unscrub(text, files.get(path, ""), secrets))
    settings = rewrite.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
    files = version_files.with_model_settings(files, **settings)
    return version_files.with_max_turns(files, rewrite.max_turns)
