"""These run wherever there is an NVIDIA GPU. They need no download."""

import pytest
import torch
import transformers

import evaluation
from evaluation.adapters.base import Request
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.confinement import sandbox_works
from evaluation.adapters.device_check import check_device
from evaluation.adapters.isolated.model import IsolatedModel
from evaluation.adapters.local import devices
from evaluation.adapters.local.classifier import TextClassifier
from evaluation.adapters.options import ModelSpec
from evaluation.prompts import Exchange, Prompt
from tests.support.reference import Reference
from tests.support.tiny_models import SIZES, byte_tokenizer, save_fp8_model, save_mxfp4_model, save_tiny_model

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]
STEM = "A stem that is a good deal longer than the window, and shared by all:"
PAIRS = [(f"{STEM} {number}", ending) for number in range(20) for ending in (" A", " or B")]


@pytest.mark.parametrize(("kind", "settings"), [("llama", {}), ("mistral", {"sliding_window": 16}), ("gemma2", {})])
def test_float32_on_cuda_agrees_with_the_cpu(tmp_path, kind, settings):
    folder = save_tiny_model(tmp_path / kind, kind, **settings)
    model, reference = evaluation.load_model(folder, dtype="float32"), Reference(folder, attn_implementation="eager")
    assert (model.setup.settings.device, model.setup.settings.engine) == ("cuda", "prefix-tree")
    assert reference.largest_difference(PAIRS, model.score(PAIRS)) < 1e-3
    prompts = [context for context, _ in PAIRS[:6:2]]
    assert [reply.raw_text for reply in model.generate(prompts, 20)] == [
        reference.greedy_text(prompt, 20) for prompt in prompts
    ]


def test_a_float32_checkpoint_stays_so_and_the_measurement_names_the_card(tiny_llama):
    setup = evaluation.load_model(tiny_llama, efficiency=True).setup
    assert setup.settings.dtype == "float32"
    assert setup.hardware.accelerator in setup.efficiency.conditions
    assert setup.efficiency.peak_memory_bytes > 0


def test_the_device_passes_its_check_from_inside_the_sandbox():
    report = check_device(None, sandbox=sandbox_works())
    assert report.device_class == "cuda"
    assert all(comparison.agrees for comparison in report.comparisons)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there are not two CUDA devices")
def test_a_model_spread_over_two_cards_agrees(tiny_llama, monkeypatch):
    halves = {"model.embed_tokens": 0, "model.rotary_emb": 0, "model.layers.0": 0}
    halves |= {"model.layers.1": 1, "model.norm": 1, "lm_head": 1}
    monkeypatch.setattr(devices, "placement", lambda *_: {"device_map": halves})
    model = evaluation.load_model(tiny_llama, dtype="float32")
    assert (len(devices.cuda_devices(model.network)), model.setup.settings.engine) == (2, "prefix-tree")
    assert Reference(tiny_llama).largest_difference(PAIRS, model.score(PAIRS)) < 1e-3


def test_prompts_that_share_only_their_first_token_are_answered_inside_the_sandbox(tiny_llama):
    requests = [Request(Prompt("", (), Exchange(question, "")), max_tokens=4) for question in ("Why?", "How so?")]
    with IsolatedModel(locate(tiny_llama), ModelSpec(tiny_llama), timeout=300, sandbox=sandbox_works()) as model:
        outputs = [turn.output for turn in model.respond(requests)]
    assert outputs == [Reference(tiny_llama).greedy_text(question, 4) for question in ("Why?", "How so?")]


def test_half_precision_attention_runs_without_cudnn(tiny_llama):
    model = evaluation.load_model(tiny_llama, dtype="float16")
    with torch.profiler.profile() as profile:
        model.score(PAIRS)
    attention = {event.name for event in profile.events() if "attention" in event.name}
    assert attention
    assert not any("cudnn" in name for name in attention)


@pytest.mark.parametrize("save", [save_fp8_model, save_mxfp4_model])
def test_quantised_weights_are_expanded_on_a_gpu_too(tmp_path, save):
    quantised, expanded = save(tmp_path)
    model = evaluation.load_model(quantised, dtype="float32")
    assert Reference(expanded).largest_difference(PAIRS, model.score(PAIRS)) < 1e-3


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there are not two CUDA devices")
def test_the_second_card_takes_the_model_and_the_classifier(tiny_llama, tmp_path):
    model = evaluation.load_model(tiny_llama, device="cuda:1", efficiency=True)
    assert devices.cuda_devices(model.network) == [torch.device("cuda:1")]
    transformers.LlamaForSequenceClassification(transformers.LlamaConfig(**SIZES)).save_pretrained(tmp_path)
    byte_tokenizer().save_pretrained(tmp_path)
    classifier = TextClassifier(locate(tmp_path), "cuda:1")
    classifier.logits([("Hello",)])
    assert classifier._network.device == torch.device("cuda:1")
