"""What the views that change an agent's current version share, so that none undoes a change unseen."""

from django.contrib import messages
from django.http import HttpRequest

from agents.files import Files
from agents.live import trials
from agents.models import Agent, Version, lineage
from harness.web import confirmed, number_in


def seen_version(request: HttpRequest, agent: Agent) -> Version | None:
    """The version that was current when the form was opened. A script may not say."""
    number = number_in(request.POST.get("current"))
    if number is None:
        return None
    return agent.version(number)


def was_shown(request: HttpRequest, agent: Agent) -> bool:
    """False if the page that sent this compared with a version that is no longer current."""
    return request.POST.get("shown") in (None, str(agent.current.number))


def ask_to_replace(
    request: HttpRequest, agent: Agent, question: str, files: Files, blobs: dict[str, str]
) -> None:
    """Call with the agent locked."""
    if not confirmed(request) or not was_shown(request, agent):
        raise lineage.Replacing(question, agent.current, files, blobs)


def warn_of_held_trials(request: HttpRequest, agent: Agent) -> None:
    for warning in trials.left_behind(agent):
        messages.warning(request, warning)
