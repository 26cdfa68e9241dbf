"""Find cases by tag and by text.

SQLite stores JSON with "é" written as "\\u00e9", so the database decodes it before anything is compared.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from django.db import connection
from django.db.models import BooleanField, F, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast

from benchmarks.cases.models import Case

# SQLite refuses a very long pattern.
LONGEST_SEARCH = 1000
MOST_TAGS_OFFERED = 200
CASES_READ_FOR_TAGS = 5000


class _Holds(Func):
    """Whether a JSON list holds a text. Django's `contains` does not work on SQLite."""

    template = "EXISTS (SELECT 1 FROM json_each(%(expressions)s)"
    arg_joiner = ") WHERE atom = "
    output_field = BooleanField()


class _Values(Func):
    """The texts and numbers in some JSON, one a line."""

    template = "(SELECT group_concat(atom, char(10)) FROM json_tree(%(expressions)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = (
            "(SELECT string_agg(leaf #>> '{}', chr(10)) FROM jsonb_path_query(%(expressions)s, 'strict $.**') leaf "
            "WHERE jsonb_typeof(leaf) IN ('string', 'number'))"
        )
        return self.as_sql(compiler, connection, template=template, **extra)


def with_tag(cases: QuerySet[Case], tag: str) -> QuerySet[Case]:
    """Those that have exactly this tag."""
    if connection.features.supports_json_field_contains:
        return cases.filter(tags__contains=[tag])
    return cases.filter(_Holds(F("tags"), Value(tag)))


def matching(cases: QuerySet[Case], text: str) -> QuerySet[Case]:
    """Those with this text in their key, input, expected answer, variables or tags, in any letter case."""
    text = text.strip()[:LONGEST_SEARCH]
    lookup = "icontains"
    if not text.isascii():
        # On SQLite, `icontains` tells "É" from "é".
        lookup = "iregex"
        text = re.escape(text)
    fields = ("key", "input", "expected", "vars_text", "tags_text")
    anywhere = Q(*[(f"{field}__{lookup}", text) for field in fields], _connector=Q.OR)
    return cases.alias(vars_text=_Values("vars"), tags_text=_Values("tags")).filter(anywhere)


def tags_of(cases: QuerySet[Case]) -> list[str]:
    """For a menu. In a huge benchmark the others are found by searching."""
    lists = cases.values_list(Cast("tags", TextField()), flat=True)
    tags = {tag for text in set(lists[:CASES_READ_FOR_TAGS]) for tag in json.loads(text)}
    return sorted(tags, key=str.casefold)[:MOST_TAGS_OFFERED]


def narrowed(cases: QuerySet[Case], query: Mapping[str, Any]) -> QuerySet[Case]:
    """By the `split`, `tag` and `q` of an address."""
    if query.get("split"):
        cases = cases.filter(split=query["split"])
    if query.get("tag"):
        cases = with_tag(cases, query["tag"])
    if query.get("q"):
        cases = matching(cases, query["q"])
    return cases
