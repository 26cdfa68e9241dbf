"""What makes two replies, or two sets of marks, interchangeable.

Keys are worked out from the rows and never stored, so runs from any release or archive have them. They go by
exact content, unlike a version's digest and a case's fingerprint, since a model can tell spacing and case apart.
"""

from dataclasses import asdict

from agents.models import Version
from benchmarks.cases.models import Case
from benchmarks.evaluator.models import Series
from harness.text import digest


def replier_key(version: Version, series: Series) -> str:
    """The version's content, the model and the target."""
    return digest([version.files, version.blobs, asdict(series.target)])


def reply_key(replier: str, case: Case) -> str:
    """Replies with one key are draws from the same distribution."""
    return digest([replier, case.statement, case.vars, case.tool_results, _attached(case, "statement/")])


def marker_key(case: Case, series: Series) -> str:
    """The rubric, the scorer, the judge and the version of the checks. Marks are keyed by this and the very reply."""
    judge = [series.judge_model, series.judge_skill] if case.judged else None
    scorer = series.programs.get("scorer") if case.needs_scorer else None
    return digest([case.rubric_json, _attached(case, "rubric/"), scorer, judge, series.checks_version])


def _attached(case: Case, folder: str) -> dict[str, str]:
    return {path: data for path, data in case.attachments.items() if path.startswith(folder)}
