"""The real engine. The first run downloads a 270 MB model."""

import os
from importlib.util import find_spec

import psutil
import pytest
from playwright.sync_api import expect

from harness.llm.embedded import engine as embedded
from harness.llm.embedded.download import fetch
from tests.banks import copycat
from tests.helpers import closed_port, live_marks, needs

TINY = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
downloads = pytest.mark.skipif(
    not os.environ.get("RATCHET_TEST_EVERYTHING"), reason="set RATCHET_TEST_EVERYTHING=1 to download a model"
)


@pytest.fixture(autouse=True)
def engine():
    needs(find_spec("mistralrs"), "The embedded engine")


@downloads
def test_a_local_model_answers_and_costs_nothing(install):
    model = TINY
    (install.folder / "prompt.md").write_text("Answer briefly.")
    (install.folder / "one.csv").write_text(
        "input,expected\nWhat is the capital of France?,The capital of France is Paris\n"
    )
    install.run("create_agent", "tiny", "--prompt", "prompt.md", "--model", model, "--max-tokens", 7)
    install.run("import_benchmark", "tiny", "one.csv", "--runs", 2)
    result = install.run("evaluate", "tiny", "one")
    assert (result["percent"], result["runs_scored"], result["cost"]) == (100, 2, 0)


def test_a_failed_download_is_explained_on_the_page_and_can_be_retried(install, page, sign_up):
    install.env |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{closed_port()}",
        "HF_HUB_CACHE": str(install.folder / "hub"),
        "XDG_CACHE_HOME": str(install.folder / "cache"),
    }
    sign_up("--example")
    expect(page.get_by_text("Could not download")).to_be_visible()
    expect(page.get_by_role("link", name="See its proposal")).to_be_visible()
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()


@downloads
def test_it_answers_on_the_chat_page_and_its_reply_is_scored(install, model, page, sign_up):
    install.env |= {"RATCHET_MODEL": TINY, "RATCHET_JUDGE_MODEL": "openai/judge"}
    model.script("judge", live_marks(6))
    (install.folder / "prompt.md").write_text("Answer briefly.")
    install.run("create_agent", "tiny", "--prompt", "prompt.md", "--max-tokens", 12)
    sign_up()
    page.goto(f"{install.url}/agents/tiny/chat/")
    page.get_by_label("Message").fill("What is the capital of France?")
    page.get_by_label("Message").press("Enter")
    expect(page.locator(".reply")).to_contain_text("Paris", timeout=240_000)
    expect(page.get_by_role("link", name="Scored 6.0")).to_be_visible()
    page.get_by_role("button", name="Thumbs up").click()
    expect(page.get_by_text("You gave it a thumbs up.")).to_be_visible()


@downloads
def test_the_real_embedder_finds_examples_by_their_meaning(install, model):
    """No holdout message shares a telling word with the train case of its kind."""
    kinds = {
        "weather": [
            "Will it rain today",
            "Should I take an umbrella",
            "Is a storm coming",
            "How sunny is the forecast",
        ],
        "food": [
            "I want a pizza",
            "Where can we eat dinner",
            "Any good restaurants nearby",
            "I am hungry for lunch",
        ],
    }
    splits = ["train", "validation", "validation", "holdout"]
    rows = [
        f"{text},{kind},{split}"
        for kind, texts in kinds.items()
        for text, split in zip(texts, splits, strict=True)
    ]
    (install.folder / "cases.csv").write_text("\n".join(["input,expected,split", *rows]))
    install.env["RATCHET_EMBEDDING_MODEL"] = ""
    model.script("agent", copycat)
    install.add_router()
    assert install.run("optimize", "router", "cases", "--strategy", "nearest")["after"] == 100


@downloads
def test_the_engines_memory_does_not_grow_with_every_new_prompt(monkeypatch):
    monkeypatch.setattr(embedded, "MOST_GROWTH", 100 * 2**20)
    model = embedded.Engine(fetch(TINY.removeprefix("local/"), lambda done, total: None))
    sizes = []
    for number in range(100):
        model.answer(
            {"model": "tiny", "max_tokens": 1, "messages": [{"role": "user", "content": f"{number}?"}]}
        )
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    # Each prompt's cache is 11 MB, so left alone the last 50 would add 550.
    assert max(sizes[50:]) - max(sizes[:50]) < 200
