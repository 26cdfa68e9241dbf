"""Put idle workers, on any machine, on an evaluation that is already running."""

from contextlib import suppress

from django.utils.timezone import now
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.tasks import async_task

from benchmarks.evaluator.dispatcher import Dispatcher
from benchmarks.evaluator.models import Evaluation, Run
from harness.errors import RatchetError
from harness.jobs.models import Job, Worker
from harness.jobs.work import Helping, Interrupted
from harness.programs import kept

RUNS_PER_WORKER = 100
CALLS_PER_WORKER = 4


def call_for(hand: Dispatcher) -> None:
    """Call this now and then: a busy cluster may take a call off the queue and sit on it.

    A cap and an early stop are each kept by one worker, so such evaluations are not shared.
    """
    if hand.allowance or hand.caps() or hand.target.is_local:
        return
    if OrmQ.objects.filter(key=Conf.PREFIX, lock__lte=now()).exists():
        return
    work = hand.work
    for _ in range(_workers_missing(hand)):
        async_task("benchmarks.evaluator.helpers.join", work.job.pk, work.holder, hand.evaluation.pk)


def _workers_missing(dispatcher: Dispatcher) -> int:
    runs = dispatcher.run_queue.runs(Run.State.PENDING).count()
    available = sum(Worker.alive().values_list("hands", flat=True))
    wanted = min(available, runs // RUNS_PER_WORKER, dispatcher.limit // CALLS_PER_WORKER)
    return wanted - dispatcher.run_queue.hands


def join(job_id: int, holder: str, evaluation_id: int) -> None:
    job = Job.objects.filter(pk=job_id, holder=holder, state=Job.State.RUNNING).first()
    if job is None:
        return
    work = Helping(job, holder)
    # Whatever stops a helper will meet the holder too, which deals with it.
    with work.heartbeat(), suppress(Interrupted, RatchetError):
        Dispatcher(work, Evaluation.objects.get(pk=evaluation_id), "", None).play()
    kept.release()
