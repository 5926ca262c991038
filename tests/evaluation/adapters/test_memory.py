"""Sizing and placement for a GPU, and running out of memory, all played out on the CPU."""

from dataclasses import replace

import pytest
import torch
import transformers

import evaluation
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.local import devices
from evaluation.adapters.local.engine.budget import budget_within
from evaluation.errors import OutOfMemoryError
from tests.support.tiny_models import save_tiny_model

GB = 10**9
PAIRS = [(f"{number} is a number, and after it comes", f" {number + 1}") for number in range(30)]
ERRORS = [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory"), MemoryError()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """This network runs its own layers on the fast path too, so a hook on one of them is reached."""
    return save_tiny_model(tmp_path_factory.mktemp("granite"), "granite")


@pytest.fixture
def model(folder):
    return evaluation.load_model(folder, device="cpu")


def limit_memory(model, tokens, error=ERRORS[0]):
    """Fails in the last layer, so that the earlier ones have already written to the cache."""

    def allocate(_, inputs):
        if inputs[0].shape[1] > tokens:
            raise error

    model.network.model.layers[-1].input_layernorm.register_forward_pre_hook(allocate)


@pytest.mark.parametrize("error", ERRORS, ids=["cuda", "mps", "python"])
def test_the_budget_halves_until_scoring_fits_and_the_scores_stay(model, error):
    expected = [result.logprob for result in model.score(PAIRS)]
    limit_memory(model, 100, error)
    assert [result.logprob for result in model.score(PAIRS)] == pytest.approx(expected, abs=1e-4)
    assert model.engine.budget.pass_tokens == 64


def test_generation_goes_on_with_fewer_rows(model):
    prompts = [context for context, _ in PAIRS]
    expected = [reply.raw_text for reply in model.generate(prompts, 6)]
    limit_memory(model, 8)
    assert [reply.raw_text for reply in model.generate(prompts, 6)] == expected


def test_long_budgets_are_written_together_since_most_of_their_room_goes_unused(model):
    model.engine.budget = replace(model.engine.budget, cache_tokens=300)
    rows = []
    model.network.lm_head.register_forward_hook(lambda _, inputs, output: rows.append(output.shape[1]))
    model.generate(["One", "Two", "Six", "Ten"], 200, stop=list("aeiou"))
    assert max(rows) >= 4


@pytest.mark.parametrize("engine", ["fast", "plain"])
@pytest.mark.slow
def test_when_nothing_fits_the_error_says_what_to_try(folder, engine):
    model = evaluation.load_model(folder, device="cpu", engine=engine)
    limit_memory(model, 0)
    with pytest.raises(OutOfMemoryError, match="Try bfloat16"):
        model.score(PAIRS)


def test_another_error_is_not_mistaken_for_a_lack_of_memory(model):
    limit_memory(model, 0, RuntimeError("illegal instruction"))
    with pytest.raises(RuntimeError, match="illegal instruction"):
        model.score(PAIRS)


def test_the_budget_follows_free_memory():
    with torch.device("meta"):
        network = transformers.LlamaForCausalLM(transformers.LlamaConfig()).bfloat16()
    tight, roomy = budget_within(network, 2 * GB), budget_within(network, 60 * GB)
    cache_bytes_a_token = 2 * 32 * 4096 * 2
    assert 0.2 < roomy.cache_tokens * cache_bytes_a_token / (60 * GB) <= 0.4
    assert 0 < tight.cache_tokens * cache_bytes_a_token <= 0.4 * 2 * GB
    assert tight.pass_tokens < roomy.pass_tokens


@pytest.mark.parametrize(
    ("device", "weights", "expected"),
    [
        ("cuda", 15 * GB, {"device_map": {"": 1}}),
        ("cuda:0", 5 * GB, {"device_map": {"": 0}}),
        ("cuda", 20 * GB, {"device_map": "balanced", "max_memory": {0: 8.5 * GB, 1: 17 * GB}}),
        ("cuda:1", 20 * GB, None),
        ("cuda", 40 * GB, None),
    ],
)
def test_a_model_too_large_for_one_card_is_spread_unless_a_card_was_named(monkeypatch, device, weights, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: ((10 + 10 * card) * GB, 24 * GB))
    if expected:
        assert devices.placement(torch.device(device), weights) == expected
    else:
        with pytest.raises(OutOfMemoryError, match="has room for"):
            devices.placement(torch.device(device), weights)


def test_the_size_of_the_weights_is_known_before_they_load(model, folder):
    assert locate(folder).weight_bytes("bfloat16") == 2 * model.setup.model.parameters
