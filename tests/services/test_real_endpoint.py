"""The API adapter against `transformers serve`."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

import evaluation
from evaluation import items
from tests.support.loopback import free_port
from tests.support.programs import wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def base_url(tmp_path):
    port, log = free_port(), tmp_path / "serve.log"
    program = Path(sys.executable).with_name("transformers")
    options = ["--device", "cpu", "--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]

    def is_up():
        assert server.poll() is None, log.read_text()
        with suppress(httpx2.HTTPError):
            return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with (
        log.open("w") as output,
        subprocess.Popen([program, "serve", MODEL, *options], stdout=output, stderr=output) as server,
    ):
        try:
            wait_for(is_up, 300, log.read_text)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_served_model_gets_the_scores_that_it_gets_locally(base_url, monkeypatch):
    # So small a model rambles to the end of any budget, and the server writes a few tokens a second.
    monkeypatch.setitem(items.LETTER_TOKENS, True, 8)
    monkeypatch.setitem(items.CONFIDENCE_TOKENS, True, 4)
    suite = evaluation.suites.get("quick")
    unperturbed = suite.model_copy(
        update={"scenarios": tuple(entry.model_copy(update={"perturbations": ()}) for entry in suite.scenarios)}
    )
    served = evaluation.evaluate(evaluation.load_model(MODEL, base_url=base_url, chat=True), unperturbed, limit=2)
    local = evaluation.evaluate(evaluation.load_model(MODEL, device="cpu"), unperturbed, limit=2, protocol="generated")
    assert served.header.protocol == "generated"
    for theirs, ours in zip(served.predictions, local.predictions, strict=True):
        assert (theirs.answer, theirs.scores) == (ours.answer, ours.scores)
        assert [(turn.prompt_hash, turn.prompt_tokens) for turn in theirs.turns] == [
            (turn.prompt_hash, turn.prompt_tokens) for turn in ours.turns
        ]
    assert any(one.answer for one in served.predictions)
