import pytest
import torch

from evaluation.adapters.local.devices import pick_device, room_for_weights
from evaluation.adapters.options import ModelSpec
from evaluation.errors import ModelError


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
