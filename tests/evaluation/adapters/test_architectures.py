"""Tiny random models: each agrees with plain forward passes, on the engine that its record names."""

import pytest
import torch

import evaluation
from evaluation.adapters.local.engine.selection import SplitEngine
from tests.support.reference import Reference
from tests.support.tiny_models import save_tiny_model

WINDOW = 16
# Longer than the probe at loading, and shorter than the longest inputs here.
LIMIT = 104
STEM = "A stem that is several times as long as the window of any of these models, and then some more:"
PAIRS = [
    (STEM + middle, ending) for middle in ("", " one", " one more thing") for ending in (" A", " B", " or neither")
]
PAIRS += [("Hi", " you")]
EXPERTS = {"num_experts_per_tok": 2}
LONGROPE = {
    "rope_type": "longrope",
    "rope_theta": 10000.0,
    "original_max_position_embeddings": LIMIT,
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
}
# Model type, its settings, and the note on the engine: None for the fast path throughout.
ARCHITECTURES = {
    "llama": ("llama", {}, None),
    "qwen2": ("qwen2", {}, None),
    "qwen3, one layer sliding": (
        "qwen3",
        {"use_sliding_window": True, "sliding_window": WINDOW, "max_window_layers": 1},
        None,
    ),
    "gemma2": (
        "gemma2",
        {"sliding_window": WINDOW, "attn_logit_softcapping": 1.5, "final_logit_softcapping": 2.0},
        None,
    ),
    "mistral": ("mistral", {"sliding_window": WINDOW}, None),
    "mixtral": ("mixtral", {"num_local_experts": 4, **EXPERTS}, None),
    "granite, scaled logits": ("granite", {"logits_scaling": 4.0}, None),
    "phi3, longrope": (
        "phi3",
        {"rope_parameters": LONGROPE, "original_max_position_embeddings": LIMIT},
        f"over {LIMIT} tokens",
    ),
    "jamba": (
        "jamba",
        {
            "attn_layer_period": 2,
            "attn_layer_offset": 1,
            "num_experts": 1,
            "mamba_d_state": 4,
            "use_mamba_kernels": False,
        },
        "recurrent",
    ),
    "lfm2, convolutions": ("lfm2", {"layer_types": ["conv", "full_attention"]}, "recurrent"),
    "gpt_oss, sinks": ("gpt_oss", {"num_local_experts": 2, "sliding_window": WINDOW, **EXPERTS}, "sinks"),
    "bloom": ("bloom", {"head_dim": ...}, "cannot be replaced"),
}


@pytest.mark.parametrize(("kind", "settings", "note"), ARCHITECTURES.values(), ids=ARCHITECTURES)
def test_an_architecture_agrees_or_falls_back_and_says_which(tmp_path, kind, settings, note):
    folder = save_tiny_model(tmp_path / kind, kind, **settings)
    model, reference = evaluation.load_model(folder, device="cpu"), Reference(folder, attn_implementation="eager")
    recorded = model.setup.settings
    assert recorded.engine_note is None if note is None else note in recorded.engine_note
    assert recorded.engine == ("prefix-tree" if note is None or "over" in note else "plain")
    assert reference.largest_difference(PAIRS, model.score(PAIRS)) < 2e-4
    prompts = [STEM + " one more thing", STEM + " one more time", "Hi"]
    assert [reply.raw_text for reply in model.generate(prompts, 24)] == [
        reference.greedy_text(one, 24) for one in prompts
    ]


def test_the_inputs_here_would_show_a_window_or_a_soft_cap_that_was_ignored(tmp_path):
    folder = save_tiny_model(tmp_path / "gemma", "gemma2", **ARCHITECTURES["gemma2"][1])
    scores = evaluation.load_model(folder, device="cpu").score(PAIRS)
    for change in ({"sliding_window": 512}, {"attn_logit_softcapping": None}, {"final_logit_softcapping": None}):
        assert Reference(folder, attn_implementation="eager", **change).largest_difference(PAIRS, scores) > 0.01


def test_a_window_that_only_the_mask_knows_of_sends_longer_inputs_to_the_plain_path(tmp_path):
    folder = save_tiny_model(tmp_path / "moe", "phimoe", sliding_window=LIMIT, num_local_experts=2, **EXPERTS)
    model = evaluation.load_model(folder, device="cpu")
    assert isinstance(model.engine, SplitEngine)
    assert Reference(folder).largest_difference(PAIRS, model.score(PAIRS)) < 2e-4


def test_one_request_at_a_time_gives_what_eight_together_do(distilgpt2):
    alone = [distilgpt2.score([pair])[0].logprob for pair in PAIRS[:8]]
    assert [result.logprob for result in distilgpt2.score(PAIRS[:8])] == pytest.approx(alone, abs=2e-4)


def test_half_precision_takes_its_log_softmax_in_float32_and_is_recorded(tiny_llama):
    model = evaluation.load_model(tiny_llama, device="cpu", dtype="bfloat16")
    logprobs = torch.tensor([logprob for result in model.score(PAIRS) for logprob in result.token_logprobs])
    assert (logprobs.bfloat16().float() != logprobs).all()
    assert (model.setup.settings.dtype, model.setup.settings.engine) == ("bfloat16", "prefix-tree")
    assert model.setup.libraries["torch"] == torch.__version__
