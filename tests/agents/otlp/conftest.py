import logging

import pytest

from tests.agents.live.conftest import agent, served  # noqa: F401


@pytest.fixture(autouse=True)
def no_trace_fails(caplog):
    """A trace that cannot be assembled is only logged."""
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not [record.exc_info for record in errors if record.name.startswith("agents.otlp")]
