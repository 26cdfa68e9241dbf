"""What a workspace's registry and score files hold."""

from typing import Annotated

from pydantic import BaseModel, Field

from harness.validation import Moment

REGISTRY = "prompts/registry.json"
# That agent logs a judge's failure as four 5s with this rationale.
FAKE = "Failed to parse LLM scoring response"
OUR_NAMES = {"toolEfficiency": "tool_efficiency"}
THEIR_NAMES = {ours: theirs for theirs, ours in OUR_NAMES.items()}
Id = Annotated[str, Field(pattern=r"^v[1-9]\d{0,8}$")]
Mark = Annotated[float, Field(ge=0, le=10, strict=True)]


class Entry(BaseModel):
    id: Id
    created: Moment | None = None
    active: bool = True
    weight: Annotated[float, Field(ge=0, le=1e9)] = 0
    parentVersion: str | None = None


class Registry(BaseModel):
    versions: Annotated[list[Entry], Field(min_length=1, max_length=10_000)]
    currentDefault: Id


class Line(BaseModel):
    timestamp: Moment
    promptVersion: str
    composite: Mark
    sessionKey: str | int = ""
    rationale: str = ""
    relevance: Mark | None = None
    completeness: Mark | None = None
    toolEfficiency: Mark | None = None
    tone: Mark | None = None
    # Ours: which judge, and dimensions that the layout has no name for.
    judge: Annotated[str, Field(max_length=300)] = "the imported workspace's judge"
    otherDimensions: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,40}$")], Mark] = {}
