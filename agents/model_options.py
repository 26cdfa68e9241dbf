"""A version's other settings for its model. They have a file of their own, which the optimizer cannot edit."""

import re
from functools import lru_cache
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from harness import yamls
from harness.errors import RatchetError
from harness.llm.chat_format import RESERVED
from harness.text import storable_json
from harness.validation import checked

MODEL_OPTIONS = "ratchet/model_options.yaml"
LONGEST = 20_000
STOP_ADVICE = 'Give up to 16 texts in double quotes, such as ["###", "\\n"]'
# Outside double quotes, YAML reads # as the start of a comment, and \n as two characters.
UNQUOTED_STOP = re.compile(r"^stop: {1,80}(?:#|\\n)", re.MULTILINE)
Stop = Annotated[str, Field(min_length=1)]


class ModelOptions(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    reasoning_effort: str | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    stop: Stop | Annotated[list[Stop], Field(min_length=1, max_length=16)] | None = None
    extra_body: dict[str, JsonValue] | None = None

    @field_validator("reasoning_effort")
    @classmethod
    def one_word(cls, effort: str | None) -> str | None:
        """Providers differ in the words that they take, and keep adding to them."""
        if effort is None:
            return None
        word = effort.strip().lower()
        if not re.fullmatch(r"[a-z_]{1,20}", word):
            raise ValueError("Give one word, such as low, medium or high")
        return word

    @field_validator("top_p", "seed", mode="before")
    @classmethod
    def no_truth_value(cls, number: Any) -> Any:
        """A number may be in quotes, but `true` is not 1."""
        if isinstance(number, bool):
            raise ValueError("Give a number")
        return number

    @field_validator("stop", mode="wrap")
    @classmethod
    def texts(cls, stop: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(stop)
        except ValidationError:
            raise ValueError(STOP_ADVICE) from None

    @property
    def parameters(self) -> dict[str, Any]:
        """Those that OpenAI's format has a place for."""
        return self.model_dump(exclude={"extra_body"}, exclude_none=True)


def of(files: dict[str, str]) -> ModelOptions:
    return _read(files.get(MODEL_OPTIONS, ""))


@lru_cache(maxsize=64)
def _read(text: str) -> ModelOptions:
    name = "The model options"
    if len(text) > LONGEST:
        raise RatchetError(f"{name} are longer than the limit of {LONGEST:,} characters.")
    given = storable_json(yamls.load(text, name) or {}, name)
    if not isinstance(given, dict):
        raise RatchetError(f"{name} must be keys and values, such as “top_p: 0.9”.")
    unknown = sorted(given.keys() - ModelOptions.model_fields.keys())
    if unknown:
        raise RatchetError(
            f"{name} take reasoning_effort, top_p, seed, stop and extra_body, and not {unknown[0][:80]}. "
            "A provider's own fields go under extra_body. "
            "Max tokens and the temperature have fields of their own in the version's editor."
        )
    if UNQUOTED_STOP.search(text) and not isinstance(given.get("stop"), list):
        raise RatchetError(f"{name}, stop: {STOP_ADVICE}.")
    options: ModelOptions = checked(ModelOptions, given, name)
    reserved = sorted(RESERVED.intersection(options.extra_body or ()))
    if reserved:
        raise RatchetError(f"extra_body cannot hold {', '.join(reserved)}, which Ratchet sets itself.")
    return options
