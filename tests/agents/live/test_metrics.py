import json
import logging
from collections import defaultdict

from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from agents.files import new_files
from agents.live import scoring
from agents.models import Agent, Secret
from harness.llm.models import Price
from harness.logs import JsonFormatter
from tests.helpers import converse
from tests.scripted import Reply as Scripted

ASKED = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}


def scrape(client):
    """By the name without its prefix, and then the labels' values in the order of their names."""
    found = defaultdict(float)
    for family in text_string_to_metric_families(client.get("/metrics").text):
        for sample in family.samples:
            labels = [value for _, value in sorted(sample.labels.items())]
            found[" ".join([sample.name.removeprefix("ratchet_"), *labels])] = sample.value
    return found


def test_calls_errors_latency_spend_backlog_and_scores_are_given_by_version(api, agent, model):
    Price.objects.create(model="openai/agent", input=1000, output=5000)
    before = scrape(api)
    model.script(
        "agent",
        Scripted("6", seconds_per_byte=0.0001),
        Scripted("8", seconds_per_byte=0.0001),
        Scripted("No", status=401),
    )
    for user in "abc":
        api.post("/v1/chat/completions", ASKED | {"user": user}, "application/json")
    scoring.score_waiting(), converse(agent, 1, 5)
    after = scrape(api)
    counters = {
        "calls_total router answered 1": 3,
        "calls_total router failed 1": 1,
        "requests_total router chat_completions 200": 2,
        "requests_total router chat_completions 502": 1,
        "call_seconds_count router 1": 2,
        "call_dollars_total router 1": 0.04,
        "unpriced_calls_total router 1": 1,
    }
    assert {name: round(after[name] - before[name], 6) for name in counters} == counters
    gauges = {
        "scoring_backlog router": 1,
        "scores router 1": 2,
        "score_mean router 1": 7,
        "work_calls_today router": 2,
    }
    assert {name: after[name] for name in gauges} == gauges
    assert (
        "score_mean router 1" not in before and after["score_low router 1"] < 7 < after["score_high router 1"]
    )


def test_an_agents_key_sees_that_agent_and_the_metrics_key_sees_all(api, owner, monkeypatch):
    converse(Agent.create("other", new_files("Hi"), "ada"), 1, 5)
    scraper = Client(headers={"Authorization": "Bearer for-the-scraper"})
    for stranger in (Client(), owner, scraper, Client(headers={"Authorization": "Bearer "})):
        assert stranger.get("/metrics").status_code == 401
    monkeypatch.setenv("RATCHET_METRICS_KEY", "for-the-scraper")
    assert '"other"' not in api.get("/metrics").text
    assert {"calls_total other answered 1", "scoring_backlog router"} <= scrape(scraper).keys()
    assert scraper.get("/v1/models").status_code == 401


def test_a_json_log_line_is_one_line_and_holds_no_secret(agent):
    Secret.store(agent, "TOKEN", 'tok"93jd8s7d6f')
    error = ValueError('Refused tok"93jd8s7d6f')
    record = logging.LogRecord(
        "x", logging.ERROR, "", 0, "Two\nlines %s", (error,), (ValueError, error, None)
    )
    line = JsonFormatter().format(record)
    assert "\n" not in line and "93jd8s7d6f" not in line
    assert json.loads(line)["message"] == "Two\nlines Refused [secret]"
