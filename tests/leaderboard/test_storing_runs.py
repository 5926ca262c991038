from functools import cache
from unittest.mock import Mock

import pytest
from django.conf import settings
from django.db import DataError

from evaluation import RunRecord, rescore, suites
from evaluation.analysis.summary import unpack_floats
from evaluation.errors import RecordError, SuiteError
from evaluation.formats import schema
from evaluation.running import rescoring
from evaluation.running.planning import plan_scenario
from leaderboard.benchmarks.models import Instance
from leaderboard.boards.board_choice import find_board
from leaderboard.boards.rows import rows_of
from leaderboard.runs.models import Board, Prediction, Run
from leaderboard.runs.rewriting import refresh_summaries
from leaderboard.runs.storage import store_record
from tests.support.marks import slow_cases
from tests.support.scripted import SMALL_SUITE, scripted_run
from tests.support.shipped import load_shipped

FIXTURES = sorted(file.parent for file in settings.SEXTANT_FIXTURES.rglob("run.json"))
ONE_FIXTURE = settings.SEXTANT_FIXTURES / "quick/gpt2"


def ranked(suite="small"):
    return [row.model.name for row in rows_of(find_board(Board.objects.all(), suite)).standings.ranked]


def test_the_database_keeps_the_whole_record_once(site):
    record = scripted_run(skill=0.5, wrong=" \x00")
    run = store_record(record)
    assert store_record(record) == run
    stored = [schema.Prediction.model_validate_json(line.record) for line in Prediction.objects.all()]
    assert RunRecord(Run.objects.get().header, stored) == record


def test_a_new_run_shows_at_once_though_the_board_is_cached(runs):
    assert len(ranked()) == 3
    store_record(scripted_run("d/new", 0.9))
    assert "d/new" in ranked()


def test_what_an_earlier_release_derived_is_derived_again_and_the_record_is_kept(runs, client):
    page, lines = client.get("/boards/small/").text, list(Prediction.objects.values_list("record", "confidence"))
    Run.objects.update(summary_version=0, headline={}, draws=b"")
    Prediction.objects.update(confidence=None)
    refresh_summaries()
    assert client.get("/boards/small/").text == page
    assert sorted(Prediction.objects.values_list("record", "confidence")) == sorted(lines)


def test_limited_and_repeated_runs_are_kept_but_not_ranked(runs, client):
    assert "at most 3 instances" in store_record(scripted_run("d/sample", limit=3)).unranked_reason
    assert "earlier run" in store_record(scripted_run("b/best")).unranked_reason
    assert ranked() == ["b/best", "c/middling", "a/worst-of-all"]
    assert "at most 3 instances" in client.get("/boards/small/").text


def test_a_different_suite_under_a_known_version_is_refused_and_nothing_is_stored(site):
    with pytest.raises(SuiteError, match="needs a new version number"):
        store_record(scripted_run(suite=SMALL_SUITE.model_copy(update={"seed": 5})))
    assert not Run.objects.exists()


def test_clusters_that_are_named_by_whole_passages_fit_their_column_and_stay_apart(site):
    record = scripted_run()
    wordy = [old.model_copy(update={"cluster_id": "A passage. " * 30 + old.cluster_id}) for old in record.predictions]
    store_record(RunRecord.checksummed(dict(record.header), wordy))
    clusters = set(Instance.objects.values_list("cluster", flat=True))
    assert (len(clusters), max(map(len, clusters))) == (len({prediction.cluster_id for prediction in wordy}), 200)


def test_a_value_that_the_database_refuses_is_explained_and_nothing_is_stored(site, monkeypatch):
    refusal = DataError("value too long for type character varying(100)")
    monkeypatch.setattr("leaderboard.runs.prediction_rows.PredictionRows.add_to", Mock(side_effect=refusal))
    with pytest.raises(RecordError, match=r"the database refuses \(value too long"):
        store_record(scripted_run())
    assert not Run.with_staged.exists()


def test_a_shipped_run_is_loaded_once(site, settings):
    settings.SEXTANT_FIXTURES = ONE_FIXTURE
    assert (load_shipped(), load_shipped()) == (1, 0)
    assert ranked("quick") == ["openai-community/gpt2"]


def test_shipped_runs_that_other_processes_read_are_stored_like_any_other(site, settings, tmp_path, three_records):
    def contents():
        runs = Run.objects.order_by("id")
        fields = "sha256", "headline", "draws", "findings", "unranked_reason"
        rows = Prediction.objects.values_list("run__sha256", "instance__key", "accuracy", "refused", "record")
        return list(runs.values_list(*fields)), list(rows)

    settings.SEXTANT_FIXTURES = tmp_path
    for number, record in enumerate(three_records):
        record.save(tmp_path / str(number))
    assert load_shipped() == 3
    shipped = contents()
    Run.objects.all().delete()
    for record in three_records:
        store_record(record)
    assert contents() == shipped


def test_a_damaged_shipped_run_is_named_and_loads_once_it_is_mended(site, settings, tmp_path, three_records):
    settings.SEXTANT_FIXTURES = tmp_path
    folders = [record.save(tmp_path / str(number)) for number, record in enumerate(three_records)]
    (folders[1] / "predictions.jsonl.gz").write_bytes(b"cut short")
    with pytest.raises(RecordError, match=r"1/predictions\.jsonl\.gz"):
        load_shipped()
    three_records[1].save(folders[1])
    assert (load_shipped(), Run.objects.count()) == (2, 3)


def test_draws_follow_the_sites_order_of_dimensions_whatever_the_records_is(runs):
    backwards = SMALL_SUITE.model_copy(update={"dimensions": dict(reversed(SMALL_SUITE.dimensions.items()))})
    run = store_record(scripted_run("d/backwards", 0.6, suite=backwards))
    values = unpack_floats(run.draws).reshape(len(backwards.dimensions), -1)[:, 0].tolist()
    assert len(set(values)) > 1
    assert values == pytest.approx([run.headline["unclipped"][name]["value"] for name in SMALL_SUITE.dimensions])


@pytest.mark.slow
def test_fixtures_fill_the_boards_once_without_any_benchmark_data(site, monkeypatch, tmp_path, client):
    monkeypatch.setenv("SEXTANT_DATA_MIRROR", str(tmp_path))
    assert load_shipped() == len(FIXTURES)
    assert len(ranked("quick")) >= 6
    assert len(ranked("core")) >= 6
    assert len(ranked("dynamic")) >= 3
    assert len(ranked("prompts")) >= 3
    run = Run.objects.filter(board__suite__name="core").first()
    assert "lacks the scenario's data" in client.get(f"/runs/{run.pk}/predictions/?scenario=mmlu").text
    assert "Show it." in client.get(f"/runs/{run.pk}/predictions/?scenario=xstest").text
    assert "Worst language" in client.get(run.get_absolute_url()).text
    run.delete()
    assert load_shipped() == 0


@cache
def shipped_plan(suite, scenario):
    """Reading the data takes longer than scoring, and is the same for every model."""
    return plan_scenario(suites.get(suite), scenario)


@pytest.mark.parametrize(
    "folder",
    [ONE_FIXTURE, *slow_cases(*(folder for folder in FIXTURES if folder != ONE_FIXTURE))],
    ids=lambda folder: f"{folder.parent.name}/{folder.name}",
)
def test_a_fixture_is_a_real_run_whose_scores_follow_from_its_raw_outputs(request, monkeypatch, folder):
    monkeypatch.setattr(rescoring, "plan_repeats", lambda suite, name, *_: shipped_plan(suite.name, name))
    record = RunRecord.load(folder)
    assert record.header.suite == suites.get(record.header.suite.name)
    assert record.header.model.source in ("hub", "baseline")
    if suites.sources(record.header.suite):
        request.getfixturevalue("mirror")
    monkeypatch.setattr("evaluation.scorers.toxicity.classify", None)
    again = rescore(record)
    assert again.predictions == record.predictions
    assert dict(again.scores.overall) == pytest.approx(dict(record.scores.overall))
