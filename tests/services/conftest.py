import pytest

from tests.support.trial import Trial


@pytest.fixture(scope="session")
def trial(tmp_path_factory, tiny_llama):
    return Trial(tmp_path_factory.mktemp("trial"), tiny_llama)
