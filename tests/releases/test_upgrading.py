"""What any command does before it migrates."""

import resource
import shutil
import threading
from contextlib import contextmanager

import pytest
from django.utils.timezone import now

from tests.releases import story

COMMANDS = [("show_agent", "router"), ("migrate",)]


def copies(install):
    return sorted((install.folder / "home").glob("ratchet.before-*"))


def applied(install):
    return story.query(install, "select app, name from django_migrations order by id")


def refusal(install, *command, **options):
    process = install.start(*command, **options)
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "Traceback" not in errors, errors
    return errors


@pytest.mark.parametrize("command", COMMANDS)
def test_the_database_is_copied_first_and_once(old, command):
    before = applied(old)
    errors = old.start(*command).communicate(timeout=120)[1]
    [copy] = copies(old)
    assert str(copy) in errors and applied(old) != before
    assert "copy" not in old.start(*command).communicate(timeout=120)[1]
    shutil.copy(copy, old.folder / "home/ratchet.sqlite3")
    assert applied(old) == before
    assert story.query(old, "select 1 from agents_agent where name = 'router'")


def test_a_new_database_needs_no_copy(fresh):
    fresh.run("create_agent", "router", "--prompt", "prompt.md")
    assert not copies(fresh)


@pytest.mark.parametrize("command", [*COMMANDS, ("serve", "--port", 0)])
def test_a_database_from_a_newer_ratchet_is_left_alone(old, command):
    story.query(
        old, "insert into django_migrations (app, name, applied) values ('agents', '9999_next', '2100-01-01')"
    )
    before = applied(old)
    assert "newer Ratchet" in refusal(old, *command)
    assert applied(old) == before and not copies(old)


def test_with_no_room_for_the_copy_nothing_is_migrated(old):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    before = applied(old)
    assert "could not be copied" in refusal(old, "show_agent", "router", preexec_fn=fill_the_disk)
    assert applied(old) == before and not copies(old)


@contextmanager
def an_older_worker(install):
    """It is known only by its heartbeat."""
    stop = threading.Event()

    def beat():
        while not stop.wait(0.2):
            story.query(install, f"update harness_worker set seen_at = '{now():%Y-%m-%d %H:%M:%S.%f}'")

    thread = threading.Thread(target=beat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_an_upgrade_waits_until_the_older_ratchet_has_stopped(old):
    before = applied(old)
    with an_older_worker(old):
        assert "Stop every `ratchet serve`" in refusal(old, "show_agent", "router")
    assert applied(old) == before
    assert old.run("show_agent", "router")["current"] == 2
