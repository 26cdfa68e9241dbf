from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents import connections
from agents.code_forms import McpForm, TargetForm
from agents.models import Agent
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.web import actor, posted


@needs(Access.OWNER, to_read=Access.OWNER)
def target(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = TargetForm(posted(request), agent, agent.target_program)
    if form.is_valid():
        with errors_on(form):
            typed = form.typed()
            connections.set_target(agent, typed.as_function() if typed else None, actor(request))
            messages.success(request, f"{name} runs on {agent.runs_on}. Try a message in the playground.")
            return redirect("agent_settings", name)
    return render(request, "agents/target.html", {"agent": agent, "form": form})


@needs(Access.OWNER, to_read=Access.OWNER)
def mcp(request: HttpRequest, name: str) -> HttpResponse:
    """The server is started or called only by a post."""
    agent = get_object_or_404(Agent, name=name)
    form = McpForm(posted(request), agent, agent.mcp_program)
    if form.is_valid():
        with errors_on(form):
            program = form.typed()
            if program:
                program = program.as_command()
                form.offered = connections.offered_tools(program, agent.open_vault())
            if "list" not in request.POST:
                if program:
                    program = connections.with_ticked(program, form.offered, form.ticked)
                connections.set_mcp(agent, program, actor(request))
                messages.success(request, "Saved.")
                return redirect("agent_settings", name)
    return render(request, "agents/mcp.html", {"agent": agent, "form": form})


@needs(Access.OWNER)
@require_POST
def allow_replays(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    connections.allow_replays(agent, "allow" in request.POST, actor(request))
    return redirect("target", name)
