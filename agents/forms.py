from collections.abc import Collection
from typing import Any

from django import forms
from django.db import transaction

from agents import creation
from agents import files as version_files
from agents.files import EXAMPLES, LONGEST_PROMPT, PROMPT, Files
from agents.models import Agent, AgentSettings, Version
from agents.models.agent import default_model
from agents.runtime.template import is_headless_skill
from agents.runtime.tools import CHOICES
from harness.archives import DROPPED, safe_path
from harness.errors import RatchetError
from harness.forms import SharedForm, TextArea
from harness.jobs.models import Job
from harness.secrets import unscrub

MODEL_HELP = "A litellm name such as openai/gpt-4o-mini, <provider>/<model> for a provider in Settings, or local/<hub id>."
# A snapshot that held a file of this name would be taken for a whole agent.
_MARKS_AN_ARCHIVE = ("ratchet-agent.json",)


def prompt_field() -> TextArea:
    return TextArea(rows=14, code=True, max_length=LONGEST_PROMPT, help_text="Sent as the system message.")


def max_tokens_field() -> forms.IntegerField:
    return forms.IntegerField(
        required=False, min_value=1, help_text="The longest reply. Blank leaves it to the model."
    )


def tools_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        choices=CHOICES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each run gets a fresh workspace. The shell runs in a sandbox with no network.",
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
            tools.help_text = "Each run gets a fresh workspace. Only an approver can switch the shell on."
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
    max_tokens = max_tokens_field()
    temperature = forms.FloatField(
        required=False, min_value=0, max_value=2, help_text="Blank leaves it to the model."
    )
    max_turns = forms.IntegerField(
        required=False, min_value=1, max_value=version_files.MOST_TURNS, help_text="For an agent with tools."
    )
    note = forms.CharField(label="What changed, and why", required=False, max_length=500)

    def __init__(self, data: Any, version: Version) -> None:
        initial = version_files.model_settings(version.files)
        initial["prompt"] = version.shown_prompt
        initial["examples"] = version.shown_files.get(EXAMPLES)
        initial["max_turns"] = version_files.max_turns(version.files)
        super().__init__(data, initial=initial)
        self.version = version

    def edited_files(self) -> Files:
        data = self.cleaned_data
        files = self.version.files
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


class SettingsForm(SharedForm, forms.ModelForm):
    tools = tools_field()
    shell_secrets = forms.MultipleChoiceField(
        label="Vault entries that the shell gets", required=False, widget=forms.CheckboxSelectMultiple
    )

    class Meta:
        model = Agent
        fields = ["description", "model", "judge_model", "optimizer_model", "tools", "shell_secrets"]
        labels = {"model": "Agent model"}
        help_texts = {
            "model": MODEL_HELP,
            "judge_model": "Marks judged criteria. Cases that only have checks need none.",
            "optimizer_model": "Rewrites the prompt. Without one, Ratchet searches for worked examples instead.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        secrets: Any = self.fields["shell_secrets"]
        secrets.choices = self.instance.vault.values_list("name", "name")
        for field, default in self.models():
            field.field.widget.attrs["placeholder"] = default or "None"

    def models(self) -> list[tuple[forms.BoundField, str]]:
        roles = {"model": "agent", "judge_model": "judge", "optimizer_model": "optimizer"}
        return [(self[name], default_model(role)) for name, role in roles.items()]

    def save(self, commit: bool = True) -> Agent:
        self.instance.tools = [name for name, _ in CHOICES if name in self.cleaned_data["tools"]]
        self.instance.shell_secrets = self.cleaned_data["shell_secrets"]
        # Saving every field would undo an approval made since the page was loaded.
        self.instance.save(update_fields=self.Meta.fields)
        return self.instance


CAPS = {
    f"{span}_{unit}": unit.capitalize() for span in ("job", "day") for unit in ("dollars", "tokens", "calls")
}


class PolicyForm(SharedForm, forms.ModelForm):
    class Meta:
        model = AgentSettings
        fields = ["guards", "most_growth", "gain_per_doubling", "unattended", *CAPS]
        labels = CAPS | {
            "guards": "Check every candidate with the guards",
            "most_growth": "Most growth",
            "gain_per_doubling": "Points that twice the tokens must buy",
            "unattended": "Go ahead unattended",
        }
        help_texts = {
            "most_growth": "In times the parent's length.",
            "gain_per_doubling": "0 sets no limit.",
            "unattended": "With no findings, a live rewrite starts its trial and a proven proposal becomes current.",
        }

    @transaction.atomic
    def store(self, actor: str) -> None:
        self.instance.store()
        for name, subject in (("guards", "the guards"), ("unattended", "unattended mode")):
            if name in self.changed_data:
                position = "on" if self.cleaned_data[name] else "off"
                self.instance.agent.decisions.create(action=f"switched {subject} {position}", actor=actor)


class PlaygroundForm(forms.Form):
    message = TextArea(rows=3, max_length=20_000)
    old = forms.ChoiceField(label="Left")
    new = forms.ChoiceField(label="Right")

    def __init__(self, data: Any, agent: Agent, initial: dict[str, Any]) -> None:
        numbers = [(str(number), f"v{number}") for number in agent.numbered.values_list("number", flat=True)]
        super().__init__(data, initial={"old": agent.current.number, "new": "edit"} | initial)
        fields: Any = self.fields
        fields["old"].choices = numbers
        fields["new"].choices = [("edit", "An unsaved edit"), *numbers]
