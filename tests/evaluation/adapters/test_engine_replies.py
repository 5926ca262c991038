"""Replies that are drafted, batched and moved between slots are those of the plain path, on every kind of network."""

import copy
from contextlib import ExitStack
from dataclasses import replace

import pytest
import torch
import transformers

from evaluation.adapters.local.engine import batched, decoding, direct, drafting, products, replies
from evaluation.adapters.local.engine.budget import Budget, budget_within
from evaluation.adapters.local.engine.fast import FastEngine
from evaluation.adapters.local.engine.kernels import has_cpu_kernels, use_cpu_kernels
from evaluation.adapters.local.engine.passes import Passes
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.selection import select_engine
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask
from tests.support.tiny_models import SIZES

on_x86 = pytest.mark.skipif(
    not has_cpu_kernels(torch.device("cpu"), torch.float32), reason="the CPU kernels are for x86 processors"
)
POSITIONS, WINDOW = 40, 12
STEM = [3, 9, 4, 4, 17, 8, 30, 2, 11, 6, 21, 5, 13, 7]
CHECK_PAIRS = [(STEM[:4], STEM[start : start + 6]) for start in (4, 6, 8)]
# The first reply ends on the network's last position, and the second prompt is a part of the first.
TASKS = [
    GenerateTask(prompt, max_tokens, lambda written, end=end: written[-1] == end and len(written) > 3)
    for prompt, max_tokens, end in [
        ([*STEM, *STEM], POSITIONS - 2 * len(STEM), None),
        (STEM, 9, 4),
        ([*STEM, 1, 2], 1, None),
        ([*STEM, 1, 2, 3], 5, None),
        ([5], 16, None),
        ([7, 7, 7], 4, 7),
    ]
]
YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0, "original_max_position_embeddings": 10}
LATENT = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 4, "qk_nope_head_dim": 8, "v_head_dim": 6}
MAMBA = {"mamba_d_state": 4, "mamba_n_heads": 8, "mamba_d_head": 8, "mamba_chunk_size": 8}
DELTA = {f"linear_{name}": 4 for name in ("key_head_dim", "value_head_dim", "num_key_heads", "num_value_heads")}
FAST = {
    "llama": {"attention_bias": True, "mlp_bias": True, "rope_parameters": YARN},
    "mistral": {"sliding_window": WINDOW},
    "qwen2": {"tie_word_embeddings": True},
    "qwen3": {"use_sliding_window": True, "sliding_window": WINDOW, "max_window_layers": 1},
    "gemma2": {"sliding_window": 3, "attn_logit_softcapping": 1.5, "attn_implementation": "eager"},
    "gpt2": {},
    "deepseek_v3": LATENT | {"num_key_value_heads": 4, "head_dim": 4, "first_k_dense_replace": 2},
}
BATCHED = {
    "mamba": {"state_size": 4},
    "mamba2": {"state_size": 4, "num_heads": 8, "n_groups": 1, "chunk_size": 8},
    "falcon_h1": MAMBA | {"mamba_d_ssm": 64},
    "qwen3_5_text": DELTA | {"layer_types": ["linear_attention", "full_attention"]},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "gpt_oss": {"sliding_window": WINDOW, "num_local_experts": 2, "num_experts_per_tok": 2},
    "bloom": {},
}


def tiny_network(kind, stored=torch.bfloat16):
    """Its norms and biases are random too, and its vocabulary is so small that replies repeat themselves."""
    fields = SIZES | {"vocab_size": 32, "max_position_embeddings": POSITIONS} | (FAST | BATCHED)[kind]
    config = transformers.AutoConfig.for_model(kind, **fields, bos_token_id=0, eos_token_id=1, pad_token_id=0)
    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for weights in network.parameters():
        weights.copy_((weights + 0.2 * torch.randn_like(weights) * (weights.dim() == 1)).to(stored))
    return network


def assert_same(written, expected):
    assert [reply.tokens for reply in written] == [reply.tokens for reply in expected]
    for reply, wanted in zip(written, expected, strict=True):
        assert reply.logprobs == pytest.approx(wanted.logprobs, abs=2e-4)


@pytest.fixture
def steps(monkeypatch):
    """The tokens and bands of each decoding step."""
    seen, forward = [], Passes.forward

    def noting(passes, attend, tokens, *arguments, **options):
        if isinstance(attend, decoding.Step):
            seen.append((len(tokens), *((band.askers.shape, band.keys) for band in attend._bands)))
        return forward(passes, attend, tokens, *arguments, **options)

    monkeypatch.setattr(Passes, "forward", noting)
    return seen


@pytest.mark.parametrize("kind", FAST | BATCHED)
def test_replies_are_those_of_the_untouched_network(kind):
    network = tiny_network(kind)
    if kind == "mistral":
        # This matrix alone must stay in float32.
        network.model.layers[0].self_attn.k_proj.weight[-1, -1] = 1 + 2**-20
    expected = PlainEngine(network).generate(TASKS)
    engine, _ = select_engine(network, CHECK_PAIRS, None)
    assert engine.name == ("prefix-tree" if kind in FAST else "batched")
    engine.budget = Budget(reply_rows=3, shared_keys=8, call_keys=8, step_tokens=100)
    assert_same(engine.generate(TASKS), expected)
    if kind in FAST:
        engine.budget = replace(engine.budget, static_shapes=True, reply_rows=4)
        assert_same(engine.generate(TASKS), expected)


@pytest.mark.parametrize(
    ("history", "least_chance", "draft"),
    [
        ("abcd", 0, ""),
        ("abcXbcYabc", 0, "XbcYab"),
        ("xababab", 0, "ababab"),
        ("abcda", 0.5, ""),
        ("abc" * 40, 0.5, "abcabc"),
    ],
)
def test_a_draft_follows_the_longest_match_for_as_long_as_it_is_likely(history, least_chance, draft):
    assert drafting.as_text(drafting.propose(history, 6, least_chance)) == draft


def test_a_reply_that_loops_takes_few_steps(steps):
    network = tiny_network("qwen2")
    for block in network.model.layers:
        block.self_attn.o_proj.weight.zero_()
    [written] = FastEngine(network, Budget()).generate([GenerateTask([5], 400, lambda _: False)])
    assert len(written.tokens) == 400
    assert len(steps) < 40


def test_a_finished_replys_slot_is_filled_at_once_and_the_long_reply_starts_first(steps):
    engine = FastEngine(tiny_network("qwen2"), Budget(reply_rows=2))
    engine.propose = lambda *_: []
    short = [GenerateTask([token], 16, lambda _: False) for token in range(8)]
    engine.generate([*short, GenerateTask([20], 128, lambda _: False)])
    assert [count for count, *_ in steps] == [2] * 128


def test_each_scenarios_examples_are_read_once_a_step_though_all_prompts_start_alike(steps):
    prompts = [[1, 2], [1, 3], *([1, first, *STEM, last] for first in (4, 5) for last in range(3))]
    FastEngine(tiny_network("qwen2"), Budget(shared_keys=16)).generate(
        [GenerateTask(prompt, 1, lambda _: False) for prompt in prompts]
    )
    assert steps == [(8, ((8, 1), 2), ((1, 3), 16), ((1, 3), 16))]


def test_with_a_gpus_budget_steps_have_few_shapes(steps):
    network = tiny_network("qwen2")
    tasks = [GenerateTask(STEM[:length], 3 * length, lambda _: False) for length in range(1, 14)]
    FastEngine(network, replace(budget_within(network, 10**9), step_tokens=1)).generate(tasks)
    assert [shape for _, (shape, _) in dict.fromkeys(steps)] == [(13, 1), (8, 1), (4, 1), (2, 1), (1, 1)]


@pytest.mark.parametrize("kind", ["llama", "lfm2"])
def test_writing_goes_on_with_fewer_rows_after_running_out_of_memory(kind):
    network = tiny_network(kind)
    expected = PlainEngine(network).generate(TASKS)
    engine, _ = select_engine(network, CHECK_PAIRS, None)

    def allocate(_, inputs):
        if inputs[0].shape[:-1].numel() > 2:
            raise MemoryError

    network.lm_head.register_forward_pre_hook(allocate)
    assert_same(engine.generate(TASKS), expected)
    assert engine.budget.logit_rows < Budget().logit_rows


FAULTS = {
    "a wrong draft is kept": ("qwen2", replies, "common_length", lambda first, second: min(len(first), len(second))),
    "padding is not masked": ("qwen2", decoding, "_mask", lambda *_: None),
    "a prefix is weighed wrongly": ("qwen2", torch.Tensor, "sigmoid_", lambda share: share.zero_()),
    "caches are joined wrongly": ("lfm2", batched, "_aligned", lambda old, length: old[:, :, [0] * length]),
    "the wrong numbers rotate together": pytest.param("qwen2", direct, "_paired", lambda heads: heads, marks=on_x86),
    "weights lose bits": pytest.param("qwen2", products, "lossless_scale", lambda _: 2.0**-18, marks=on_x86),
}


@pytest.mark.parametrize(("kind", "owner", "name", "faulty"), FAULTS.values(), ids=FAULTS)
def test_the_self_check_finds_a_fault_in_each_shortcut(monkeypatch, kind, owner, name, faulty):
    monkeypatch.setattr(owner, name, faulty)
    engine, note = select_engine(tiny_network(kind), CHECK_PAIRS, None)
    assert engine.name == "plain"
    assert "differed from the plain path" in note


@on_x86
@pytest.mark.parametrize("kind", ["qwen2", "gpt2"])
@pytest.mark.parametrize("stored", [torch.bfloat16, torch.float16, torch.float32])
def test_packing_keeps_every_weight_exactly(kind, stored):
    network = tiny_network(kind, stored)
    untouched, tasks = copy.deepcopy(network), [ScoreTask(STEM, STEM)]
    with ExitStack() as undo:
        use_cpu_kernels(network, undo)
        assert isinstance(network.lm_head, products.CompactLinear) == (stored != torch.float32)
        [scored], [expected] = PlainEngine(network).score(tasks), PlainEngine(untouched).score(tasks)
        assert scored.token_logprobs == pytest.approx(expected.token_logprobs, abs=1e-4)
    torch.testing.assert_close(network.state_dict(), untouched.state_dict(), rtol=0, atol=0)
    assert network.lm_head.weight is network.get_input_embeddings().weight


@on_x86
def test_a_matrix_with_one_weight_that_16_bits_would_change_stays_in_32():
    weight = torch.randn(5000, 8).bfloat16().float()
    layer = products.fast_linear(weight, None)
    assert isinstance(layer, products.CompactLinear)
    for copies in 1, products.many_rows.get():
        assert torch.equal(layer(torch.eye(8).repeat(copies, 1)), weight.T.repeat(copies, 1))
    for misfit in 1 + 2**-12, 2**-60, torch.inf, torch.nan:
        weight[-1, -1] = misfit
        assert products.lossless_scale(weight) is None
