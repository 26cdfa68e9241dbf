"""Import a case file, or a benchmark folder or archive."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import name_from
from benchmarks.formats import columns, folder_import
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.tables import LARGEST_FILE, is_case_file
from harness.command import ACTOR, Outcome, RatchetCommand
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
        parser.add_argument("--sheet", default="", help="for a workbook with cases on several sheets")
        parser.add_argument(
            "--skip-unsupported", action="store_true", help="list what cannot be taken, and go on"
        )

    def run(self, *, agent: str, path: str, name: str, runs: int | None, **options: Any) -> Outcome:
        owner = Agent.named(agent)
        self.skipped: list[str] = []
        if is_case_file(path) and not Path(path).is_dir():
            drafts = self.read_case_file(path, options)
            merge = revisions.merge(owner, name or name_from(path), drafts, runs, by_key=self.by_key)
        else:
            folder = folder_import.read(folder_import.tree_at(path), path, name)
            merge = folder_import.take_in(owner, folder, name, runs)
        merge.log(ACTOR)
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

    def read_case_file(self, path: str, options: dict[str, Any]) -> list[Draft]:
        file = CaseFile(read_file(path, LARGEST_FILE), path, options["sheet"], _named_columns(options))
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
        return drafts


def _named_columns(options: dict[str, Any]) -> list[str]:
    named = list(options["input"] or [])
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
    return chosen
