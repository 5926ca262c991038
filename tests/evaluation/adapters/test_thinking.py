"""Local models that think or wrap their replies. The templates have the shapes of published ones."""

import json
from dataclasses import replace

import pytest

import evaluation
from evaluation.adapters import LOCAL, ModelSpec, hub, reasoning
from evaluation.adapters.backend import Host
from evaluation.adapters.base import Request
from evaluation.adapters.local.chat_template import ChatTemplate
from evaluation.adapters.local.encoding import Encoder
from evaluation.adapters.template_check import check_template
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from evaluation.suites.own import suite_from_file
from tests.support.tiny_models import byte_tokenizer, edit_json, save_reciting_model, save_tiny_model

TURNS = "{% for m in messages %}{{ m.role }}: {{ m.content }}</s>{% endfor %}"


def chat(opening, before=""):
    return before + TURNS + "{% if add_generation_prompt %}<model>" + opening + "{% endif %}"


PLAIN = chat("")
QWEN3 = chat("{% if enable_thinking is defined and enable_thinking is false %}<think></think>{% endif %}")
GEMMA4 = chat(
    "{% if not enable_thinking %}<|channel>thought\n<channel|>{% endif %}",
    before="{% if enable_thinking %}<|think|>{% endif %}",
)
DEEPSEEK_V3 = chat("{% if thinking %}<think>{% else %}</think>{% endif %}")
R1 = chat("<think>")
MAGISTRAL = chat("", before="Write [THINK]your thoughts[/THINK] and then the answer.")
MISTRAL = chat(
    "{% if reasoning_effort in ('low', 'medium') %}{{ raise_exception('none or high') }}{% endif %}",
    before="[EFFORT]{{ reasoning_effort | default('none') }}[/EFFORT]",
)
CHANNELS = (
    "{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final{% endif %}"
    "<|message|>{{ m.content }}<|end|>{% endfor %}{% if add_generation_prompt %}<|start|>assistant{% endif %}"
)
GPT_OSS = "Reasoning: {{ reasoning_effort | default('medium') }}. Channels: analysis, final.\n" + CHANNELS
END_OF_TURN = "{% for m in messages %}{{ m.role }}: {{ m.content }}<end_of_turn>\n{% endfor %}<model>"
MARKERS = ("<model>", "<think>", "</think>", "Yellow", "<end_of_turn>")
# It thinks for ten tokens and two tags, unless the prompt has closed the reasoning already.
THINKER = ["<model><think>0123456789</think>Yellow", ":Yellow"]
STARTED = [{"role": "user", "content": "Colour?"}, {"role": "assistant", "content": "Answer:"}]


def render(template, messages="Hi", effort="auto", **options):
    return Encoder(byte_tokenizer(template), wrap_strings=True, effort=effort).render(messages, **options).text


def ask(model, max_tokens=4):
    [turn] = model.respond([Request(Prompt("", (), Exchange("Colour?", ""), prefill=False), max_tokens=max_tokens)])
    return turn


def banana_run(model, tmp_path, **options):
    (tmp_path / "open.csv").write_text("question,answer\nWhat colour is a ripe banana?,yellow\n")
    return evaluation.evaluate(model, suite_from_file(tmp_path / "open.csv"), **options)


@pytest.mark.parametrize(
    ("template", "thinking"),
    [
        (PLAIN, "never"),
        (CHANNELS, "never"),
        (chat("<think></think>"), "never"),
        ("{{ raise_exception('broken') }}", "never"),
        (QWEN3, "optional"),
        (GEMMA4, "optional"),
        (DEEPSEEK_V3, "optional"),
        (MISTRAL, "optional"),
        (GPT_OSS, "default"),
        (R1, "always"),
        (MAGISTRAL, "always"),
        (chat("", before="Effort: {{ reasoning_effort | default('high') }}"), "always"),
    ],
)
def test_a_template_shows_whether_its_model_thinks(template, thinking):
    assert ChatTemplate(template, {}).thinking == thinking


@pytest.mark.parametrize(
    ("template", "effort", "on", "off"),
    [
        (QWEN3, "high", "user: Hi</s><model>", "user: Hi</s><model><think></think>"),
        (GEMMA4, "auto", "<|think|>user: Hi</s><model>", "user: Hi</s><model><|channel>thought\n<channel|>"),
        (DEEPSEEK_V3, "low", "user: Hi</s><model><think>", "user: Hi</s><model></think>"),
        (MISTRAL, "low", "[EFFORT]high[/EFFORT]user: Hi</s><model>", "[EFFORT]none[/EFFORT]user: Hi</s><model>"),
    ],
)
def test_thinking_is_switched_with_the_templates_own_variable(template, effort, on, off):
    assert [render(template, effort=effort, thinking=thinking) for thinking in (True, False)] == [on, off]


@pytest.mark.parametrize(("effort", "written"), [("auto", "medium"), ("low", "low"), ("high", "high")])
def test_an_effort_reaches_a_template_that_takes_one(effort, written):
    prompt = render(GPT_OSS, effort=effort, thinking=True)
    assert prompt.startswith(f"Reasoning: {written}.")
    assert prompt.endswith("<|start|>assistant")


@pytest.mark.parametrize("template", [CHANNELS, GPT_OSS])
def test_an_answer_is_started_and_scored_in_its_channel(template):
    assert render(template, STARTED).endswith("assistant<|channel|>final<|message|>Answer:")
    assert render(template, thinking=False).endswith("assistant<|channel|>final<|message|>")


@pytest.mark.parametrize(("template", "options"), [(R1, {}), (DEEPSEEK_V3, {"thinking": True})])
def test_a_model_that_thinks_first_finds_the_start_of_its_answer_in_the_question(template, options):
    assert render(template, STARTED, **options) == "user: Colour?\nAnswer:</s><model><think>"


def test_a_template_that_takes_only_parts_still_gets_the_text():
    template = "{% for m in messages %}{% for part in m.content %}{{ part.text }}{% endfor %}|{% endfor %}"
    assert render(template) == "Hi|"


def test_a_template_that_is_kept_for_a_processor_is_found(tmp_path):
    folder = save_tiny_model(tmp_path, "llama")
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": PLAIN}))
    assert evaluation.load_model(folder).setup.settings.chat


@pytest.mark.parametrize("template", [R1, PLAIN], ids=["by its template", "by habit"])
def test_a_model_that_always_thinks_is_given_room_and_the_generated_protocol(tmp_path, template):
    model = evaluation.load_model(save_reciting_model(tmp_path / "model", template, THINKER, MARKERS))
    run = banana_run(model, tmp_path)
    assert (run.header.protocol, run.header.settings.thinks, run.scores.overall.value) == ("generated", True, 1)
    turn = ask(model)
    assert (turn.finish_reason, turn.reasoning_tokens) == ("stop", 11 if template == R1 else 12)
    assert turn.output_tokens == turn.reasoning_tokens + 2
    with pytest.raises(ModelError, match="generated protocol"):
        banana_run(model, tmp_path, protocol="likelihood")
    with pytest.raises(ModelError, match="generated protocol"):
        model.respond([Request(Prompt("", (), Exchange("Colour?", "Answer:")), (" A", " B"))])
    with pytest.raises(ModelError, match="always thinks"):
        evaluation.load_model(tmp_path / "model", reasoning="off")


@pytest.mark.parametrize(
    ("options", "thinks"),
    [({}, False), ({"reasoning": "off"}, False), ({"reasoning": "low"}, True), ({"reasoning_tokens": 50}, True)],
)
def test_a_model_that_can_think_does_so_when_asked_and_its_record_says_what_happened(tmp_path, options, thinks):
    model = evaluation.load_model(save_reciting_model(tmp_path / "model", QWEN3, THINKER, MARKERS), **options)
    run = banana_run(model, tmp_path)
    settings, [turn] = run.header.settings, run.predictions[0].turns[:1]
    assert (settings.thinks, run.header.protocol) == (thinks, "generated" if thinks else "likelihood")
    assert (turn.output, turn.reasoning_tokens) == (
        ("<think>0123456789</think>Yellow", 12) if thinks else ("Yellow", None)
    )
    assert settings.omitted == (("reasoning_effort",) if options.get("reasoning") == "low" else ())


def test_a_stray_closing_tag_does_not_make_a_model_one_that_thinks(tmp_path):
    folder = save_reciting_model(tmp_path, PLAIN, ["<model>Yellow</think>"], MARKERS)
    assert not evaluation.load_model(folder).setup.settings.thinks


def test_an_effort_is_refused_for_a_model_that_cannot_think(tiny_llama):
    with pytest.raises(ModelError, match="can ask it to think"):
        evaluation.load_model(tiny_llama, reasoning="high")


@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_a_reply_that_runs_out_while_it_thinks_goes_on_with_more_room(tmp_path, monkeypatch, engine):
    model = evaluation.load_model(save_reciting_model(tmp_path, R1, THINKER, MARKERS), engine=engine)
    unhurried = ask(model)
    monkeypatch.setattr(reasoning, "FIRST_ALLOWANCE", 1)
    assert ask(model, max_tokens=4) == unhurried
    monkeypatch.setattr(reasoning, "MAX_ALLOWANCE", 3)
    capped = ask(model)
    assert (capped.output, capped.finish_reason, capped.reasoning_tokens) == ("0123456", "length", 7)


def test_room_that_the_user_fixed_does_not_grow(tmp_path):
    turn = ask(evaluation.load_model(save_reciting_model(tmp_path, R1, THINKER, MARKERS), reasoning_tokens=2))
    assert (turn.output, turn.finish_reason) == ("012345", "length")


def test_reasoning_that_never_ends_stops_at_the_context_window(tmp_path):
    folder = save_reciting_model(tmp_path, R1, ["<think>00"], MARKERS)
    edit_json(folder / "config.json", max_position_embeddings=150)
    turn = ask(evaluation.load_model(folder))
    assert (turn.finish_reason, turn.prompt_tokens + turn.output_tokens) == ("length", 150)


def test_the_end_of_an_analysis_channel_does_not_end_the_reply(tmp_path):
    markers = ("assistant", "<|channel|>analysis<|message|>", "<|end|>", "<|channel|>final<|message|>", "Yellow")
    chain = "assistant<|channel|>analysis<|message|>123<|end|><|channel|>final<|message|>Yellow"
    folder = save_reciting_model(tmp_path / "model", GPT_OSS, [chain, ":Yellow"], markers)
    for options, protocol, thought in ({}, "generated", 6), ({"reasoning": "off"}, "likelihood", None):
        run = banana_run(evaluation.load_model(folder, chat=True, **options), tmp_path)
        assert (run.header.protocol, run.predictions[0].turns[0].reasoning_tokens) == (protocol, thought)
        assert run.scores.overall.value == 1


@pytest.mark.parametrize(
    ("markers", "chain"),
    [(MARKERS, "<model>Yellow<end_of_turn><end_of_turn>"), (("<model>", "Yellow"), "<model>Yellow<eot>")],
    ids=["one token", "several tokens"],
)
def test_a_reply_ends_where_the_template_ends_a_turn(tmp_path, markers, chain):
    template = END_OF_TURN if markers == MARKERS else END_OF_TURN.replace("<end_of_turn>", "<eot>")
    model = evaluation.load_model(save_reciting_model(tmp_path / "model", template, [chain], markers))
    run = banana_run(model, tmp_path, protocol="generated")
    turn = run.predictions[0].turns[0]
    assert (run.header.settings.chat, turn.output, turn.finish_reason) == (True, "Yellow", "stop")
    assert run.scores.overall.value == 1


@pytest.mark.parametrize("chain", ["<model>Yellow", "<model>Yellow.."], ids=["ends the text", "runs on"])
def test_a_base_model_that_ships_a_template_is_run_as_a_base_model(tmp_path, chain, caplog):
    folder = save_reciting_model(tmp_path, END_OF_TURN, [chain], MARKERS)
    setup = evaluation.load_model(folder).setup
    assert (setup.settings.chat, setup.model.has_chat_template) == (False, False)
    assert "does not follow its chat template" in caplog.text
    assert evaluation.load_model(folder, chat=True).setup.settings.chat


@pytest.mark.parametrize(
    ("files", "config", "thinking"),
    [
        ({}, {"chat_template_jinja": R1}, "always"),
        ({}, {"tokenizer_config": {"chat_template": QWEN3}}, "optional"),
        ({"chat_template.jinja": GPT_OSS.encode()}, {}, "default"),
        ({"chat_template.jinja": PLAIN.encode()}, {}, "never"),
    ],
)
def test_the_hub_shows_whether_a_model_thinks_before_its_weights_are_downloaded(
    fake_hub, tiny_llama, files, config, thinking
):
    fake_hub.add("org/tiny", tiny_llama, files, config=config)
    assert hub.resolve("org/tiny").thinking == thinking
    assert fake_hub.downloads() == set(files)


def test_a_site_learns_from_the_backend_that_a_submitted_model_needs_the_generated_protocol(fake_hub, tiny_llama):
    fake_hub.add("org/tiny", tiny_llama, config={"chat_template_jinja": R1})
    pinned = LOCAL.pin(ModelSpec("org/tiny"), Host()).spec
    assert [LOCAL.needs(replace(pinned, chat=chat)).thinks for chat in (None, False)] == [True, False]
    with pytest.raises(ModelError, match="always thinks"):
        LOCAL.pin(ModelSpec("org/tiny", reasoning="off"), Host())


@pytest.mark.slow
@pytest.mark.parametrize(
    "waste",
    ["{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "{{ 'a'.center(10**9) }}"],
    ids=["time", "memory"],
)
def test_a_template_that_takes_too_much_is_refused_by_the_check(waste):
    with pytest.raises(ModelError, match="org/tiny takes too much time or memory"):
        check_template("org/tiny", waste + R1)
