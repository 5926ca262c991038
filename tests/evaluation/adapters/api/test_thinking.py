import pytest

import evaluation
from evaluation.adapters.base import Request
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.fake_api import anthropic_reply, as_json, budget_of, chat_reply, error, thinking_reply

REQUEST = Request(Prompt("", (Exchange("1+1", "", "2"),), Exchange("2+3", "")), max_tokens=8, stop=("\n",))
SPENT = error(400, "Could not finish the message because max_tokens or model output limit was reached.")


def budgets(api):
    return [budget_of(body) for body in api.bodies]


def test_reasoning_is_stored_apart_and_every_attempt_is_paid_for(api, connect):
    api.respond = lambda body: thinking_reply(body, "\n\n5", 5000)
    [turn] = connect().respond([REQUEST])
    assert (turn.output, turn.reasoning, turn.finish_reason) == ("5", "Hmm. " * 5000, "stop")
    assert (budgets(api), any("stop" in body for body in api.bodies)) == ([4104, 16392], False)
    assert (turn.prompt_tokens, turn.input_tokens, turn.output_tokens) == (10, 20, 4104 + 5001)
    assert turn.request_hash == REQUEST.turn(chat=True, finish_reason="stop").request_hash


def test_a_model_that_thinks_only_about_hard_questions_gets_room_for_those(api, connect):
    model = connect()
    api.respond = lambda body: thinking_reply(body, "5", 2000, field=None)
    assert (model.generate(["Hard"], max_tokens=8)[0].text, budgets(api)) == ("5", [8, 4104])


def test_reasoning_that_the_template_opened_is_found_whatever_its_words(api, connect):
    def respond(body):
        status, headers, reply = thinking_reply(body, "5", 2000, ("", "</think>"))
        return status, headers, reply.replace(b"Hmm", b"Also")

    api.respond = respond
    model = connect()
    assert (model.setup.settings.thinks, model.generate(["2+3"], max_tokens=8)[0].text) == (True, "5")


@pytest.mark.parametrize("easy", [("ready",), ("ready", "divisible")])
def test_opened_reasoning_is_found_although_easy_questions_draw_none(api, connect, easy):
    def respond(body):
        if any(word in str(body) for word in easy):
            return chat_reply("ready")
        status, headers, reply = thinking_reply(body, "5", 2000, ("", "</think>"))
        return status, headers, reply.replace(b"Hmm", b"Also")

    api.respond = respond
    model = connect()
    assert model.setup.settings.thinks == (len(easy) == 1)
    run = evaluation.evaluate(model, scenario="continuation", limit=12)
    assert ({prediction.answer for prediction in run.predictions}, run.header.settings.thinks) == ({"5"}, True)


def test_gemmas_channel_without_its_markers_stops_the_run_with_its_cause(api, connect):
    model = connect()
    api.respond = lambda body: thinking_reply(body, "5", 100, ("thought\n", ""))
    with pytest.raises(ModelError, match="Gemma's thought channel"):
        evaluation.evaluate(model, scenario="continuation", limit=20)
    with pytest.raises(ModelError, match="Gemma's thought channel"):
        connect()


def test_an_answer_that_reasoning_cut_short_is_asked_again(api, connect):
    api.respond = lambda body: thinking_reply(body, "The answer is 5", 4102)
    assert connect().respond([REQUEST])[0].output == "The answer is 5"


def test_openais_error_for_a_spent_budget_is_a_call_for_more(api, connect):
    api.respond = lambda body: SPENT if budget_of(body) < 6000 and "2+3" in str(body) else chat_reply("5")
    [turn] = connect().respond([REQUEST])
    assert (turn.output, budgets(api)[-2:], turn.reasoning_tokens) == ("5", [4104, 16392], 8 + 4104)
    api.respond = lambda body: SPENT if budget_of(body) < 1000 else chat_reply("5")
    settings = connect().setup.settings
    assert (settings.thinks, settings.served_model, settings.omitted) == (True, "served-2026", ())


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 4104. This model supports at most 3000 completion tokens.",
        "This model's maximum context length is 3100 tokens. However, you requested 4204 tokens.",
    ],
)
@pytest.mark.parametrize(("thinks_for", "output"), [(2000, "5"), (9000, "")])
def test_room_that_the_endpoint_refuses_shrinks_before_any_example_is_lost(api, connect, message, thinks_for, output):
    api.respond = lambda body: error(400, message) if budget_of(body) > 3000 else thinking_reply(body, "5", thinks_for)
    [turn] = connect().respond([REQUEST])
    assert (turn.output, turn.examples, budgets(api)) == (output, 1, [4104, 3078, 2308])


def test_the_room_stops_growing_where_the_server_stops_writing(api, connect):
    api.respond = lambda body: thinking_reply({"max_tokens": min(budget_of(body), 3000)}, "5", 9000)
    [turn] = connect().respond([REQUEST])
    assert (turn.finish_reason, budgets(api)) == ("length", [4104, 16392])


@pytest.mark.parametrize(
    ("usage", "output_tokens"),
    [
        ({"completion_tokens": 302, "total_tokens": 312, "completion_tokens_details": {"reasoning_tokens": 300}}, 302),
        # Gemini counts it only in the total.
        ({"completion_tokens": 2, "total_tokens": 312}, 302),
    ],
)
def test_hidden_reasoning_is_counted(api, connect, usage, output_tokens):
    api.respond = lambda _: as_json(
        {"choices": [{"message": {"content": "5"}}], "usage": {"prompt_tokens": 10, **usage}}
    )
    model = connect()
    [turn] = model.respond([REQUEST])
    assert (model.setup.settings.thinks, turn.output_tokens, turn.reasoning_tokens) == (True, output_tokens, 300)


def test_reasoning_in_parts_and_in_blocks_is_kept_apart(api, connect):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}, {"type": "text", "text": "5"}]
    for name, reply in ("a", chat_reply(parts)), ("anthropic:a", anthropic_reply("5", thinking="Hmm.")):
        api.respond = lambda _, reply=reply: reply
        [turn] = connect(name).respond([REQUEST])
        assert (turn.output, turn.reasoning) == ("5", "Hmm.")


@pytest.mark.parametrize(
    ("kind", "effort", "sent"),
    [
        *((kind, "low", {"reasoning_effort": "low"}) for kind in ("openai", "azure", "gemini", "ollama")),
        ("gemini", "off", {"reasoning_effort": "none"}),
        ("openrouter", "high", {"reasoning": {"effort": "high"}}),
        ("openrouter", "off", {"reasoning": {"effort": "none"}}),
        ("llamacpp", "off", {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}),
        (
            "vllm",
            "low",
            {"chat_template_kwargs": {"enable_thinking": True, "thinking": True, "reasoning_effort": "low"}},
        ),
        ("anthropic", "medium", {"output_config": {"effort": "medium"}}),
        ("anthropic", "off", {"thinking": {"type": "disabled"}}),
    ],
)
def test_the_effort_is_sent_as_the_providers_own_setting(api, connect, kind, effort, sent):
    thinking = "" if effort == "off" else "Hmm."
    reply = anthropic_reply("5", thinking=thinking) if kind == "anthropic" else chat_reply("5", reasoning=thinking)
    api.respond = lambda _: reply
    model = connect(f"{kind}:model@Provider", reasoning=effort)
    model.respond([REQUEST])
    assert {name: api.bodies[0][name] for name in sent} == sent
    assert (model.setup.settings.reasoning, model.setup.settings.thinks) == (effort, effort != "off")


@pytest.mark.parametrize("effort", ["low", "medium", "high"])
def test_an_older_claude_is_given_a_thinking_budget_and_no_temperature(api, connect, effort):
    def older_claude(body):
        if body["thinking"]["type"] == "adaptive":
            return error(400, "adaptive thinking is not supported on this model")
        if "temperature" in body:
            return error(400, "`temperature` may only be set to 1 when thinking is enabled.")
        is_within = 1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"]
        return anthropic_reply("5", thinking="Hmm.") if is_within else error(400, "budget_tokens is out of bounds")

    api.respond = older_claude
    model = connect("anthropic:a", reasoning=effort)
    [turn] = model.respond([REQUEST])
    assert (turn.output, turn.reasoning_tokens, model.setup.settings.omitted) == ("5", 5, ("temperature",))


def test_an_effort_that_the_model_does_not_keep_to_is_refused_and_not_recorded(api, connect):
    api.respond = lambda body: (
        error(400, '"a" does not support thinking') if "reasoning_effort" in body else chat_reply("5")
    )
    with pytest.raises(ModelError, match='refuses reasoning high: "a" does not support thinking'):
        connect("ollama:a", reasoning="high")
    with pytest.raises(ModelError, match="does not think here"):
        connect("vllm:a", reasoning="high")
    assert connect("ollama:a", reasoning="off").setup.settings.reasoning == "off"
    api.respond = lambda body: thinking_reply(body, "5", 30)
    with pytest.raises(ModelError, match="always thinks, so its reasoning cannot be off"):
        connect(reasoning="off")


def test_the_speed_probe_charges_for_reasoning(api):
    api.respond = lambda body: thinking_reply(body, "5", 999)
    efficiency = evaluation.load_model("a", base_url=api.url, price=(0, 1), efficiency=True).setup.efficiency
    assert efficiency.cost_per_thousand_instances == pytest.approx(1)
