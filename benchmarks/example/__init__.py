"""The example agent. Its prompt and cases are model-written and model-labelled."""

from pathlib import Path

from django.db import transaction

from agents.files import new_files
from agents.models import Agent
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.evaluator.models import Evaluation
from benchmarks.formats import agent_archive
from benchmarks.formats.case_files import read_cases
from harness import archives
from harness.jobs.models import Job
from harness.llm.endpoints import EMBEDDED_MODEL
from harness.models import Milestone
from harness.names import called

NAME = "support-router"
RECORDED_NAME = "support-router-recorded"
FOLDER = Path(__file__).parent
# Made by `python -m tests.perf.record_example`.
RECORDING = FOLDER / "recording.tar.gz"
# Each call takes most of a second on two cores, so a first run takes only the start of the file, half of it as holdout.
CASES = 60
SHARES = "1/1/2"


@transaction.atomic
def install() -> Job | None:
    """Add the example on the first call only, so that it stays deleted. Return its job if it is unfinished."""
    if Milestone.first_time("example") and not called(Agent.objects.all(), NAME):
        return add()
    job = Job.objects.filter(kind="optimize", params__example=True).first()
    if job and job.state == Job.State.FAILED:
        job.retry()
        job.refresh_from_db()
    if job and job.is_active:
        return job
    return None


@transaction.atomic
def add() -> Job:
    """Start the real run, with the recorded one to look at meanwhile."""
    load_recording()
    files = new_files((FOLDER / "prompt.md").read_text(encoding="utf-8"), max_tokens=6, temperature=0)
    description = "An example on the embedded model. It costs nothing, and can be deleted in its settings."
    agent = Agent.create(NAME, files, "example", model=EMBEDDED_MODEL, description=description)
    drafts = read_cases((FOLDER / "cases.csv").read_bytes(), "cases.csv")[:CASES]
    # At temperature 0 a second run would only repeat the first.
    benchmark = revisions.merge(agent, "routing", drafts, runs=1, shares=SHARES).benchmark
    benchmark.description = (
        "Messages to an online shop, each with its queue. Model-written and model-labelled."
    )
    benchmark.save(update_fields=["description"])
    job = start.optimize(benchmark, start.Plan(rounds=1, strategy="examples"))
    job.params["example"] = True
    job.save(update_fields=["params"])
    return job


@transaction.atomic
def load_recording() -> None:
    """Give the pages data with no model at hand: a real run of the example. It is loaded once at most."""
    if Milestone.first_time("recording") and not called(Agent.objects.all(), RECORDED_NAME):
        tree = archives.read_path(str(RECORDING))
        agent = agent_archive.take_in(tree, RECORDING.name, "example", RECORDED_NAME)
        first = Evaluation.objects.filter(version__agent=agent).earliest("pk")
        agent.recorded = f"Recorded on {first.created_at:%Y-%m-%d} from a real run on {first.series.model}."
        agent.save(update_fields=["recorded"])


def on_serve(*, wanted: bool) -> Job | None:
    if wanted:
        return install()
    if not Milestone.objects.filter(name="example").exists():
        load_recording()
    return None
