import pytest
from django.template import RequestContext, Template

from harness.llm.models import Price
from harness.sorting import sort_list, sort_query


@pytest.mark.parametrize(
    ("sort", "order"),
    [("n", [1, 2, None]), ("-n", [2, 1, None]), ("other", [None, 2, 1]), ("", [None, 2, 1])],
)
def test_rows_without_a_value_come_last_and_an_unknown_column_changes_nothing(rf, sort, order):
    assert sort_list(rf.get("/", {"sort": sort}), [None, 2, 1], {"n": lambda n: n}) == order


def test_a_query_is_sorted_only_by_a_listed_column(rf, db):
    for name, price in {"b": 1, "a": 2}.items():
        Price.objects.create(model=name, input=price, output=0)

    def names(sort):
        rows = sort_query(rf.get("/", {"sort": sort}), Price.objects.order_by("pk"), {"name": "model"})
        return [row.model for row in rows]

    assert (names("name"), names("-name"), names("-input")) == (["a", "b"], ["b", "a"], ["b", "a"])


@pytest.mark.parametrize(
    ("sort", "order", "following"),
    [("name", "none", "-cost"), ("-cost", "descending", "cost"), ("cost", "ascending", "-cost")],
)
def test_a_heading_keeps_the_filter_and_returns_to_the_first_page(rf, sort, order, following):
    request = rf.get("/", {"q": "x", "sort": sort, "page": 3})
    html = Template('{% sortable "Cost" "-cost" %}').render(RequestContext(request))
    assert f'aria-sort="{order}"' in html and f'href="?q=x&amp;sort={following}"' in html
