"""The form for one case."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django import forms

from agents.runtime.prompt import all_variables
from agents.variable_fields import PREFIX, VariableFields
from agents.variables import Vars
from benchmarks.cases.checks import CHECKS, KINDS, Check
from benchmarks.cases.drafts import LONGEST_CASE, Draft, canned_results
from benchmarks.cases.models import Benchmark
from benchmarks.cases.rubric import LONGEST_NAME, MOST_ITEMS, Criterion, Rubric, fields_check
from benchmarks.cases.splits import SPLITS
from harness.errors import RatchetError
from harness.forms import TextArea
from harness.text import check_size, parse_json

LARGEST_ATTACHMENT = 10 * 2**20
# What cases/benchmark_chooser.html sends for “A new benchmark”. It cannot be a name.
NEW_BENCHMARK = "+"


def tags_in(typed: str) -> list[str]:
    return [tag.strip() for tag in typed.split(",") if tag.strip()]


def chosen_benchmark(data: Mapping[str, Any], default: str = "") -> str:
    name = data.get("benchmark", "").strip() or default
    if name == NEW_BENCHMARK:
        name = data.get("new_benchmark", "").strip()
    if not name:
        raise RatchetError("Give the new benchmark a name.")
    return str(name)


class CheckForm(forms.Form):
    kind = forms.ChoiceField(label="The reply", choices=KINDS.items(), initial="equals")
    value = TextArea(rows=1, required=False, strip=False)
    points = forms.FloatField(initial=1)
    tolerance = forms.FloatField(initial=0, required=False)
    match_case = forms.BooleanField(required=False)
    exact = forms.BooleanField(label="Exactly", required=False)
    negate = forms.BooleanField(label="Must not", required=False)
    file = forms.CharField(label="In this file instead", required=False, max_length=200)
    others = TextArea(label="Or any of these, one to a line", rows=1, required=False)
    choices = TextArea(label="Its choices from A on, one to a line", rows=1, required=False)
    name = forms.CharField(label="Name in results", required=False, max_length=LONGEST_NAME)

    def clean(self) -> None:
        data = self.cleaned_data
        if self.errors or data["value"].strip() or CHECKS[data["kind"]].label_without_value:
            return
        # Only the blank row that the form itself offers is passed over.
        if self.initial or {"kind", "others", "file", "negate"} & set(self.changed_data):
            self.add_error("value", "Give this check a value, or tick Remove.")

    def item(self) -> Check | None:
        data = self.cleaned_data
        if not data or data["DELETE"]:
            return None
        rules = CHECKS[data["kind"]]
        if not data["value"].strip() and not rules.label_without_value:
            return None
        others = [line for line in data["others"].split("\n") if line.strip()]
        if data["others"] == self.fields["others"].to_python(self.initial.get("others")):
            others = self.initial.get("stored_others", [])  # They may have outer space or line ends.
        tolerance = 0
        if rules.has_tolerance and data["tolerance"]:
            tolerance = data["tolerance"]
        check = Check(
            data["kind"],
            data["value"],
            data["points"],
            tolerance,
            data["match_case"],
            data["negate"],
            others,
            data["file"],
            data["name"],
            data["exact"],
            self._choices(),
        )
        if check.kind == "fields" and "points" not in self.changed_data and self._gave_a_point_a_field():
            return replace(check, points=fields_check(check.value).points)
        return check

    def _choices(self) -> list[str]:
        if self.cleaned_data["kind"] != "choice" or not self.cleaned_data["choices"]:
            return []
        return [line.strip() for line in self.cleaned_data["choices"].split("\n") if line.strip()]

    def _gave_a_point_a_field(self) -> bool:
        """Or is new to fields, and has points that nobody chose."""
        if self.initial.get("kind") != "fields":
            return self.initial.get("points", 1) == 1
        return self.initial["points"] == fields_check(self.initial["value"]).points


class CriterionForm(forms.Form):
    text = TextArea(label="Criterion", rows=2, required=False)
    points = forms.FloatField(initial=1)
    reference = TextArea(label="Reference answer", rows=1, required=False, strip=False)
    threshold = forms.FloatField(label="Threshold", required=False, min_value=0, max_value=1)
    name = forms.CharField(label="Name in results", required=False, max_length=LONGEST_NAME)

    def item(self) -> Criterion | None:
        data = self.cleaned_data
        if not data or not data["text"] or data["DELETE"]:
            return None
        return Criterion(
            data["text"], data["points"], data["name"], data["reference"], data["threshold"] or 0
        )


def _rows(form: type[forms.Form], data: Any, initial: list[dict[str, Any]], prefix: str) -> Any:
    blank_rows = 0 if initial else 1
    rows = forms.formset_factory(form, extra=blank_rows, can_delete=True, max_num=MOST_ITEMS)
    return rows(data, initial=initial, prefix=prefix)


def _items(rows: Any) -> list[Any]:
    """The checks or criteria of the rows that are filled in and not deleted."""
    items = [row.item() for row in rows]
    return [item for item in items if item]


class CaseForm(VariableFields):
    input = TextArea(rows=4, strip=False, max_length=LONGEST_CASE, help_text="The user's message.")
    new_name = forms.RegexField(r"^\w[\w .-]*$", label="Name", required=False, max_length=80, strip=True)
    new_value = TextArea(label="Value", rows=1, required=False, strip=False, max_length=LONGEST_CASE)
    tool_results = TextArea(
        rows=4,
        code=True,
        required=False,
        max_length=LONGEST_CASE,
        help_text='What the tools answer in this case, as JSON: {"get_order": {"status": "shipped"}}',
    )
    tags = forms.CharField(required=False, max_length=500, help_text="Separated by commas.")
    split = forms.ChoiceField(
        required=False,
        choices=[("", "Assign it for me"), *((split, split.capitalize()) for split in SPLITS)],
        help_text="Duplicates of the case move with it. One that the optimizer has seen cannot go to the holdout.",
    )

    def __init__(
        self,
        data: Any,
        draft: Draft | None = None,
        uploads: Sequence[Any] = (),
        benchmark: Benchmark | None = None,
    ) -> None:
        self.uploads = uploads
        self.detached = []
        if data:
            self.detached = data.getlist("detach")
        start = draft or Draft("", Rubric())
        if draft is None and benchmark and benchmark.scorer:
            start = Draft("", Rubric().with_scorer())
        self.start = start
        initial = {"input": start.input, "tags": ", ".join(start.tags), "split": start.split}
        if start.tool_results:
            initial["tool_results"] = json.dumps(start.tool_results, indent=2, ensure_ascii=False)
        super().__init__(data, initial=initial)
        # Tags change in place, so only those that the page showed tell whether this form changed them.
        self.fields["tags"].show_hidden_initial = not data or "initial-tags" in data
        self.in_prompt = all_variables(benchmark.agent.current.files) if benchmark else []
        self.add_variables(self.in_prompt, start.vars)
        self.fields["input"].required = not self.variable_fields()
        checks = [
            vars(check)
            | {
                "others": "\n".join(check.others),
                "choices": "\n".join(check.choices),
                "stored_others": check.others,
            }
            for check in start.rubric.checks
        ]
        criteria = [
            vars(criterion) | {"threshold": criterion.threshold or None}
            for criterion in start.rubric.criteria
        ]
        self.checks = _rows(CheckForm, data, checks, "checks")
        self.criteria = _rows(CriterionForm, data, criteria, "criteria")

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.checks.is_valid(), self.criteria.is_valid()])

    def draft(self) -> Draft:
        data = self.cleaned_data
        rubric = Rubric(_items(self.checks), _items(self.criteria))
        tags = self._tags()
        files = self._attachments()
        draft = Draft(data["input"], rubric, self.start.context, tags, data["split"], attachments=files)
        return replace(draft, vars=self._vars(), tool_results=self._tool_results())

    def _vars(self) -> Vars:
        """One that was not touched keeps its type. A blank one is empty if the prompt uses it, and else removed."""
        typed = self.typed_variables()
        values = dict(self.start.vars)
        for field in self.variable_fields():
            name = field.name.removeprefix(PREFIX)
            if field.name not in self.data or self._is_untouched(field):
                continue
            if name in typed or name in self.in_prompt:
                values[name] = typed.get(name, "")
            else:
                del values[name]
        name = self.cleaned_data["new_name"]
        if self.cleaned_data["new_value"].strip() and not name:
            raise RatchetError("Give the new variable a name.")
        return values | {name: self.cleaned_data["new_value"]} if name else values

    def _is_untouched(self, field: forms.BoundField) -> bool:
        return bool(self.cleaned_data[field.name] == field.field.to_python(field.initial))

    def _tool_results(self) -> list[dict[str, Any]]:
        if "tool_results" not in self.data:
            return self.start.tool_results
        return canned_results(parse_json(self.cleaned_data["tool_results"] or "[]", "The tool results"))

    def _tags(self) -> list[str]:
        if "tags" not in self.changed_data:
            return self.start.tags
        return tags_in(self.cleaned_data["tags"])

    def _attachments(self) -> dict[str, str]:
        files = {path: text for path, text in self.start.attachments.items() if path not in self.detached}
        for upload in self.uploads:
            check_size(upload.size, LARGEST_ATTACHMENT, upload.name)
            files[f"statement/{upload.name}"] = base64.b64encode(upload.read()).decode()
        return files
