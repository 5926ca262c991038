import pytest

import evaluation
from evaluation.adapters.base import Request
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.fake_api import as_json, chat_reply, error, thinking_reply

QUESTION = Prompt("", (), Exchange("Which?", "Answer:"))
NO_TEMPLATE = error(400, "You must provide a chat template if the tokenizer does not define one.")


def paths(api):
    return {request.path for request in api.requests}


@pytest.fixture
def vllm(api):
    api.logprob_of, api.echoes_chats = lambda token: -1.0 if token in (" sat", " B") else -len(token), True
    return api


def test_strings_are_scored_as_they_are(vllm, connect):
    sat, slept = connect().score([("The cat ", "sat"), ("The cat", " slept on")])
    assert (sat.logprob, sat.is_greedy, slept.token_logprobs, slept.is_greedy) == (-1, True, (-6, -3), False)
    assert paths(vllm) == {"/completions"}


def test_an_option_that_shares_a_token_with_its_context_is_scored_from_that_token(vllm, connect):
    [joined] = connect().score([("hello wor", "ld peace")])
    assert joined.token_logprobs == (-6, -6)


def test_a_chat_model_keeps_its_format_under_the_likelihood_protocol(vllm, connect):
    model = connect("vllm:some-model")
    run = evaluation.evaluate(model, "quick", limit=1)
    assert (run.header.protocol, run.header.settings.chat, paths(vllm)) == ("likelihood", True, {"/chat/completions"})
    assert evaluation.rescore(run) == run
    vllm.requests.clear()
    [turn] = model.respond([Request(QUESTION, continuations=(" slept on", " sat"))])
    assert (turn.logprobs, turn.greedy, turn.prompt_tokens) == ((-9, -1), (False, True), 5)
    assert [body["messages"][-1]["content"] for body in vllm.bodies] == ["Answer: slept on", "Answer: sat"]


def test_a_chat_model_that_echoes_only_running_text_still_writes_in_its_chat_format(vllm, connect):
    vllm.echoes_chats = False
    model = connect()
    assert evaluation.evaluate(model, scenario="tracking", limit=2).header.protocol == "likelihood"
    assert (paths(vllm), "running text" in model.setup.settings.engine_note) == ({"/completions"}, True)
    vllm.requests.clear()
    evaluation.evaluate(model, scenario="dialogue", limit=2)
    assert paths(vllm) == {"/chat/completions"}


@pytest.mark.parametrize("to_a_chat", [NO_TEMPLATE, error(404, "no such route"), chat_reply("on and on", "length")])
def test_a_base_model_gets_running_text(vllm, connect, to_a_chat):
    vllm.respond = lambda body: to_a_chat if "messages" in body else chat_reply(" 7")
    run = evaluation.evaluate(connect(), "quick", limit=1)
    assert (run.header.protocol, run.header.settings.chat, paths(vllm)) == ("likelihood", False, {"/completions"})


def test_a_model_that_thinks_goes_to_the_generated_protocol_unless_that_is_off(vllm, connect):
    def think_unless_told(body):
        return thinking_reply(body, "A", 30 * body.get("chat_template_kwargs", {}).get("enable_thinking", True))

    vllm.respond = think_unless_told
    for effort, protocol in ("auto", "generated"), ("off", "likelihood"):
        model = connect("vllm:some-model", reasoning=effort)
        assert evaluation.evaluate(model, scenario="lookup", limit=1).header.protocol == protocol


@pytest.mark.parametrize("chat", [True, False])
@pytest.mark.parametrize(("listed_for_a", "requests"), [(-2.0, 2), (-30.0, 3)])
def test_letters_are_read_from_one_list_of_next_tokens_if_that_agrees_with_the_echo(
    vllm, connect, chat, listed_for_a, requests
):
    vllm.alternatives = {" B": -1.0, " A": listed_for_a}
    [turn] = connect(chat=chat).respond([Request(QUESTION, continuations=(" A", " B", " C"))])
    assert (turn.logprobs, turn.greedy, len(vllm.requests)) == ((-2, -1, -2), (False, True, False), requests)
    assert turn.input_tokens == requests * (turn.prompt_tokens + 1) - (requests == 2)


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


@pytest.mark.parametrize("reply", [error(500, "no such route"), as_json({"hello": "world"})])
def test_a_chat_endpoint_that_fails_on_running_text_is_still_evaluated(api, connect, reply):
    usual = api.answer
    api.answer = lambda request: reply if request.path == "/completions" else usual(request)
    assert evaluation.evaluate(connect(), scenario="lookup", limit=1).header.protocol == "generated"
