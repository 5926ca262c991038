import gzip
import json
import subprocess
import sys

import pytest

from evaluation import RunRecord
from evaluation.errors import RecordError
from tests.support.scripted import scripted_run


@pytest.fixture
def saved(tmp_path):
    return scripted_run().save(tmp_path / "run")


def test_a_record_comes_back_whole_whatever_the_model_wrote(tmp_path):
    run = scripted_run(skill=0.5, wrong=" \x00<b>\u2028\r\n北京")
    assert RunRecord.load(run.save(str(tmp_path / "new/folder"))) == run


def test_another_runs_record_is_never_overwritten(saved):
    before = RunRecord.load(saved)
    with pytest.raises(RecordError, match="already holds the record"):
        scripted_run("test/other").save(saved)
    assert RunRecord.load(before.save(saved)) == before


def test_saving_a_record_again_mends_its_damaged_copy(saved):
    record = RunRecord.load(saved)
    (saved / "predictions.jsonl.gz").write_bytes(b"")
    assert RunRecord.load(record.save(saved)) == record


def test_changed_predictions_are_noticed(saved):
    file = saved / "predictions.jsonl.gz"
    file.write_bytes(gzip.compress(gzip.decompress(file.read_bytes()).replace(b"-0.1", b"-0.2", 1)))
    with pytest.raises(RecordError, match="does not match the checksum"):
        RunRecord.load(saved)


def test_a_newer_format_is_refused_clearly(saved):
    (saved / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(RecordError, match=r"format version 99.*Upgrade"):
        RunRecord.load(saved)


@pytest.mark.parametrize("name", ["run.json", "predictions.jsonl.gz"])
@pytest.mark.parametrize("keep", [0, 200])
def test_a_file_that_was_cut_short_is_named(saved, name, keep):
    (saved / name).write_bytes((saved / name).read_bytes()[:keep])
    with pytest.raises(RecordError, match=name):
        RunRecord.load(saved)


def test_the_frame_has_a_row_for_each_prediction():
    run = scripted_run(skill=0.5)
    frame = run.to_frame()
    assert len(frame) == len(run.predictions)
    originals = frame[frame.perturbation.isna() & (frame.scenario == "lookup")]
    assert originals.accuracy.mean() == run.scores.scenarios["lookup"].metrics["accuracy"].value


def test_reading_records_needs_neither_torch_nor_django(saved):
    code = f"import sys, evaluation; evaluation.RunRecord.load({str(saved)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "django"} & set(modules)
