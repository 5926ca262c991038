import json
import signal
import subprocess

import pytest

from evaluation import RunRecord, evaluate
from evaluation.running.journal import Journal
from evaluation.running.planning import plan
from tests.support.items import request_for
from tests.support.programs import wait_for
from tests.support.scripted import SMALL_SUITE, ScriptedModel
from tests.support.site import SEXTANT, sextant


def interrupt(folder):
    """Stops a run after two shards, and returns what it had asked."""

    def stop(done, total):
        if done > sum(len(shard) for shard in plan(SMALL_SUITE)[:1]):
            raise KeyboardInterrupt

    model = ScriptedModel(SMALL_SUITE)
    with pytest.raises(KeyboardInterrupt):
        evaluate(model, SMALL_SUITE, out=folder, progress=stop)
    return model.asked


def test_a_run_goes_on_where_it_stopped_and_leaves_only_its_record(tmp_path):
    before, resumed, fresh = interrupt(tmp_path), ScriptedModel(SMALL_SUITE), ScriptedModel(SMALL_SUITE)
    assert evaluate(resumed, SMALL_SUITE, out=tmp_path).predictions == evaluate(fresh, SMALL_SUITE).predictions
    assert before + resumed.asked == fresh.asked
    assert {file.name for file in tmp_path.iterdir()} == {"run.json", "predictions.jsonl.gz"}


def test_a_line_cut_short_by_a_kill_costs_only_that_result(tmp_path):
    before = interrupt(tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-30])
    resumed = ScriptedModel(SMALL_SUITE)
    evaluate(resumed, SMALL_SUITE, out=tmp_path)
    assert set(before) & set(resumed.asked) == {before[-1]}


def test_another_revisions_results_are_not_taken(tmp_path):
    before, other = interrupt(tmp_path), ScriptedModel(SMALL_SUITE, revision="b" * 40)
    evaluate(other, SMALL_SUITE, out=tmp_path)
    assert set(before) < set(other.asked)


def test_identical_requests_run_once():
    model = ScriptedModel(SMALL_SUITE)
    one, two = (request_for(item) for item in plan(SMALL_SUITE)[0][:2])
    journal = Journal(model)
    turns = journal.respond([one, two, one]) + journal.respond([two])
    assert (model.asked, turns[2:]) == ([one, two], turns[:2])


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_the_same_command_goes_on_after_a_signal(tiny_llama, tmp_path, monkeypatch, number):
    monkeypatch.setenv("SEXTANT_HOME", str(tmp_path))
    # Without --out, progress is kept in the home folder.
    out = ["--out", str(tmp_path / "run")] if number == signal.SIGKILL else []
    arguments = ["evaluate", str(tiny_llama), "--limit", "30", "--json", *out]
    with subprocess.Popen([SEXTANT, *arguments], stderr=subprocess.PIPE, text=True) as first:
        wait_for(lambda: any(file.stat().st_size for file in tmp_path.rglob("unfinished-*")))
        first.send_signal(number)
        assert out or "run the same command to go on" in first.stderr.read()
    second = sextant(*arguments)
    assert "Going on from an interrupted run" in second.stderr
    assert json.loads(second.stdout)["scenarios"]["grammar"]["instances"] == 30
    assert not list(tmp_path.rglob("unfinished-*"))
    assert not out or RunRecord.load(tmp_path / "run").scores.overall
