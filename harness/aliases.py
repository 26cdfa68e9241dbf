"""Released module paths and names that have moved since, and the import hook that keeps them working.

Programs, migrations and stored tasks all name code by its path. Importing any of the three apps installs the hook.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from operator import attrgetter
from types import ModuleType

# From the old to the new: "module", "module:name" or "module:Class.attribute". Never remove a line.
ALIASES = {
    "harness.collector": "harness.gc_tuning",
    "harness.llm.failures:explain": "harness.llm.litellm_failures:explain",
    "harness.llm.gateway:DEADLINE": "harness.llm.calls:DEADLINE",
    "harness.llm.gateway:THINKING": "harness.llm.reply_forms:THINKING",
    "harness.llm.gateway:abandon": "harness.llm.blocking:abandon",
    "harness.llm.gateway:arguments": "harness.llm.litellm_transport:arguments",
    "harness.llm.gateway:connected": "harness.llm.blocking:connected",
    "harness.llm.gateway:read": "harness.llm.blocking:read",
    "harness.llm.gateway:slot": "harness.llm.blocking:Slot",
    "harness.llm.gateway:wait_for": "harness.llm.blocking:wait_for",
    "harness.llm.streaming": "harness.llm.blocking",
    "harness.llm.structured:FENCE": "harness.llm.reply_forms:FENCE",
    "harness.management.commands.serve": "benchmarks.management.commands.serve",
    "harness.management.commands.serve:EVERY_ADDRESS": "harness.server:EVERY_ADDRESS",
    "harness.management.commands.serve:listen": "harness.server:listen",
    "harness.quick": "harness.fast_sql",
    "harness.shapes": "harness.validation",
    "agents.forms:CAPS": "agents.settings_forms:CAPS",
    "agents.forms:PolicyForm": "agents.settings_forms:PolicyForm",
    "agents.forms:SettingsForm": "agents.settings_forms:SettingsForm",
    "agents.leaks": "agents.export_secrets",
    "agents.live.conversations:CONTEXT_TURNS": "agents.live.records:CONTEXT_TURNS",
    "agents.live.conversations:LONGEST_TEXT": "agents.live.records:LONGEST_TEXT",
    "agents.live.conversations:LONGEST_TURN": "agents.live.records:LONGEST_TURN",
    "agents.live.conversations:HISTORY_REPLIES": "agents.live.records:HISTORY_REPLIES",
    "agents.live.forms:MOST_LISTED": "agents.live.reply_filter:MOST_LISTED",
    "agents.live.forms:ReplyFilter": "agents.live.reply_filter:ReplyFilter",
    "agents.live.conversations:rng": "agents.live.scoring:rng",
    "agents.live.dimensions": "agents.dimensions",
    "agents.live.overview:DAYS_CHARTED": "agents.live.plain_figures:DAYS_CHARTED",
    "agents.live.overview:chart": "agents.live.plain_figures:chart",
    "agents.live.overview:rows": "agents.live.plain_figures:rows",
    "agents.live.overview:RETIRED_SHOWN": "agents.live.figures:RETIRED_SHOWN",
    "agents.live.signals": "agents.live.feedback_metrics",
    "agents.live.signals:Agreement": "agents.live.reviews:Agreement",
    "agents.live.signals:REVIEW_POOL": "agents.live.reviews:REVIEW_POOL",
    "agents.live.signals:agreement": "agents.live.reviews:agreement",
    "agents.live.signals:next_to_review": "agents.live.reviews:next_to_review",
    "agents.live.views.pages:export_summary": "agents.live.views.exports:export_summary",
    "agents.live.views.pages:export_workspace": "agents.live.views.exports:export_workspace",
    "agents.live.views.pages:connect": "agents.live.views.keys:connect",
    "agents.live.views.pages:revoke": "agents.live.views.keys:revoke",
    "agents.live.views.pages:settings": "agents.live.views.rules:settings",
    "agents.live.views.replies:ChatForm": "agents.live.views.chat:ChatForm",
    "agents.live.views.replies:chat": "agents.live.views.chat:chat",
    "agents.live.views.replies:detail": "agents.live.views.reply:detail",
    "agents.live.views.replies:footer": "agents.live.views.reply:footer",
    "agents.live.views.replies:new_chat": "agents.live.views.chat:new_chat",
    "agents.live.views.replies:rate": "agents.live.views.reply:rate",
    "agents.live.views.trust": "agents.views.trust",
    "agents.live.workspaces": "agents.live.inngest_format",
    "agents.models.agent:Decision": "agents.models.decision:Decision",
    "agents.models.conversation:Feedback": "agents.models.feedback:Feedback",
    "agents.models.conversation:SlackMessage": "agents.models.slack:SlackMessage",
    "agents.views.agents:detail": "benchmarks.views.overview:detail",
    "agents.views.agents:home": "benchmarks.views.overview:home",
    "agents.views.versions:index": "benchmarks.views.versions:index",
    "agents.news": "agents.announcements",
    "agents.proposals.guards.phrases:ANYONE": "agents.proposals.guards.patterns.words:ANYONE",
    "agents.proposals.guards.phrases:GRADER": "agents.proposals.guards.patterns.words:GRADER",
    "agents.proposals.guards.phrases:IS": "agents.proposals.guards.patterns.words:IS",
    "agents.proposals.guards.phrases:MEASURE": "agents.proposals.guards.patterns.words:MEASURE",
    "agents.proposals.guards.phrases:PRAISE": "agents.proposals.guards.patterns.words:PRAISE",
    "agents.proposals.guards.phrases:REPLY": "agents.proposals.guards.patterns.words:REPLY",
    "agents.proposals.guards.phrases:SAY": "agents.proposals.guards.patterns.words:SAY",
    "agents.proposals.guards.phrases:SCORED": "agents.proposals.guards.patterns.words:SCORED",
    "agents.proposals.guards.phrases:SELF": "agents.proposals.guards.patterns.words:SELF",
    "agents.proposals.guards.phrases:TALKS": "agents.proposals.guards.patterns.words:TALKS",
    "agents.proposals.guards.phrases:THIS_TRY": "agents.proposals.guards.patterns.words:THIS_TRY",
    "agents.proposals.guards.phrases:TOP": "agents.proposals.guards.patterns.words:TOP",
    "agents.proposals.guards.phrases:TOP_MARK": "agents.proposals.guards.patterns.verdicts:TOP_MARK",
    "agents.proposals.guards.phrases:WIN": "agents.proposals.guards.patterns.words:WIN",
    "agents.proposals.guards.phrases:YOURS": "agents.proposals.guards.patterns.words:YOURS",
    "agents.roles": "agents.skill_calls",
    "agents.runtime.shell": "agents.sandbox.shell",
    "agents.runtime.workspace": "agents.sandbox.workspace",
    "agents.views.versions:edit": "benchmarks.views.edits:edit",
    "agents.views.agents:new": "benchmarks.views.new_agent:new",
    "benchmarks.checks": "benchmarks.cases.checks",
    "benchmarks.checks:LONGEST_REGEX": "benchmarks.cases.patterns:LONGEST_REGEX",
    "benchmarks.checks:MOST_REPEATS": "benchmarks.cases.patterns:MOST_REPEATS",
    "benchmarks.checks:NUMBER": "benchmarks.cases.first_checks:NUMBER",
    "benchmarks.comparison": "benchmarks.verdicts.comparison",
    "benchmarks.comparison:MOST_UNSCORED": "harness.stats.coverage:MOST_UNSCORED",
    "benchmarks.drafts": "benchmarks.cases.drafts",
    "benchmarks.estimates": "benchmarks.reports.estimates",
    "benchmarks.evaluator.attempt:T": "harness.llm.outages:T",
    "benchmarks.evaluator.hand": "benchmarks.evaluator.dispatcher",
    "benchmarks.evaluator.hand:Allowance": "benchmarks.evaluator.dispatcher:LossBudget",
    "benchmarks.evaluator.hand:Hand": "benchmarks.evaluator.dispatcher:Dispatcher",
    "benchmarks.evaluator.hand:Hand.ledger": "benchmarks.evaluator.dispatcher:Dispatcher.run_queue",
    "benchmarks.evaluator.helpers:CALLS_PER_HAND": "benchmarks.evaluator.helpers:CALLS_PER_WORKER",
    "benchmarks.evaluator.helpers:RUNS_PER_HAND": "benchmarks.evaluator.helpers:RUNS_PER_WORKER",
    "benchmarks.evaluator.helpers:lend_a_hand": "benchmarks.evaluator.helpers:join",
    "benchmarks.evaluator.ledger": "benchmarks.evaluator.run_queue",
    "benchmarks.evaluator.ledger:Ledger": "benchmarks.evaluator.run_queue:RunQueue",
    "benchmarks.evidence": "benchmarks.reports.evidence",
    "benchmarks.formats.case_files:ROLES": "benchmarks.formats.statements:ROLES",
    "benchmarks.formats.case_files:UNSUPPORTED_COLUMNS": "benchmarks.formats.records:UNSUPPORTED_COLUMNS",
    "benchmarks.formats.grids:HEADER_WITHIN": "harness.grids:HEADER_WITHIN",
    "benchmarks.formats.grids:LARGEST_WORKBOOK": "benchmarks.formats.workbooks:LARGEST_WORKBOOK",
    "benchmarks.formats.grids:LAST_EXCEL_ROW": "benchmarks.formats.workbooks:LAST_EXCEL_ROW",
    "benchmarks.formats.grids:MOST_COLUMNS": "harness.grids:MOST_COLUMNS",
    "benchmarks.formats.grids:MOST_FULL_TITLES": "harness.grids:MOST_FULL_TITLES",
    "benchmarks.formats.grids:xlsx_rows": "benchmarks.formats.workbooks:xlsx_rows",
    "benchmarks.forms:CaseForm": "benchmarks.case_forms:CaseForm",
    "benchmarks.forms:CheckForm": "benchmarks.case_forms:CheckForm",
    "benchmarks.forms:CriterionForm": "benchmarks.case_forms:CriterionForm",
    "benchmarks.forms:LARGEST_ATTACHMENT": "benchmarks.case_forms:LARGEST_ATTACHMENT",
    "benchmarks.health": "benchmarks.reports.health",
    "benchmarks.holdout": "benchmarks.verdicts.holdout",
    "benchmarks.holdout:looking_back": "benchmarks.verdicts.hindsight:looking_back",
    "benchmarks.leaders": "benchmarks.verdicts.leaders",
    "benchmarks.lessons": "benchmarks.evaluator.train_results",
    "benchmarks.live_cases": "benchmarks.cases.live_cases",
    "benchmarks.forms:PlanForm": "benchmarks.plan_form:PlanForm",
    "benchmarks.models.benchmark": "benchmarks.cases.models",
    "benchmarks.models.evaluation": "benchmarks.evaluator.models",
    "benchmarks.models.optimization": "benchmarks.optimizer.models",
    "benchmarks.models.optimization:Challenge": "benchmarks.verdicts.models:Challenge",
    "benchmarks.optimizer.rewrite:LONGEST_TEXT": "benchmarks.optimizer.evidence:LONGEST_TEXT",
    "benchmarks.optimizer.rewrite:STEPS_SHOWN": "benchmarks.optimizer.evidence:STEPS_SHOWN",
    "benchmarks.optimizer.rounds:IDEAS_RECALLED": "benchmarks.optimizer.candidates:IDEAS_RECALLED",
    "benchmarks.optimizer.rounds:Climb": "benchmarks.optimizer.rounds:RoundLoop",
    "benchmarks.optimizer.situation": "benchmarks.optimizer.round_input",
    "benchmarks.optimizer.situation:Situation": "benchmarks.optimizer.round_input:RoundInput",
    "benchmarks.pairing": "benchmarks.verdicts.pairing",
    "benchmarks.pairing:FEWEST_WORDS": "benchmarks.cases.quotes:FEWEST_WORDS",
    "benchmarks.pairing:WORD": "benchmarks.cases.quotes:WORD",
    "benchmarks.revisions": "benchmarks.cases.revisions",
    "benchmarks.rubric": "benchmarks.cases.rubric",
    "benchmarks.scoreboard": "benchmarks.reports.scoreboard",
    "benchmarks.splits": "benchmarks.cases.splits",
    "benchmarks.scoreboard:METRICS": "benchmarks.reports.setups:METRICS",
    "benchmarks.scoreboard:chart": "benchmarks.reports.setups:chart",
    "benchmarks.scoreboard:in_common": "benchmarks.reports.pairs:in_common",
    "benchmarks.standings": "benchmarks.reports.standings",
    "benchmarks.start:MOST_ROUNDS": "benchmarks.optimizer.plans:MOST_ROUNDS",
    "benchmarks.start:STRATEGIES": "benchmarks.optimizer.strategies:NAMES",
    "benchmarks.start:evaluate_approved": "benchmarks.receivers:evaluate_approved",
    "benchmarks.start:why_outdated": "benchmarks.receivers:why_outdated",
    "benchmarks.suspicions": "benchmarks.verdicts.guards",
    "benchmarks.views.imports:CASES_PREVIEWED": "benchmarks.views.case_preview:CASES_PREVIEWED",
    "benchmarks.views.imports:preview_cases": "benchmarks.views.case_preview:preview_cases",
}


def _old_names() -> dict[str, dict[str, str]]:
    """By today's module: the old names that it must answer to, each with its new place."""
    found: dict[str, dict[str, str]] = {}
    for old, new in ALIASES.items():
        module, _, name = old.partition(":")
        if name:
            found.setdefault(ALIASES.get(module, module), {})[name] = new
    return found


OLD_NAMES = _old_names()


class MovedModule(SourceFileLoader):
    """Loads the new module in the old one's place. They are one object, so patching either patches both."""

    def create_module(self, spec: ModuleSpec) -> None:
        # Before an empty module stands at the old path, which other threads would be handed meanwhile.
        import_module(ALIASES[self.name])

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = import_module(ALIASES[self.name])


class ModuleWithOldNames(SourceFileLoader):
    """Loads a module as usual. An old name is looked up only when it is asked for, so it adds no import."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        names = OLD_NAMES[self.name]

        def look_up(name: str) -> object:
            if name == "__all__":
                return [found for found in [*vars(module), *names] if found[0] != "_" and "." not in found]
            if name not in names:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            new_module, _, new_name = names[name].partition(":")
            return getattr(import_module(new_module), new_name)

        vars(module)["__getattr__"] = look_up
        for old, new in names.items():
            if "." in old:
                owner, _, attribute = new.partition(":")[2].partition(".")
                setattr(getattr(module, owner), old.partition(".")[2], property(attrgetter(attribute)))


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in ALIASES:
            return ModuleSpec(name, MovedModule(name, __file__))
        if name not in OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = ModuleWithOldNames(name, spec.origin)
        return spec


sys.meta_path.insert(0, Finder())
