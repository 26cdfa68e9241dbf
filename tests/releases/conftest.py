import json

import pytest

from tests.install import Install
from tests.releases import record, story


@pytest.fixture(params=record.recorded(), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def promised(release):
    return json.loads((release / "interface.json").read_text())


@pytest.fixture
def facts(release):
    return json.loads((release / "facts.json").read_text())


@pytest.fixture
def every_role():
    model = story.scripted_model()
    yield model
    model.close()


@pytest.fixture
def fresh(tmp_path, every_role):
    install = Install(tmp_path)
    story.connect(install, every_role)
    yield install
    install.stop()


@pytest.fixture
def old(fresh, release):
    """Today's code on the data folder that a release left."""
    record.unpack_home(release, fresh)
    return fresh
