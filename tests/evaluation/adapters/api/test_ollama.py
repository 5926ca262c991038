import pytest

import evaluation
from evaluation.adapters.base import Request
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.fake_api import as_json


def request(question, examples=()):
    return Request(Prompt("", examples, Exchange(question, "")), max_tokens=8)


def as_ollama(body, window=2048):
    """Four characters make a token. Messages that do not fit are dropped from the front, and a last one is cut."""
    if "prompt" in body:
        sizes = [10 + len(body["prompt"])]
    else:
        sizes = [len(message["content"]) // 4 + 4 for message in body["messages"]]
    while len(sizes) > 1 and sum(sizes) > window:
        sizes.pop(0)
    choice = {"message": {"content": "A"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": min(sum(sizes), window)}
    return as_json({"system_fingerprint": "fp_ollama", "choices": [choice], "usage": usage})


@pytest.mark.parametrize("name", ["ollama:a", "a"])
def test_what_ollama_silently_drops_from_a_prompt_is_noticed(api, connect, name):
    api.respond = as_ollama
    model = connect(name)
    assert model.setup.settings.omitted == ("repeat_penalty",)
    examples = (Exchange("word " * 360, "Answer:", "A"),) * 5
    many, long, fitting = model.respond([request("Q", examples), request("word " * 2000), request("word " * 1500)])
    assert (many.examples, long.finish_reason, fitting.finish_reason) == (4, "prompt_too_long", "stop")
    api.requests.clear()
    assert (model.respond([request("Q", (Exchange("Q", "Answer:", "A"),))])[0].examples, len(api.requests)) == (1, 1)


def test_text_that_ollama_would_put_in_a_template_is_not_recorded_as_plain(api, connect):
    api.respond = as_ollama
    with pytest.raises(ModelError, match="chat cannot be turned off"):
        connect("ollama:a", chat=False)


def thinking_in_its_window(body):
    """It thinks for 6,000 tokens unless it is told not to, in a window of 4,096 unless it is given another."""
    options, needed = body["options"], 6001 if body.get("think", True) else 1
    written = min(needed, options["num_predict"], options.get("num_ctx", 4096) - 10)
    message = {"content": "A" * (written == needed), "thinking": "Hmm. " * min(written, needed - 1)}
    ending = "stop" if written == needed else "length"
    return as_json({"message": message, "done_reason": ending, "prompt_eval_count": 10, "eval_count": written})


def test_its_own_routes_are_asked_to_change_nothing_and_the_window_grows_for_long_reasoning(api):
    api.respond, api.respond_as_ollama = as_ollama, thinking_in_its_window
    model = evaluation.load_model("a", base_url=f"{api.url}/v1")
    api.requests.clear()
    [turn] = model.respond([request("Q")])
    assert (turn.output, turn.reasoning, model.setup.settings.omitted) == ("A", "Hmm. " * 6000, ())
    assert [body["options"].get("num_ctx") for body in api.bodies] == [None, 24576]
    first = api.bodies[0]
    assert (first["truncate"], first["shift"], first["options"]["repeat_penalty"]) == (False, False, 1)
    assert {sent.path for sent in api.requests} == {"/api/chat"}


@pytest.mark.parametrize(("effort", "think"), [("off", False), ("low", "low")])
def test_the_effort_is_sent_as_think(api, connect, effort, think):
    api.respond, api.respond_as_ollama = as_ollama, thinking_in_its_window
    connect("ollama:a", reasoning=effort).respond([request("Q")])
    assert api.bodies[0]["think"] == think
