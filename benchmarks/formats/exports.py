"""Cases and results as CSV or JSONL."""

import json
from collections.abc import Iterator
from typing import Any

from agents.export_secrets import Secrets
from benchmarks.cases.models import Benchmark, Case
from benchmarks.cases.rubric import Rubric
from benchmarks.evaluator.models import Evaluation
from benchmarks.formats.columns import OWN
from harness.errors import RatchetError
from harness.spreadsheets import to_csv, to_jsonl

CASE_COLUMNS = ("id", "input", "expected", "tags", "split", OWN)
RESULT_COLUMNS = (
    *(
        "version",
        "model",
        "case",
        "split",
        "run",
        "input",
        "expected",
        "reply",
        "state",
        "score",
        "max_score",
    ),
    *("cost", "duration_ms", "tokens", "error", "session_id"),
)


def _check_format(kind: str) -> None:
    if kind not in ("csv", "jsonl"):
        raise RatchetError("The file's name must end in .csv or .jsonl.")


def cases(benchmark: Benchmark, kind: str) -> bytes:
    _check_format(kind)
    rows, secrets = [_case_row(case) for case in benchmark.cases().iterator()], Secrets(benchmark.agent)
    for row, case in zip(rows, benchmark.cases().iterator(), strict=True) if secrets.named else ():
        secrets.refuse_in({row["id"]: to_jsonl([row])} | case.attached(f"{row['id']}/"))
    if kind == "jsonl":
        return to_jsonl(rows)
    flat = (
        row
        | {"tags": ", ".join(row["tags"]), OWN: json.dumps(row[OWN], ensure_ascii=False) if row[OWN] else ""}
        for row in rows
    )
    return to_csv(CASE_COLUMNS, flat)


def _case_row(case: Case) -> dict[str, Any]:
    """The plain columns serve any tool. Ours holds whatever they cannot."""
    own: dict[str, Any] = {}
    if case.rubric != Rubric.expecting(case.expected):
        own["rubric"] = case.rubric_json
    if any(set(tag) & set(",;\\") or tag != tag.strip() for tag in case.tags):
        own["tags"] = case.tags
    own |= {name: value for name in ("context", "attachments") if (value := getattr(case, name))}
    return dict(
        zip(CASE_COLUMNS, (case.key, case.input, case.expected, case.tags, case.split, own), strict=True)
    )


def results(evaluation: Evaluation, kind: str) -> bytes:
    _check_format(kind)
    secrets = Secrets(evaluation.series.benchmark.agent)
    rows = (secrets.hidden(row) for row in _result_rows(evaluation))
    return to_jsonl(rows) if kind == "jsonl" else to_csv(RESULT_COLUMNS, rows)


def _result_rows(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    runs = evaluation.runs.select_related("case", "trace").defer("trace__messages", "case__attachments")
    for run in runs.order_by("case_id", "number").iterator():
        case, reply = run.case, run.trace.reply if run.trace else None
        values = (
            *(
                evaluation.version_number,
                evaluation.series.model,
                case.key,
                case.split,
                run.number,
                case.input,
            ),
            *(case.expected, reply, run.state, run.score, case.points, run.cost, run.duration_ms, run.tokens),
            *(run.error, run.session),
        )
        yield dict(zip(RESULT_COLUMNS, values, strict=True))
