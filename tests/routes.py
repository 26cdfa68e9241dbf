import html
import re

from django.urls import URLResolver, get_resolver

NOT_PAGES = ("health", "metrics", "workers", "job_status", "reply_footer")


def routes(patterns=None, prefix="/"):
    """Yield each route's name and pattern."""
    for pattern in patterns or get_resolver().url_patterns:
        path = prefix + str(pattern.pattern)
        yield from (
            routes(pattern.url_patterns, path) if isinstance(pattern, URLResolver) else [(pattern.name, path)]
        )


def filled(path, **values):
    return re.sub(r"<\w+:(\w+)>", lambda match: str(values.get(match[1], 1)), path)


def pages_of(agent, client):
    """The address of each page that this agent's data can fill, by name."""
    benchmark, reply, proposal = agent.benchmarks.first(), agent.replies.last(), agent.proposals.first()
    evaluation = agent.current.evaluations.last()
    rows = {
        "/jobs/": agent.jobs().first(),
        "/proposals/": proposal,
        "/traces/": agent.traces.last(),
        "/cases/": benchmark and benchmark.cases().first(),
        "/evaluations/": evaluation,
        "/replies/": reply,
        "/audits/": agent.audits.last(),
        "/candidates/": proposal and proposal.candidate,
        "/drafts/": agent.jobs().filter(kind="create").first(),
    }
    values = {"name": agent.name, "slug": benchmark and benchmark.name, "number": agent.current.number}
    urls = {}
    for name, path in routes():
        if name and not name.startswith("export") and name not in NOT_PAGES:
            row = next((row for part, row in rows.items() if f"{part}<int:pk>" in path), None)
            urls[name] = filled(path, **values, pk=row.pk if row else 0)
    urls["skill"] = "/settings/skills/live-judge/"
    urls["compare"] += f"?old=1&new={agent.current.number}"
    for name, query in [
        ("live", "days=all"),
        ("versions", "sort=-live"),
        ("versions", f"sort=-on-{values['slug']}"),
        ("evaluation", "sort=score"),
        ("cases", "result=wrong"),
    ]:
        urls[f"{name}?{query}"] = f"{urls[name]}?{query}"
    for query in (
        "version=1",
        "at_most=2",
        "at_least=9.5",
        "since=2020-01-01&until=2020-01-02",
        "state=unscored",
        "q=zebra",
        "rating=down",
        "version=1&signal=rating",
        "page=1000",
        "sort=score",
        "sort=-score",
        "sort=rating",
        "sort=time",
        "sort=score&version=1",
        "sort=score&since=2020-01-01",
        "sort=score&rating=down",
        "sort=score&q=hi",
        "rating=down&since=2020-01-01",
        "rating=down&q=zebra",
        "user=user-7",
        "user=user-7&sort=score",
    ):
        urls[f"replies?{query}"] = f"{urls['replies']}?{query}"
    statuses = {name: client.get(url).status_code for name, url in urls.items()}
    return {name: url for name, url in urls.items() if statuses[name] == 200}


def panel_of(response):
    """The address of the panel that a browser fetches once this page has come, if it has one."""
    found = re.search(r'class="later"[^>]*hx-get="([^"]+)"', response.text)
    return found and response.wsgi_request.path + html.unescape(found[1])
