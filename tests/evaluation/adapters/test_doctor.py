import pytest

from evaluation.adapters.local.device_check import examine
from evaluation.adapters.local.engine import attention
from evaluation.errors import ModelError
from tests.support.site import sextant


@pytest.mark.slow
def test_doctor_prints_agreement_and_speed():
    result = sextant("doctor", "--device", "cpu")
    assert result.returncode == 0, result.stderr
    assert all(
        text in result.stdout for text in ("Agrees   float32 against the plain path", "GFLOP/s", "tokens a second")
    )


@pytest.mark.slow
def test_doctor_fails_for_a_device_that_is_not_there():
    result = sextant("doctor", "--device", "cuda:99")
    assert (result.returncode, "torch finds no cuda:99 device" in result.stderr) == (1, True)


def test_a_device_that_computes_wrongly_is_caught(monkeypatch):
    honest = attention._attend
    monkeypatch.setattr(attention, "_attend", lambda *arguments: honest(*arguments) * 1.01)
    with pytest.raises(ModelError, match="cannot be trusted: float32 against the plain path differs"):
        examine("cpu").require_agreement()
