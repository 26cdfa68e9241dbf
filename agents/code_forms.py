"""The owner's forms for a target, a scorer and an MCP server."""

from typing import Any

from django import forms

from agents.models import Agent
from agents.tool_specs import Definition, name_of
from harness.forms import TextArea
from harness.programs.program import MOST_SECONDS, USUAL_SECONDS, Program

FUNCTION_HELP = "A function by its full path, such as /srv/app/app.py:run, or a URL."
SCORER_HELP = "A function by its full path, such as /srv/app/score.py:score, or a URL."


def python_field() -> forms.CharField:
    return forms.CharField(
        required=False,
        max_length=1000,
        help_text="For a function. Blank takes a .venv near its file, or else python3.",
    )


class ProgramForm(forms.Form):
    address = forms.CharField(
        label="Function or URL", required=False, max_length=2000, help_text=FUNCTION_HELP
    )
    python = python_field()
    headers = TextArea(
        rows=2,
        code=True,
        required=False,
        max_length=4000,
        help_text="For a URL, one to a line. Name a vault entry like this: Authorization: Bearer {{APP_TOKEN}}",
    )
    env = forms.MultipleChoiceField(
        label="Vault entries that it gets as environment variables",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    seconds = forms.FloatField(
        label="Seconds for one call", required=False, min_value=0.1, max_value=MOST_SECONDS
    )

    def __init__(self, data: Any, agent: Agent, stored: Program | None, **options: Any) -> None:
        initial: dict[str, Any] = {"seconds": USUAL_SECONDS}
        if stored:
            initial = stored | {"headers": "\n".join(stored.headers), "unscored": not stored.crashes_count}
        super().__init__(data, initial=initial, **options)
        self.stored = stored
        env: Any = self.fields["env"]
        names = {*agent.vault.values_list("name", flat=True), *initial.get("env", [])}
        env.choices = [(name, name) for name in sorted(names)]
        if not names:
            del self.fields["env"]

    def typed(self) -> Program | None:
        """Not checked yet. None if the address is blank."""
        data = self.cleaned_data
        if not data["address"]:
            return None
        program = Program(address=data["address"])
        return Program(
            address=program.address,
            python="" if program.is_url else data.get("python", ""),
            folder=data.get("folder", ""),
            headers=[line.strip() for line in data["headers"].split("\n") if line.strip()],
            env=data.get("env", []),
            seconds=data["seconds"] or USUAL_SECONDS,
            crashes_count=not data.get("unscored"),
        )


class TargetForm(ProgramForm):
    unscored = forms.BooleanField(
        label="Leave a run that crashes unscored", required=False, help_text="Otherwise it scores 0."
    )


class ScorerForm(ProgramForm):
    address = forms.CharField(label="Function or URL", required=False, max_length=2000, help_text=SCORER_HELP)


class McpForm(ProgramForm):
    address = forms.CharField(
        label="Command or URL",
        required=False,
        max_length=2000,
        help_text="A command that serves MCP over stdio, or the URL of one that serves Streamable HTTP.",
    )
    folder = forms.CharField(required=False, max_length=1000, help_text="Where a command runs.")
    field_order = ["address", "folder"]

    def __init__(self, data: Any, agent: Agent, stored: Program | None, **options: Any) -> None:
        super().__init__(data, agent, stored, **options)
        del self.fields["python"]
        self.offered: list[Definition] = stored.tools if stored else []
        self.ticked = data.getlist("tools") if data else [name_of(tool) for tool in self.offered]

    def tool_rows(self) -> list[dict[str, Any]]:
        return [
            tool["function"] | {"is_ticked": name_of(tool) in self.ticked}
            for tool in self.offered
            if name_of(tool)
        ]


class NewTargetForm(forms.Form):
    """The least that a new agent needs to run on its owner's code."""

    target = forms.CharField(
        label="Function or URL", required=False, max_length=2000, help_text=FUNCTION_HELP
    )
    python = python_field()

    def program(self) -> Program | None:
        if not self.is_valid() or not self.cleaned_data["target"]:
            return None
        return Program(address=self.cleaned_data["target"], python=self.cleaned_data["python"]).as_function()
