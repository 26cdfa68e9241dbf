from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import Count
from django.db.models.functions import TruncDate

from agents.models import Version
from harness.prepared import prepared
from tests.helpers import edit

QUERIES = {
    "every kind of column": lambda rows: rows.values_list("pk", "files", "created_at", "agent__deleted_at"),
    "groups": lambda rows: rows.values_list(TruncDate("created_at"), "origin").annotate(Count("pk")),
    "sorted by another column": lambda rows: rows.order_by("-number").values_list("origin").distinct(),
    "a slice": lambda rows: rows.order_by("-number").values_list("number")[:1],
    "no row can match": lambda rows: rows.filter(pk__in=[]).values_list("pk"),
}


@pytest.mark.parametrize("shape", QUERIES)
def test_it_is_built_once_and_gives_what_the_orm_gives_now(agent, shape):
    built = []

    def build(agent_id):
        built.append(agent_id)
        return QUERIES[shape](Version.objects.filter(agent=agent_id))

    rows = prepared(build)
    for prompt in ("Second.", "Third."):
        edit(agent, prompt)
        assert rows(agent.pk) == list(QUERIES[shape](agent.versions.all()))
    assert rows(agent.pk + 1) == []
    assert built == [agent.pk, agent.pk + 1]


def test_each_thread_reads_through_its_own_connection(agent):
    rows = prepared(lambda: Version.objects.values_list("number", "created_at"))

    def read():
        try:
            return rows()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as other:
        assert other.submit(read).result() == rows() == [(1, agent.current.created_at)]
