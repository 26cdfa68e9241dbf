"""PenguinHarness's scoreboard.yaml, in its three generations.

The oldest and v2 add cases up, each out of its own maximum. The current one averages them, each out of 100.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from harness import yamls
from harness.errors import RatchetError
from harness.text import as_text, storable
from harness.validation import Moment, checked

Generation = Literal["current", "v2"]
FILE = "scoreboard.yaml"
# Stored scores are rounded, so their arithmetic is only this exact.
_TOLERANCE = 0.02

Text = Annotated[str, BeforeValidator(lambda value: storable(as_text(value)))]
Name = Annotated[Text, Field(max_length=140)]
Amount = Annotated[float, Field(ge=0, le=1e15, strict=True)]


class Measured(BaseModel):
    model_config = ConfigDict(extra="allow", protected_namespaces=())

    score: Amount | None = None
    cost: Amount | None = None
    duration_ms: Amount | None = None


class RunRecord(Measured):
    session_id: Name = ""


class CaseRecord(RunRecord):
    case: Annotated[Text, Field(min_length=1, max_length=200)]
    max_score: Annotated[Amount, Field(gt=0)] | None = None
    runs: list[RunRecord] = []

    @model_validator(mode="after")
    def has_a_score(self) -> "CaseRecord":
        if not self.scored_runs:
            raise ValueError("it has no score")
        return self

    @property
    def scored_runs(self) -> list[RunRecord]:
        """In the oldest generation, a case is its own single run."""
        scored = [run for run in self.runs if run.score is not None]
        if not scored and self.score is not None:
            return [self]
        return scored


class Own(BaseModel):
    """What we add, so that our own import can restore a total that weights cases by their points."""

    score: Amount
    max_score: Annotated[Amount, Field(gt=0)]
    series: Name
    id: Name = ""
    # The record lists only what was scored.
    runs_unscored: Annotated[int, Field(ge=0, le=100_000_000)] = 0
    cases_unscored: Annotated[int, Field(ge=0, le=100_000_000)] = 0


class Record(Measured):
    time: Moment
    score: Amount
    version: Annotated[int, Field(ge=0, le=1_000_000_000)] | None = None
    provider: Name = ""
    model_id: Name = ""
    thinking_level: Name | None = None
    summary_title: Text = ""
    summary: Text = ""
    cases: list[CaseRecord] = []
    ratchet: Own | None = None

    @property
    def moment(self) -> datetime:
        if self.time.tzinfo:
            return self.time
        return self.time.replace(tzinfo=UTC)

    @property
    def is_mean(self) -> bool:
        """`thinking_level` marks the current generation, unless the arithmetic says otherwise."""
        if any(case.max_score for case in self.cases):
            return False
        scores = [_case_score(case) for case in self.cases]
        if len(scores) > 1:
            fits_sum = abs(sum(scores) - self.score) < _TOLERANCE
            fits_mean = abs(fmean(scores) - self.score) < _TOLERANCE
            if fits_sum != fits_mean:
                return fits_mean
        return self.thinking_level is not None


def _case_score(case: CaseRecord) -> float:
    if case.score is not None:
        return case.score
    return fmean(run.score or 0 for run in case.scored_runs)


def read(text: str) -> list[Record]:
    document = yamls.load(text, FILE, most_nodes=len(text)) or {}  # Our own exports may be of any length.
    listed = None
    if isinstance(document, dict):
        listed = document.get("evaluations") or []
    if not isinstance(listed, list):
        raise RatchetError(f"{FILE} must have a list under `evaluations:`.")
    return [checked(Record, item, f"{FILE}, evaluation {number}") for number, item in enumerate(listed, 1)]


def measures(
    parts: Sequence[dict[str, Any]], generation: Generation, *, add: bool = False
) -> dict[str, float | None]:
    """Combine runs into a case, or cases into an evaluation. A total with an unknown part is unknown."""
    combined: dict[str, float | None] = {}
    for name in ("score", "cost", "duration_ms"):
        known = [part[name] for part in parts if part.get(name) is not None]
        usable = known and (generation == "current" or len(known) == len(parts))
        if not usable:
            combined[name] = None
        elif add:
            combined[name] = sum(known)
        else:
            combined[name] = fmean(known)
    return written(combined, generation, rounded=True)


def written(values: dict[str, Any], generation: Generation, *, rounded: bool = False) -> dict[str, Any]:
    """The current reader silently drops a whole evaluation for a missing key or a fractional duration."""
    score_places = 2 if rounded and generation == "current" else 6
    cost_places = 6 if rounded else 10
    result = {"score": round(values["score"], score_places), "cost": None, "duration_ms": None}
    if values["cost"] is not None:
        result["cost"] = round(values["cost"], cost_places)
    if values["duration_ms"] is not None:
        result["duration_ms"] = round(values["duration_ms"])
    if generation == "current":
        return result | {"duration_ms": result["duration_ms"] or 0}
    return {name: value for name, value in result.items() if value is not None}
