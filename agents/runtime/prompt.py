"""Turn a version's files into the messages that its model receives."""

from dataclasses import replace

from agents import files as version_files
from agents.models import Version
from agents.runtime import template
from agents.runtime.tools import Kit
from harness.llm.calls import Message, Request, text_of

SYSTEM_ROLES = ("system", "developer")


def opening(version: Version, model: str) -> Request:
    """What every call to this version starts with. Examples go as chat turns, which small models follow best."""
    files = version.files
    agent = version.agent
    values = template.surroundings(agent.name, model, list(agent.open_vault()))
    prompt = template.system_prompt(files, values)
    messages: list[Message] = []
    if prompt:
        messages.append({"role": "system", "content": prompt})
    for example in version_files.examples(files):
        messages.append({"role": "user", "content": example.input})
        messages.append({"role": "assistant", "content": example.output})
    settings = version_files.model_settings(files)
    return Request(messages, max_tokens=settings.get("max_tokens"), temperature=settings.get("temperature"))


def kit(version: Version, tools: list[str]) -> Kit:
    agent = version.agent
    files = version.files
    variables = {}
    if "shell" in tools:
        variables = {name: value for name, value in agent.open_vault().items() if name in agent.shell_secrets}
    skills = {name: files[f"skills/{name}/SKILL.md"] for name in template.skills(files)}
    return Kit(tuple(tools), skills, variables, version_files.max_turns(files))


def continued(start: Request, conversation: list[Message]) -> Request:
    """Add a conversation. Its own system messages follow the version's prompt, ahead of the examples."""
    messages = start.messages + conversation
    system = [text_of(message) for message in messages if message["role"] in SYSTEM_ROLES]
    turns = [message for message in messages if message["role"] not in SYSTEM_ROLES]
    if not system:
        return replace(start, messages=turns)
    head = {"role": "system", "content": "\n\n".join(system)}
    return replace(start, messages=[head, *turns])
