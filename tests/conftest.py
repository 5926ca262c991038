import gc
import os
import signal
from pathlib import Path

import huggingface_hub
import hypothesis
import pytest

import evaluation
from tests.support.fake_hub import FakeHub
from tests.support.tiny_models import save_tiny_model

hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would every program that a test sends it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
SLOW_FOLDERS = ("tests/services/", "tests/browser/")
BROWSER_SMOKE_TEST = "tests/browser/test_report.py::test_a_report_draws_its_charts"
# These take longest. If they started last, the other cores would stand idle.
FIRST_TO_START = (*SLOW_FOLDERS, "test_matrix", "test_engine_agreement", "test_worker", "test_storing_runs")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        in_slow_folder = item.nodeid.startswith(SLOW_FOLDERS) and not item.nodeid.startswith(BROWSER_SMOKE_TEST)
        if in_slow_folder or "distilgpt2" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: not any(part in item.nodeid for part in FIRST_TO_START))


def pytest_collection():
    # The garbage collector would otherwise walk all of torch, transformers and Django in each full pass.
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


# Some tests work in another folder, where a relative path would lead nowhere.
if os.environ.get("SEXTANT_DATA_MIRROR"):
    os.environ["SEXTANT_DATA_MIRROR"] = str(Path(os.environ["SEXTANT_DATA_MIRROR"]).expanduser().resolve())


@pytest.fixture
def mirror():
    folder = os.environ.get("SEXTANT_DATA_MIRROR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SEXTANT_DATA_MIRROR does not name a copy of the benchmark data")
    return Path(folder)


@pytest.fixture(scope="session")
def distilgpt2():
    return evaluation.load_model("distilbert/distilgpt2", device="cpu")


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    """The folder of a small random model with a byte-level tokenizer."""
    return save_tiny_model(tmp_path_factory.mktemp("models") / "tiny-llama", "llama")


@pytest.fixture
def embedder_in_process(monkeypatch):
    """The real encoder, without the seconds that its subprocess takes to start for every shard."""
    from evaluation.adapters.local.embedder import embed

    def run_job(job, program):
        return embed(job.checkpoint, [sentence for (sentence,) in job.inputs])

    monkeypatch.setattr("evaluation.scorers.declining.embeddings.run_job", run_job)


@pytest.fixture
def fake_hub(monkeypatch, tmp_path):
    """A Hub on loopback, with a cache of its own, for this process and its children."""
    with FakeHub() as hub:
        constants = huggingface_hub.constants
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", hub.url)
        yield hub
