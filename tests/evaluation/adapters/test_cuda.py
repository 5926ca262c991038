"""These run wherever there is an NVIDIA GPU. They need no download."""

import pytest
import torch

import evaluation
from evaluation.adapters.isolated.confinement import sandbox_works
from evaluation.adapters.isolated.device_check import check_device
from evaluation.adapters.local import devices
from tests.support.reference import Reference
from tests.support.tiny_models import save_tiny_model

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
        reference.greedy_text(one, 20) for one in prompts
    ]


def test_the_default_is_half_precision_and_the_probe_names_the_card(tiny_llama):
    setup = evaluation.load_model(tiny_llama, efficiency=True).setup
    assert setup.settings.dtype == ("bfloat16" if torch.cuda.is_bf16_supported() else "float32")
    assert setup.hardware.accelerator in setup.efficiency.conditions
    assert setup.efficiency.peak_memory_bytes > 0


def test_the_device_passes_its_check_from_inside_the_sandbox():
    report = check_device(None, sandbox=sandbox_works())
    assert report.device_class == "cuda"
    assert all(one.agrees for one in report.comparisons)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there are not two CUDA devices")
def test_a_model_spread_over_two_cards_agrees(tiny_llama, monkeypatch):
    halves = {"model.embed_tokens": 0, "model.rotary_emb": 0, "model.layers.0": 0}
    halves |= {"model.layers.1": 1, "model.norm": 1, "lm_head": 1}
    monkeypatch.setattr(devices, "placement", lambda *_: {"device_map": halves})
    model = evaluation.load_model(tiny_llama, dtype="float32")
    assert (len(devices.cuda_devices(model.network)), model.setup.settings.engine) == (2, "prefix-tree")
    assert Reference(tiny_llama).largest_difference(PAIRS, model.score(PAIRS)) < 1e-3
