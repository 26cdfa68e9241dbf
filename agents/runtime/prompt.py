"""Turn a version's files into the messages that its model receives."""

from dataclasses import dataclass, field, replace

from agents import files as version_files
from agents import model_options, variables
from agents.files import MESSAGE_TEMPLATE, RESPONSE_SCHEMA, Example, Files
from agents.models import Version
from agents.runtime import template
from agents.runtime.tools import Kit
from agents.variables import Vars
from harness.llm.calls import Message, Request, last_user_turn, text_of

SYSTEM_ROLES = ("system", "developer")


@dataclass(frozen=True)
class Wording:
    """What a version says beside its system prompt, before any variable is filled in."""

    template: str = ""
    named: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, version: Version, model: str) -> "Wording":
        files = version.files
        named = version_files.named_prompts(files)
        if not named and MESSAGE_TEMPLATE not in files:
            return cls()
        values = _surroundings(version, model)
        filled = {name: template.fill(text, values).strip() for name, text in named.items()}
        return cls(template.fill(files.get(MESSAGE_TEMPLATE, ""), values).strip(), filled)

    def asked(self, messages: list[Message], values: Vars) -> list[Message]:
        """The conversation, with the user's last message put through the template."""
        last = last_user_turn(messages)
        if not (self.template or values) or not messages or messages[last]["role"] != "user":
            return messages
        content = messages[last].get("content") or ""
        if isinstance(content, str):
            content = variables.message(self.template, content, values)
        elif self.template:
            texts = [str(part["text"]) for part in content if "text" in part]
            text = variables.message(self.template, "\n".join(texts), values)
            content = [{"type": "text", "text": text}, *(part for part in content if "text" not in part)]
        return [*messages[:last], messages[last] | {"content": content}, *messages[last + 1 :]]

    def with_examples(self, start: Request, examples: list[Example] | None) -> Request:
        """An opening with these in place of its own, if any are given."""
        if examples is None:
            return start
        system = [message for message in start.messages if message["role"] == "system"]
        return replace(start, messages=system + _as_turns(examples, self.template))


def _as_turns(examples: list[Example], message_template: str) -> list[Message]:
    turns: list[Message] = []
    for example in examples:
        turns.append(
            {"role": "user", "content": variables.message(message_template, example.input, example.vars)}
        )
        turns.append({"role": "assistant", "content": example.output})
    return turns


def _surroundings(version: Version, model: str) -> dict[str, str]:
    agent = version.agent
    return template.surroundings(agent.name, model, list(agent.open_vault()))


def opening(version: Version, model: str) -> Request:
    """What every call to this version starts with. Examples go as chat turns, which small models follow best."""
    files = version.files
    values = _surroundings(version, model)
    prompt = template.system_prompt(files, values)
    messages: list[Message] = []
    if prompt:
        messages.append({"role": "system", "content": prompt})
    message_template = template.fill(files.get(MESSAGE_TEMPLATE, ""), values).strip()
    messages += _as_turns(version_files.examples(files), message_template)
    settings = version_files.model_settings(files)
    chosen = model_options.of(files)
    options = chosen.parameters
    if RESPONSE_SCHEMA in files:
        options["response_format"] = version_files.response_format(files)
    request = Request(messages, settings.get("max_tokens"), settings.get("temperature"), options=options)
    return replace(request, extra_body=chosen.extra_body or {})


def filled(start: Request, values: Vars) -> Request:
    """An opening with the variables in its system prompt filled in."""
    if not values or not start.messages or start.messages[0]["role"] != "system":
        return start
    system, *examples = start.messages
    return replace(
        start, messages=[system | {"content": variables.fill(system["content"], values)}, *examples]
    )


def needed_variables(files: Files) -> list[str]:
    """Those of the main prompt and the message template."""
    slots = template.surroundings("", "", [])
    in_template = variables.names_in(template.fill(files.get(MESSAGE_TEMPLATE, ""), slots))
    names = variables.names_in(template.system_prompt(files, slots))
    return list(dict.fromkeys(names + [name for name in in_template if name != variables.INPUT]))


def all_variables(files: Files) -> list[str]:
    """With those of the named prompts, which the user's code may fill in itself."""
    slots = template.surroundings("", "", [])
    named = [template.fill(text, slots) for text in version_files.named_prompts(files).values()]
    return list(dict.fromkeys(needed_variables(files) + variables.names_in(*named)))


def kit(version: Version, tools: list[str]) -> Kit:
    agent = version.agent
    files = version.files
    secrets = {}
    if "shell" in tools:
        secrets = {name: value for name, value in agent.open_vault().items() if name in agent.shell_secrets}
    skills = {name: files[f"skills/{name}/SKILL.md"] for name in template.skills(files)}
    return Kit(tuple(tools), skills, secrets, version_files.max_turns(files), version_files.tools(files))


def continued(start: Request, conversation: list[Message]) -> Request:
    """Add a conversation. Its own system messages follow the version's prompt, ahead of the examples."""
    messages = start.messages + conversation
    system = [text_of(message) for message in messages if message["role"] in SYSTEM_ROLES]
    turns = [message for message in messages if message["role"] not in SYSTEM_ROLES]
    if not system:
        return replace(start, messages=turns)
    head = {"role": "system", "content": "\n\n".join(system)}
    return replace(start, messages=[head, *turns])
