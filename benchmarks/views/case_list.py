"""The list of a benchmark's cases: its filter, and the form that changes many of them."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest

from benchmarks.case_forms import chosen_benchmark, tags_in
from benchmarks.cases import bulk, finding, live_cases
from benchmarks.cases.models import Benchmark, Case
from benchmarks.cases.splits import FEWEST_TO_SPLIT, HOLDOUT, SPLITS
from benchmarks.reports import case_list
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.sorting import sort_query
from harness.text import count
from harness.web import actor, ask_first, number_in

CASES_A_PAGE = 50
COLUMNS = {"case": "key", "input": "input", "rubric": "expected", "split": "split", "result": "result"}
ACTIONS = {
    "tag": "Add a tag",
    "untag": "Remove a tag",
    "split": "Move to a split",
    "copy": "Copy to a benchmark",
    "move": "Move to a benchmark",
    "delete": "Delete",
}


class ChangeForm(forms.Form):
    action = forms.ChoiceField(choices=ACTIONS.items())
    tags = forms.CharField(required=False, max_length=500)
    to_split = forms.ChoiceField(required=False, choices=[(split, split) for split in SPLITS])


def _ticked(request: HttpRequest) -> set[int]:
    return {number_in(text) or 0 for text in request.POST.getlist("case")}


def matching(request: HttpRequest, benchmark: Benchmark) -> QuerySet[Case]:
    """A split, tag or result that there is none of matches nothing, so an action never takes in more than was meant."""
    asked = request.GET
    cases = finding.narrowed(case_list.with_results(benchmark, benchmark.cases()), asked)
    if asked.get("result"):
        cases = cases.filter(result=case_list.RANKS.get(asked.get("result", ""), -1))  # type: ignore[misc]
    return cases


def _count_and_stamp(cases: QuerySet[Case]) -> tuple[int, str]:
    """The stamp tells whether these are still the cases that a page showed."""
    totals = cases.aggregate(number=Count("pk"), ids=Sum("pk"))
    return totals["number"], f"{totals['number']}-{totals['ids']}"


def shown(request: HttpRequest, benchmark: Benchmark) -> dict[str, Any]:
    cases = matching(request, benchmark)
    paginator = Paginator(sort_query(request, cases, COLUMNS).values_list("pk", flat=True), CASES_A_PAGE)
    paginator.count, stamp = _count_and_stamp(cases)
    page = paginator.get_page(request.GET.get("page"))
    by_id = Case.objects.defer("attachments").in_bulk(list(page))
    listed = [by_id[pk] for pk in page]
    results = case_list.results_of(benchmark, listed)
    sizes = benchmark.split_sizes()
    tags = {*finding.tags_of(benchmark.cases()), request.GET.get("tag", "")}
    return {
        "agent": benchmark.agent,
        "benchmark": benchmark,
        "sizes": sizes,
        "total": sum(sizes.values()),
        "unanswered": live_cases.unanswered(benchmark).count() if benchmark.sources.exists() else 0,
        "has_small_holdout": sizes[HOLDOUT] < FEWEST_TO_SPLIT,
        "page": page,
        "rows": [(case, results.get(case.pk)) for case in listed],
        "stamp": stamp,
        "ticked": _ticked(request),
        "tags": sorted(filter(None, tags), key=str.casefold),
        "results": case_list.RESULTS,
        "result_heading": f"Result of {benchmark.agent.current}",
        "actions": ACTIONS,
        "is_filtered": any(request.GET.get(name) for name in ("q", "tag", "split", "result")),
    }


def change(request: HttpRequest, benchmark: Benchmark, form: ChangeForm) -> None:
    with transaction.atomic():
        benchmark.agent.lock()
        benchmark.refresh_from_db(from_queryset=Benchmark.objects.select_for_update())
        cases, notes = _selected(request, benchmark)
        made = bulk.Change(benchmark, cases, actor(request), partial(ask_first, request), notes=notes)
        _apply(request, made, form.cleaned_data)
    if made.done:
        messages.success(request, made.done)
    else:
        made.notes.insert(0, "Nothing was changed.")
    if made.notes:
        messages.warning(request, " ".join(made.notes))


def _selected(request: HttpRequest, benchmark: Benchmark) -> tuple[QuerySet[Case], list[str]]:
    """The cases, and a note of any that cannot be had."""
    if "all" in request.POST:
        cases = matching(request, benchmark)
        number, stamp = _count_and_stamp(cases)
        if stamp != request.POST["all"]:
            raise RatchetError(
                f"The list has changed since you opened it, and has {count(number, 'case')}. "
                "Nothing was done. Check it and select them again."
            )
        return cases, []
    ticked = _ticked(request)
    if not ticked:
        raise RatchetError("Tick the cases to change.")
    cases = benchmark.cases().filter(pk__in=ticked)
    gone = len(ticked) - cases.count()
    if gone:
        return cases, [f"Left out {count(gone, 'case')}: edited, moved or deleted since you opened the list."]
    return cases, []


def _apply(request: HttpRequest, made: bulk.Change, chosen: dict[str, str]) -> None:
    match chosen["action"]:
        case "tag":
            made.add_tags(_tags(chosen["tags"]))
        case "untag":
            made.remove_tags(_tags(chosen["tags"]))
        case "split":
            if not chosen["to_split"]:
                raise RatchetError("Choose the split to move them to.")
            made.move_to_split(chosen["to_split"])
        case "copy":
            made.copy_to(_target(request, made.benchmark))
        case "move":
            made.move_to(_target(request, made.benchmark))
        case "delete":
            made.delete()


def _tags(typed: str) -> list[str]:
    tags = list(dict.fromkeys(tags_in(typed)))
    if not tags:
        raise RatchetError("Type the tag.")
    return tags


def _target(request: HttpRequest, source: Benchmark) -> Benchmark:
    is_owner = access_of(request.user) >= Access.OWNER
    return bulk.target_called(chosen_benchmark(request.POST), source, with_scorer=is_owner)
