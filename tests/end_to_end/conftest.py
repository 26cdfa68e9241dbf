"""Real processes: the `ratchet` command, its server and workers, and Chromium."""

import shutil

import pytest

from harness.models import Milestone
from tests.browser import press
from tests.helpers import needs
from tests.install import Install

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """Making the tables takes seconds. The guides' tests start from nothing."""
    install = Install(tmp_path_factory.mktemp("migrated"))
    assert install.start("migrate", "--verbosity", 0, stderr=None).wait(240) == 0
    return install.env["RATCHET_HOME"]


@pytest.fixture
def install(tmp_path, model, migrated_home):
    install = Install(tmp_path)
    shutil.copytree(migrated_home, install.env["RATCHET_HOME"])
    yield install
    install.stop()


@pytest.fixture
def page(monkeypatch):
    # Playwright runs an event loop in this thread, which Django takes for a reason to refuse queries.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    chromium = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page, problems = browser.new_page(), []
        page.set_default_timeout(60_000)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda r: r.url.startswith(("http://127.0.0.1", "data:")) or problems.append(r.url)
        )
        page.problems = problems  # For a test that causes one on purpose.
        yield page
        browser.close()
    assert not problems


@pytest.fixture
def sign_up(install, page):
    def go(*arguments):
        page.goto(install.serve(*arguments))
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password", exact=True).fill("correct horse")
        page.get_by_label("Repeat password").fill("correct horse")
        press(page, "Create account")

    return go


@pytest.fixture
def shared(install, transactional_db):
    """An install on the test's own database, without the recorded example."""
    install.share_database()
    Milestone.first_time("recording")
    return install
