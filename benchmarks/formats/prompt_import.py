"""Make a promptfoo config's prompt a version of the agent."""

from pathlib import PurePath

from agents.files import MESSAGE_TEMPLATE, PROMPT, Files, with_file
from agents.models import Agent, Version
from benchmarks.formats.case_files import CaseFile
from harness.errors import RatchetError


def version_for(agent: Agent, file: CaseFile) -> Version:
    """The one that the cases will meet. If it has the file's prompt, it is not saved yet."""
    if not file.takes_prompt:
        return agent.current
    return Version(agent=agent, files=_with_prompt(agent.current.files, file))


def take(agent: Agent, file: CaseFile, actor: str) -> str:
    """Return what happened, in words."""
    if not file.takes_prompt:
        return ""
    files = _with_prompt(agent.current.files, file)
    if files == agent.current.files:
        return f"{agent.current} has the file's prompt already."
    version = agent.save_edit(agent.current, files, actor, f"The prompt of {PurePath(file.name).name}.")
    return f"Its prompt is now {version}."


def _with_prompt(files: Files, file: CaseFile) -> Files:
    """The user's message becomes the message template. Without a system message, the version keeps its prompt."""
    messages = file.table.prompt
    if not messages:
        raise RatchetError(" ".join([f"{file.name} has no prompt that Ratchet can take.", *file.table.notes]))
    if [message["role"] for message in messages] not in (["user"], ["system", "user"]):
        raise RatchetError(
            "A prompt can become a version only if it is one user message, after any system message."
        )
    for path, message in zip((MESSAGE_TEMPLATE, PROMPT), reversed(messages), strict=False):
        files = with_file(files, path, message["content"])
    return files
