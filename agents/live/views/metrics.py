"""/metrics, in Prometheus's format. An agent's key sees that agent, and RATCHET_METRICS_KEY sees all."""

import asyncio
import os
from functools import partial

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from agents.live import gauges
from agents.live.callers import caller_with
from agents.live.views.api_base import Refusal, bearer_secret
from harness import metrics as counters
from harness.db_threads.pool import OUTAGE, Pool
from harness.thin_path import thin

# Prometheus gives up on a scrape after ten.
DATABASE_SECONDS = 5

_scrapes = Pool(1, "metrics")


@login_not_required
@thin
async def metrics(request: HttpRequest) -> HttpResponse:
    try:
        agent_name = await _agent_shown(bearer_secret(request))
    except (Refusal, *OUTAGE) as error:
        return Refusal.of(error).response()
    try:
        readings = await _scrapes.run_within(DATABASE_SECONDS, partial(gauges.read, agent_name))
    except OUTAGE:
        readings = [("database_up", {}, 0)]
    text = await asyncio.to_thread(
        lambda: counters.as_text(counters.counted(agent_name) + gauges.as_families(readings))
    )
    return HttpResponse(text, content_type="text/plain; version=0.0.4; charset=utf-8")


async def _agent_shown(secret: str) -> str | None:
    """None stands for all."""
    if secret and constant_time_compare(secret, os.environ.get("RATCHET_METRICS_KEY", "").strip()):
        return None
    caller = await caller_with(secret) if secret else None
    if caller is None:
        message = "Send `Authorization: Bearer KEY`, with RATCHET_METRICS_KEY or an agent's key."
        raise Refusal(401, "invalid_api_key", message, **{"WWW-Authenticate": "Bearer"})
    return caller.agent.name
