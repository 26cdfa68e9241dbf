import socket

import openai
import pytest

from agents.models import ApiKey
from harness import web_process
from harness.llm import event_loop
from tests.helpers import judge_by_number, rewrite, use_models


@pytest.fixture
def agent(agent, model):
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/optimizer")
    model.script("agent", "6")
    model.script("judge", judge_by_number)
    model.script(
        "optimizer", lambda request: rewrite(f"{request.material['prompt']} Try {len(model.requests)}.")
    )
    return agent


@pytest.fixture
def served(agent):
    """OpenAI's client, on the real server in this process."""
    listener, server = socket.create_server(("127.0.0.1", 0)), web_process.make_server(grace_seconds=1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    serving = event_loop.submit(web_process.serve(server, listener))
    with openai.OpenAI(base_url=url, api_key=ApiKey.issue(agent)[1], max_retries=0, timeout=60) as client:
        yield client
    server.should_exit = True
    serving.result(30)
