"""Announce news in the form that Slack's incoming webhooks take. News is read off the database, so a crash loses none."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from html import escape

from django.utils.timezone import now

from harness import secrets
from harness.jobs.models import Job
from harness.text import trim
from harness.webhook.models import Announcement, Webhook

# Seconds before each further try.
DELAYS = (15, 60, 300, 1800)
OLDEST_NEWS = timedelta(days=1)


def failed_jobs(since: datetime) -> Iterator[Announcement]:
    for job in Job.objects.filter(state=Job.State.FAILED, finished_at__gte=since).defer("params"):
        key = f"job {job.pk} {job.finished_at}"
        text = f"“{job.title}” failed. {job.error}"
        yield Announcement(key=key, text=text, link=job.get_absolute_url())


# The apps above add theirs.
sources: list[Callable[[datetime], Iterable[Announcement]]] = [failed_jobs]


def send_next() -> None:
    """Send at most one, since Slack takes one message a second."""
    webhook = Webhook.objects.first()
    if webhook is None:
        return
    _queue_news(webhook)
    item = Announcement.objects.filter(due_at__lte=now()).order_by("pk").first()
    if item is None or not _claim(item):
        return
    problem = post(webhook, item.text, item.link)
    Webhook.objects.filter(pk=webhook.pk).update(last_error=problem)
    if not problem:
        Announcement.objects.filter(pk=item.pk).update(due_at=None)


def _queue_news(webhook: Webhook) -> None:
    news = {}
    for source in sources:
        since = max(webhook.created_at, now() - OLDEST_NEWS)
        for item in source(since):
            news[item.key] = item
    known = set(Announcement.objects.filter(key__in=list(news)).values_list("key", flat=True))
    unknown = [item for key, item in news.items() if key not in known]
    Announcement.objects.bulk_create(unknown, ignore_conflicts=True)


def _claim(item: Announcement) -> bool:
    """Count this try and set the time of the next. Return False if another sender got there first."""
    next_try = None
    if item.tries < len(DELAYS):
        next_try = now() + timedelta(seconds=DELAYS[item.tries])
    unchanged = Announcement.objects.filter(pk=item.pk, tries=item.tries)
    return unchanged.update(tries=item.tries + 1, due_at=next_try) == 1


def post(webhook: Webhook, text: str, link: str) -> str:
    """Return what went wrong, if anything did."""
    import httpx  # Slow to import, and most commands never need it.

    # Escaped, so that a provider's error cannot mention everyone or disguise a link.
    escaped = escape(trim(secrets.scrub_error(text), 1000), quote=False)
    message = {"text": f"{escaped}\n{webhook.site}{link}", "unfurl_links": False}
    url = secrets.decrypt(webhook.encrypted_url)
    try:
        with httpx.stream("POST", url, json=message, timeout=5) as response:
            if response.is_success:
                return ""
            return f"The webhook answered with status {response.status_code}."
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"The webhook could not be reached ({type(error).__name__})."
