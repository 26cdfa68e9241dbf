"""Improve real apps on the embedded model: python -m tests.perf.real_targets [plain] [langgraph] [openai-agents]

Each app gets a virtual environment of its own, and the example's prompt and cases.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.install import Install

EXAMPLE = Path(__file__).parents[2] / "benchmarks/example"
MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
TURNS = """
def turns(case):
    said = []
    for example in case["examples"]:
        said.append({"role": "user", "content": example["input"]})
        said.append({"role": "assistant", "content": example["output"]})
    return said + case["messages"]
"""
PLAIN = """
import json
from urllib.request import Request, urlopen

def run(case):
    messages = [{"role": "system", "content": case["prompt"]}, *turns(case)]
    body = json.dumps({"model": case["model"], "messages": messages, "max_tokens": 12}).encode()
    request = Request(case["base_url"] + "/chat/completions", body, {"Authorization": "Bearer " + case["api_key"]})
    answer = json.load(urlopen(request))
    return {"reply": answer["choices"][0]["message"]["content"], "tokens": answer["usage"], "cost": 0}
"""
LANGGRAPH = """
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

def classify(state, config):
    case = config["configurable"]["case"]
    model = ChatOpenAI(model=case["model"], base_url=case["base_url"], api_key=case["api_key"], max_tokens=12)
    return {"messages": [model.invoke([("system", case["prompt"]), *state["messages"]])]}

graph = StateGraph(MessagesState).add_node(classify).add_edge(START, "classify").compile()

def run(case):
    last = graph.invoke({"messages": turns(case)}, {"configurable": {"case": case}})["messages"][-1]
    return {"reply": last.content, "tokens": last.usage_metadata, "steps": [{"prompt": "main", "output": last}]}
"""
OPENAI_AGENTS = """
from agents import Agent, ModelSettings, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from openai import AsyncOpenAI

set_tracing_disabled(True)

async def run(case):
    model = OpenAIChatCompletionsModel(case["model"], AsyncOpenAI(base_url=case["base_url"], api_key=case["api_key"]))
    agent = Agent(name="router", instructions=case["prompt"], model=model, model_settings=ModelSettings(max_tokens=12))
    result = await Runner.run(agent, turns(case))
    return {"reply": result.final_output, "tokens": result.context_wrapper.usage.total_tokens}
"""
APPS = {
    "plain": (PLAIN, []),
    "langgraph": (LANGGRAPH, ["langgraph", "langchain-openai"]),
    "openai-agents": (OPENAI_AGENTS, ["openai-agents"]),
}


def improve(name, folder):
    source, packages = APPS[name]
    (folder / "app.py").write_text(source + TURNS)
    subprocess.run([sys.executable, "-m", "venv", folder / ".venv"], check=True)
    if packages:
        subprocess.run([folder / ".venv/bin/pip", "install", "--quiet", *packages], check=True)
    install = Install(folder)
    install.run(
        "create_agent", "app", "--prompt", EXAMPLE / "prompt.md", "--target", "app.py:run", "--model", MODEL
    )
    install.run("import_benchmark", "app", EXAMPLE / "cases.csv", "--runs", 1)
    started = time.monotonic()
    job = install.start(
        "optimize", "app", "cases", "--strategy", "examples", "--rounds", 2, stdout=None, stderr=None
    )
    assert job.wait() == 0
    print(f"{name}: {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or APPS:
        with tempfile.TemporaryDirectory() as folder:
            improve(name, Path(folder))
