import pytest

import evaluation
from evaluation.adapters.api import transport
from tests.support.fake_api import FakeApi


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE_SECONDS", 0.001)
    with FakeApi() as server:
        yield server


@pytest.fixture
def connect(api):
    """Connects to the fake endpoint, and forgets the requests that this took."""

    def connect(name="some-model", **options):
        model = evaluation.load_model(name, base_url=api.url, **options)
        api.requests.clear()
        return model

    return connect
