"""Command-line arguments that name agents, versions and prompts."""

from agents.files import LONGEST_PROMPT
from agents.models import Agent, Version
from harness.errors import RatchetError
from harness.text import decode, read_file


def version_number(text: str) -> int:
    digits = text.lower().removeprefix("v")
    if not digits.isdecimal() or len(digits) > 18:
        raise RatchetError(f"“{text}” is not a version. Give its number, such as 2.")
    return int(digits)


def find_version(reference: str) -> Version:
    """AGENT is the current version, and AGENT@N is version N."""
    name, at, number = reference.partition("@")
    agent = Agent.named(name)
    if not at:
        return agent.current
    return agent.version(version_number(number))


def read_prompt(path: str) -> str:
    prompt = decode(read_file(path, LONGEST_PROMPT * 4), path).replace("\r\n", "\n")
    if not prompt.strip():
        raise RatchetError(f"{path} is empty. Write the prompt in it.")
    return prompt
