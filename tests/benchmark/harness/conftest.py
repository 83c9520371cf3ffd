import pytest

from benchmark.harness import client as clients
from benchmark.harness.client import Client
from benchmark.harness.endpoint import Endpoint
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(clients, "FIRST_PAUSE", 0.001)
    # The server has no TLS, and loading certificates would take longer than most tests.
    monkeypatch.setattr("ssl.SSLContext.load_verify_locations", lambda *_, **__: None)
    with ModelServer() as made:
        yield made


@pytest.fixture
def client(server):
    return Client(Endpoint(server.url))
