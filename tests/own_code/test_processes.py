import asyncio
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from harness.errors import RatchetError
from harness.llm import event_loop
from harness.llm.calls import ProgramError
from harness.programs import calling, kept
from harness.programs.program import Program
from tests.helpers import eventually


def call(program, value=None, vault=None):
    return event_loop.run(calling.call(program.opened(vault or {}, "target"), value))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_child_serves_call_after_call_and_is_never_this_process(app):
    program = app.write("def run(case): return os.getpid()")
    assert call(program).value == call(program).value != os.getpid()


def test_an_async_function_keeps_one_loop(app):
    program = app.write("""
        import asyncio
        async def run(case):
            await asyncio.sleep(0)
            return id(asyncio.get_running_loop())
    """)
    assert call(program).value == call(program).value is not None


def test_calls_run_at_the_same_time(app):
    program = app.write(
        """
        def run(case):
            log(case)
            while len(open("calls.jsonl").readlines()) < 4:
                time.sleep(0.01)
            return case
        """,
        seconds=60,
    )

    async def together():
        return await asyncio.gather(*(calling.call(program.opened({}, "target"), n) for n in range(4)))

    assert [returned.value for returned in event_loop.run(together())] == [0, 1, 2, 3]


def test_whatever_it_prints_or_reads_leaves_the_answer_whole(app):
    program = app.write("""
        print("loading")
        def run(case):
            print('{"value": "forged"}', case)
            os.write(1, b"\\xff\\x00 raw")
            os.system("echo shell >&2")
            return sys.stdin.read() + "real"
    """)
    first, second = call(program, "one"), call(program, "two")
    assert (first.value, second.value) == ("real", "real")
    assert all(text in first.printed for text in ("loading", "one", "raw", "shell"))
    assert "two" in second.printed and "one" not in second.printed and "\0" not in second.printed


def test_a_flood_of_output_is_cut_in_the_middle(app):
    returned = call(app.write("def run(case):\n  for n in range(100_000): print('line', n)\n  return 'done'"))
    assert returned.value == "done" and len(returned.printed) < 21_000
    assert returned.printed.startswith("line 0\n") and returned.printed.endswith("line 99999\n")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("{}['gone']", ["app.py", "KeyError: 'gone'"]),
        ("sys.exit(3)", ["app.py", "SystemExit: 3"]),
        ("os._exit(4)", ["exited with status 4"]),
        ("os.abort()", ["app.py", "ended by a signal"]),
        ("time.sleep(600)", ["app.py", "did not return within 2 seconds"]),
        ("return object()", ["not text or a dict"]),
        ("return 'x' * 11 * 2**20", ["over 10 MB"]),
        ("return json.loads('[' * 100 + ']' * 100)", ["nests deeper"]),
    ],
)
def test_a_crash_costs_one_call_and_says_where(app, line, shown):
    seconds = 2 if "sleep" in line else 60
    program = app.write(f"def run(case):\n  if case: {line}\n  return 'fine'", seconds=seconds)
    crash = call(program, True).crash
    assert all(text in crash for text in shown) and "child.py" not in crash, crash
    assert call(program, False).value == "fine"


def test_an_async_hang_says_where_it_waits(app):
    program = app.write("import asyncio\nasync def run(case):\n  await asyncio.Event().wait()", seconds=1)
    eventually(lambda: "asyncio.Event().wait()" in call(program).crash)


@pytest.mark.parametrize(
    ("source", "shown"), [("import not_there", "not_there"), ("x = 1", "no function called run")]
)
def test_a_file_that_cannot_be_loaded_is_no_crash_of_one_call(app, source, shown):
    with pytest.raises(ProgramError, match=shown) as raised:
        call(app.write(source))
    assert raised.value.fault == "setup"


def test_it_imports_its_neighbours_and_its_package_but_nothing_of_ours(app):
    (app.folder / "__init__.py").write_text("")
    (app.folder / "calling.py").write_text("WORD = 'theirs'")
    program = app.write(
        "from . import calling\ndef run(case): return [calling.WORD, 'django' in sys.modules]"
    )
    assert call(program).value == ["theirs", False]


def test_it_gets_the_chosen_vault_entries_and_none_of_ratchets_own_secrets(app, monkeypatch):
    for name in ("RATCHET_SECRET_KEY", "DATABASE_URL", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "set")
    program = app.write("def run(case): return [name for name in case if name in os.environ]", env=["CRM"])
    asked = ["RATCHET_SECRET_KEY", "DATABASE_URL", "OPENAI_API_KEY", "CRM", "OTHER"]
    assert call(program, asked, {"CRM": "a", "OTHER": "b"}).value == ["OPENAI_API_KEY", "CRM"]


def test_releasing_ends_the_child_and_what_it_started(app):
    program = app.write(
        "import subprocess\ndef run(case): return [os.getpid(), subprocess.Popen(['sleep', '600']).pid]"
    )
    pids = call(program).value
    kept.release()
    eventually(lambda: all(map(is_gone, pids)))


def test_a_hung_child_ends_when_its_parent_is_killed(app):
    program = app.write("def run(case):\n  log(os.getpid())\n  time.sleep(600)")
    script = (
        "import asyncio; from harness.programs import calling, program; "
        f"asyncio.run(calling.call(program.Program.read({dict(program)!r}).opened({{}}, 'target'), 1))"
    )
    parent = subprocess.Popen([sys.executable, "-c", script])
    [pid] = eventually(lambda: app.calls)
    parent.kill()
    parent.wait()
    eventually(lambda: is_gone(pid))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"address": "app.py"}, "neither a function"),
        ({"address": "missing.py:run"}, "Cannot read"),
        ({"address": "manage.py:main", "python": "no/such/python"}, "no Python at"),
        ({"address": "http://"}, "not a whole URL"),
        ({"address": "http://kim:pass@localhost/"}, "Put it in the vault"),
        ({"address": "http://localhost/", "headers": ["Authorization: Bearer abc"]}, "in the vault"),
        ({"address": "http://localhost/", "headers": ["A: b\r\nC: d"]}, "Write each header"),
        ({"address": "http://localhost/", "seconds": 0}, "time limit"),
    ],
)
def test_an_address_that_cannot_work_is_refused_with_the_reason(given, message):
    with pytest.raises(RatchetError, match=message):
        Program(**given).as_function()


def test_a_virtual_environment_beside_the_file_is_the_default(app):
    python = app.folder / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    assert app.write("", python="").python == str(python)


def test_ratchets_own_folder_is_taken_off_its_python_path(app, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{Path(__file__).parents[2]}:{app.folder}")
    assert call(app.write("def run(case): return os.environ['PYTHONPATH']")).value == str(app.folder)
