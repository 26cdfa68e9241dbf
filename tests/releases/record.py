"""Record a release as fixtures, in a folder named after it. Run: python -m tests.releases.record COMMIT

The commit's own code makes everything, against a scripted model. The tests here pick each folder up.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.install import Install
from tests.releases import story

HERE = Path(__file__).parent
EXPORTS = ("agent.tar.gz", "snapshot.tar.gz", "benchmark.tar.gz")


def recorded():
    return sorted(path.parent for path in HERE.glob("*/interface.json"))


def check_out(commit, folder):
    folder.mkdir()
    files = subprocess.run(["git", "archive", commit], cwd=HERE.parents[1], check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", folder], input=files.stdout, check=True)


def install_of(code, folder, model):
    folder.mkdir()
    install = Install(folder)
    install.command = [sys.executable, str(code / "manage.py")]
    install.env["PYTHONPATH"] = str(code)
    story.connect(install, model)
    return install


def pack_home(install, target):
    story.query(install, "vacuum")
    with tarfile.open(target, "w:xz") as archive:
        for name in ("ratchet.sqlite3", "secret_key"):
            archive.add(install.folder / "home" / name, f"home/{name}")


def unpack_home(release, install):
    shutil.unpack_archive(release / "home.tar.xz", install.folder, filter="data")


def record(commit, scratch):
    release = HERE / commit
    release.mkdir(exist_ok=True)
    code = scratch / "code"
    check_out(commit, code)

    model = story.scripted_model()
    install = install_of(code, scratch / "first", model)
    try:
        tour = story.Tour(install).take()
    finally:
        install.stop()
    story.cut_jobs_off(install, model)
    pack_home(install, release / "home.tar.xz")
    for name in EXPORTS:
        shutil.copy(install.folder / name, release)

    # The release finishes its own jobs too, so that later ones have an ending to match.
    model = story.scripted_model()
    again = install_of(code, scratch / "second", model)
    unpack_home(release, again)
    facts = {
        "api_key": tour.api_key,
        "password": tour.password,
        "show_agent": tour.shown,
        "endings": story.finish_the_jobs(again, model),
    }
    (release / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")

    install.command = [sys.executable, "-P", str(HERE / "interface.py")]
    interface = json.loads(install.start(stderr=None).communicate()[0]) | {"json_keys": tour.keys}
    (release / "interface.json").write_text(json.dumps(interface, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(sys.argv[1], Path(folder))
