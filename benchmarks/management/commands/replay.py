"""Test a prompt against the current version on logged requests, with no benchmark."""

from typing import Any

from django.core.management import CommandError, CommandParser

from agents import connections
from agents.arguments import add_proposal_options, add_version_options, names_a_change, proposed_files
from agents.files import Files, model
from agents.models import Agent, Proposal, Version
from benchmarks import start
from benchmarks.arguments import add_limits, budget_from
from benchmarks.replay import start as replays
from benchmarks.replay.evidence import Evidence
from benchmarks.replay.models import Replay
from benchmarks.replay.sample import Sample, draw, sentences
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import wait_for
from harness.text import count


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        add_version_options(parser)
        parser.add_argument("--model", metavar="M", help="the model that the new version runs on")
        parser.add_argument(
            "--proposal",
            type=int,
            metavar="ID",
            help="replay this proposal, which is waiting unmeasured, instead of a new change",
        )
        parser.add_argument(
            "--sample",
            type=int,
            default=replays.USUAL_SAMPLE,
            metavar="N",
            help="the most conversations to take a request from (default: %(default)s)",
        )
        add_proposal_options(parser)
        parser.add_argument(
            "--allow-target",
            action="store_true",
            help="let replays run the agent's own code; this is your word that it has no side effects",
        )
        add_limits(parser, concurrency=False)
        parser.epilog = "Give either a change, such as --prompt or --model, or --proposal."

    def run(self, *, name: str, prompt: str | None, sample: int, **options: Any) -> Outcome:
        if names_a_change(prompt, options) == (options["proposal"] is not None):
            raise CommandError("Say what to replay: either --prompt FILE, or --proposal ID.", returncode=2)
        agent = Agent.named(name)
        proposal = _waiting(agent, options)
        files = proposal.candidate.files if proposal else proposed_files(agent, prompt, options, self.say)
        if options["allow_target"] and not options["estimate"]:
            connections.allow_replays(agent, True, ACTOR)
        budget = budget_from(options)
        replays.refuse_if_impossible(agent, sample, budget)
        if not options["estimate"]:
            replays.refuse_without_consent(agent)
        # So that requests which cannot be replayed leave no proposal behind.
        drawn = draw(
            proposal or Proposal(agent=agent, parent=agent.current, candidate=Version(files=files)), sample
        )
        if options["estimate"]:
            return _estimated(agent, files, drawn)
        if proposal is None:
            proposal, _ = start.propose(
                agent, files, options["hypothesis"], None, margin=options["no_worse_than"], author=ACTOR
            )
        result = {} if proposal.is_blocked else wait_for(replays.replay(proposal, sample, budget), self.say)
        return _report(Proposal.numbered(proposal.pk), result)


def _waiting(agent: Agent, options: dict[str, Any]) -> Proposal | None:
    if options["proposal"] is None:
        return None
    proposal = Proposal.numbered(options["proposal"])
    if proposal.agent != agent:
        raise RatchetError(f"Proposal {proposal.pk} belongs to {proposal.agent.name}.")
    if options["hypothesis"] or options["no_worse_than"] is not None:
        raise RatchetError("A proposal keeps the hypothesis and the margin that it was made with.")
    return proposal


def _estimated(agent: Agent, files: Files, drawn: Sample) -> Outcome:
    estimate = replays.estimate(agent, files, model(files) or agent.agent_model, len(drawn.requests))
    first = f"Replaying {count(len(drawn.requests), 'conversation')} would take up to {estimate}."
    data = vars(estimate) | {"conversations": len(drawn.requests), "left_out": drawn.left_out}
    return Outcome(" ".join([first, *sentences(drawn.left_out)]), data)


def _report(proposal: Proposal, result: dict[str, Any]) -> Outcome:
    replay = Replay.last_with_a_result(proposal)
    evidence = Evidence(replay) if replay else None
    changes = evidence.changes() if evidence else []
    data = {"compared": 0, **result} | {
        "proposal": proposal.pk,
        "verdict": proposal.verdict,
        "changes": {change.name: change.as_json() for change in changes},
        "blocked": proposal.is_blocked,
        "findings": proposal.candidate.shown_findings,
    }
    status = "blocked" if proposal.is_blocked else proposal.finding
    lines = [
        f"Proposal {proposal.pk} is {status}. {proposal.headline}",
        *(f"  {change}" for change in changes),
    ]
    lines += proposal.candidate.finding_lines()
    if evidence:
        lines += evidence.left_out() + evidence.warnings()
    if proposal.is_safe:
        lines.append(f"To put it in use: ratchet approve {proposal.pk}")
    return Outcome("\n".join(lines), data)
