"""Import a case file, or a benchmark folder or archive."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from agents import arguments
from agents.models import Agent
from agents.runtime.prompt import all_variables
from benchmarks.cases import json_checks, revisions, scoring
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import name_from
from benchmarks.formats import columns, folder_import
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.marking import MATCHES, Marking
from benchmarks.formats.tables import LARGEST_FILE, is_case_file
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.text import read_file


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT")
        parser.add_argument("path", metavar="PATH")
        parser.add_argument("--name", default="", help="default: the file's or folder's name")
        parser.add_argument("--runs", type=int, metavar="N", help="runs per case (default: 3)")
        parser.add_argument("--input", action="append", metavar="COLUMN", help="repeat it to join several")
        parser.add_argument("--expected", metavar="COLUMN")
        parser.add_argument("--rubric", metavar="COLUMN")
        parser.add_argument(
            "--var", action="append", metavar="COLUMN", help="a variable that no prompt names"
        )
        parser.add_argument(
            "--match", choices=MATCHES, default="", help="how a reply is held to the expected answer"
        )
        parser.add_argument("--schema", metavar="FILE", help="a JSON Schema that every reply must fit")
        parser.add_argument("--scorer", metavar="FILE.py:FUNCTION|URL", help="your own scorer")
        arguments.add_program_options(parser)
        parser.add_argument("--sheet", default="", help="for a workbook with cases on several sheets")
        parser.add_argument(
            "--skip-unsupported", action="store_true", help="list what cannot be taken, and go on"
        )

    def run(self, *, agent: str, path: str, name: str, runs: int | None, **options: Any) -> Outcome:
        options = self.with_defaults(options)
        owner = Agent.named(agent)
        self.skipped: list[str] = []
        scorer = None
        if options["scorer"]:
            scorer = scoring.as_scorer(arguments.program_from(options["scorer"], options), owner)
        else:
            arguments.refuse_program_options(options, "--scorer")
        if is_case_file(path) and not Path(path).is_dir():
            name = name or name_from(path)
            usual = Marking.like(owner.benchmarks.filter(name=name).first())
            drafts = self.read_case_file(path, options, all_variables(owner.current.files), usual)
            take_in = partial(revisions.merge, owner, name, drafts, runs, by_key=self.by_key)
        elif options["match"] or options["schema"] or options["var"]:
            raise RatchetError("--match, --schema and --var are for a case file, and not a benchmark folder.")
        else:
            folder = folder_import.read(folder_import.tree_at(path), path, name)
            take_in = partial(folder_import.take_in, owner, folder, name, runs)
        with transaction.atomic():
            merge = take_in()
            merge.log(ACTOR)
            if scorer:
                scoring.set_scorer(merge.benchmark, scorer, ACTOR)
        sizes = merge.benchmark.split_sizes()
        data = {
            "benchmark": merge.benchmark.name,
            "cases": sum(sizes.values()),
            "evaluations": merge.evaluations,
            "added": merge.added,
            "splits": sizes,
            "unsupported": self.skipped,
        }
        listed = ", ".join(f"{size:,} {split}" for split, size in sizes.items())
        return Outcome(f"{merge} It has {listed}.", data)

    def read_case_file(
        self, path: str, options: dict[str, Any], in_prompt: Sequence[str] = (), usual: Marking | None = None
    ) -> list[Draft]:
        options = self.with_defaults(options)
        marking = _marking(usual or Marking(), options)
        file = CaseFile(
            read_file(path, LARGEST_FILE), path, options["sheet"], _named_columns(options), in_prompt, marking
        )
        mapping = file.guess.with_choices(_chosen_columns(file, options))
        reading = file.read(mapping)
        drafts = reading.accepted(path, skip_unsupported=options["skip_unsupported"])
        self.skipped = reading.problems
        self.by_key = file.is_ours
        self.say(f"The first case is at {file.records[0].place}.")
        if reading.problems:
            self.say(f"Left out:\n{reading.listed()}")
        unused = file.unused(mapping)
        if unused:
            self.say(f"Columns that were not used: {', '.join(unused)}.")
        if unused and in_prompt:
            self.say("To make one a variable, name it in a prompt or with --var.")
        for note in file.notes(mapping, drafts):
            self.say(note)
        return drafts


def _marking(usual: Marking, options: dict[str, Any]) -> Marking:
    schema = usual.schema
    if options["schema"]:
        schema = arguments.read_prompt(options["schema"]).strip()
        json_checks.validate_schema(schema)
    return replace(
        usual, match=options["match"], schema=schema, has_scorer=usual.has_scorer or bool(options["scorer"])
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
