"""Propose your own prompt, and test it on a benchmark's holdout."""

from typing import Any

from django.core.management import CommandParser

from agents.arguments import read_prompt
from agents.files import PROMPT, with_file
from agents.models import Agent, Proposal
from benchmarks import start
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT")
        parser.add_argument("--prompt", required=True, metavar="FILE")
        parser.add_argument("--benchmark", metavar="B", help="without it, the proposal is not measured")
        parser.add_argument("--hypothesis", default="", metavar="TEXT", help="why this should be better")

    def run(
        self, *, name: str, prompt: str, benchmark: str | None, hypothesis: str, **options: Any
    ) -> Outcome:
        agent = Agent.named(name)
        files = with_file(agent.current.files, PROMPT, read_prompt(prompt))
        proposal, job = start.propose(agent, files, hypothesis, benchmark)
        result = {}
        if job:
            result = wait_for(job, self.say)
        proposal = Proposal.numbered(proposal.pk)
        findings = proposal.candidate.shown_findings
        data = result | {
            "proposal": proposal.pk,
            "verdict": proposal.verdict,
            "blocked": proposal.is_blocked,
            "findings": findings,
        }
        return Outcome(_describe(proposal), data)


def _describe(proposal: Proposal) -> str:
    status = "blocked" if proposal.is_blocked else proposal.verdict
    lines = [f"Proposal {proposal.pk} is {status}. {proposal.headline}"]
    lines += proposal.candidate.finding_lines()
    if proposal.candidate.review == "not reviewed":
        lines.append("It is not reviewed: the reviewer model failed.")
    return "\n".join(lines)
