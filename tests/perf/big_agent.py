"""Fill a scratch database with drawn scores, for timing pages."""

import random
from datetime import timedelta

from django.db import connection, transaction
from django.utils.timezone import now

from agents.live.scoring import save_score
from agents.models import Judge, Tally, Trace, Usage
from benchmarks.evaluator import totals
from benchmarks.models import Run, Series
from tests.helpers import converse, edit, live_marks, make_benchmark, on_trial, routing_cases


def copy(row, count, **changes):
    """Insert copies of a row. A change is SQL, in which n counts from 1."""
    names = [field.column for field in row._meta.concrete_fields if not field.primary_key]
    columns, values = (
        ", ".join(f'"{name}"' for name in names),
        ", ".join(str(changes.get(name, f'"{name}"')) for name in names),
    )
    table = row._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < {count}) "
            f"insert into {table} ({columns}) select {values} from numbers, {table} where id = {row.pk}"
        )
    return type(row).objects.latest("pk").pk - count


def add_scores(agent, version, count, day):
    judge, number = Judge.configured(agent), version.number
    converse(agent, number, 5, feedback={"rating": 1})
    reply, marks = agent.replies.latest("pk"), live_marks(5)
    reply.judgement = {"judge": judge.key, "rationale": marks.pop("rationale"), "dimensions": marks}
    save_score(reply)
    key, when = f"'v{number}-' || n", f"'{day:%Y-%m-%d %H:%M:%S}'"
    talks = copy(reply.conversation, count // 2 + 1, key=key)
    traces = copy(reply.trace, count)
    replies = copy(
        reply,
        count,
        public_id=key,
        conversation_id=f"{talks} + n / 2 + 1",
        trace_id=f"{traces} + n",
        composite="abs(random() % 90) / 10.0",
        created_at=when,
        user="'user-' || (n % 1000)",
    )
    copy(
        reply.scores.get(),
        count,
        reply_id=f"{replies} + n",
        conversation_key=key,
        composite="3 + abs(random() % 40) / 10.0",
    )
    rated = {"reply_id": f"{replies} + n * 10", "reply_day": f"'{day:%Y-%m-%d}'"}
    copy(reply.feedback.get(), count // 10, value="abs(random() % 2)", **rated)
    tally = Tally.objects.get(version=version)
    Tally.objects.filter(pk=tally.pk).update(
        day=day.date(),
        count=count,
        sums={name: [count * part for part in sums] for name, sums in tally.sums.items()},
    )
    Usage.objects.filter(version=version).update(day=day.date(), replies=count)


def add_runs(series, version, share):
    draws = random.Random(version.number)
    evaluation = series.evaluation_of(version, 1)
    evaluation.cover(["train", "validation", "holdout"])
    runs = list(evaluation.runs.all())
    trace = Trace.objects.create(
        agent=version.agent, version=version, role="agent", model=series.model, reply="refund"
    )
    first = copy(trace, len(runs))
    evaluation.runs.all().delete()
    for position, run in enumerate(runs, 1):
        vars(run).update(
            id=None,
            state="scored",
            score=int(draws.random() < share),
            duration_ms=300,
            tokens=12,
            trace_id=first + position,
        )
    Run.objects.bulk_create(runs)
    totals.finish(evaluation)


@transaction.atomic
def fill(agent, versions, scores, runs):
    series = Series.current(make_benchmark(agent, routing_cases(runs // versions)))
    for number in range(1, versions + 1):
        prompt = f"Route ticket type {number}."
        version = (
            agent.current
            if number == 1
            else on_trial(agent, prompt)
            if number == versions
            else edit(agent, prompt)
        )
        add_scores(agent, version, scores // versions, now() - timedelta(days=versions - number))
        # One early version is plainly the best, which gives the overview the most to work out.
        add_runs(series, version, 0.8 if number == 2 else 0.5)
