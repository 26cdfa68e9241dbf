"""Test whether an agent's judge can be fooled."""

from typing import Any

from django.core.management import CommandParser

from agents.audit import job, probes
from agents.models import Agent
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for
from harness.text import read_file

MARKS = {True: "pass", False: "FAIL", None: "  ? "}


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "--pairs",
            metavar="FILE",
            help="also test it on your own preferences: JSON with input, output_1, output_2 and label (1 "
            "or 2)",
        )

    def run(self, *, name: str, pairs: str | None, **options: Any) -> Outcome:
        preferences = []
        if pairs:
            preferences = probes.read_pairs(read_file(pairs, probes.LARGEST_FILE), pairs)
        started = job.start(Agent.named(name), preferences)
        result = job.AuditResult.read(wait_for(started, self.say))
        lines = [f"{MARKS[figure.passed]}  {figure.title}: {figure.finding}" for figure in result.figures]
        return Outcome("\n".join([*lines, result.summary]), result)
