"""Counters for Prometheus, which all the processes of one `serve` add to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prometheus_client import Metric

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
# The counters are mapped files, and writing to one of those on a full disk kills the process.
MEMORY = Path("/dev/shm")


@contextmanager
def shared_between_processes() -> Iterator[None]:
    """prometheus_client must not have been imported yet, so modules import it only where they use it."""
    with TemporaryDirectory(
        prefix="ratchet-metrics-", dir=MEMORY if os.access(MEMORY, os.W_OK) else None
    ) as folder:
        os.environ[FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[FOLDER_VARIABLE]


def forget(pid: int) -> None:
    """Drop the gauges of a process that has ended. Its counters stay."""
    if FOLDER_VARIABLE in os.environ:
        from prometheus_client.multiprocess import mark_process_dead

        mark_process_dead(pid)


def counted(agent_name: str | None = None) -> list["Metric"]:
    """Ratchet's own counters since the server started, of one agent or of all."""
    from prometheus_client import REGISTRY
    from prometheus_client.multiprocess import MultiProcessCollector

    source = MultiProcessCollector(None) if FOLDER_VARIABLE in os.environ else REGISTRY
    families = [family for family in source.collect() if family.name.startswith("ratchet_")]
    if agent_name:
        for family in families:
            family.samples = [
                sample for sample in family.samples if sample.labels.get("agent", agent_name) == agent_name
            ]
    return families


def as_text(families: list["Metric"]) -> bytes:
    from prometheus_client import generate_latest

    collector: Any = SimpleNamespace(collect=lambda: families)
    return generate_latest(collector)
