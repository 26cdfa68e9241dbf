"""Score a random sample of the imported replies that have no score yet."""

from typing import Any

from django.core.management import CommandParser

from agents.live import marking
from agents.logs import sampling
from agents.models import Agent
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "--sample",
            type=int,
            default=sampling.USUAL_SAMPLE,
            metavar="N",
            help="how many replies to score (default: %(default)s)",
        )
        parser.add_argument(
            "--estimate", action="store_true", help="say what it would spend, and start nothing"
        )

    def run(self, *, name: str, sample: int, estimate: bool, **options: Any) -> Outcome:
        agent = Agent.named(name)
        if estimate:
            sampling.check_size(sample)
            marking.judge_of(agent)
            found = sampling.estimate(agent, sample)
            return Outcome(f"It would take {found}.", vars(found))
        result = wait_for(sampling.start(agent, sample), self.say)
        return Outcome(result["summary"], result)
