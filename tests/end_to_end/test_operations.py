import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import httpx
from django.utils.timezone import now

from agents.live.scoring import score_waiting
from agents.models import Agent, AgentSettings
from benchmarks import start
from benchmarks.models import Evaluation, Run
from harness.jobs.models import Job, Worker
from tests.helpers import (
    closed_port,
    converse,
    eventually,
    judge_by_number,
    make_benchmark,
    right,
    routing_cases,
    use_models,
)

ROOT = Path(__file__).parents[2]


def test_two_clusters_share_one_evaluation_and_one_schedule(shared, agent, model):
    shared.env["RATCHET_WORKERS"] = "1"
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    converse(agent, 1, 5)
    score_waiting()
    model.script("agent", lambda request: time.sleep(0.3) or right(request))
    clusters = [shared.start("worker", stderr=None) for _ in range(2)]
    try:
        eventually(lambda: Worker.alive().count() == 2)
        job = start.evaluate(make_benchmark(agent, routing_cases(600)), agent.current, 8)
        eventually(lambda: job.row().get().state == "done")
        assert Run.objects.values("hand").distinct().count() == 2
        assert (len(model.received("agent")), Evaluation.objects.get().percent) == (600, 100)
        assert model.most_in_flight <= 8
        for slots in (1, 2, 3):
            AgentSettings.objects.update(next_cycle_at=now())
            eventually(lambda n=slots: Job.objects.filter(kind="cycle", state="done").count() >= n)
        time.sleep(1.5)
        assert Job.objects.filter(kind="cycle").count() == 3
    finally:
        for cluster in clusters:
            cluster.terminate(), cluster.wait(30)


def test_a_backup_is_a_data_folder(install):
    install.add_router()
    install.run("backup", "copy")
    assert "new folder" in install.run("backup", "copy", status=1)["error"]
    assert (install.folder / "copy/secret_key").read_text() == (
        install.folder / "home/secret_key"
    ).read_text()
    install.env["RATCHET_HOME"] = str(install.folder / "copy")
    assert install.run("show_agent", "router")["current"] == 1


def test_moving_from_sqlite_to_the_tests_database(install, transactional_db):
    install.run("import_agent", ROOT / "benchmarks/example/recording.tar.gz")
    dump = [
        "dumpdata",
        "auth.user",
        "harness",
        "agents",
        "benchmarks",
        "--format",
        "jsonl",
        "-o",
        "data.jsonl",
    ]
    assert install.start(*dump, stderr=None).wait(60) == 0
    before = install.run("show_agent", "support-router")
    install.share_database()
    assert install.start("loaddata", "data.jsonl", stderr=None).wait(60) == 0
    assert install.run("show_agent", "support-router") == before
    assert Run.objects.exclude(trace=None).count() > 100
    install.add_router()
    assert Agent.objects.count() == 2


def test_the_production_settings_are_clean_and_work_behind_a_proxy(install):
    install.env["RATCHET_URL"], port = "https://ratchet.example.com", closed_port()
    assert install.start("check", "--deploy", "--fail-level", "WARNING", stderr=None).wait(60) == 0
    assert install.serve("--port", port).startswith("https://ratchet.example.com/setup/")
    url, host = f"http://127.0.0.1:{port}/login/", {"Host": "ratchet.example.com"}
    assert httpx.get(url, headers=host).status_code == 301
    assert (
        "max-age"
        in httpx.get(url, headers=host | {"X-Forwarded-Proto": "https"}).headers["Strict-Transport-Security"]
    )


def test_the_wheel_works_from_an_empty_folder(install, tmp_path, page, sign_up):
    def python(*arguments, cwd=tmp_path):
        subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=cwd, check=True, capture_output=True)

    python("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    python("venv", "--without-pip", venv := tmp_path / "venv")
    python(
        "pip", "--python", venv / "bin/python", "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl")
    )
    # The dependencies are borrowed. A folder added this way does not bring its link to the checkout.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install.command = [venv / "bin/ratchet"]
    install.env |= {"PYTHONPATH": "", "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "models")}
    assert (
        str(venv) in install.start("shell", "-c", "import harness; print(harness.__file__)").communicate()[0]
    )
    sign_up("--example")
    page.get_by_role("link", name="support-router", exact=True).click()
    assert "online shop" in page.locator("pre").first.inner_text()
    page.goto(f"{install.url}/settings/skills/live-judge/")
    assert "Be strict" in page.get_by_label("Instructions").input_value()
