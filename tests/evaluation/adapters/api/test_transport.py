import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

import evaluation
from evaluation.adapters.api import transport
from evaluation.errors import ModelError, RateLimitedError, TransientError
from tests.support.fake_api import FakeApi, anthropic_reply, as_json, chat_reply, error
from tests.support.loopback import free_port


@pytest.fixture
def pauses(monkeypatch):
    """Every wait, on a clock that jumps instead of waiting."""
    waited = []
    monkeypatch.setattr(transport.Transport, "_pause", lambda _, seconds: waited.append(seconds))
    monkeypatch.setattr(transport, "time", type("Clock", (), {"monotonic": staticmethod(lambda: sum(waited))}))
    return waited


@pytest.mark.parametrize(
    "fault",
    [
        *(error(status, "later") for status in (408, 429, 500, 502, 529)),
        as_json({"error": {"type": "overloaded_error", "message": "busy"}}),
        as_json({"choices": [{"error": {"code": 502, "message": "upstream"}, "message": {"content": "half"}}]}),
        *(chat_reply("half", ending) for ending in ("error", "abort", "insufficient_system_resource")),
        chat_reply("", None),
        as_json({"choices": []}),
        (200, {}, b"<html>a proxy</html>"),
        (200, {"Content-Length": 500}, b'{"choices": ['),
    ],
)
def test_a_passing_fault_is_retried(api, connect, fault):
    model = connect()
    api.script = [fault, fault]
    assert model.generate(["Hi"])[0].text == "ready"
    assert len(api.requests) == 3


@pytest.mark.parametrize(
    "fault",
    [
        *(error(status, "no") for status in (400, 401, 403)),
        as_json({"error": {"code": 400, "message": "no"}}),
        as_json({"error": {"code": "insufficient_quota", "message": "no"}}, 429),
    ],
)
def test_a_refusal_is_final(api, connect, fault):
    model = connect()
    api.script = [fault]
    with pytest.raises(ModelError, match=r"refused the request \(4\d\d\): .*no"):
        model.generate(["Hi"])
    assert len(api.requests) == 1


def test_pauses_grow_with_jitter_and_then_the_failure_is_reported(api, connect, pauses, monkeypatch):
    model = connect()
    monkeypatch.setattr(transport, "FIRST_PAUSE_SECONDS", 1)
    api.respond = lambda _: error(503, "down")
    with pytest.raises(TransientError, match="failed 7 times, last with: 503 down"):
        model.generate(["Hi"])
    assert [int(pause) for pause in pauses] == [1, 2, 4, 8, 16, 32]
    assert any(pause % 1 for pause in pauses)


@pytest.mark.parametrize(("header", "seconds"), [("17", 17), ("a date", 40), ("1800", 1800), ("soon", 0), ("nan", 0)])
def test_retry_after_is_waited_out(api, connect, pauses, header, seconds):
    model = connect()
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=40), usegmt=True)
    api.script = [error(429, "slow down", Retry_After=date if header == "a date" else header)]
    assert model.generate(["Hi"])[0].text == "ready"
    assert sum(pauses) == pytest.approx(seconds, abs=3)


def test_a_rate_limit_that_says_when_it_ends_uses_up_no_attempt(api, connect, pauses):
    model = connect("gemini:some-model")
    api.script = [as_json([{"error": {"code": 429, "message": "quota", "details": [{"retryDelay": "50s"}]}}], 429)] * 20
    assert (model.generate(["Hi"])[0].text, sum(pauses)) == ("ready", 1000)


@pytest.mark.parametrize(("headers", "seconds"), [({"Retry_After": "7200"}, 7200), ({}, 120)])
def test_a_rate_limit_that_is_too_long_to_wait_for_says_when_to_come_back(api, connect, pauses, headers, seconds):
    model = connect()
    api.respond = lambda _: error(429, "slow down", **headers)
    with pytest.raises(RateLimitedError, match="slow down") as limit:
        model.generate(["Hi"])
    assert limit.value.retry_after == seconds


def test_an_aborted_attempt_is_paid_for_but_not_kept(api, connect):
    model = connect()
    api.script = [chat_reply("half", "abort", usage=(10, 30))]
    [reply] = model.generate(["Hi"])
    assert (reply.text, reply.prompt_tokens, reply.input_tokens, reply.output_tokens) == ("ready", 10, 20, 32)


def test_anthropics_faults_are_told_apart_too(api, connect):
    api.respond = lambda _: anthropic_reply("ready")
    model = connect("anthropic:some-model")
    api.script = [error(529, "busy"), anthropic_reply("half", "pause_turn")]
    assert (model.generate(["Hi"])[0].text, len(api.requests)) == ("ready", 3)
    api.script = [error(401, "no")]
    with pytest.raises(ModelError, match=r"refused the request \(401\): no"):
        model.generate(["Hi"])


def test_requests_run_at_once_and_come_back_in_order(api, connect):
    model, together = connect(concurrency=4), threading.Barrier(4, timeout=10)
    api.respond = lambda body: (together.wait(), chat_reply(body["messages"][0]["content"]))[1]
    assert [reply.text for reply in model.generate(list("abcdefgh"))] == list("abcdefgh")


def test_a_redirect_is_not_followed(api, connect):
    model = connect()
    with FakeApi() as elsewhere:
        api.script = [(307, {"Location": f"{elsewhere.url}/chat/completions"}, b"")]
        with pytest.raises(ModelError, match="redirects are not followed"):
            model.generate(["Hi"])
    assert not elsewhere.requests


def test_replies_are_limited_in_size(api, connect, monkeypatch):
    model = connect()
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 1000)
    api.script = [chat_reply("x" * 2000)]
    with pytest.raises(ModelError, match="in one reply"):
        model.generate(["Hi"])


def test_replies_are_limited_in_their_number_of_values(api, connect):
    model = connect()
    api.script = [as_json({"choices": [{}] * 300_000})]
    with pytest.raises(ModelError, match="values in one reply"):
        model.generate(["Hi"])


def test_a_request_that_hangs_is_given_up_and_sent_again(api, connect):
    model = connect(timeout=0.5)
    api.respond = lambda _: chat_reply("ready") if len(api.requests) > 1 else (time.sleep(2), chat_reply("late"))[1]
    assert model.generate(["Hi"])[0].text == "ready"


def test_nobody_at_the_address_is_one_line(api):
    with pytest.raises(TransientError, match=r"127\.0\.0\.1:\d+/v1 failed 3 times"):
        evaluation.load_model("some-model", base_url=f"http://127.0.0.1:{free_port()}/v1")


def test_the_key_is_sent_but_never_shown_or_stored(api, connect):
    model = connect(api_key="sk-secret")
    api.script = [error(401, "Incorrect key: sk-secret")]
    with pytest.raises(ModelError, match=r"Incorrect key: \[key\]"):
        model.generate(["Hi"])
    assert api.requests[0].headers["Authorization"] == "Bearer sk-secret"
    assert "sk-secret" not in model.setup.model_dump_json()
