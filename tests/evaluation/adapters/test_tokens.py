"""Token boundaries, BOS, chat templates and context windows."""

import pytest
import transformers

import evaluation
from evaluation.adapters.base import Request
from evaluation.adapters.local.encoding import Encoder
from evaluation.adapters.local.loading import context_window
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.tiny_models import CHAT_TEMPLATE, byte_tokenizer

BOS = 0


def split(model, context, continuation):
    [pair] = model.encoder.encode_pairs([(model.encoder.render(context), continuation)])
    return [[model.tokenizer.decode(token) for token in tokens] for tokens in pair]


def chat_encoder(template=CHAT_TEMPLATE):
    return Encoder(byte_tokenizer(template), wrap_strings=True)


def test_a_trailing_space_moves_to_the_continuation(distilgpt2):
    assert split(distilgpt2, "Answer: ", "B") == [["Answer", ":"], [" B"]]
    moved, written = distilgpt2.score([("Answer: ", "B"), ("Answer:", " B")])
    assert moved.logprob == written.logprob


def test_a_token_that_straddles_the_join_is_split_and_something_is_still_scored(distilgpt2):
    assert split(distilgpt2, "hello wor", "ld") == [["hello", " wor"], ["ld"]]
    assert distilgpt2.score([("hello wor", "ld")])[0].logprob < 0


def test_an_empty_context_starts_from_the_start_token(distilgpt2):
    assert split(distilgpt2, "", "Hello") == [["<|endoftext|>"], ["Hello"]]


def test_an_empty_continuation_is_refused(distilgpt2):
    with pytest.raises(ModelError, match="empty continuation"):
        distilgpt2.score([("Hello", "")])


def test_no_requests_give_no_results(distilgpt2):
    assert distilgpt2.score([]) == distilgpt2.generate([]) == []


def test_bos_is_added_exactly_when_the_tokenizer_would(distilgpt2):
    with_bos = Encoder(byte_tokenizer(), wrap_strings=False)
    assert with_bos.encode([with_bos.render("Hi")]) == [byte_tokenizer()("Hi")["input_ids"]]
    assert with_bos.encode([with_bos.render("Hi")])[0][0] == BOS
    assert split(distilgpt2, "Hi", " there")[0] == ["Hi"]


def test_a_rendered_template_gets_no_second_bos():
    encoder = chat_encoder()
    [tokens] = encoder.encode([encoder.render("Hi")])
    assert tokens[0] == BOS
    assert tokens.count(BOS) == 1


def test_examples_become_turns_and_the_cue_starts_the_reply():
    prompt = Prompt("Add.", (Exchange("1+1", "Answer:", "2"),), Exchange("2+2", "Answer:"))
    assert chat_encoder().render(prompt.as_messages()).text == (
        "<s>[user]\nAdd.\n\n1+1</s>[assistant]\nAnswer: 2</s>[user]\n2+2</s>[assistant]\nAnswer:"
    )


def test_a_template_that_prints_the_date_prints_a_fixed_one():
    assert chat_encoder("{{ strftime_now('%d %b %Y') }}").render("Hi").text == "01 Jan 2026"


def test_thinking_is_switched_off_for_likelihoods():
    encoder = chat_encoder(CHAT_TEMPLATE + "{% if enable_thinking is not false %}<think>\n{% endif %}")
    assert encoder.render("Hi").opens_reasoning
    assert not encoder.render("Hi", thinking=False).opens_reasoning


def test_a_template_that_always_opens_reasoning_cannot_be_scored():
    with pytest.raises(ModelError, match="always opens a reasoning block"):
        chat_encoder(CHAT_TEMPLATE + "<think>\n").render_for_scoring("Hi")


def test_a_template_that_fails_is_named_as_the_cause():
    with pytest.raises(ModelError, match="chat template failed: no such role"):
        chat_encoder("{{ raise_exception('no such role') }}").render("Hi")


def test_chat_cannot_be_forced_on_a_model_without_a_template(tiny_llama):
    with pytest.raises(ModelError, match="has no chat template"):
        evaluation.load_model(tiny_llama, chat=True)


def test_a_long_prompt_loses_its_last_examples_and_keeps_the_instruction_and_question(distilgpt2):
    examples = tuple(Exchange(f"Example {n}:" + " word" * 300, "Answer:", "A") for n in range(5))
    request = Request(Prompt("Choose.", examples, Exchange("Which?", "Answer:")), (" A", " B"))
    [turn] = distilgpt2.respond([request])
    assert turn.examples == 3
    [kept] = distilgpt2.score([(request.prompt.with_examples(3).as_text(), " A")])
    assert turn.logprobs[0] == pytest.approx(kept.logprob, abs=1e-4)


@pytest.mark.parametrize("ask", [{"continuations": (" A", " B")}, {"max_tokens": 4}])
def test_a_question_that_cannot_fit_is_flagged_and_does_not_stop_the_others(distilgpt2, ask):
    long, short = (Request(Prompt("", (), Exchange("word " * count, "Answer:")), **ask) for count in (2000, 2))
    flagged, answered = distilgpt2.respond([long, short])
    assert flagged.finish_reason == "prompt_too_long"
    assert answered.logprobs


def test_bare_input_past_the_window_is_refused_with_both_lengths(distilgpt2):
    with pytest.raises(ModelError, match=r"Input 1 has 2001 tokens.* is 1024"):
        distilgpt2.generate(["fits", "word " * 2000])


def test_an_output_budget_past_the_window_shrinks_to_fit(distilgpt2):
    [reply] = distilgpt2.generate(["a" + " a" * 1019], max_tokens=4096)
    assert (reply.prompt_tokens, reply.output_tokens, reply.finish_reason) == (1020, 4, "length")


def test_a_tokenizers_limit_of_1e30_means_unknown():
    assert byte_tokenizer().model_max_length > 1e29
    assert context_window(transformers.MambaConfig(), byte_tokenizer()) is None
    assert context_window(transformers.GPT2Config(), byte_tokenizer()) == 1024


def test_a_conversation_of_several_turns_is_rendered_as_transformers_does():
    roles = ["system", "user", "assistant", "user"]
    messages = [{"role": role, "content": f"turn {number}"} for number, role in enumerate(roles)]
    encoder = chat_encoder()
    expected = byte_tokenizer(CHAT_TEMPLATE).apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    assert encoder.encode([encoder.render(messages)]) == [expected]


@pytest.mark.slow
def test_a_leading_space_survives_a_tokenizer_that_drops_it_at_the_start():
    tokenizer = transformers.AutoTokenizer.from_pretrained("google/flan-t5-small")
    prompt, reply = (tokenizer(text, add_special_tokens=False)["input_ids"] for text in ("The sky is", "blue"))
    assert Encoder(tokenizer, wrap_strings=False).decode(reply, after=prompt) == " blue"


@pytest.mark.parametrize(
    ("on_system", "expected"),
    [
        ("{{ raise_exception('No system role') }}", "user:Be brief.\n\nHi|"),
        ("", "user:Be brief.\n\nHi|"),
        ("rule:{{ m.content }}|", "rule:Be brief.|user:Hi|"),
    ],
)
def test_a_system_message_reaches_the_model_even_if_its_template_has_no_place_for_one(on_system, expected):
    template = "{% for m in messages %}{% if m.role == 'system' %}" + on_system
    template += "{% else %}{{ m.role }}:{{ m.content }}|{% endif %}{% endfor %}"
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    assert Encoder(byte_tokenizer(template), wrap_strings=False).render(messages).text == expected
