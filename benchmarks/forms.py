from dataclasses import replace
from typing import Any

from django import forms

from agents.code_forms import SCORER_HELP
from benchmarks.cases import json_checks, splits
from benchmarks.cases.models import MOST_RUNS
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.columns import Mapping
from benchmarks.formats.marking import MATCHES, Marking
from benchmarks.formats.options import NOTATIONS
from harness.errors import RatchetError
from harness.forms import SharedForm, TextArea


def runs_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Runs per case",
        initial=3,
        min_value=1,
        max_value=MOST_RUNS,
        help_text="More runs average out a model's randomness. At temperature 0, one is enough.",
    )


class SharesField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(
            label="Shares of train, validation and holdout",
            required=False,
            max_length=100,
            help_text="Such as 30/20/50. The optimizer learns from train, chooses on validation, and never sees "
            "the holdout. A larger holdout proves smaller gains, and leaves less to learn from.",
        )

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        try:
            return splits.tidy_shares(text) if text else ""
        except RatchetError as error:
            raise forms.ValidationError(str(error)) from None


class NewBenchmarkForm(forms.Form):
    file = forms.FileField(
        label="Cases",
        required=False,
        help_text="CSV, TSV, xlsx, JSON, JSONL, YAML or Parquet, or a benchmark folder as .zip or .tar.gz. "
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
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Several columns are sent as one message, a line each.",
    )
    vars = forms.MultipleChoiceField(
        label="Variables",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each fills the {{variable}} of its name, and goes to your own code.",
    )
    expected = forms.ChoiceField(label="Expected answer", required=False)
    rubric = forms.ChoiceField(label="Rubric for the judge", required=False)
    tags = forms.ChoiceField(required=False)
    split = forms.ChoiceField(required=False)
    key = forms.ChoiceField(label="Id", required=False)
    runs = runs_field()
    shares = SharesField()

    def __init__(self, data: Any, file: CaseFile, runs: int, shares: str = splits.THIRDS) -> None:
        self.guess = file.guess
        initial = vars(file.guess) | {
            "tags": "",
            "runs": runs,
            "shares": shares,
            "vars": file.guess.variables,
        }
        if file.guess.tags:
            initial["tags"] = file.guess.tags[0]
        super().__init__(data, initial=initial)
        columns = [(column, column) for column in file.columns]
        for name, field in self.fields.items():
            if not isinstance(field, forms.ChoiceField):
                continue
            if name in ("input", "vars"):
                field.choices = columns
            else:
                field.choices = [("", "None"), *columns]

    def mapping(self) -> Mapping:
        if not self.is_valid():
            return self.guess
        data = {name: value for name, value in self.cleaned_data.items() if name not in ("runs", "shares")}
        data["tags"] = self._tag_columns()
        return replace(self.guess, **data).with_choices({role: data[role] for role in ("expected", "rubric")})

    def _tag_columns(self) -> list[str]:
        if "tags" not in self.changed_data:
            return self.guess.tags
        if self.cleaned_data["tags"]:
            return [self.cleaned_data["tags"]]
        return []


class MarkingForm(forms.Form):
    match = forms.ChoiceField(
        label="Match",
        required=False,
        choices=[("", "As the form of each answer suggests"), *MATCHES.items()],
    )
    choice_by = forms.ChoiceField(
        label="Choice by",
        required=False,
        choices=[("", "whatever fits every row"), *NOTATIONS.items()],
    )
    criterion = TextArea(
        label="Criterion",
        rows=2,
        required=False,
        max_length=10_000,
        help_text="The judge marks every case by it, with the answer as its reference.",
    )
    take_prompt = forms.BooleanField(label="Make the file's prompt the agent's next version", required=False)
    schema = TextArea(
        label="JSON Schema",
        rows=2,
        code=True,
        required=False,
        max_length=100_000,
        help_text="One more check on every case.",
    )
    scorer = forms.CharField(label="Your own scorer", required=False, max_length=2000, help_text=SCORER_HELP)

    def __init__(self, data: Any, usual: Marking) -> None:
        self.usual = usual
        super().__init__(data, initial={"schema": usual.schema, "criterion": usual.criterion})

    def clean_schema(self) -> str:
        schema: str = self.cleaned_data["schema"]
        try:
            if schema:
                json_checks.validate_schema(schema)
        except RatchetError as error:
            raise forms.ValidationError(str(error)) from None
        return schema

    def marking(self) -> Marking:
        if not self.is_valid():
            return self.usual
        data = self.cleaned_data
        return replace(
            self.usual,
            match=data["match"],
            criterion=data["criterion"],
            choice_by=data["choice_by"],
            schema=data["schema"],
            has_scorer=self.usual.has_scorer or bool(data["scorer"]),
        )


class EncodingForm(forms.Form):
    encoding = forms.ChoiceField(
        required=False,
        choices=[
            ("", "UTF-8 or UTF-16"),
            ("cp1252", "Western European (Windows-1252)"),
            ("cp1250", "Central European (Windows-1250)"),
            ("cp1251", "Cyrillic (Windows-1251)"),
            ("cp1253", "Greek (Windows-1253)"),
            ("cp1254", "Turkish (Windows-1254)"),
            ("cp1255", "Hebrew (Windows-1255)"),
            ("cp1256", "Arabic (Windows-1256)"),
            ("mac_roman", "Western European (old Mac)"),
            ("cp932", "Japanese (Shift JIS)"),
            ("gb18030", "Simplified Chinese (GBK)"),
            ("cp950", "Traditional Chinese (Big5)"),
            ("cp949", "Korean (EUC-KR)"),
            ("utf-16-le", "UTF-16 without a byte-order mark"),
        ],
    )

    def chosen(self) -> str:
        return str(self.cleaned_data["encoding"]) if self.is_valid() else ""


class ImportAgentForm(forms.Form):
    file = forms.FileField(
        label="Archive",
        help_text="A snapshot of one version, a whole-agent archive, or an Inngest export.",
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
    shares = SharesField()

    def clean_shares(self) -> str:
        return str(self.cleaned_data["shares"] or self.initial.get("shares", splits.THIRDS))
