"""Run a live cycle now: decide trials, and propose rewrites of weak versions."""

from typing import Any

from django.core.management import CommandParser

from agents.live.cycle_records import CycleResult
from agents.live.schedule import start_cycle
from agents.models import Agent
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for
from harness.jobs.models import Job


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument("--replay", action="store_true", help="also test each rewrite on logged requests")

    def run(self, *, name: str, **options: Any) -> Outcome:
        job = start_cycle(Agent.named(name), replay=bool(options.get("replay")))
        result = CycleResult.read(wait_for(job, self.say))
        lines = [f"{version}: {outcome}" for version, outcome in result.rewrites.items()]
        replays = Job.objects.filter(kind="replay", params__proposal__in=result.proposals).order_by("pk")
        verdicts = [wait_for(replay, self.say) for replay in replays]
        lines += [f"Proposal {verdict['proposal']}: {verdict['summary']}" for verdict in verdicts]
        return Outcome("\n".join([result.outcome, *lines]), result | {"job": job.pk, "replays": verdicts})
