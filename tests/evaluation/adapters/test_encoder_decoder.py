import pytest
import torch
import transformers

import evaluation
from evaluation.errors import ModelError
from tests.support.tiny_models import byte_tokenizer

NAME = "google/flan-t5-small"
PROMPTS = ["Is the sky blue?", "Translate to German: The house is small, and its garden is large.", "2 + 2 ="]
PAIRS = [(prompt, ending) for prompt in PROMPTS for ending in (" yes", " no", " Das Haus ist klein")]


@pytest.fixture(scope="module", params=["fast", "plain"])
def model(request):
    loaded = evaluation.load_model(NAME, device="cpu", engine=request.param)
    assert loaded.setup.settings.engine == {"fast": "encoder-decoder", "plain": "plain"}[request.param]
    return loaded


@pytest.fixture(scope="module")
def reference():
    return transformers.AutoTokenizer.from_pretrained(NAME), transformers.AutoModelForSeq2SeqLM.from_pretrained(NAME)


def test_a_tiny_network_gives_the_same_results_in_batches_as_one_at_a_time(tmp_path):
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
    config = transformers.T5Config(vocab_size=260, decoder_start_token_id=0, **sizes)
    torch.manual_seed(0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    byte_tokenizer().save_pretrained(tmp_path)
    fast, plain = (evaluation.load_model(tmp_path, device="cpu", engine=engine) for engine in ("fast", "plain"))
    assert fast.setup.settings.engine == "encoder-decoder"
    expected = [result.logprob for result in plain.score(PAIRS)]
    assert [result.logprob for result in fast.score(PAIRS)] == pytest.approx(expected, abs=1e-3)
    assert [reply.raw_text for reply in fast.generate(PROMPTS, 6)] == [
        reply.raw_text for reply in plain.generate(PROMPTS, 6)
    ]


@pytest.mark.slow
@torch.inference_mode()
def test_padded_batches_score_as_the_networks_own_loss_does(model, reference):
    tokenizer, network = reference
    for (prompt, ending), result in zip(PAIRS, model.score(PAIRS), strict=True):
        labels = tokenizer(ending.strip(), add_special_tokens=False, return_tensors="pt")["input_ids"]
        loss = network(**tokenizer(prompt, return_tensors="pt"), labels=labels).loss.item()
        assert result.logprob / labels.numel() == pytest.approx(-loss, abs=1e-4)


@pytest.mark.slow
def test_greedy_text_is_identical(model, reference):
    tokenizer, network = reference
    expected = [network.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=20)[0] for prompt in PROMPTS]
    assert [reply.text for reply in model.generate(PROMPTS, 20)] == tokenizer.batch_decode(
        expected, skip_special_tokens=True
    )
    assert model.generate(PROMPTS[1:2], 20, stop=[" ist"])[0].text == "Das Haus"


@pytest.mark.slow
def test_a_reply_that_is_over_leaves_the_batch():
    model = evaluation.load_model(NAME, device="cpu")
    network, rows = model.engine.network, []
    network.lm_head.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0])))
    replies = model.generate(PROMPTS, 20)
    assert rows[0] == len(PROMPTS) > rows[-1]
    assert sum(rows) <= sum(reply.output_tokens + 1 for reply in replies)


@pytest.mark.slow
def test_the_output_does_not_take_room_from_the_prompt(model):
    [reply] = model.generate(["Translate to German: " + "The house is small. " * 101], max_tokens=12)
    assert reply.prompt_tokens + reply.output_tokens > 512
    with pytest.raises(ModelError, match="context window is 512"):
        model.generate(["word " * 600])
