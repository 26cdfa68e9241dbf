"""What the optimizer model may change in a version, and what it is shown of one."""

import re
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import Field

from agents import example_bank, tool_specs
from agents import files as version_files
from agents.files import (
    LONGEST_PROMPT,
    MESSAGE_TEMPLATE,
    MOST_TURNS,
    PROMPT,
    RESPONSE_SCHEMA,
    Files,
    with_file,
)
from agents.runtime.template import is_headless_skill
from harness.errors import RatchetError
from harness.llm.structured import Shape
from harness.secrets import scrub, scrub_all, unscrub
from harness.text import as_text, count, storable, trim

EDITABLE = re.compile(r"skills/[\w-]{1,64}/SKILL\.md|memory/([\w-]{1,64}/)?[\w-]{1,64}\.md")
MOST_SHOWN = 60_000


class File(Shape):
    path: Annotated[
        str, Field(description="skills/<name>/SKILL.md, memory/<name>.md or one of other_prompts")
    ]
    text: Annotated[str, Field(description="The whole file. Empty removes it")]


class Description(Shape):
    name: Annotated[str, Field(description="A key of tool_descriptions")]
    description: str


class Rewrite(Shape):
    hypothesis: Annotated[str, Field(description="What goes wrong, and what change should fix it")]
    prompt: Annotated[str, Field(description="The whole prompt, changed or not")]
    files: Annotated[list[File], Field(description="Only the files that change")] = []
    tool_descriptions: Annotated[list[Description], Field(description="Only those that change")] = []
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] | None = None
    max_turns: Annotated[int, Field(ge=1, le=MOST_TURNS)] | None = None


def shown(files: Files, tools: list[str], secrets: Collection[str] = (), focus: str = "") -> dict[str, Any]:
    editable = {path: scrub(text, secrets) for path, text in files.items() if EDITABLE.fullmatch(path)}
    model = version_files.model_settings(files)
    return _context(files, secrets, focus) | {
        "prompt": scrub(files.get(_path_of(focus), ""), secrets),
        "files": {path: trim(text, MOST_SHOWN // len(editable)) for path, text in editable.items()},
        "settings": {
            "temperature": model.get("temperature"),
            "max_tokens": model.get("max_tokens"),
            "max_turns": version_files.max_turns(files),
        },
        "tools": tools,
    }


def _path_of(focus: str) -> str:
    return version_files.prompt_path(focus) if focus else PROMPT


def _context(files: Files, secrets: Collection[str], focus: str) -> dict[str, Any]:
    """The parts that only some versions have."""
    others = [path for path in files if version_files.is_prompt(path) and path != _path_of(focus)]
    parts = {
        "prompt_name": focus,
        "other_prompts": {
            path: trim(files[path], MOST_SHOWN // len(others)) for path in others if files[path]
        },
        "examples_sent_with_each_task": _examples_sent(files),
        "message_template": trim(files.get(MESSAGE_TEMPLATE, ""), MOST_SHOWN),
        "response_schema": trim(files.get(RESPONSE_SCHEMA, ""), MOST_SHOWN),
        "tool_descriptions": tool_specs.descriptions(version_files.tools(files)),
    }
    return {name: scrub_all(part, secrets) for name, part in parts.items() if part}


def _examples_sent(files: Files) -> str:
    nearest = example_bank.settings(files)
    if nearest:
        return f"{nearest}, from a bank of solved tasks"
    fixed = version_files.examples(files)
    return count(len(fixed), "solved task") if fixed else ""


def applied(files: Files, rewrite: Rewrite, secrets: Collection[str] = (), focus: str = "") -> Files:
    """Raise RatchetError, with what was written in place of a usable edit."""
    prompt = storable(rewrite.prompt).strip()
    if not prompt and (files.get(_path_of(focus), "").strip() or not version_files.named_prompts(files)):
        raise RatchetError("an empty prompt")
    if prompt.startswith("<think>") and "</think>" not in prompt:
        raise RatchetError("unfinished thoughts instead of a prompt")
    others = [(file.path, storable(file.text)) for file in rewrite.files]
    for path, text in others:
        is_other_prompt = version_files.NAMED_PROMPT.fullmatch(path) and path in files and text.strip()
        if not (EDITABLE.fullmatch(path) or is_other_prompt):
            raise RatchetError(f"to {trim(storable(path), 80)}, which is not a skill or a memory file")
    before = files
    for path, text in [(_path_of(focus), prompt), *others]:
        if len(text) > LONGEST_PROMPT:
            raise RatchetError(f"a prompt of more than {LONGEST_PROMPT:,} characters")
        if text.strip() and is_headless_skill(path, text):
            raise RatchetError(f"{path} without a name and a description at its top")
        files = with_file(files, path, unscrub(text, files.get(path, ""), secrets))
    if sum(files[path] != before.get(path) for path in files if version_files.is_prompt(path)) > 1:
        raise RatchetError("to several prompts at once, where one at a time is tested")
    files = _with_descriptions(files, rewrite.tool_descriptions, secrets)
    settings = rewrite.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
    files = version_files.with_model_settings(files, **settings)
    return version_files.with_max_turns(files, rewrite.max_turns)


def _with_descriptions(files: Files, changes: list[Description], secrets: Collection[str]) -> Files:
    specs = version_files.tools(files)
    old = tool_specs.descriptions(specs)
    new = {}
    for change in changes:
        if change.name not in old:
            raise RatchetError(
                f"a description for {trim(storable(change.name), 80)}, which is not in the tool specs"
            )
        new[change.name] = unscrub(storable(change.description).strip(), as_text(old[change.name]), secrets)
    return version_files.with_tools(files, tool_specs.with_descriptions(specs, new))
