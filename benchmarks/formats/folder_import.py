"""Import a benchmark folder: its cases, its scoreboard and the traces that come with it."""

import base64
import math
import tomllib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from django.db import transaction

from agents.models import Agent, Trace
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import MOST_RUNS, Benchmark, Case, name_from
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import totals
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.formats import case_folders, scoreboards, trace_files
from benchmarks.formats.scoreboards import CaseRecord, Record
from harness import archives, yamls
from harness.archives import Tree
from harness.errors import RatchetError
from harness.text import decode, digest, storable

CONFIG = "benchmark_config.toml"


@dataclass(frozen=True)
class Folder:
    name: str
    config: dict[str, object]
    # The configuration as it came, and files that belong to no case, in base64.
    files: dict[str, str]
    drafts: dict[str, Draft]
    records: list[Record]
    traces: dict[str, Tree]


def tree_at(path: str) -> Tree:
    """Read a folder or an archive. In an agent's own folder, traces/ stands beside benchmarks/."""
    tree, folder = archives.read_path(path), Path(path).resolve()
    if (
        folder.is_dir()
        and folder.parent.name == "benchmarks"
        and (beside := folder.parents[1] / "traces").is_dir()
    ):
        tree |= {f"traces/{name}": data for name, data in archives.read_folder(beside).items()}
    return tree


def read(tree: Tree, source: str, wanted: str = "") -> Folder:
    root = _find_root(tree, source, wanted)
    by_folder: dict[str, Tree] = defaultdict(dict)
    for path, data in archives.under(tree, root).items():
        folder, slash, rest = path.partition("/")
        by_folder[folder if slash else ""][rest or path] = data
    drafts, loose = [], by_folder.pop("", {})
    for folder, files in sorted(by_folder.items()):
        if folder.startswith("CASE-") or any(path.startswith(("statement/", "rubric/")) for path in files):
            drafts.append((*case_folders.read(folder, files), folder))
        elif folder != "traces":
            loose |= {f"{folder}/{path}": data for path, data in files.items()}
    if not drafts:
        raise RatchetError(
            f"{source} has no cases. Each is a folder with statement/README.md and rubric/README.md."
        )
    return Folder(
        name=name_from(Path(root or Path(source).resolve()).name),
        config=_config(loose.get(CONFIG, b"")),
        records=scoreboards.read(decode(loose.pop(scoreboards.FILE, b""), scoreboards.FILE)),
        files={path: base64.b64encode(data).decode() for path, data in loose.items()},
        drafts={folder: draft for _, draft, folder in sorted(drafts, key=lambda item: item[0])},
        traces=trace_files.by_session(tree),
    )


def _find_root(tree: Tree, source: str, wanted: str) -> str:
    statements = (path for path in tree if path.lower().endswith("/statement/readme.md"))
    roots = archives.folders_holding(tree, CONFIG) or sorted(
        {"/".join(path.split("/")[:-3]) for path in statements}
    )
    if not roots:
        raise RatchetError(
            f"{source} is not a benchmark folder: it has no {CONFIG} and no <case>/statement/README.md."
        )
    chosen = roots if len(roots) == 1 else [root for root in roots if Path(root).name == wanted]
    if len(chosen) != 1:
        names = ", ".join(Path(root).name for root in roots[:20])
        raise RatchetError(f"{source} holds several benchmarks. Give one of these as the name: {names}.")
    return chosen[0]


def _config(data: bytes) -> dict[str, object]:
    try:
        config = tomllib.loads(decode(data, CONFIG))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RatchetError(f"{CONFIG} is not valid TOML: {error}.") from None
    if type(runs := config.get("runs", 1)) is not int or not 1 <= runs <= MOST_RUNS:
        raise RatchetError(f"`runs` in {CONFIG} must be a whole number from 1 to {MOST_RUNS}.")
    return config


@transaction.atomic
def take_in(agent: Agent, folder: Folder, name: str = "", runs: int | None = None) -> revisions.Merge:
    stated = folder.config.get("runs")
    runs = stated if runs is None and isinstance(stated, int) else runs
    merge = revisions.merge(agent, name or folder.name, list(folder.drafts.values()), runs)
    benchmark = merge.benchmark
    benchmark.description = storable(str(folder.config.get("description", benchmark.description)))
    benchmark.files |= folder.files
    benchmark.save(update_fields=["description", "files"])
    agent.open_vault()
    history = History(benchmark, dict(zip(folder.drafts, merge.cases, strict=True)), folder.traces)
    return replace(merge, evaluations=sum(history.add(record) for record in folder.records))


class History:
    """Imported evaluations keep their stored totals, and are never a baseline for ours."""

    def __init__(self, benchmark: Benchmark, cases: dict[str, Case], traces: dict[str, Tree]) -> None:
        self.benchmark, self.cases, self.traces = benchmark, cases, traces
        stored = Evaluation.objects.filter(series__benchmark=benchmark).select_related("series")
        self.known = {evaluation.identity: evaluation.pk for evaluation in stored}

    def add(self, record: Record) -> bool:
        """Return False if it is there already."""
        identity = (record.ratchet and record.ratchet.id) or digest(record.model_dump(mode="json"))
        if identity in self.known:
            self._link_traces(
                list(Run.objects.filter(evaluation=self.known[identity], trace=None)), save=True
            )
            return False
        if len({entry.case for entry in record.cases}) < len(record.cases):
            raise RatchetError(
                f"{scoreboards.FILE} lists a case twice in its evaluation of {record.time:%Y-%m-%d}."
            )
        is_mean = record.is_mean
        evaluation = self._evaluation(record, identity)
        runs = [run for entry in record.cases for run in self._runs(evaluation, entry, is_mean)]
        self._link_traces(runs)
        Run.objects.bulk_create(runs, batch_size=1000)
        totals.add_up(evaluation)
        self._trust(evaluation, record, is_mean)
        evaluation.save()
        return True

    def _evaluation(self, record: Record, identity: str) -> Evaluation:
        model = "/".join(filter(None, (record.provider, record.model_id))) or "unknown"
        origin = (
            record.ratchet.series
            if record.ratchet
            else digest([sorted(c.case for c in record.cases), record.is_mean])
        )
        series, _ = self.benchmark.series.get_or_create(
            key=digest(["imported", model, origin]),
            defaults={"model": model, "revision": self.benchmark.revision, "imported_as": origin},
        )
        extra = {key: value for key, value in (record.model_extra or {}).items() if isinstance(key, str)}
        return series.evaluations.create(
            runs_per_case=max((len(entry.scored_runs) for entry in record.cases), default=1),
            splits=[split for split in SPLITS if any(self._case(c).split == split for c in record.cases)],
            created_at=record.moment,
            finished_at=record.moment,
            is_full=True,
            summary_title=record.summary_title,
            summary=record.summary,
            imported={
                "digest": identity,
                "version": record.version,
                "thinking_level": record.thinking_level,
                "extra": yamls.dump(extra),
            },
        )

    def _case(self, entry: CaseRecord) -> Case:
        if entry.case not in self.cases:
            # It was scored once and has since left the folder, so it gets a row that is in no revision.
            rubric = Rubric(criteria=[Criterion("Unknown.", entry.max_score or 100)])
            case = Case.of(
                Draft("This case did not come with the folder.", rubric, split="train", key=entry.case),
                self.benchmark,
            )
            case.removed_in = case.added_in
            case.save()
            self.cases[entry.case] = case
        return self.cases[entry.case]

    def _runs(self, evaluation: Evaluation, entry: CaseRecord, is_mean: bool) -> list[Run]:
        case = self._case(entry)
        scale = case.points / (100 if is_mean else entry.max_score or case.points)
        return [
            Run(
                evaluation=evaluation,
                case=case,
                number=number,
                state=Run.State.SCORED,
                score=(run.score or 0) * scale,
                cost=run.cost,
                duration_ms=run.duration_ms,
                imported_session=run.session_id,
            )
            for number, run in enumerate(entry.scored_runs, 1)
        ]

    def _link_traces(self, runs: list[Run], *, save: bool = False) -> None:
        linked = [run for run in runs if run.imported_session in self.traces]
        for run in linked:
            call = trace_files.read(self.traces[run.imported_session])
            call.cost, call.duration_ms = run.cost, min(round(run.duration_ms or 0), 2**31 - 1)
            links = {"agent": self.benchmark.agent, "created_at": run.evaluation.created_at}
            run.trace = Trace.of(call, Trace.Role.AGENT, session_id=run.imported_session, **links)
            run.trace.save()
            run.trace_id, run.tokens = run.trace.pk, call.tokens or None
        if save:
            Run.objects.bulk_update(linked, ["trace", "tokens"], batch_size=500)

    def _trust(self, evaluation: Evaluation, record: Record, is_mean: bool) -> None:
        """Replace our sums by the stored ones. Our costs and durations are sums, so means are multiplied up."""
        ours, cases = evaluation.percent, [self._case(entry) for entry in record.cases]
        maxima = [entry.max_score or case.points for entry, case in zip(record.cases, cases, strict=True)]
        every_case = math.fsum(self.benchmark.cases().values_list("points", flat=True))
        evaluation.score, evaluation.max_score = (
            record.score,
            100 if is_mean else math.fsum(maxima) or every_case,
        )
        if record.ratchet:
            evaluation.score, evaluation.max_score = record.ratchet.score, record.ratchet.max_score
        for name in ("cost", "duration_ms"):
            stored = getattr(record, name)
            partly_unknown = is_mean and cases and getattr(evaluation, name) is None
            setattr(
                evaluation,
                name,
                None
                if stored is None or partly_unknown
                else stored * (len(cases) if is_mean and cases else 1),
            )
        if ours is None or abs(ours - (evaluation.percent or 0)) > 0.5:
            evaluation.ranges.pop("percent", None)  # The interval would be around another number.
