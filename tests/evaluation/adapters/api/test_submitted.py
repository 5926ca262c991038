import gzip
import threading
import time
from contextlib import closing

import pytest

from evaluation.adapters import API
from evaluation.adapters.api import submitted, transport
from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.backend import Host
from evaluation.adapters.options import ModelSpec
from evaluation.errors import ModelError, RateLimitedError, TransientError
from tests.support.fake_api import FakeApi, anthropic_reply, as_json, budget_of, chat_reply, error, thinking_reply

KEY = 'sk-very/"secret'
GUARD = AddressGuard(["127.0.0.1"], resolve=lambda _: [])


def connect(api, key=KEY, name="some-model", abandoned=lambda: False):
    spec = ModelSpec(name, base_url=api.url, api_key=key, chat=True, timeout=300)
    return closing(submitted.connect(spec, GUARD, abandoned))


@pytest.mark.parametrize(
    ("name", "url", "expected"),
    [
        (" llama:8b ", " HTTPS://API.Test:443/v1/ ", ("openai:llama:8b", "https://api.test/v1")),
        ("Anthropic: some", "", ("anthropic:some", "https://api.anthropic.com/v1")),
        ("vllm:a", "https://[2606:2800::1]:8443", ("vllm:a", "https://[2606:2800::1]:8443")),
    ],
)
def test_name_and_url_are_made_canonical(name, url, expected):
    assert submitted.check_submitted(name, url, "", GUARD) == expected


@pytest.mark.parametrize(
    ("name", "url", "key", "message"),
    [
        ("a\0b", "", KEY, "cannot be printed"),
        ("a" * 151, "", KEY, "more than 150 characters"),
        ("openai:", "", KEY, "Give the model's name"),
        ("azure:a", "", KEY, "needs a base URL"),
        ("ollama:a", "", KEY, "not public"),
        (KEY, "", KEY, "must not hold the API key"),
        ("a", "", KEY + "\nx", "cannot be sent"),
    ],
)
def test_a_bad_submission_is_refused_without_its_key(name, url, key, message):
    with pytest.raises(ModelError, match=message) as refusal:
        submitted.check_submitted(name, url, key, GUARD)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "reply"),
    [("a", chat_reply("ready")), ("azure:a", chat_reply("ready")), ("anthropic:a", anthropic_reply("ready"))],
)
def test_nothing_of_the_operators_environment_is_sent(api, monkeypatch, name, reply):
    secrets = """OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID SEXTANT_API_KEY ANTHROPIC_API_KEY
        ANTHROPIC_AUTH_TOKEN AZURE_OPENAI_API_KEY"""
    api.respond = lambda _: reply
    with FakeApi() as elsewhere:
        for variable in secrets.split():
            monkeypatch.setenv(variable, "operator")
        for variable in "OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS":
            monkeypatch.setenv(variable, "Authorization: operator\nX-Api-Key: operator\nX-Gateway: operator")
        for variable in "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "AZURE_OPENAI_ENDPOINT", "https_proxy", "http_proxy":
            monkeypatch.setenv(variable, elsewhere.url)
        with connect(api, key="", name=name):
            sent = str([(request.headers.items(), request.body) for request in api.requests]).lower()
    assert api.requests
    assert not any(word in sent for word in ("operator", "authorization", "api-key"))
    assert not elsewhere.requests


def test_a_key_in_reasoning_or_in_a_header_reaches_no_record_and_no_log(api, caplog):
    caplog.set_level("DEBUG", logger="anthropic")
    status, _, body = anthropic_reply("ready", thinking=f"The key is {KEY}")
    api.respond = lambda _: (status, {"request-id": KEY}, body)
    with connect(api, name="anthropic:a") as model:
        assert model.generate(["Hi"])[0].reasoning == "The key is [key]"
    assert caplog.text
    assert "secret" not in caplog.text


def test_a_worker_is_told_of_a_long_rate_limit_at_once(api):
    api.respond = lambda _: error(429, "later", Retry_After="900")
    with pytest.raises(RateLimitedError) as limit:
        API.pin(ModelSpec("a", base_url=api.url), Host(["127.0.0.1"]))
    assert (limit.value.retry_after, len(api.requests)) == (900, 1)


@pytest.mark.parametrize("effort", ["auto", "low"])
def test_an_endpoint_that_answers_gets_time_to_think(api, effort):
    def respond(body):
        time.sleep(1.2 if budget_of(body) > 1000 else 0)
        return thinking_reply(body, "5", 2000, ("", "</think>"))

    api.respond = respond
    assert submitted.greet(ModelSpec("a", base_url=api.url, reasoning=effort), GUARD, 1, 60).settings.thinks


@pytest.mark.parametrize(
    ("prompt_replies", "seconds", "cause"), [(0, (0.2, 60), "Nothing came"), (1, (60, 0.5), "took more")]
)
def test_the_time_for_trying_an_endpoint_is_bounded(api, prompt_replies, seconds, cause):
    released = threading.Event()
    api.script, api.respond = [chat_reply("ready")] * prompt_replies, lambda _: released.wait(20) and chat_reply("")
    with pytest.raises(TransientError, match=cause):
        submitted.greet(ModelSpec("a", base_url=api.url), GUARD, *seconds)
    released.set()


def test_a_later_connection_must_reach_the_model_that_was_pinned(api):
    host = Host(["127.0.0.1"])
    pinned = API.pin(ModelSpec("a", base_url=api.url), host).spec
    api.respond = lambda _: as_json({"model": "another", "choices": [{"message": {"content": "ready"}}]})
    with pytest.raises(ModelError, match="changed from served-2026 to another"), API.open_submitted(pinned, host):
        pass


def test_an_echoed_key_and_nul_reach_no_record(api):
    choices = [{"message": {"content": f'{KEY} or "sk-very\\/\\"secret"'}}]
    api.respond = lambda _: as_json({"model": f"m\0-{KEY}", "provider": f"p\0\ud800 {KEY}", "choices": choices})
    with connect(api, name="openrouter:a") as model:
        assert (model.setup.settings.served_model, model.setup.settings.upstream) == ("m-[key]", "p [key]")
        assert model.generate(["Hi"])[0].raw_text == '[key] or "[key]"'
        api.script = [(401, {}, b'{"detail": "\\u0073k-very/\\"secret"}')]
        with pytest.raises(ModelError, match=r'"detail": "\[key\]"'):
            model.generate(["Hi"])


def test_a_very_short_key_does_not_spoil_answers(api):
    api.respond = lambda _: chat_reply("B. Because you sent Bearer B")
    with connect(api, key="B") as model:
        assert model.generate(["Hi"])[0].text == "B. Because you sent Bearer [key]"


def test_a_compressed_reply_is_read_but_only_up_to_the_cap(api, monkeypatch):
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 5000)
    replies = (chat_reply(text)[2] for text in ("ready", "ready", "x" * 10**6))
    api.script = [(200, {"Content-Encoding": "gzip"}, gzip.compress(reply)) for reply in replies]
    with connect(api) as model, pytest.raises(ModelError, match="in one reply"):
        model.generate(["Hi"])


@pytest.mark.parametrize("good_replies", [0, 1, 2])
@pytest.mark.parametrize("stalls", [True, False])
def test_an_abandoned_run_stops_while_the_endpoint_stalls_or_asks_for_patience(api, good_replies, stalls):
    asked, over = threading.Event(), threading.Event()

    def respond(_):
        threading.Timer(0.1, asked.set).start()
        over.wait(20 if stalls else 0)
        return error(429, "later", Retry_After="60")

    api.script, api.respond, started = [chat_reply("ready")] * good_replies, respond, time.monotonic()
    with pytest.raises(TransientError, match="was stopped"), connect(api, abandoned=asked.is_set) as model:
        model.generate(["Hi"] * 20)
    over.set()
    assert time.monotonic() - started < 5


def test_a_closed_model_sends_nothing(api):
    with connect(api) as model:
        api.requests.clear()
    with pytest.raises(TransientError, match="was stopped"):
        model.generate(["Hi"])
    assert not api.requests
