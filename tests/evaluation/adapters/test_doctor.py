from types import SimpleNamespace

import pytest

from evaluation.adapters.local import network_trials
from evaluation.adapters.local.device_check import examine
from evaluation.adapters.local.engine import attention
from evaluation.errors import ModelError
from leaderboard.cli import checkup
from tests.support.site import sextant


@pytest.mark.slow
def test_doctor_says_what_a_new_machine_can_do_and_what_it_would_download(tmp_path):
    result = sextant("doctor", "--device", "cpu", SEXTANT_HOME=str(tmp_path), SEXTANT_DATA_MIRROR="")
    assert result.returncode == 0, result.stdout
    said = "runs in float32", "GFLOP/s", "new tokens a second", "sextant fetch --suite core", "GB free", "Sandbox"
    assert [text for text in (*said, *network_trials.DESIGNS) if text not in result.stdout] == []


@pytest.mark.slow
def test_doctor_fails_for_a_device_that_is_not_there_and_still_reports_the_rest():
    result = sextant("doctor", "--device", "cuda:99")
    assert (result.returncode, "FAULT  Device" in result.stdout, "Disk" in result.stdout) == (1, True, True)
    assert "torch finds no cuda:99 device" in result.stdout


@pytest.mark.slow
def test_a_device_that_computes_wrongly_is_caught(monkeypatch):
    honest = attention._attend
    monkeypatch.setattr(attention, "_attend", lambda *arguments: honest(*arguments) * 1.01)
    monkeypatch.setattr(network_trials, "DESIGNS", {"Llama": network_trials.DESIGNS["Llama"]})
    report = examine("cpu", with_networks=True)
    with pytest.raises(ModelError, match="cannot be trusted: float32 against the plain path differs"):
        report.require_agreement()
    *_, speed = checkup.of_device(report)
    assert (speed.state, "missed the fast path" in speed.text) == ("fault", True)


def test_a_wrong_mirror_a_full_disk_and_a_cache_that_is_a_file_each_have_a_next_step(tmp_path, monkeypatch):
    def no_device(*_, **__):
        raise ModelError("There is no device.")

    (tmp_path / "file").touch()
    monkeypatch.setenv("SEXTANT_DATA_MIRROR", str(tmp_path))
    monkeypatch.setattr(checkup, "check_device", no_device)
    monkeypatch.setattr(checkup, "cache_folder", lambda: tmp_path / "file" / "hub")
    monkeypatch.setattr(checkup.shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**8))
    steps = " ".join(finding.next_step for finding in checkup.findings(None) if finding.state == "fault")
    assert all(name in steps for name in ("SEXTANT_DATA_MIRROR", "SEXTANT_HOME", "HF_HUB_CACHE", "--device"))
