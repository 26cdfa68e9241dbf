"""What a whole-agent archive holds. A feature that stores data about an agent adds its tables here."""

from dataclasses import replace
from typing import Any, Literal, NotRequired

from django.db import models
from typing_extensions import TypedDict

from agents import files as version_files
from agents.audit.figures import Figure
from agents.dimensions import Dimension
from agents.models import (
    Agent,
    AgentSettings,
    Audit,
    Comment,
    Conversation,
    Decision,
    Feedback,
    Judge,
    LogImport,
    Period,
    Probe,
    Proposal,
    Reference,
    Reply,
    Score,
    Spending,
    Tally,
    Trace,
    Trial,
    Usage,
    Version,
)
from agents.proposals.guards import Finding
from agents.runtime.tools import TOOLS
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Benchmark, Case, CaseSource, SeenCases
from benchmarks.cases.splits import tidy_shares
from benchmarks.evaluator.models import Evaluation, Run, Series
from benchmarks.optimizer.models import Round
from benchmarks.replay.models import Replay, ReplayRun
from benchmarks.verdicts.models import Challenge
from harness.archives import check_attached, safe_path
from harness.errors import RatchetError
from harness.programs.program import Program
from harness.validation import checked

# Each table's model, and its path to the agent. A table comes after those that it must point at.
TABLES: dict[str, tuple[type[models.Model], str]] = {
    "agent": (Agent, "pk"),
    "versions": (Version, "agent"),
    "decisions": (Decision, "agent"),
    "proposals": (Proposal, "agent"),
    "comments": (Comment, "proposal__agent"),
    "traces": (Trace, "agent"),
    "benchmarks": (Benchmark, "agent"),
    "cases": (Case, "benchmark__agent"),
    "series": (Series, "benchmark__agent"),
    "evaluations": (Evaluation, "series__benchmark__agent"),
    "runs": (Run, "evaluation__series__benchmark__agent"),
    "rounds": (Round, "series__benchmark__agent"),
    "challenges": (Challenge, "agent"),
    "settings": (AgentSettings, "agent"),
    "periods": (Period, "agent"),
    "trials": (Trial, "agent"),
    "judges": (Judge, "agent"),
    "conversations": (Conversation, "agent"),
    "log_imports": (LogImport, "agent"),
    "replies": (Reply, "agent"),
    "scores": (Score, "judge__agent"),
    "feedback": (Feedback, "agent"),
    "case_sources": (CaseSource, "benchmark__agent"),
    "seen_cases": (SeenCases, "agent"),
    "replays": (Replay, "agent"),
    "replay_runs": (ReplayRun, "replay__agent"),
    "tallies": (Tally, "judge__agent"),
    "usage": (Usage, "version__agent"),
    "spending": (Spending, "agent"),
    "references": (Reference, "agent"),
    "audits": (Audit, "agent"),
    "probes": (Probe, "audit__agent"),
}
# These speak of one install's jobs, workers, secret key and deleted things, or are copied from other rows.
LOCAL_FIELDS = {
    "job",
    "hands",
    "hand",
    "sealed",
    "deleted_at",
    "deleted_name",
    "agent_name",
    "version_number",
    "reply_day",
}


class Share(TypedDict):
    percent: float
    range: tuple[float, float]
    cases: int


class Gain(TypedDict):
    mean: float
    low: float
    high: float


class Result(TypedDict, total=False):
    before: float | None
    after: float | None
    gain: Gain | None
    cases: int


class Said(TypedDict):
    role: str
    content: NotRequired[Any]


class Mark(TypedDict):
    points: float
    reason: str
    fields: NotRequired[dict[str, bool]]


class Stamp(TypedDict):
    label: str
    digest: str
    revision: NotRequired[str]


SHAPES: dict[type[models.Model], dict[str, Any]] = {
    Version: {
        "files": dict[str, str],
        "blobs": dict[str, str],
        "findings": list[Finding],
        "shared_feedback": list[str],
        "shared_exchanges": list[str],
        "learned_from": list[str],
    },
    Audit: {"figures": list[Figure]},
    Trace: {"messages": list[Said], "files": dict[str, str | None], "steps": list[dict[str, Any]]},
    Agent: {"tools": list[str], "shell_secrets": list[str], "former_names": list[str]},
    Series: {"tools": list[str], "programs": dict[str, Stamp]},
    Benchmark: {"files": dict[str, str], "former_names": list[str]},
    Evaluation: {
        "splits": list[str],
        "ranges": dict[str, tuple[float, float] | None],
        "by_split": dict[str, Share],
        "imported": dict[str, str | int | None],
    },
    AgentSettings: {"dimensions": list[Dimension]},
    Judge: {"dimensions": list[Dimension]},
    Period: {"weights": dict[int, float]},
    Reply: {
        "context": list[Said],
        "judgement": dict[str, Any],
        "tool_calls": list[dict[str, Any]],
        "vars": dict[str, Any],
    },
    LogImport: {"problems": list[str], "unused": list[str]},
    Score: {"dimensions": dict[str, float]},
    Tally: {"sums": dict[str, tuple[float, float, float, float, float, float]]},
    Run: {"marks": list[Mark]},
    Replay: {
        "fingerprints": list[str],
        "conversations": list[str],
        "left_out": dict[str, int],
        "result": Result,
    },
    SeenCases: {"splits": dict[str, Literal["train", "validation"]]},
    Round: {"standing": dict[str, float | bool]},
    Challenge: {"holdout": list[str], "seen": list[str], "result": Result},
}


def check_row(row: models.Model) -> None:
    """Hold a row from a file to what Ratchet itself would have stored."""
    for name, shape in SHAPES.get(type(row), {}).items():
        checked(shape, getattr(row, name), name)
    if isinstance(row, Version):
        _check_version(row)
    elif isinstance(row, Agent):
        # Only a person on this install may switch the shell on.
        row.tools = [name for name in row.tools if name in TOOLS and name != "shell"]
        row.target = _switched_off(row.target)
        row.mcp = _switched_off(row.mcp)
    elif isinstance(row, Case):
        _check_case(row)
    elif isinstance(row, AgentSettings):
        row.clean()
        row.replayable_target = ""
    elif isinstance(row, Benchmark):
        check_attached(row.files)
        row.scorer = _switched_off(row.scorer)
        row.shares = tidy_shares(row.shares)
    elif isinstance(row, Challenge | Replay) and row.attempt < 1:
        raise RatchetError("A challenge's attempt starts at 1.")


def _switched_off(stored: Any) -> dict[str, Any]:
    """An import never runs code. The owner sees what the archive asked for, and can save it."""
    if stored == {}:
        return {}
    return replace(checked(Program, stored, "Its code"), is_on=False)


def _check_version(version: Version) -> None:
    version_files.validate(version.files)
    check_attached(version.blobs)
    for path in version.files:
        safe_path(path, "A version")
    version.findings = [vars(found) for found in checked(list[Finding], version.findings, "findings")]
    version.digest = Version.digest_of(version.files)


def _check_case(case: Case) -> None:
    stored = {
        "rubric": case.rubric_json,
        "context": case.context,
        "tags": case.tags,
        "attachments": case.attachments,
        "input": case.input,
        "split": case.split,
        "vars": case.vars,
        "tool_results": case.tool_results,
    }
    draft = Draft.from_json(stored)
    draft.validate()
    case.points = draft.rubric.points
    case.needs_scorer = draft.rubric.needs_scorer
