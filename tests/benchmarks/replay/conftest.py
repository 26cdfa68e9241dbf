import pytest

from tests.helpers import rewrite, use_models
from tests.logs import helpful, judge_of_help


@pytest.fixture
def agent(agent, model):
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/optimizer")
    model.script("agent", helpful)
    model.script("judge", judge_of_help)
    model.script("optimizer", rewrite("Route the ticket. Give steps."))
    return agent
