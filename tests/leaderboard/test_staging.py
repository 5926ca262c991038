"""Runs are written in short transactions, and nobody sees one before all of them are whole."""

import pytest
from django.core.management import call_command
from django.db import connection

from leaderboard.catalog.models import LanguageModel
from leaderboard.cli.preparation import prepare_database
from leaderboard.runs import prediction_rows, short_writes, staging, storage
from leaderboard.runs.models import ImportedPrompts, Prediction, Run
from tests.support.exchange import helm_files, lm_eval_files, written
from tests.support.scripted import FEW_QUESTIONS, scripted_run

TABLES = [Run.with_staged, Prediction.objects, ImportedPrompts.objects, LanguageModel.objects]


@pytest.fixture
def results(tmp_path):
    written(tmp_path / "a", helm_files())
    written(tmp_path / "b", lm_eval_files())
    return tmp_path


def counts():
    return [table.count() for table in TABLES]


@pytest.mark.django_db(transaction=True)
def test_each_write_is_a_small_transaction_and_nothing_shows_before_the_last(results, client, monkeypatch):
    def execute(statement, rows, execute=prediction_rows._execute):
        seen.append((len(rows), len(connection.atomic_blocks), [client.get(url).getvalue() for url in urls]))
        execute(statement, rows)

    prepare_database()
    urls, seen = ["/imported/", "/api/v1/runs/", "/api/v1/models/", "/metrics", "/imported/1/", "/api/v1/runs/1/"], []
    before = [client.get(url).getvalue() for url in urls]
    monkeypatch.setattr(short_writes, "ROWS_A_WRITE", 3)
    monkeypatch.setattr(prediction_rows, "_execute", execute)
    call_command("import_results", results)
    assert (len(seen) > 2, max(size for size, _, _ in seen), Run.objects.count()) == (True, 3, 2)
    assert all((depth, pages) == (1, before) for _, depth, pages in seen)


@pytest.mark.parametrize("is_killed", [False, True])
def test_an_interrupted_import_is_cleaned_up_and_can_be_repeated(site, results, monkeypatch, is_killed):
    def interrupt(batch):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(storage.Batch, "publish", interrupt)
        if is_killed:
            patch.setattr(staging, "_discard", lambda writer: None)
        with pytest.raises(KeyboardInterrupt):
            call_command("import_results", results)
    assert (Run.objects.count(), all(counts())) == (0, is_killed)
    prepare_database()
    assert not any(counts())
    call_command("import_results", results)
    assert Run.objects.count() == Run.with_staged.count() == 2


def test_a_living_writer_is_left_alone_and_two_of_one_record_store_it_once(site):
    record = scripted_run(suite=FEW_QUESTIONS)
    with storage.new_runs() as batch:
        batch.add(record)
        first = storage.store_record(record)
        assert Run.with_staged.count() == 2
        assert batch.publish() == [first]
    assert (list(Run.with_staged.all()), Prediction.objects.count()) == ([first], len(record.predictions))
