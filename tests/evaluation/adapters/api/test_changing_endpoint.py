"""An endpoint that passes the probe, and then fails or changes in the course of a run."""

from itertools import chain, count, cycle, repeat

import pytest

import evaluation
from evaluation.adapters.base import Request
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.fake_api import as_json, chat_reply, error

EMPTY = chat_reply("", usage=(10, 0))


def answers(model, limit, out=None):
    run = evaluation.evaluate(model, scenario="continuation", limit=limit, out=out)
    return [prediction.answer for prediction in run.predictions]


def fingerprinted(fingerprints, text="7"):
    choices = [{"message": {"content": text}, "finish_reason": "stop"}]
    return lambda _: as_json({"choices": choices, "system_fingerprint": next(fingerprints)})


@pytest.mark.parametrize("fault", [EMPTY, chat_reply("The ans", None)])
def test_an_empty_or_unfinished_reply_is_asked_again_and_paid_for(api, connect, fault):
    model = connect()
    api.script = [fault, chat_reply("7")]
    [reply] = model.generate(["3+4"])
    assert (reply.text, reply.input_tokens) == ("7", 20)


@pytest.mark.parametrize("good", [25, 55])
def test_an_endpoint_that_falls_silent_stops_the_run_and_no_empty_reply_is_saved(api, connect, tmp_path, good):
    model = connect(concurrency=1)
    api.script, api.respond = [chat_reply("7")] * good, lambda _: EMPTY
    with pytest.raises(ModelError, match=r"latest replies .* were empty"):
        answers(model, 60, tmp_path)
    api.respond = lambda _: chat_reply("7")
    assert answers(connect(), 60, tmp_path) == ["7"] * 60
    assert len(api.requests) <= 60 - good


def test_a_model_that_says_nothing_to_some_questions_is_scored_at_a_bounded_cost(api, connect):
    model, kept = connect(concurrency=1), {}
    api.respond = lambda body: EMPTY if "hard" in str(body) else chat_reply("7")
    questions = [f"{kind} {number}" for kind in ("easy", "hard") for number in range(25)]
    requests = [Request(Prompt("", (), Exchange(question, "")), max_tokens=8) for question in questions]
    assert [turn.output for turn in model.respond(requests, kept.__setitem__)] == ["7"] * 25 + [""] * 25
    # An easy question is repeated after each 11 silences and at the end. The last three are still held back.
    assert (len(api.requests), len(kept)) == (25 + 3 * 25 + 3, 47)


def test_an_endpoint_that_filters_ordinary_questions_stops_the_run(api, connect, tmp_path):
    model = connect()
    api.respond = lambda _: error(400, "The response was blocked by the content filter.")
    with pytest.raises(ModelError, match="were filtered"):
        answers(model, 30, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("before", [10, 45])
def test_a_lasting_change_of_fingerprint_stops_the_run_and_it_starts_again(api, connect, tmp_path, caplog, before):
    api.respond = fingerprinted(chain(repeat("a", before), repeat("b")))
    with pytest.raises(ModelError, match="changed from a to b"):
        answers(connect(concurrency=1), 50, tmp_path)
    api.respond = fingerprinted(repeat("b"), "8")
    assert set(answers(connect(), 50, tmp_path)) == {"8"}
    assert "Starting again, since the endpoint's fingerprint changed from a to b" in caplog.text


@pytest.mark.parametrize("greeted_by", ["aa", "bb", "ab"])
def test_a_fleet_neither_stops_nor_restarts_a_run(api, connect, tmp_path, greeted_by):
    fleet, sent = fingerprinted(chain("aa", cycle("aab"))), count()
    api.respond = lambda body: fleet(body) if next(sent) < 32 else error(402, "no credit")
    with pytest.raises(ModelError, match="no credit"):
        answers(connect(concurrency=1), 50, tmp_path)
    api.respond = fingerprinted(chain(greeted_by, cycle("ab")), "8")
    model = connect()
    assert answers(model, 50, tmp_path).count("7") >= 30
    assert model.setup.settings.served_fingerprint is None
