"""Approve a proposal, making it current or putting it on trial."""

from functools import partial
from typing import Any

from django.core.management import CommandParser

from agents.arguments import add_margin_option
from agents.live import trials
from agents.models import Proposal
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import wait_for
from harness.jobs.models import Job
from harness.stats import margins


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="the proposal's number")
        parser.add_argument(
            "--trial",
            action="store_true",
            help="give it a share of live traffic, and leave the current version in place",
        )
        add_margin_option(parser, "with --trial, promote it once it is shown to lose fewer points than this")
        parser.add_argument(
            "--confirm", "--yes", action="store_true", help="approve without asking, even if it is not proven"
        )
        parser.epilog = (
            "A proposal that is neither proven nor as good (for a trial: one that is worse) is asked "
            "about at a terminal, and needs --confirm in a script. The command fails if the proposal "
            "conflicts with a newer version, or was approved before and is not in use any more."
        )

    def run(self, *, id: int, trial: bool, confirm: bool, **options: Any) -> Outcome:
        margin = options.get("no_worse_than")
        if margin is not None and not trial:
            raise RatchetError("--no-worse-than does nothing without --trial.")
        proposal = Proposal.numbered(id)
        approve = partial(proposal.approve_for_trial, margin=margin) if trial else proposal.approve
        previous = proposal.agent.current
        version = self.confirming(lambda confirmed: approve(ACTOR, confirmed=confirmed), confirm)
        if proposal.reason:
            self.say(proposal.reason)
        if not trial:
            for warning in trials.consequences(proposal.agent, previous):
                self.say(warning)
        for job in proposal.agent.jobs().filter(params__proposal=id, state__in=Job.ACTIVE):
            try:
                wait_for(job, self.say)
            except RatchetError as error:
                self.say(f"The approval stands, but “{job.title}” did not finish. {error}")
        summary = f"Approved as {proposal.agent.name} {version}"
        if trial:
            summary += ", on trial"
        if trial and proposal.margin:
            summary += f" with a margin of {margins.describe(proposal.margin)}"
        return Outcome(f"{summary}.", {"proposal": id, "version": version.number})
