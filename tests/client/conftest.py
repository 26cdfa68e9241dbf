import pytest
from ratchet_client import Client, retries

from tests.agents.live.conftest import served  # noqa: F401
from tests.client.proxy import Proxy


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    clients = []

    def make(url, key, **options):
        # Long, so that a busy machine causes no outage of its own.
        clients.append(Client(url, key, **{"timeout": 60} | options))
        return clients[-1]

    yield make
    for client in clients:
        client.close(0)


@pytest.fixture
def proxy(served):  # noqa: F811
    proxy = Proxy(served.base_url.port, served.api_key)
    yield proxy
    proxy.close()


@pytest.fixture
def ratchet(connect, proxy):
    return connect(proxy.url, proxy.key)


@pytest.fixture
def fallback(tmp_path):
    path = tmp_path / "prompt.md"
    path.write_text("Help {{customer}}.\n")
    return path
