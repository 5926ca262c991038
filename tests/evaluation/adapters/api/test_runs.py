import json

import pytest

import evaluation
from evaluation.errors import ModelError, TransientError
from tests.support.fake_api import as_json, chat_reply, error
from tests.support.site import sextant


def test_an_endpoint_that_echoes_log_probabilities_is_scored_by_likelihood(api, connect):
    api.logprob_of = lambda token: -1.0 if token == " sat" else -len(token)
    model = connect()
    sat, slept = model.score([("The cat ", "sat"), ("The cat", " slept on")])
    assert (sat.logprob, sat.is_greedy, slept.token_logprobs, slept.is_greedy) == (-1, True, (-6, -3), False)
    run = evaluation.evaluate(model, scenario="tracking", limit=2)
    assert (run.header.protocol, run.header.settings.chat) == ("likelihood", False)
    assert run.header.usage.input_tokens > 5 * run.predictions[0].turns[0].prompt_tokens


def test_a_token_that_was_not_measured_is_not_a_probability(api, connect):
    api.logprob_of = lambda token: -9999 if token in (" Paris", " red") else -1
    model = connect()
    with pytest.raises(ModelError, match="did not measure"):
        model.score([("In", " Paris")])
    run = evaluation.evaluate(model, scenario="lookup", limit=12)
    unmeasured = [one for one in run.predictions if not one.turns[0].logprobs]
    assert unmeasured
    assert {one.answer for one in unmeasured} == {None}


@pytest.mark.parametrize("logprobs", [None, {"tokens": [" next"], "token_logprobs": [-0.5]}, {"content": []}])
def test_answering_200_without_the_prompts_log_probabilities_means_the_generated_protocol(api, connect, logprobs):
    usual = api.answer
    ignoring = as_json({"choices": [{"text": " next", "logprobs": logprobs}], "usage": {"prompt_tokens": 8}})
    api.answer = lambda request: ignoring if b"echo" in request.body else usual(request)
    model = connect()
    assert evaluation.evaluate(model, scenario="lookup", limit=1).header.protocol == "generated"
    with pytest.raises(ModelError, match=r"no log-probabilities here\. Use the generated protocol"):
        evaluation.evaluate(model, scenario="lookup", protocol="likelihood")


def test_usage_and_cost_add_up_and_a_missing_count_is_unknown_not_zero(api, connect):
    model = connect(price=(2, 10))
    api.respond = lambda _: chat_reply("A", usage=(1000, 50))
    usage = evaluation.evaluate(model, scenario="lookup", limit=3).header.usage
    assert dict(usage) == {"requests": 6, "input_tokens": 6000, "output_tokens": 300, "cost": 0.015}
    api.script = [chat_reply("A", usage=None)]
    usage = evaluation.evaluate(model, scenario="lookup", limit=3).header.usage
    assert (usage.input_tokens, usage.cost) == (None, None)


def test_an_outage_is_never_scored_and_no_reply_is_paid_for_twice(api, connect, tmp_path):
    model = connect(concurrency=1)
    api.script, api.respond = [chat_reply("7")] * 4, lambda _: error(503, "down")
    with pytest.raises(TransientError):
        evaluation.evaluate(model, scenario="continuation", limit=10, out=tmp_path)
    assert not (tmp_path / "run.json").exists()
    api.respond = lambda _: chat_reply("8")
    run = evaluation.evaluate(connect(), scenario="continuation", limit=10, out=tmp_path)
    assert [one.answer for one in run.predictions] == ["7"] * 4 + ["8"] * 6
    assert len(api.requests) == 6


def test_the_command_takes_its_key_from_the_environment_and_reports_speed_and_cost(api):
    api.respond = lambda _: chat_reply("A", usage=(100, 24))
    arguments = ["--base-url", api.url, "--limit", 1, "--price", 1, 5, "--efficiency", "--json"]
    printed = json.loads(sextant("evaluate", "some-model", *arguments, SEXTANT_API_KEY="k").stdout)
    assert (printed["protocol"], printed["settings"]["served_model"]) == ("generated", "served-2026")
    assert printed["efficiency"]["cost_per_thousand_instances"] == pytest.approx(0.22)
    assert printed["efficiency"]["peak_memory_bytes"] is None
    assert api.url in printed["efficiency"]["conditions"]
    assert {request.headers["Authorization"] for request in api.requests} == {"Bearer k"}
