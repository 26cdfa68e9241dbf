"""Propose your own prompt or another model, and test it on a benchmark."""

from typing import Any

from django.core.management import CommandError, CommandParser

from agents.arguments import add_proposal_options, add_version_options, names_a_change, proposed_files
from agents.files import differ_only_in_model, model
from agents.models import Agent, Proposal
from benchmarks import start
from benchmarks.arguments import advice, estimated
from benchmarks.cases.models import Benchmark
from benchmarks.reports import estimates, reach, warnings
from benchmarks.reports.evidence import Change, Evidence
from benchmarks.verdicts import holdout
from benchmarks.verdicts.models import Challenge
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import wait_for
from harness.stats import margins


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        add_version_options(parser)
        parser.add_argument("--model", metavar="M", help="the model that the new version runs on")
        parser.add_argument(
            "--benchmark",
            metavar="B",
            help="the benchmark to test it on; without one, the proposal is not measured",
        )
        add_proposal_options(parser)
        parser.add_argument(
            "--all-cases",
            action="store_true",
            help="test it on every case and not only the holdout; this is your word that you did not write"
            " it from them",
        )
        parser.add_argument(
            "--estimate",
            action="store_true",
            help="say what it would spend and could prove, and start nothing",
        )
        parser.epilog = "Whatever you do not name stays as it is in the current version."

    def run(
        self, *, name: str, prompt: str | None, benchmark: str | None, hypothesis: str, **options: Any
    ) -> Outcome:
        options = self.with_defaults(options)
        if not names_a_change(prompt, options):
            raise CommandError("Say what to propose, such as --prompt FILE or --model M.", returncode=2)
        agent = Agent.named(name)
        files = proposed_files(agent, prompt, options, self.say)
        margin = options["no_worse_than"]
        margins.validate(margin)
        if benchmark and files != agent.current.files:
            chosen = Benchmark.named(agent, benchmark)
            all_cases = options["all_cases"] or differ_only_in_model(agent.current.files, files)
            runs_on = model(files) or agent.agent_model
            outlook = reach.of(chosen, all_cases=all_cases, margin=margin, model=runs_on)
            if options["estimate"]:
                estimate = estimates.proposal(chosen, runs_on, all_cases)
                return estimated(f"It would take {estimate}.", estimate, outlook)
            self.say(advice(outlook))
        elif options["estimate"]:
            raise RatchetError("--estimate needs a change to propose, and --benchmark.")
        elif margin and not benchmark:
            self.say("Without --benchmark the margin is not tested yet. It will hold for a live trial.")
        proposal, job = start.propose(
            agent, files, hypothesis, benchmark, margin=margin, all_cases=options["all_cases"], author=ACTOR
        )
        result = wait_for(job, self.say) if job else {}
        return self.report(Proposal.numbered(proposal.pk), result)

    def report(self, proposal: Proposal, result: dict[str, Any]) -> Outcome:
        changes = _changes(proposal)
        data: dict[str, Any] = result | {
            "proposal": proposal.pk,
            "verdict": proposal.verdict,
            "likely": proposal.likely,
            "as_good": result.get("as_good", False),
            "changes": {change.name: change.as_json() for change in changes},
            "blocked": proposal.is_blocked,
            "findings": proposal.candidate.shown_findings,
            "warnings": warnings.about_proposal(proposal),
        }
        for warning in data["warnings"]:
            self.say(warning)
        return Outcome(_describe(proposal, changes), data)


def _changes(proposal: Proposal) -> list[Change]:
    record = Challenge.last_with_a_result(proposal)
    if not (record and record.before and record.after):
        return []
    return Evidence(record.before, record.after, holdout.compare(record)).changes()


def _describe(proposal: Proposal, changes: list[Change]) -> str:
    status = "blocked" if proposal.is_blocked else proposal.finding
    lines = [f"Proposal {proposal.pk} is {status}. {proposal.headline}"]
    lines += [f"  {change}" for change in changes]
    lines += proposal.candidate.finding_lines()
    if proposal.candidate.review == "not reviewed":
        lines.append("It is not reviewed: the reviewer model failed.")
    return "\n".join(lines)
