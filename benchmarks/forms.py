import base64
from collections.abc import Sequence
from typing import Any

from django import forms

from benchmarks.cases.checks import CHECKS, KINDS, Check
from benchmarks.cases.drafts import LONGEST_CASE, Draft
from benchmarks.cases.models import MOST_RUNS
from benchmarks.cases.rubric import MOST_ITEMS, Criterion, Rubric
from benchmarks.cases.splits import SPLITS
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.columns import Mapping
from benchmarks.optimizer.strategies import STRATEGIES
from benchmarks.start import MOST_ROUNDS, Plan
from harness.forms import SharedForm, TextArea
from harness.jobs.budget import Budget
from harness.text import check_size

LARGEST_ATTACHMENT = 10 * 2**20


def runs_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Runs per case",
        initial=3,
        min_value=1,
        max_value=MOST_RUNS,
        help_text="More runs average out a model's randomness. At temperature 0, one is enough.",
    )


class NewBenchmarkForm(forms.Form):
    file = forms.FileField(
        label="Cases",
        required=False,
        help_text="CSV, TSV, xlsx, JSON, JSONL or YAML, or a benchmark folder as .zip or .tar.gz. "
        "Or leave it out and type cases in.",
    )
    name = forms.SlugField(max_length=80, required=False, help_text="Blank takes the file's name.")
    sheet = forms.CharField(required=False, help_text="Only for a workbook with cases on several sheets.")

    def clean(self) -> dict[str, Any]:
        if not self.errors and not (self.cleaned_data["name"] or self.cleaned_data["file"]):
            raise forms.ValidationError("Choose a file, or give the benchmark a name.")
        return self.cleaned_data


class DesignForm(forms.Form):
    name = forms.SlugField(max_length=80)
    capability = TextArea(
        label="What to measure",
        max_length=10_000,
        help_text="The capability, in plain words, and what good looks like.",
    )
    cases = forms.IntegerField(
        initial=30, min_value=1, max_value=200, help_text="Proving a gain takes at least 15."
    )
    runs = forms.IntegerField(label="Runs per case", initial=3, min_value=2, max_value=10)


class MappingForm(forms.Form):
    input = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, help_text="Several columns are sent as one message, a line each."
    )
    expected = forms.ChoiceField(label="Expected answer", required=False)
    rubric = forms.ChoiceField(label="Rubric for the judge", required=False)
    tags = forms.ChoiceField(required=False)
    split = forms.ChoiceField(required=False)
    key = forms.ChoiceField(label="Id", required=False)
    runs = runs_field()

    def __init__(self, data: Any, file: CaseFile, runs: int) -> None:
        self.guess = file.guess
        initial = vars(file.guess) | {"tags": "", "runs": runs}
        if file.guess.tags:
            initial["tags"] = file.guess.tags[0]
        super().__init__(data, initial=initial)
        columns = [(column, column) for column in file.columns]
        for name, field in self.fields.items():
            if not isinstance(field, forms.ChoiceField):
                continue
            if name == "input":
                field.choices = columns
            else:
                field.choices = [("", "None"), *columns]

    def mapping(self) -> Mapping:
        if not self.is_valid():
            return self.guess
        data = {name: value for name, value in self.cleaned_data.items() if name != "runs"}
        data["tags"] = self._tag_columns()
        return Mapping(**data).with_choices({role: data[role] for role in ("expected", "rubric")})

    def _tag_columns(self) -> list[str]:
        if "tags" not in self.changed_data:
            return self.guess.tags
        if self.cleaned_data["tags"]:
            return [self.cleaned_data["tags"]]
        return []


class ImportAgentForm(forms.Form):
    file = forms.FileField(
        label="Archive",
        help_text="A snapshot of one version, a whole-agent archive, or an Inngest agent's workspace.",
    )
    name = forms.SlugField(
        label="Agent",
        max_length=80,
        required=False,
        help_text="A snapshot is added to the agent of this name, or creates it. Blank takes the name from the file.",
    )


class BenchmarkForm(SharedForm, forms.Form):
    description = TextArea(rows=2, required=False, max_length=10_000)
    runs = runs_field()


class PlanForm(forms.Form):
    strategy = forms.ChoiceField(
        choices=[(name, strategy.label) for name, strategy in STRATEGIES.items()],
        help_text="Rewriting and GEPA need an optimizer model. The search for examples needs none.",
    )
    rounds = forms.IntegerField(
        initial=Plan.rounds, min_value=1, max_value=MOST_ROUNDS, help_text="One candidate each."
    )
    target = forms.FloatField(
        label="Target (%)",
        initial=100,
        min_value=1,
        max_value=100,
        help_text="Stop at this validation score.",
    )
    calls = forms.IntegerField(label="Most calls", required=False, min_value=1)
    tokens = forms.IntegerField(label="Most tokens", required=False, min_value=1)
    dollars = forms.FloatField(
        label="Most dollars",
        required=False,
        min_value=0,
        help_text="Holds only for models with a known price.",
    )

    def plan(self) -> Plan:
        data = self.cleaned_data
        budget = Budget(data["calls"], data["tokens"], data["dollars"])
        return Plan(data["rounds"], data["strategy"], data["target"], budget)


class CheckForm(forms.Form):
    kind = forms.ChoiceField(label="The reply", choices=KINDS.items(), initial="equals")
    value = TextArea(rows=1, required=False, strip=False)
    points = forms.FloatField(initial=1)
    tolerance = forms.FloatField(initial=0, required=False)
    match_case = forms.BooleanField(required=False)
    negate = forms.BooleanField(label="Must not", required=False)
    file = forms.CharField(label="In this file instead", required=False, max_length=200)
    others = TextArea(label="Or any of these, one to a line", rows=1, required=False)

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
        tolerance = 0
        if rules.has_tolerance and data["tolerance"]:
            tolerance = data["tolerance"]
        return Check(
            data["kind"],
            data["value"],
            data["points"],
            tolerance,
            data["match_case"],
            data["negate"],
            others,
            data["file"],
        )


class CriterionForm(forms.Form):
    text = TextArea(label="Criterion", rows=2, required=False)
    points = forms.FloatField(initial=1)

    def item(self) -> Criterion | None:
        data = self.cleaned_data
        if not data or not data["text"] or data["DELETE"]:
            return None
        return Criterion(data["text"], data["points"])


def _rows(form: type[forms.Form], data: Any, initial: list[dict[str, Any]], prefix: str) -> Any:
    blank_rows = 0 if initial else 1
    rows = forms.formset_factory(form, extra=blank_rows, can_delete=True, max_num=MOST_ITEMS)
    return rows(data, initial=initial, prefix=prefix)


def _items(rows: Any) -> list[Any]:
    """The checks or criteria of the rows that are filled in and not deleted."""
    items = [row.item() for row in rows]
    return [item for item in items if item]


class CaseForm(forms.Form):
    input = TextArea(rows=4, strip=False, max_length=LONGEST_CASE, help_text="All that the agent sees.")
    tags = forms.CharField(required=False, max_length=500, help_text="Separated by commas.")
    split = forms.ChoiceField(
        required=False,
        choices=[("", "Deal it for me"), *((split, split.capitalize()) for split in SPLITS)],
        help_text="Duplicates of the case move with it.",
    )

    def __init__(self, data: Any, draft: Draft | None = None, uploads: Sequence[Any] = ()) -> None:
        self.uploads = uploads
        self.detached = []
        if data:
            self.detached = data.getlist("detach")
        start = draft or Draft("", Rubric())
        self.start = start
        initial = {"input": start.input, "tags": ", ".join(start.tags), "split": start.split}
        super().__init__(data, initial=initial)
        checks = [vars(check) | {"others": "\n".join(check.others)} for check in start.rubric.checks]
        criteria = [vars(criterion) for criterion in start.rubric.criteria]
        self.checks = _rows(CheckForm, data, checks, "checks")
        self.criteria = _rows(CriterionForm, data, criteria, "criteria")

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.checks.is_valid(), self.criteria.is_valid()])

    def draft(self) -> Draft:
        data = self.cleaned_data
        rubric = Rubric(_items(self.checks), _items(self.criteria))
        tags = self._tags()
        files = self._attachments()
        return Draft(data["input"], rubric, self.start.context, tags, data["split"], attachments=files)

    def _tags(self) -> list[str]:
        if "tags" not in self.changed_data:
            return self.start.tags
        return [tag.strip() for tag in self.cleaned_data["tags"].split(",") if tag.strip()]

    def _attachments(self) -> dict[str, str]:
        files = {path: text for path, text in self.start.attachments.items() if path not in self.detached}
        for upload in self.uploads:
            check_size(upload.size, LARGEST_ATTACHMENT, upload.name)
            files[f"statement/{upload.name}"] = base64.b64encode(upload.read()).decode()
        return files
