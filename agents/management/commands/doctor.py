"""Make a few cheap calls to each model, and say what works."""

from dataclasses import asdict, dataclass, field
from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from agents.runtime import prompt
from harness.command import Outcome, RatchetCommand
from harness.llm import doctor
from harness.llm.calls import Request
from harness.llm.doctor import FIRST_CALL, KEY, STRUCTURED, TOOLS, Report
from harness.text import count, printable

MARKS = {"ok": "ok  ", "note": "note", "failed": "FAIL"}


@dataclass
class Use:
    """What one model is used for, and so which checks it must pass."""

    roles: list[str] = field(default_factory=list)
    needs: set[str] = field(default_factory=lambda: {KEY, FIRST_CALL})
    settings: Request | None = None
    is_embedder: bool = False


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "name", metavar="AGENT", nargs="?", help="the agent whose models to try (default: every agent)"
        )
        parser.add_argument(
            "--model",
            action="append",
            default=[],
            metavar="M",
            help="try this model instead, as AGENT's model if one is named; repeat it for more",
        )

    def run(self, *, name: str | None, model: list[str], **options: Any) -> Outcome:
        agents = [Agent.named(name)] if name else list(Agent.objects.all())
        if model and name:
            uses = {chosen.strip(): _as_model_of(agents[0]) for chosen in model}
        elif model:
            uses = {chosen.strip(): Use() for chosen in model}
        else:
            uses = _uses(agents)
        blocks = []
        reports = []
        for chosen, use in uses.items():
            report = self.examine(chosen, use)
            blocks.append(_described(report, use))
            reports.append(asdict(report) | {"roles": use.roles, "works": not report.fails(*use.needs)})
        unfit = sum(not report["works"] for report in reports)
        failure = f"{count(unfit, 'model')} cannot do what is asked of {'it' if unfit == 1 else 'them'}."
        text = "\n\n".join(blocks) or "There is no model to try, since the agent's own code calls its own."
        return Outcome(printable(text), {"models": reports}, failure if unfit else "")

    def examine(self, model: str, use: Use) -> Report:
        self.say(f"Trying {model}…")
        if use.is_embedder:
            return doctor.examine_embedder(model)
        return doctor.examine(model, use.settings)


def _uses(agents: list[Agent]) -> dict[str, Use]:
    uses: dict[str, Use] = {}
    for agent in agents or [Agent()]:
        owner = f"{agent.name}'s" if agent.pk else "the default"
        for role in ("agent", "judge", "optimizer"):
            model = agent.current.model if agent.pk and role == "agent" else agent.model_for(role)
            if not model:
                continue
            use = uses.setdefault(model, Use())
            use.roles.append(f"{owner} {'model' if role == 'agent' else role}")
            if role != "agent":
                use.needs.add(STRUCTURED)
            elif agent.pk and not agent.target:
                _add_version(use, agent)
        if agent.pk and agent.settings.fallback_model:
            uses.setdefault(agent.settings.fallback_model, Use()).roles.append(f"{owner} fallback")
        if agent.pk and agent.current.nearest:
            use = uses.setdefault(agent.current.nearest.embedder, Use(is_embedder=True))
            use.roles.append(f"{owner} embedder")
    return uses


def _as_model_of(agent: Agent) -> Use:
    use = Use([f"as {agent.name}'s model"])
    if not agent.target:
        _add_version(use, agent)
    return use


def _add_version(use: Use, agent: Agent) -> None:
    opening = prompt.opening(agent.current, agent.current.model)
    use.settings = use.settings or opening
    if "response_format" in opening.options:
        use.needs.add(STRUCTURED)
    if agent.tools or agent.mcp_tools or prompt.kit(agent.current, []).specs:
        use.needs.add(TOOLS)


def _described(report: Report, use: Use) -> str:
    lines = [f"{report.model} ({', '.join(use.roles)})".removesuffix(" ()")]
    for finding in report.findings:
        mark = MARKS[finding.state]
        text = finding.text
        if finding.state == "failed" and finding.check not in use.needs:
            mark = "no  "
            if use.roles and finding.check in (STRUCTURED, TOOLS):
                text += " Nothing here needs that."
        lines.append(f"  {mark}  {finding.check}: {text}")
    return "\n".join(lines)
