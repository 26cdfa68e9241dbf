"""Run one cycle of the live loop now."""

from typing import Any

from django.core.management import CommandParser

from agents.live.cycle_records import CycleResult
from agents.live.schedule import start_cycle
from agents.models import Agent
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT")

    def run(self, *, name: str, **options: Any) -> Outcome:
        job = start_cycle(Agent.named(name))
        result = CycleResult.read(wait_for(job, self.say))
        lines = [f"{version}: {outcome}" for version, outcome in result.rewrites.items()]
        return Outcome("\n".join([result.outcome, *lines]), result | {"job": job.pk})
