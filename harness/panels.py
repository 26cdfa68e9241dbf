"""A lower part of a page that has much to read. `parts/later.html` fetches it after the rest, from the same view."""

from django.http import HttpRequest

# A panel that reads more cases or runs than this does not hold its page up.
MOST_ROWS_AT_ONCE = 200


def comes_later(rows: int) -> bool:
    return rows > MOST_ROWS_AT_ONCE


def pop_flag(request: HttpRequest) -> bool:
    """Whether only the panel is wanted. That is taken off the address, so that the panel's links lead to whole pages."""
    if "panel" not in request.GET:
        return False
    query = request.GET.copy()
    del query["panel"]
    request.GET = query  # type: ignore[assignment]
    return True
