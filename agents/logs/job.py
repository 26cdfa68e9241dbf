"""Import an uploaded file of logs, and score a sample of it."""

import io
from dataclasses import dataclass

from django.db import transaction
from django.urls import reverse

from agents.live import marking
from agents.logs import importing, sampling
from agents.models import Agent, Judge, LogImport
from harness.errors import RatchetError
from harness.jobs.estimates import Estimate
from harness.jobs.models import Job
from harness.jobs.records import JobParams, JobResult
from harness.jobs.work import Work
from harness.uploads import Upload


@dataclass(frozen=True, kw_only=True)
class ImportParams(JobParams):
    log_import: int
    upload: int
    encoding: str
    # With no judge, nothing is scored.
    judge: int | None
    sample: int


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a person chose under the preview."""

    mask: bool
    version: int | None
    encoding: str
    sample: int


@transaction.atomic
def start(agent: Agent, upload: Upload, choices: Choices, estimate: Estimate, actor: str) -> Job:
    """An upload is imported once, however often that is asked for."""
    agent.lock()
    begun = agent.jobs().filter(kind="import_logs", params__upload=upload.pk).first()
    if begun:
        return begun
    judge = marking.judge_of(agent) if choices.sample else None
    record = importing.begin(agent, upload.name, mask=choices.mask, version=choices.version)
    agent.log("imported logs", actor, record.name)
    params = ImportParams(
        log_import=record.pk,
        upload=upload.pk,
        encoding=choices.encoding,
        judge=judge.pk if judge else None,
        sample=choices.sample,
        estimate=f"up to {estimate}" if judge else None,
    )
    return agent.start_job("import_logs", f"Import {record.name}", params)


def run(work: Work) -> JobResult:
    params = ImportParams.read(work.params)
    imported = JobResult.read(work.step("Read the file", lambda: _read(work, params), key="read"))
    # It holds what masking took out, so it goes as soon as it can.
    Upload.objects.filter(pk=params.upload).delete()
    if params.judge is None:
        return imported
    scored = sampling.score_sample(work, Judge.objects.get(pk=params.judge), params.sample)
    return JobResult(summary=f"{imported.summary} {scored.summary}", link=imported.link)


def _read(work: Work, params: ImportParams) -> JobResult:
    record = LogImport.objects.filter(pk=params.log_import).first()
    if record is None:
        raise RatchetError("This import has been removed.")
    data = Upload.find(params.upload).read()
    file = io.BytesIO(data)

    def after_batch() -> None:
        work.report(f"Reading: {record.records_read:,} records", file.tell(), len(data))
        work.checkpoint()

    importing.read(record, file, params.encoding, after_batch)
    link = reverse("logs", args=[record.agent.name])
    if record.added:
        link = reverse("replies", args=[record.agent.name], query={"log": record.pk})
    return JobResult(summary=str(record), link=link)
