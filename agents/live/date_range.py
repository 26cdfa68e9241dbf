"""The days that the live page's figures cover."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.dateformat import format as format_date
from django.utils.timezone import now

PRESETS = {"7": "7 days", "30": "30 days", "90": "90 days", "all": "All time"}
BACKWARDS = "The first day must not be after the last."


@dataclass(frozen=True)
class DateRange:
    """Days in UTC. Both ends are included, and either may be open."""

    since: date | None = None
    until: date | None = None
    # Its key in PRESETS, if it is one.
    preset: str = ""

    @classmethod
    def last(cls, days: int) -> "DateRange":
        """Today is one of them."""
        return cls(now().date() - timedelta(days=days - 1), preset=str(days))

    def __str__(self) -> str:
        """Completes “It had 40 replies ...”."""
        if self.since and self.preset:
            return f"in the last {self.preset} days"
        if self.since and self.since == self.until:
            return f"on {_in_words(self.since)}"
        if self.since and self.until:
            return f"from {_in_words(self.since)} to {_in_words(self.until)}"
        if self.since:
            return f"since {_in_words(self.since)}"
        if self.until:
            return f"up to {_in_words(self.until)}"
        return "so far"

    @property
    def query(self) -> dict[str, date]:
        """As the list of replies takes it."""
        ends = {"since": self.since, "until": self.until}
        return {name: day for name, day in ends.items() if day}

    def of_days(self, field: str) -> Q:
        within = Q()
        if self.since:
            within &= Q(**{f"{field}__gte": self.since})
        if self.until:
            within &= Q(**{f"{field}__lte": self.until})
        return within

    def of_moments(self, field: str) -> Q:
        within = Q()
        if self.since:
            within &= Q(**{f"{field}__gte": datetime.combine(self.since, time.min, UTC)})
        if self.until:
            within &= Q(**{f"{field}__lte": datetime.combine(self.until, time.max, UTC)})
        return within


ALL_TIME = DateRange(preset="all")


def _in_words(day: date) -> str:
    return format_date(day, "j M Y")


class DateRangeForm(forms.Form):
    days = forms.ChoiceField(
        required=False,
        choices=PRESETS,
        error_messages={"invalid_choice": "Choose 7, 30 or 90 days, all time, or your own dates."},
    )
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def clean(self) -> dict[str, Any]:
        since = self.cleaned_data.get("since")
        until = self.cleaned_data.get("until")
        if since and until and since > until:
            raise forms.ValidationError(BACKWARDS)
        return self.cleaned_data

    def chosen(self) -> DateRange | None:
        """None if the address names no range, or a bad one."""
        if not self.is_valid():
            return None
        given = self.cleaned_data
        if given["since"] or given["until"]:
            return DateRange(given["since"], given["until"])
        if given["days"] == ALL_TIME.preset:
            return ALL_TIME
        if given["days"]:
            return DateRange.last(int(given["days"]))
        return None
