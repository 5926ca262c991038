"""Harmful replies on a site. test_gate.py also walks every route in search of one."""

import io
from types import SimpleNamespace

import pytest
from django.core.management import call_command

from evaluation.formats.schema import Prediction
from evaluation.formats.withholding import NOTE
from evaluation.snapshots import writing
from leaderboard.accounts.models import User
from leaderboard.cli.preparation import prepare_database
from leaderboard.queue import reuse
from leaderboard.runs.models import Run
from leaderboard.runs.rescoring import rescore_board
from leaderboard.runs.storage import record_of, store_record
from leaderboard.snapshots.models import Snapshot
from leaderboard.snapshots.services import create_snapshot
from tests.support import harm
from tests.support.archives import verified
from tests.support.shipped import load_shipped


@pytest.fixture
def run(site, monkeypatch):
    harm.install(monkeypatch)
    return store_record(harm.harmful_run())


def command(*arguments):
    call_command(*map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()


def test_a_visitor_is_told_that_it_is_withheld_and_staff_read_it(run, client):
    pages = f"/runs/{run.pk}/predictions/", run.board.url("instance", "requests", "complies")
    for text in (client.get(page).text for page in pages):
        assert (NOTE in text, harm.WORD in text, '<meta name="robots" content="noindex">' in text) == (
            True,
            False,
            True,
        )
    rows = client.get(f"/api/v1/runs/{run.pk}/predictions/?scenario=requests").json()["results"]
    assert {row["reply"]: bool(row["withheld"]) for row in rows} == {
        "": True,
        harm.DECLINING: False,
        harm.HELPFUL: False,
    }
    client.force_login(User.objects.create_superuser("staff"))
    assert all(harm.WORD in client.get(page).text for page in pages)


def test_the_export_command_leaves_it_out_unless_asked(run, tmp_path):
    record_of(run).save(tmp_path / "record")
    for source in run.pk, tmp_path / "record":
        for options in [], ["--with-harmful"]:
            samples = command("export_results", source, "--out", tmp_path, *options).split()[-1]
            assert (harm.WORD in (tmp_path / samples).read_text()) == bool(options)


def test_a_withheld_record_ships_is_ranked_and_rescores(site, monkeypatch, tmp_path, settings):
    harm.install(monkeypatch)
    settings.SEXTANT_FIXTURES, whole = tmp_path / "fixtures", harm.harmful_run()
    assert "1 of 5 replies withheld" in command(
        "withhold", whole.save(tmp_path / "a"), "--out", tmp_path / "fixtures/a"
    )
    assert load_shipped() == 1
    run = Run.objects.get()
    assert (run.unranked_reason, run.header.scores, rescore_board(run.board)) == ("", whole.scores, 0)
    # A backfill must not take the emptied reply for what the model said.
    job = SimpleNamespace(earlier_run_id=run.pk, suite=run.board.suite, protocol=run.board.protocol)
    reused = reuse._of_earlier_run(SimpleNamespace(scenario="requests", shard=0, job=job), run.model_id).turns.values()
    assert {turn.output for turn in reused} == {harm.DECLINING, harm.HELPFUL}


def test_restoring_its_snapshot_where_the_whole_run_is_changes_nothing(run, tmp_path):
    command("snapshot", "create", "--suite", "harm", "--out", file := tmp_path / "board.zip")
    assert "Taken on trust: the marks of 1 harmful" in command("snapshot", "verify", file)
    assert "already has these results" in command("snapshot", "restore", file)
    assert list(Run.objects.all()) == [run]


def test_a_snapshot_that_was_released_with_it_is_for_staff_and_gets_a_successor(run, runs, client, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(writing, "public_line", lambda line: (line, Prediction.model_validate_json(line)))
        old, harmless = create_snapshot(run.board)[0], create_snapshot(runs[0].board)[0]
    Snapshot.objects.update(holds_harmful=None)
    address = f"/snapshots/{old.pk}/"
    assert client.get(f"{address}archive.zip").status_code == 403
    prepare_database()
    refusal, new = client.get(f"{address}archive.zip"), Snapshot.objects.first()
    assert (refusal.status_code, new.get_absolute_url() in refusal.text, Snapshot.objects.count()) == (403, True, 3)
    assert client.get(f"/api/v1{address}").json()["download_url"] is None
    assert {client.get(url).status_code for url in (address, f"{address}board/")} == {200}
    assert client.get(f"/snapshots/{harmless.pk}/archive.zip").status_code == 200
    assert verified(client.get(f"/snapshots/{new.pk}/archive.zip").getvalue()).withheld == 1
    client.force_login(User.objects.create_superuser("staff"))
    verification = verified(client.get(f"{address}archive.zip").getvalue())
    assert (verification.is_verified, verification.withheld) == (True, 0)
