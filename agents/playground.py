"""Try one message on several versions. It is no live traffic: nothing is scored, and no conversation is kept."""

from collections.abc import Sequence
from typing import Any

from agents.caps import Caps
from agents.files import Files, validate
from agents.models import Agent, Spending, Trace, Version
from agents.runtime.targets import TargetConfig, Task, target_for
from agents.variables import Vars
from harness.llm import event_loop
from harness.llm.calls import ModelError


def unsaved(agent: Agent, files: Files) -> Version:
    validate(files)
    return Version(agent=agent, files=files)


def answers(
    agent: Agent,
    versions: list[Version],
    message: str,
    values: Vars | None = None,
    tool_results: Sequence[dict[str, Any]] = (),
) -> list[Trace]:
    """Each version's trace. One that failed has its error there, and does not stop the others."""
    Caps(agent).check(len(versions))
    task = Task(
        [{"role": "user", "content": message}],
        is_urgent=True,
        vars=values or {},
        tool_results=list(tool_results),
    )
    targets = [target_for(version, TargetConfig.of(agent)) for version in versions]
    runs = [event_loop.submit(target.answer(task)) for target in targets]
    traces = []
    for version, run in zip(versions, runs, strict=True):
        try:
            calls = [run.result()]
        except ModelError as error:
            calls = error.calls
        Spending.add(agent, calls)
        traces.append(Trace.of(calls[-1], Trace.Role.AGENT, agent=agent, version_id=version.pk))
    return Trace.objects.bulk_create(traces)
