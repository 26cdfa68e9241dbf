import json
from dataclasses import dataclass, field, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from harness.jobs.budget import Budget
from harness.records import Record, takes_dicts


@dataclass(frozen=True, kw_only=True)
class Example(Record):
    leader: int | None
    weights: dict[int, float] = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)
    stop: str | None = None


examples = st.builds(
    Example,
    leader=st.none() | st.integers(0, 10**9),
    weights=st.dictionaries(st.integers(1, 99), st.floats(0, 1)),
    budget=st.builds(Budget, st.none() | st.integers(1, 10**9)),
    stop=st.none() | st.text(),
)


@given(examples)
def test_a_record_comes_back_from_json_as_it_was(record):
    stored = json.loads(json.dumps(record))
    assert stored == record
    assert vars(Example.read(stored)) == vars(record)


def test_only_a_field_that_defaults_to_none_is_left_out():
    record = Example(leader=None, weights={2: 0.5})
    assert (record["leader"], record["weights"], "stop" in record) == (None, {"2": 0.5}, False)
    assert replace(record, stop="Done.")["stop"] == "Done."


def test_a_row_with_fewer_or_more_keys_is_read_but_a_wrong_one_is_not():
    assert vars(Example.read({"leader": 1, "example": True})) == vars(Example(leader=1))
    with pytest.raises(ValidationError):
        Example.read({"leader": "nobody"})


def test_a_released_caller_may_pass_a_plain_dict():
    @takes_dicts
    def share(record: Example) -> float:
        return record.weights[2]

    assert share({"leader": 2, "weights": {"2": 0.5}}) == 0.5
