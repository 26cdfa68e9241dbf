"""Write docs/commands.md from the commands' own parsers: `python -m tests.command_reference`.

It reads their actions, since argparse's own layout differs between Pythons and with the terminal's width.
"""

import argparse
import os
import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from django.core.management import CommandParser, get_commands, load_command_class

PAGE = Path(__file__).parents[1] / "docs/commands.md"
OPENING = """\
# Commands

<!-- Written from the commands' help texts by `python -m tests.command_reference`. Edit those, and run it. -->

`ratchet` is in `.venv/bin`, and `manage.py` is the same program. Every command takes `--help` and `--json`. \
If you are new to Ratchet, start with [the first guide](guides/first-agent.md). \
[Scripting](scripting.md) has the exit statuses, the JSON and the environment variables."""
TASKS = {
    "Set up an agent": "create_agent show_agent rename doctor set_target set_mcp vault",
    "Add cases and measure": "import_benchmark evaluate rescore set_scorer audit_judge",
    "Test a change": "optimize propose gate",
    "Decide": "approve reject override rollback",
    "Learn from logs and live traffic": "import_logs score_logs replay create_key run_pipeline",
    "Export and import": "export_snapshot import_snapshot export_benchmark export_results "
    "export_agent import_agent export_workspace import_workspace",
    "Run the server": "serve worker job create_token reset_password backup erase_conversation prune_traces",
}
READ_MORE = {
    "approve": "[when changes overlap](concepts.md#when-changes-overlap)",
    "audit_judge": "[the judge's audit](guards.md#the-judges-audit)",
    "create_key": "[the HTTP routes](live.md#ways-in)",
    "create_token": "[the management API](api.md)",
    "doctor": "[checking a provider](providers.md#the-doctor)",
    "erase_conversation": "[erasing](production.md#old-data-and-erasing)",
    "evaluate": "[reusing runs](benchmarks.md#reusing-runs) and [comparing models](as-good.md#compare-models)",
    "gate": "[the gate](gate.md)",
    "import_benchmark": "[case files](formats.md#case-files)",
    "import_logs": "[logs](logs.md)",
    "optimize": "[the optimizer](optimizer.md)",
    "propose": "[verdicts](verdicts.md) and [margins](as-good.md)",
    "replay": "[replays](logs.md#replay)",
    "rescore": "[when the check does not fit](benchmarks.md#when-the-check-does-not-fit)",
    "serve": "[serving your users](production.md)",
    "set_scorer": "[your own scorer](own-code.md#a-scorer)",
    "set_target": "[your own code](own-code.md)",
}
# Such as --max-calls, RATCHET_MODEL, {{NAME}}, <agent>.tar.gz or a 'quoted header'.
CODE = re.compile(r"(?<= )'[^']+'|--[a-z-]+|\{\{\w+\}\}|[\w/]*<[\w<>./-]+|\b[A-Z]+_\w+")


def parsers():
    return {
        name: load_command_class(app, name).create_parser("ratchet", name)
        for name, app in get_commands().items()
        if app in ("harness", "agents", "benchmarks")
    }


def arguments_of(parser):
    """Positional ones first, without those that every command has."""
    shown = [
        action
        for action in parser._actions
        if action.help != argparse.SUPPRESS and action.dest not in ("help", "json")
    ]
    return sorted(shown, key=lambda action: bool(action.option_strings))


def shared_options():
    """The table rows of each set of options that several commands take."""
    from agents.arguments import add_program_options, add_version_options
    from benchmarks.arguments import add_limits
    from benchmarks.management.case_command import CaseCommand

    def rows(add):
        parser = CommandParser()
        add(parser)
        return [row(action) for action in arguments_of(parser)]

    own_code = rows(add_program_options)
    return {
        "Parts of a version": rows(add_version_options),
        "Reading cases": [line for line in rows(CaseCommand().add_case_options) if line not in own_code],
        "Reaching your code": own_code,
        "Spending limits": rows(partial(add_limits, concurrency=False)),
    }


def spelling(action):
    value = action.metavar or "|".join(action.choices or []) or action.dest.upper()
    if action.nargs == "?":
        value = f"[{value}]"
    if action.nargs == "+":
        value += "…"
    flags = ", ".join(action.option_strings)
    return flags if action.nargs == 0 else f"{flags} {value}".strip()


def marked_up(text):
    return CODE.sub(lambda found: "`" + found[0].strip("'") + "`", text)


def row(action):
    meaning = marked_up(action.help % vars(action))
    cells = [f"`{spelling(action)}`", meaning[0].upper() + meaning[1:]]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table(rows):
    return "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def usage(name, actions):
    needed = [action for action in actions if action.required or not action.option_strings]
    words = ["ratchet", name, *(spelling(action).split(", ")[-1] for action in needed)]
    if len(needed) < len(actions):
        words.append("[options]")
    return " ".join(words)


def section(name, parser, shared):
    actions = arguments_of(parser)
    rows = [row(action) for action in actions]
    for title, common in shared.items():
        if set(common) <= set(rows):
            rows = [line for line in rows if line not in common]
            flags = ", ".join(f"`{re.search('--[a-z-]+', line)[0]}`" for line in common)
            rows.append(f"| [{title}](#{title.lower().replace(' ', '-')}) | {flags} |")
    about = marked_up(f"{parser.description} {parser.epilog or ''}".strip())
    if name in READ_MORE:
        about += f" See {READ_MORE[name]}."
    parts = [f"### {name}", about, f"```text\n{usage(name, actions)}\n```"]
    return [*parts, table(rows)] if rows else parts


def page():
    commands = parsers()
    shared = shared_options()
    unlisted = commands.keys() - " ".join(TASKS.values()).split()
    assert not unlisted, f"Add {unlisted} to TASKS."
    index = ["| To | Commands |", "|---|---|"]
    parts = []
    for task, names in TASKS.items():
        links = ", ".join(f"[`{name}`](#{name})" for name in names.split())
        index.append(f"| {task} | {links} |")
        parts.append(f"## {task}")
        for name in names.split():
            parts += section(name, commands[name], shared)
    parts.append("## Options that several commands share")
    for title, rows in shared.items():
        parts += [f"### {title}", table(rows)]
    return "\n\n".join([OPENING, "\n".join(index), *parts]) + "\n"


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "harness.settings", "RATCHET_HOME": home}
        django.setup()
        PAGE.write_text(page(), encoding="utf-8")
