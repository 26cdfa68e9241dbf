"""Turn a file's rows into cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.cases.drafts import Draft
from benchmarks.formats import case_notes, columns, guesses, promptfoo, structured_cells
from benchmarks.formats.columns import OWN, Mapping
from benchmarks.formats.limits import LARGEST_FILE, Expansion
from benchmarks.formats.marking import Marking
from benchmarks.formats.records import Record as Record
from benchmarks.formats.records import records_of
from benchmarks.formats.row_cases import SPLIT_NAMES as SPLIT_NAMES
from benchmarks.formats.row_cases import CaseMaker
from benchmarks.formats.tables import is_grid, read_table
from harness.errors import RatchetError
from harness.text import count, storable, trim

PROBLEMS_SHOWN = 50


class UnmappedColumns(RatchetError):
    pass


class MissingHeader(UnmappedColumns):
    pass


@dataclass
class Reading:
    """The cases that can be taken, and by row all that cannot."""

    drafts: list[Draft] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def listed(self) -> str:
        lines = self.problems[:PROBLEMS_SHOWN]
        more = len(self.problems) - PROBLEMS_SHOWN
        if more > 0:
            lines.append(f"… and {more:,} more.")
        return "\n".join(lines)

    def accepted(self, name: str, *, skip_unsupported: bool = False) -> list[Draft]:
        if not self.problems or (skip_unsupported and self.drafts):
            return self.drafts
        if self.drafts:
            cases = count(len(self.drafts), "case")
            way_out = f"Fix them, or use --skip-unsupported to import {cases} without them."
        else:
            way_out = "No case would be left without them."
        raise RatchetError(
            f"Nothing was imported from {name}, because of these rows:\n{self.listed()}\n{way_out}"
        )


class CaseFile:
    def __init__(
        self,
        data: bytes,
        name: str,
        sheet: str = "",
        named: Sequence[str] = (),
        in_prompt: Sequence[str] = (),
        marking: Marking | None = None,
        *,
        encoding: str = "",
        folder: Path | None = None,
        takes_prompt: bool = False,
    ) -> None:
        """`named` are columns that the user has asked for, and `in_prompt` the agent's variables.

        Both help to find the header. With `takes_prompt`, the file's own prompt is about to become the agent's.
        """
        self.name = name
        self.marking = marking or Marking()
        self.takes_prompt = takes_prompt
        asked = {columns.plain(column) for column in named}

        def is_known(cell: str) -> bool:
            is_wanted = columns.plain(cell[:200]) in asked or columns.variable_for(cell[:200], in_prompt)
            return columns.is_known(cell) or bool(is_wanted or structured_cells.FIELD_COLUMN.fullmatch(cell))

        table = read_table(data, name, is_known, sheet, encoding, folder)
        rows = table.rows
        self.table = replace(table, rows=[])
        self.in_prompt = [*in_prompt, *(guesses.names_in(table.prompt) if takes_prompt else [])]
        if structured_cells.has_field_columns(rows, asked):
            rows = [structured_cells.with_fields_gathered(row) for row in rows]
            self.marking = replace(self.marking, match=self.marking.match or "fields")
        self.records = records_of(rows, asked, self.in_prompt, needs_no_answer=self.marking.needs_no_answer)
        self.from_promptfoo = any(record.is_promptfoo for record in self.records)
        names = dict.fromkeys(column for record in self.records for column in record.values)
        self.is_ours = OWN in names
        self.columns = [
            c for c in names if c not in (OWN, "__metric") and not promptfoo.is_assertion_column(c)
        ]
        if self.from_promptfoo:
            self.guess = guesses.for_promptfoo(self.columns, self.records, self.in_prompt, table.prompt)
        else:
            self.guess = guesses.for_columns(self.columns, self.records, self.in_prompt)
        self.maker: CaseMaker | None = None

    def unused(self, mapping: Mapping) -> list[str]:
        """With whatever else the file holds beside its cases."""
        asserted = {name for record in self.records for name in record.asserted_variables}
        used = {*mapping.used, *asserted}
        return [column for column in self.columns if column not in used] + self.table.unused

    def fills_prompt(self, mapping: Mapping) -> bool:
        """Whether the file's own prompt makes each case's messages."""
        if not self.from_promptfoo or set(mapping.input) != set(self.guess.input):
            return False
        return bool(self.table.prompt) and not guesses.is_covered(self.table.prompt, self.in_prompt)

    def read(self, mapping: Mapping | None = None) -> Reading:
        mapping = mapping or self.guess
        if self.takes_prompt:
            # The prompt will send its variables, even if the preview still has them ticked as inputs.
            sent = [name for name in guesses.names_in(self.table.prompt) if name in mapping.variables]
            mapping = replace(mapping, input=[column for column in mapping.input if column not in sent])
        self._refuse_if_unmapped(mapping)
        self.maker = CaseMaker(
            self.records,
            mapping,
            self.marking,
            self.in_prompt,
            self.table.prompt,
            fills_prompt=self.fills_prompt(mapping),
            is_grid=is_grid(self.name),
        )
        # Choices are kept in the rubric too, and variables beside the message that they are in.
        expansion = Expansion(self.name, 2 * LARGEST_FILE)
        reading = Reading()
        for record in self.records:
            problems = list(record.unsupported)
            try:
                draft = self.maker.draft(record, problems)
            except RatchetError as error:
                expansion.add_refused(error)
                problems.append(f"this row cannot be a case. {error}")
            else:
                expansion.count(characters=len(draft.all_text()))
                expansion.add([draft.vars, draft.tool_results, draft.tags, draft.context])
                expansion.count(
                    values=sum(len(check.others) + len(check.choices) for check in draft.rubric.checks)
                )
                reading.drafts.append(draft)
            reading.problems += [storable(f"{record.place}: {problem.rstrip('.')}.") for problem in problems]
        return reading

    def _refuse_if_unmapped(self, mapping: Mapping) -> None:
        has_input = mapping.input or mapping.variables or mapping.vars_object or self.fills_prompt(mapping)
        is_marked = self.from_promptfoo or self.is_ours or self.marking.needs_no_answer
        has_answer = mapping.expected or mapping.rubric or mapping.expected_calls
        if not self.columns and any(record.unreadable for record in self.records):
            return
        if self.columns and not has_input:
            wanted = "Say which column is the input (--input COLUMN)."
        elif not (has_answer or is_marked or any(record.assertions for record in self.records)):
            wanted = "Say which column is the expected answer or the rubric (--expected, --rubric)."
        else:
            return
        header = guesses.missing_header(self.columns, self.records) if is_grid(self.name) else ""
        if header:
            raise MissingHeader(
                f"{self.name} seems to have no header, since its first row reads like a case. Add a first line "
                f"such as {header}. If that row is the header, name its columns with --input and --expected."
            )
        raise UnmappedColumns(
            f"{wanted} The columns of {self.name} are: {trim(', '.join(self.columns), 500)}."
        )

    def notes(self, mapping: Mapping, drafts: list[Draft]) -> list[str]:
        """What a person should know before they rely on the cases that were last read."""
        return case_notes.about(self, mapping, drafts)


def read_cases(data: bytes, name: str) -> list[Draft]:
    return CaseFile(data, name).read().accepted(name)
