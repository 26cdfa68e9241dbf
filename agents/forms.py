from collections.abc import Collection
from typing import Any

from django import forms

from agents import creation
from agents import files as version_files
from agents.files import (
    EXAMPLES,
    LONGEST_PROMPT,
    MESSAGE_TEMPLATE,
    PROMPT,
    RESPONSE_SCHEMA,
    TOOL_SPECS,
    Files,
)
from agents.model_options import MODEL_OPTIONS
from agents.models import Agent, Version
from agents.models.agent import default_model
from agents.runtime.template import is_headless_skill
from agents.runtime.tools import CHOICES
from agents.variable_fields import MessageForm
from harness.archives import DROPPED, safe_path
from harness.errors import RatchetError
from harness.forms import TextArea
from harness.jobs.models import Job
from harness.secrets import unscrub
from harness.text import parse_json, storable_json

MODEL_HELP = (
    "A litellm name such as openai/gpt-4o-mini, <provider>/<model> for a provider in Site settings, "
    "or local/<hub id>."
)
OPTIMIZER_HELP = "Rewrites the prompt. Without one, Ratchet searches only for worked examples."
# A snapshot that held a file of this name would be taken for a whole agent.
_MARKS_AN_ARCHIVE = ("ratchet-agent.json",)


def prompt_field() -> TextArea:
    return TextArea(rows=14, code=True, max_length=LONGEST_PROMPT, help_text="Sent as the system message.")


def optional_code(rows: int, help_text: str, **options: Any) -> TextArea:
    return TextArea(
        rows=rows, code=True, required=False, max_length=LONGEST_PROMPT, help_text=help_text, **options
    )


def max_tokens_field() -> forms.IntegerField:
    return forms.IntegerField(
        required=False, min_value=1, help_text="The longest reply. Blank leaves it to the model."
    )


def tools_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        choices=CHOICES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each run gets a fresh working folder. The shell runs in a sandbox with no network.",
    )


class NewAgentForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Letters, digits, hyphens and underscores.")
    prompt = prompt_field()
    model = forms.CharField(required=False, max_length=300, help_text=MODEL_HELP)
    max_tokens = max_tokens_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["model"].widget.attrs["placeholder"] = default_model("agent")

    def save(self, actor: str) -> Agent:
        data = self.cleaned_data
        files = version_files.new_files(data["prompt"], data["max_tokens"])
        return Agent.create(data["name"], files, actor, model=data["model"])


class RequirementForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Letters, digits, hyphens and underscores.")
    requirement = TextArea(
        rows=6, max_length=20_000, help_text="Who it serves, what it does, and what it must not do."
    )
    model = forms.CharField(
        label="Model that drafts it", max_length=300, help_text="It becomes the agent's optimizer model."
    )


class DraftForm(forms.Form):
    name = forms.CharField(max_length=80)
    description = forms.CharField(max_length=500, required=False)
    model = forms.CharField(required=False, max_length=300, help_text=MODEL_HELP)
    tools = tools_field()
    prompt = prompt_field()

    def __init__(self, data: Any, job: Job, *, may_use_shell: bool = True) -> None:
        self.job = job
        draft = creation.CreateResult.read(job.result).draft
        super().__init__(data, initial=draft | {"name": job.agent_name})
        self.fields["model"].widget.attrs["placeholder"] = default_model("agent")
        if not may_use_shell:
            tools: Any = self.fields["tools"]
            tools.choices = [choice for choice in CHOICES if choice[0] != "shell"]
            tools.help_text = (
                "Each run gets a fresh working folder. Only an approver can switch the shell on."
            )
            tools.error_messages["invalid_choice"] = "Only an approver can switch the shell on."
        self.paths = {f"skill_{number}": path for number, path in enumerate(draft.skills)}
        for name, path in self.paths.items():
            self.fields[name] = TextArea(
                label=path,
                rows=8,
                code=True,
                required=False,
                initial=draft.skills[path],
                max_length=LONGEST_PROMPT,
                help_text="Empty it to leave it out.",
            )

    def save(self, actor: str) -> Agent:
        data = self.cleaned_data
        skills = {path: data[name] for name, path in self.paths.items() if data[name]}
        files = version_files.new_files(data["prompt"]) | skills
        fields = {name: data[name] for name in ("description", "model", "tools")}
        return creation.save(self.job, data["name"], files, actor, **fields)


class FileForm(forms.Form):
    path = forms.CharField(
        max_length=200,
        help_text="skills/<name>/SKILL.md is read on demand. memory/<name>.md is sent with every call.",
    )
    text = TextArea(rows=16, code=True, max_length=LONGEST_PROMPT)

    def edited(self, files: Files, old_path: str, secrets: Collection[str] = ()) -> Files:
        path = safe_path(self.cleaned_data["path"], "The file")
        if not path or DROPPED.search(path) or path.rpartition("/")[2] in _MARKS_AN_ARCHIVE:
            raise RatchetError("Give the file another name.")
        text = unscrub(self.cleaned_data["text"], files.get(old_path, ""), secrets)
        if path != old_path:
            files = version_files.without_file(files, old_path)
            if any(f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/") for other in files):
                raise RatchetError(f"{path} is taken. Choose another path.")
        if is_headless_skill(path, text):
            raise RatchetError("A skill starts with `name:` and `description:` lines between two --- lines.")
        return version_files.with_file(files, path, text)


class VersionForm(forms.Form):
    prompt = prompt_field()
    examples = TextArea(
        rows=6,
        code=True,
        required=False,
        help_text="Worked examples, sent as chat turns: a YAML list in which each item has input and output.",
    )
    model = forms.CharField(
        required=False, max_length=version_files.LONGEST_MODEL_NAME, help_text="Blank uses the agent's model."
    )
    max_tokens = max_tokens_field()
    temperature = forms.FloatField(
        required=False, min_value=0, max_value=2, help_text="Blank leaves it to the model."
    )
    max_turns = forms.IntegerField(
        required=False, min_value=1, max_value=version_files.MOST_TURNS, help_text="For an agent with tools."
    )
    message_template = optional_code(
        3, "The user's message, with {{variables}}. {{input}} is the input itself.", label="Template"
    )
    response_schema = optional_code(8, "A JSON Schema, sent as response_format.")
    tool_specs = optional_code(
        8, "OpenAI tool definitions, as JSON. The optimizer may improve their descriptions."
    )
    model_options = optional_code(
        4,
        "YAML with any of reasoning_effort, top_p, seed and stop. A provider's own fields go under extra_body. "
        "The optimizer leaves these alone.",
        label="Options",
    )
    new_prompt_name = forms.CharField(
        label="Name", required=False, max_length=64, help_text="Such as router."
    )
    new_prompt = optional_code(4, "Your own code gets it beside the main prompt.", label="Text")
    note = forms.CharField(label="What changed, and why", required=False, max_length=500)

    def __init__(self, data: Any, version: Version) -> None:
        initial = version_files.model_settings(version.files)
        initial["prompt"] = version.shown_prompt
        initial["model"] = version.own_model
        initial["examples"] = version.shown_files.get(EXAMPLES)
        initial["max_turns"] = version_files.max_turns(version.files)
        self.named = {
            f"prompt-{name}": version_files.prompt_path(name) for name in version.shown_named_prompts
        }
        self.parts = self.named | {
            "message_template": MESSAGE_TEMPLATE,
            "response_schema": RESPONSE_SCHEMA,
            "tool_specs": TOOL_SPECS,
            "model_options": MODEL_OPTIONS,
        }
        initial |= {name: version.shown_files.get(path, "") for name, path in self.parts.items()}
        super().__init__(data, initial=initial)
        self.version = version
        self.fields["prompt"].required = not self.named
        self.fields["model"].widget.attrs["placeholder"] = version.agent.agent_model
        if version.nearest:
            self.fields["examples"].help_text = (
                "This version sends each message the nearest examples of its bank, which is among its files under "
                "Skills. These are only for callers that give no message, and for when the embedder fails."
            )
        for name in self.named:
            label = f"The {name.removeprefix('prompt-')} prompt"
            self.fields[name] = optional_code(8, "Empty it to remove it.", label=label)

    def named_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.named]

    def _with_parts(self, files: Files) -> Files:
        """A part that the post does not speak of stays as it is."""
        data = self.cleaned_data
        for name, path in self.parts.items():
            if name not in self.data:
                continue
            text = unscrub(data[name], files.get(path, ""), self.version.agent.secret_values)
            if path == TOOL_SPECS:
                files = version_files.with_tool_specs(files, text)
            else:
                files = version_files.with_file(files, path, text)
        if "model" in self.data:
            files = version_files.with_model(files, data["model"])
        if data["new_prompt_name"] or data["new_prompt"]:
            if not (data["new_prompt_name"] and data["new_prompt"]):
                raise RatchetError("Another prompt needs both a name and its text.")
            path = version_files.prompt_path(data["new_prompt_name"])
            if path in files:
                raise RatchetError(f"There is already a prompt called {data['new_prompt_name']}.")
            files = files | {path: data["new_prompt"]}
        return files

    def edited_files(self) -> Files:
        data = self.cleaned_data
        files = self._with_parts(self.version.files)
        for path, name in ((PROMPT, "prompt"), (EXAMPLES, "examples")):
            text = unscrub(data[name], files.get(path, ""), self.version.agent.secret_values)
            files = version_files.with_file(files, path, text)
        files = version_files.with_max_turns(files, data["max_turns"])
        return version_files.with_model_settings(
            files, max_tokens=data["max_tokens"], temperature=data["temperature"]
        )


class EditForm(VersionForm):
    """For released callers. Ratchet's own page merges an edit that another has overtaken."""

    def clean(self) -> None:
        current = self.version.agent.current
        if self.data.get("current") not in (None, str(current.number)):
            raise forms.ValidationError(
                f"{current} became current while you were editing. Save again to replace it."
            )


class PlaygroundForm(MessageForm):
    tool_results = optional_code(2, 'What the tools answer, as JSON: {"get_order": {"status": "shipped"}}')
    old = forms.ChoiceField(label="Left")
    new = forms.ChoiceField(label="Right")

    def __init__(self, data: Any, agent: Agent, initial: dict[str, Any]) -> None:
        numbers = [(str(number), f"v{number}") for number in agent.numbered.values_list("number", flat=True)]
        super().__init__(data, initial={"old": agent.current.number, "new": "edit"} | initial)
        fields: Any = self.fields
        fields["old"].choices = numbers
        fields["new"].choices = [("edit", "An unsaved edit"), *numbers]

    def canned_results(self) -> list[dict[str, Any]]:
        given = parse_json(self.cleaned_data["tool_results"] or "{}", "The tool results")
        if not isinstance(given, dict):
            raise RatchetError("Give the tool results as an object, by the name of each tool.")
        return [
            {"name": name, "result": result}
            for name, result in storable_json(given, "The tool results").items()
        ]
