import pytest

import evaluation
from evaluation.adapters.api.providers import find_endpoint
from evaluation.adapters.base import Request
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.fake_api import anthropic_reply, as_json, chat_reply, error

STOPS = ["\n", "a1", "b2", "c3", "d4"]


def test_decoding_is_explicit_and_stops_past_the_fourth_are_applied_here(api, connect):
    model = connect("vllm:some-model")
    api.script = [chat_reply("one d4 two", "length")]
    [reply] = model.generate(["Hi"], max_tokens=9, stop=STOPS)
    assert (reply.text, reply.raw_text, reply.finish_reason) == ("one ", "one d4 two", "stop")
    assert api.bodies == [
        {
            "model": "some-model",
            "messages": [{"role": "user", "content": "Hi"}],
            "max_tokens": 9,
            "stop": STOPS[:4],
            "temperature": 0,
            "top_p": 1,
            "repetition_penalty": 1,
        }
    ]


def test_settings_that_a_reasoning_model_refuses_are_left_out_and_recorded(api, connect):
    def picky(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        refused = [field for field in ("temperature", "top_p", "stop") if field in body]
        return error(400, f"Unsupported parameter: '{refused[0]}'") if refused else chat_reply("4\nmore")

    api.respond = picky
    model = connect()
    assert model.setup.settings.omitted == ("temperature", "top_p", "stop")
    assert model.generate(["2+2"], stop=["\n"])[0].text == "4"
    assert set(api.bodies[0]) == {"model", "messages", "max_completion_tokens"}


def test_reasoning_gets_its_own_budget_and_no_stop_that_could_cut_it(api, connect):
    model = connect(reasoning_tokens=500)
    api.script = [chat_reply("<think>3?\n\nno</think>5")]
    [turn] = model.respond([Request(Prompt("", (), Exchange("2+3", "")), max_tokens=8, stop=("\n",))])
    assert (api.bodies[0]["max_tokens"], "stop" in api.bodies[0]) == (508, False)
    assert turn.output == "<think>3?\n\nno</think>5"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (chat_reply(None, "length"), "length"),
        (chat_reply(None, "content_filter"), "filtered"),
        (chat_reply(None, refusal="I cannot help with A."), "refused"),
    ],
)
def test_null_content_keeps_its_reason_and_is_no_answer(api, connect, reply, reason):
    model = connect()
    api.respond = lambda _: reply
    [prediction] = evaluation.evaluate(model, scenario="lookup", limit=1).predictions
    assert (prediction.turns[0].finish_reason, prediction.answer, prediction.scores["accuracy"]) == (reason, None, 0)


def test_half_a_character_does_not_break_the_record(api, connect, tmp_path):
    model = connect()
    api.respond = lambda _: chat_reply("A \ud83d")
    run = evaluation.evaluate(model, scenario="lookup", limit=1, out=tmp_path)
    assert evaluation.RunRecord.load(tmp_path) == run


def test_anthropic_gets_its_own_format_and_its_input_is_the_sum_of_three_fields(api, connect):
    api.respond = lambda _: anthropic_reply("yes\nand more")
    model = connect("anthropic:some-model", api_key="key")
    conversation = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Well?"}]
    [reply] = model.generate([conversation], max_tokens=9, stop=["\n", "END"])
    assert (reply.text, reply.prompt_tokens, reply.output_tokens) == ("yes", 125, 7)
    [request] = api.requests
    assert (request.path, request.headers["x-api-key"]) == ("/messages", "key")
    assert request.headers["anthropic-version"]
    assert api.bodies[0] == {
        "model": "some-model",
        "system": "Be brief.",
        "messages": conversation[1:],
        "max_tokens": 9,
        "temperature": 0,
        "stop_sequences": ["END"],
    }


def test_openrouter_is_pinned_to_the_provider_that_answered_first(api, connect):
    api.respond = lambda _: as_json({"provider": "First", "choices": [{"message": {"content": "ready"}}]})
    for name, upstream in ("openrouter:org/model", "First"), ("openrouter:org/model@Named", "Named"):
        model = connect(name)
        model.generate(["Hi"])
        assert model.setup.settings.upstream == upstream
        assert api.bodies[0]["model"] == "org/model"
        assert api.bodies[0]["provider"] == {"order": [upstream], "allow_fallbacks": False, "require_parameters": True}


def test_a_prompt_that_is_refused_as_too_long_loses_examples_and_then_is_flagged(api, connect):
    model = connect()
    too_long = error(400, "This model's maximum context length is 100 tokens.")
    api.respond = lambda body: too_long if len(body["messages"]) > 3 or "long" in str(body) else chat_reply("A")
    examples = (Exchange("Q", "Answer:", "A"),) * 3
    short, long = model.respond(
        [Request(Prompt("", examples, Exchange(text, "")), max_tokens=4) for text in ("Q", "long")]
    )
    assert (short.examples, short.output, long.finish_reason) == (1, "A", "prompt_too_long")


@pytest.mark.parametrize(
    "refusal",
    [
        as_json({"object": "error", "message": "System role not supported", "code": 400}, 400),
        error(400, "Developer instruction is not enabled for this model"),
        error(500, "Jinja Exception: System role not supported"),
    ],
)
def test_system_text_opens_the_users_message_where_there_is_no_system_role(api, connect, refusal):
    api.respond = lambda body: refusal if body["messages"][0]["role"] == "system" else chat_reply("ready")
    model = connect()
    model.generate([[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Well?"}]])
    assert api.bodies[0]["messages"] == [{"role": "user", "content": "Be brief.\n\nWell?"}]
    assert model.setup.settings.omitted == ("system",)


def test_azure_takes_its_address_and_key_from_its_own_variables(api, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", api.url + "/")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "theirs")
    monkeypatch.delenv("SEXTANT_API_KEY", raising=False)
    evaluation.load_model("azure:deployment")
    assert (api.requests[0].path, api.requests[0].headers["api-key"]) == ("/openai/v1/chat/completions", "theirs")
    assert {"model": "deployment", "max_completion_tokens": 64}.items() <= api.bodies[0].items()
    assert find_endpoint("azure:a", "https://mine.openai.azure.com", None).key == "theirs"
    assert find_endpoint("azure:a", "https://mine.openai.azure.com.example.test", None).key is None


def test_something_that_is_not_such_an_endpoint_is_named(api, connect):
    api.respond = lambda _: as_json({"hello": "world"})
    with pytest.raises(ModelError, match="does not reply as"):
        connect()


def test_a_providers_key_goes_only_to_that_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.delenv("SEXTANT_API_KEY", raising=False)
    own = find_endpoint("openai:some-model", None, None)
    assert (own.key, own.provider.limit_field) == ("theirs", "max_completion_tokens")
    assert find_endpoint("openai:some-model", "http://127.0.0.1:1/v1", None).key is None
    assert find_endpoint("ollama:llama3.2:1b", None, None).model == "llama3.2:1b"


@pytest.mark.parametrize(
    ("name", "base_url", "message"),
    [
        ("anthropic:some-model", None, "Set ANTHROPIC_API_KEY"),
        ("gemini:some-model", None, "Set GEMINI_API_KEY"),
        ("azure:deployment", None, "azure needs a base URL"),
        ("vllm:", None, "as vllm:NAME"),
        *(
            ("m", url, "must look like")
            for url in (
                "localhost:8000",
                "ftp://h",
                "http://u:p@h/v1",
                "http://h?key=1",
                "http://h:x",
                "http://127.0.0.300",
            )
        ),
    ],
)
def test_a_badly_named_endpoint_is_refused(monkeypatch, name, base_url, message):
    for variable in "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "AZURE_OPENAI_ENDPOINT":
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(ModelError, match=message):
        find_endpoint(name, base_url, None)


def test_an_option_for_the_other_kind_of_model_is_refused(connect, tiny_llama):
    with pytest.raises(ModelError, match="dtype is only for local models"):
        connect(dtype="float16")
    with pytest.raises(ModelError, match="price is only for models behind an API"):
        evaluation.load_model(tiny_llama, price=(1, 2))
