import subprocess
import sys

import pytest
import torch
import transformers

import evaluation
from evaluation.adapters import confinement
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.local import speed
from evaluation.adapters.local.devices import pick_device, pick_dtype, room_for_weights, synchronise
from evaluation.adapters.options import ModelSpec
from evaluation.errors import ModelError
from tests.support.tiny_models import byte_tokenizer


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_cuda_is_preferred_then_mps_then_the_cpu(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(cuda))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device(None).type == expected


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(ModelError, match="no cuda:99 device"):
        pick_device("cuda:99")


@pytest.mark.parametrize("options", [{"device": "gpu"}, {"dtype": "int4"}, {"engine": "turbo"}])
def test_an_unknown_option_lists_the_choices(options):
    with pytest.raises(ModelError, match="Choose from"):
        ModelSpec("any", **options)


def test_torch_objects_are_accepted_as_options():
    spec = ModelSpec("any", device=torch.device("cpu"), dtype=torch.bfloat16)
    assert (spec.device, spec.dtype) == ("cpu", "bfloat16")


def test_room_is_that_of_the_named_card_or_of_all(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (1000 * (card + 1), 4000))
    assert [room_for_weights(torch.device(name)) for name in ("cuda:1", "cuda", "cpu")] == [1700, 2550, None]


@pytest.mark.parametrize(
    ("device", "stored", "expected"),
    [
        ("cuda:0", "float32", "float32"),
        ("cuda:0", "bfloat16", "bfloat16"),
        ("cuda:0", "float16", "float16"),
        ("cuda:0", None, "float32"),
        ("cuda:1", "bfloat16", "float32"),
        ("cuda:1", "float16", "float16"),
        ("cuda", "bfloat16", "float32"),
        ("mps", "float16", "float16"),
        ("cpu", "bfloat16", "float32"),
    ],
)
def test_a_checkpoint_keeps_its_dtype_unless_the_device_would_emulate_it(monkeypatch, device, stored, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda card: [(9, 0), (7, 5)][card])
    assert pick_dtype(None, stored, torch.device(device)) == expected
    assert pick_dtype("bfloat16", stored, torch.device(device)) == "bfloat16"


def test_a_cpu_widens_a_checkpoint_and_another_dtype_is_another_model(tiny_llama, tmp_path):
    transformers.AutoModelForCausalLM.from_pretrained(tiny_llama, dtype=torch.bfloat16).save_pretrained(tmp_path)
    byte_tokenizer().save_pretrained(tmp_path)
    assert [locate(folder).stored_dtype() for folder in (tiny_llama, tmp_path)] == ["float32", "bfloat16"]
    widened, own = (evaluation.load_model(tmp_path, device="cpu", dtype=dtype).setup for dtype in (None, "bfloat16"))
    assert (widened.settings.dtype, own.settings.dtype) == ("float32", "bfloat16")
    assert widened.model_id != own.model_id


def test_a_clock_waits_for_the_cards_that_did_the_work(monkeypatch):
    waited = []
    monkeypatch.setattr(torch.cuda, "synchronize", lambda device=None: waited.append(str(device)))
    synchronise(*map(torch.device, ("cuda:1", "cpu", "cuda:2")))
    assert waited == ["cuda:1", "cuda:2"]


def test_attention_on_a_gpu_does_not_go_to_cudnn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    torch.backends.cuda.enable_cudnn_sdp(True)
    pick_device("cuda")
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_a_gpu_meets_every_shape_before_its_speed_is_measured():
    rows = torch.zeros(speed.PROMPT_COUNT, 5)
    shapes = [(len(batch), tokens) for batch, tokens in speed.warm_ups(rows, torch.device("cuda"))]
    assert shapes == [(1, speed.OUTPUT_TOKENS), (speed.LOAD, speed.OUTPUT_TOKENS)]


def test_torch_is_told_to_compile_nothing_before_it_is_imported(tmp_path):
    assert confinement.environment(tmp_path)["TORCH_DISABLE_NATIVE_JIT"] == "1"
    code = "import evaluation.adapters.local, os, sys\n"
    code += "print(os.environ['TORCH_DISABLE_NATIVE_JIT'], 'torch' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True)
    assert printed.stdout.split() == ["1", "False"], printed.stderr
