"""What the commands that read cases from a file or a folder share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents import arguments
from agents.models import Agent, Version
from agents.runtime.prompt import all_variables
from benchmarks.cases import json_checks, revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import name_from
from benchmarks.formats import columns, folder_import, previews, prompt_import
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.marking import MATCHES, Marking
from benchmarks.formats.options import NOTATIONS
from benchmarks.formats.tables import LARGEST_FILE, is_case_file
from harness.command import RatchetCommand
from harness.errors import RatchetError
from harness.names import called
from harness.text import read_file

FILE_OPTIONS = ("match", "criterion", "choice_by", "encoding", "schema", "var", "take_prompt", "preview")


class CaseCommand(RatchetCommand):
    cases_shown = 3

    def add_case_options(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--input",
            action="append",
            metavar="COLUMN",
            help="the column that holds the input; repeat it to join several (default: guessed)",
        )
        parser.add_argument(
            "--expected", metavar="COLUMN", help="the column that holds the right answer (default: guessed)"
        )
        parser.add_argument(
            "--rubric",
            metavar="COLUMN",
            help="the column that holds the criteria for a judge (default: guessed)",
        )
        parser.add_argument(
            "--var",
            action="append",
            metavar="COLUMN",
            help="keep this column as a variable, though no prompt names it; repeat it for each",
        )
        parser.add_argument(
            "--match",
            choices=MATCHES,
            default="",
            help="how a reply is checked against the expected answer (default: by the answer's form)",
        )
        parser.add_argument(
            "--criterion",
            default="",
            metavar="TEXT",
            help="have the judge mark every case by this, with any expected answer as the reference",
        )
        parser.add_argument(
            "--choice-by",
            choices=NOTATIONS,
            default="",
            help="how the answers to multiple-choice cases name a choice, if that is unclear",
        )
        parser.add_argument(
            "--encoding",
            default="",
            metavar="NAME",
            help="the file's text encoding, such as cp1252 (default: UTF-8)",
        )
        parser.add_argument("--schema", metavar="FILE", help="a JSON Schema that every reply must fit")
        parser.add_argument(
            "--scorer",
            metavar="FILE.py:FUNCTION|URL",
            help="a function or URL of your own that scores each reply",
        )
        arguments.add_program_options(parser)
        parser.add_argument(
            "--sheet", default="", help="the sheet to read, in a workbook with cases on several"
        )
        parser.add_argument(
            "--skip-unsupported",
            action="store_true",
            help="list the cases that cannot be read, and go on without them",
        )

    def read_cases(
        self, agent: Agent, path: str, name: str, runs: int | None, options: dict[str, Any]
    ) -> Callable[[], revisions.Merge]:
        """Return what stores them, so that the reading stays outside a transaction."""
        self.skipped: list[str] = []
        self.file: CaseFile | None = None
        # What was printed about the file, for --json.
        self.shown: dict[str, Any] = {}
        shares = options.get("shares", "")
        if is_case_file(path) and not Path(path).is_dir():
            name = name or name_from(path)
            existing = called(agent.benchmarks.all(), name)
            usual = Marking.like(existing)
            drafts = self.read_case_file(path, options, self.variables_of(agent), usual)
            self.show_first_cases(agent, drafts)
            if existing and options.get("preview"):
                replaced = revisions.would_replace(existing, drafts, by_key=self.by_key)
                self.say(f"In {name}, it would replace {replaced or 'no case'}.")
            return partial(revisions.merge, agent, name, drafts, runs, by_key=self.by_key, shares=shares)
        given = [f"--{option.replace('_', '-')}" for option in FILE_OPTIONS if options.get(option)]
        if given:
            raise RatchetError(f"{given[0]} is for a case file, and not a benchmark folder.")
        if (
            path.lower().endswith(".gz")
            and not path.lower().endswith(".tar.gz")
            and "." not in Path(path).stem
        ):
            raise RatchetError(f"Name {path} for what it holds, as in cases.jsonl.gz or benchmark.tar.gz.")
        folder = folder_import.read(folder_import.tree_at(path), path, name)
        return partial(folder_import.take_in, agent, folder, name, runs, shares)

    def version_shown(self, agent: Agent) -> Version:
        return prompt_import.version_for(agent, self.file) if self.file else agent.current

    def show_first_cases(self, agent: Agent, drafts: list[Draft]) -> None:
        first = previews.of(self.version_shown(agent), drafts[: self.cases_shown])
        for number, preview in enumerate(first, 1):
            heading = f"Case {number} of {len(drafts):,}, as the agent gets it after its prompt:"
            self.say(agent.hide("\n".join([heading, *preview.lines()])))
        self.shown["first_cases"] = agent.hide([preview.as_json() for preview in first])
        for warning in self.shown["warnings"]:
            self.say(warning)

    def variables_of(self, agent: Agent) -> Sequence[str]:
        return all_variables(agent.current.files)

    def read_case_file(
        self, path: str, options: dict[str, Any], in_prompt: Sequence[str] = (), usual: Marking | None = None
    ) -> list[Draft]:
        options = self.with_defaults(options)
        marking = _marking(usual or Marking(), options)
        file = CaseFile(
            read_file(path, LARGEST_FILE),
            path,
            options["sheet"],
            _named_columns(options),
            in_prompt,
            marking,
            encoding=options["encoding"],
            folder=Path(path).parent,
            takes_prompt=options.get("take_prompt", False),
        )
        mapping = file.guess.with_choices(_chosen_columns(file, options))
        reading = file.read(mapping)
        drafts = reading.accepted(path, skip_unsupported=options["skip_unsupported"])
        self.file = file
        self.skipped = reading.problems
        self.by_key = file.is_ours
        self.shown = {"unused": file.unused(mapping), "warnings": file.notes(mapping, drafts)}
        self.say(f"The first case is at {file.records[0].place}.")
        if reading.problems:
            self.say(f"Left out:\n{reading.listed()}")
        if self.shown["unused"]:
            self.say(f"Columns that were not used: {', '.join(self.shown['unused'])}.")
        if self.shown["unused"] and in_prompt:
            self.say("To make one a variable, name it in a prompt or with --var.")
        return drafts


def _marking(usual: Marking, options: dict[str, Any]) -> Marking:
    schema = usual.schema
    if options["schema"]:
        schema = arguments.read_prompt(options["schema"]).strip()
        json_checks.validate_schema(schema)
    return replace(
        usual.with_choices(options["match"], options["criterion"]),
        schema=schema,
        has_scorer=usual.has_scorer or bool(options["scorer"]),
        choice_by=options["choice_by"],
    )


def _named_columns(options: dict[str, Any]) -> list[str]:
    named = [*(options["input"] or []), *(options["var"] or [])]
    for role in ("expected", "rubric"):
        if options[role]:
            named.append(options[role])
    return named


def _chosen_columns(file: CaseFile, options: dict[str, Any]) -> dict[str, Any]:
    """The file's columns that the options name, by their role."""
    chosen: dict[str, Any] = {}
    for role in ("expected", "rubric"):
        if options[role]:
            chosen[role] = columns.find(file.columns, options[role])
    if options["input"]:
        chosen["input"] = [columns.find(file.columns, column) for column in options["input"]]
    if options["var"]:
        named = [columns.find(file.columns, column) for column in options["var"]]
        chosen["vars"] = list(dict.fromkeys(file.guess.vars + named))
    return chosen
