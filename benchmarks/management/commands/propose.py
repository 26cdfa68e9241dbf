"""Propose your own prompt, and test it on a benchmark's holdout."""

from typing import Any

from django.core.management import CommandError, CommandParser

from agents.arguments import add_version_options, with_version_options
from agents.files import named_prompts
from agents.models import Agent, Proposal
from benchmarks import start
from benchmarks.reports import warnings
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import wait_for


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT")
        add_version_options(parser)
        parser.add_argument("--benchmark", metavar="B", help="without it, the proposal is not measured")
        parser.add_argument("--hypothesis", default="", metavar="TEXT", help="why this should be better")

    def run(
        self, *, name: str, prompt: str | None, benchmark: str | None, hypothesis: str, **options: Any
    ) -> Outcome:
        options = self.with_defaults(options)
        parts = ("named_prompt", "message_template", "response_schema", "tool_specs")
        if not prompt and not any(options[part] for part in parts):
            raise CommandError("Say what to propose, such as --prompt FILE.", returncode=2)
        agent = Agent.named(name)
        files = with_version_options(agent.current.files, prompt, options)
        for name in named_prompts(files).keys() - named_prompts(agent.current.files).keys():
            self.say(f"{agent.current} has no prompt called {name}, so this adds one.")
        proposal, job = start.propose(agent, files, hypothesis, benchmark)
        result = {}
        if job:
            result = wait_for(job, self.say)
        proposal = Proposal.numbered(proposal.pk)
        findings = proposal.candidate.shown_findings
        data: dict[str, Any] = result | {
            "proposal": proposal.pk,
            "verdict": proposal.verdict,
            "blocked": proposal.is_blocked,
            "findings": findings,
            "warnings": warnings.about_proposal(proposal),
        }
        for warning in data["warnings"]:
            self.say(warning)
        return Outcome(_describe(proposal), data)


def _describe(proposal: Proposal) -> str:
    status = "blocked" if proposal.is_blocked else proposal.verdict
    lines = [f"Proposal {proposal.pk} is {status}. {proposal.headline}"]
    lines += proposal.candidate.finding_lines()
    if proposal.candidate.review == "not reviewed":
        lines.append("It is not reviewed: the reviewer model failed.")
    return "\n".join(lines)
