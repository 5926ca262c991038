from types import SimpleNamespace

import pytest
import torch

import evaluation
from evaluation.adapters.local import speed
from evaluation.adapters.local.engine.fast import FastEngine
from evaluation.adapters.speed_workload import LOAD, OUTPUT_TOKENS


def test_the_probe_is_stored_with_its_hardware_and_prices_what_it_measured(tiny_llama):
    model = evaluation.load_model(tiny_llama, device="cpu", efficiency=True, price_per_hour=3.6)
    header = evaluation.evaluate(model, scenario="brackets", limit=1).header
    measured = header.efficiency
    assert header.hardware.cpu in measured.conditions
    assert min(measured.seconds_to_first_token, measured.tokens_per_second, measured.peak_memory_bytes) > 0
    assert measured.cost_per_thousand_instances == pytest.approx(OUTPUT_TOKENS / measured.tokens_per_second_under_load)
    assert measured.joules_per_token is None


def test_the_probe_takes_no_shortcut_and_ignores_end_tokens(tiny_llama, monkeypatch):
    model = evaluation.load_model(tiny_llama, device="cpu", engine="plain")
    model.network.generation_config.eos_token_id = list(range(260))
    monkeypatch.delattr(FastEngine, "generate")
    seen = []
    model.network.get_input_embeddings().register_forward_hook(lambda _, inputs, __: seen.append(inputs[0].shape))
    speed.measure_network(model.network, [[5] * 40] * speed.PROMPT_COUNT, model.setup.hardware, "float32", None)
    assert seen[-OUTPUT_TOKENS:] == [(LOAD, 40)] + [(LOAD, 1)] * (OUTPUT_TOKENS - 1)


def test_another_dtype_is_other_conditions(tiny_llama):
    one, other = (evaluation.load_model(tiny_llama, dtype=dtype, efficiency=True) for dtype in ("float32", "bfloat16"))
    assert one.setup.efficiency.conditions != other.setup.efficiency.conditions


def test_energy_is_read_by_uuid_and_is_unknown_where_nvml_has_none(monkeypatch):
    counters = {"GPU-a": 1500, "GPU-b": 500}

    def energy(handle):
        if handle not in counters:
            raise speed.pynvml.NVMLError(speed.pynvml.NVML_ERROR_NOT_SUPPORTED)
        return counters[handle]

    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda gpu: SimpleNamespace(uuid=gpu))
    monkeypatch.setattr(speed.pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(speed.pynvml, "nvmlDeviceGetHandleByUUID", lambda name: name)
    monkeypatch.setattr(speed.pynvml, "nvmlDeviceGetTotalEnergyConsumption", energy)
    assert (speed.millijoules(["a", "b"]), speed.millijoules(["c"])) == (2000, None)
