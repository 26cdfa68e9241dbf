"""What every `ratchet` command shares: first-run setup, --json and plain errors."""

import json
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from harness import logs
from harness.errors import NeedsConfirmation, RatchetError, database_failed
from harness.jobs import forking
from harness.text import printable
from harness.upgrades import refuse_newer

T = TypeVar("T")
ACTOR = "command line"
DJANGO_OPTIONS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color"}


@dataclass
class Outcome:
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    failure: str = ""
    # The exit status, when there is no failure.
    status: int = 0


class RatchetCommand(BaseCommand):
    requires_system_checks: list[str] = []
    is_a_service = False
    suppressed_base_arguments = DJANGO_OPTIONS | {"--force-color"}

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.description = sys.modules[type(self).__module__].__doc__
        parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        return parser

    def with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        """A released program that calls `run` itself gives none of the options that were added since."""
        parser = CommandParser()
        self.add_arguments(parser)
        return {action.dest: action.default for action in parser._actions} | options

    def run(self, *args: Any, **options: Any) -> Outcome:
        raise NotImplementedError

    def run_from_argv(self, argv: list[str]) -> None:
        forking.is_allowed = True
        super().run_from_argv(argv)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            migrate()
            outcome = self.run(**options)
        except RatchetError as error:
            outcome = Outcome("", failure=str(error))
        except UnicodeEncodeError:
            outcome = Outcome("", failure="An argument holds bytes that are not UTF-8 text. Type it again.")
        except OperationalError as error:
            outcome = Outcome("", failure=database_failed(error))
        if options["json"]:
            self.stdout.write(_as_json(outcome))
        elif outcome.text:
            self.stdout.write(self.as_line(outcome.text))
        if outcome.failure:
            self.stderr.write(self.as_line(printable(outcome.failure), logging.ERROR), style_func=str)
            sys.exit(1)
        if outcome.status:
            sys.exit(outcome.status)

    def say(self, text: str) -> None:
        self.stderr.write(self.as_line(printable(text)), style_func=str)

    def as_line(self, text: str, level: int = logging.INFO) -> str:
        """What a command that runs for good says is part of its log."""
        if self.is_a_service and settings.LOG_FORMAT == "json":
            return logs.as_json(text, level)
        return text

    def confirming(self, action: Callable[[bool], T], confirmed: bool) -> T:
        """Run `action(confirmed)`. If it wants a confirmation and someone is there, ask."""
        try:
            return action(confirmed)
        except NeedsConfirmation as question:
            if not sys.stdin.isatty():
                raise RatchetError(f"{_spaced(question)}Add --confirm to go ahead.") from None
            self.say(f"{_spaced(question)}Go ahead? [y/N]")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise RatchetError("Nothing was changed.") from None
            return action(True)


def _spaced(question: NeedsConfirmation) -> str:
    if str(question).endswith("\n"):
        return str(question)
    return f"{question} "


def _as_json(outcome: Outcome) -> str:
    if outcome.failure:
        return json.dumps(outcome.data | {"error": outcome.failure})
    return json.dumps(outcome.data)


def migrate() -> None:
    with FileLock(settings.HOME / "setup.lock"):
        executor = MigrationExecutor(connection)
        refuse_newer(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
