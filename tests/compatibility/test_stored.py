"""What each release stored still opens, whole."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

import evaluation
from tests.compatibility.record_release import MODEL, RELEASES, TOKEN_FILE
from tests.support.site import Site, sextant

pytestmark = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)


def lost(old, new, path=""):
    """The paths of all that `old` holds and `new` does not."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [lost_path for key in old for lost_path in lost(old[key], new.get(key, ...), f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [
            lost_path
            for place, pair in enumerate(zip(old, new, strict=True))
            for lost_path in lost(*pair, f"{path}/{place}")
        ]
    return [] if new == (pytest.approx(old, abs=1e-6) if isinstance(old, float) else old) else [path]


def row_counts(file):
    with closing(sqlite3.connect(file)) as database:
        tables = [name for [name] in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}


def test_its_record_keeps_every_field_and_can_be_rescored(release):
    record = evaluation.RunRecord.load(release / "record")
    lines = gzip.decompress((release / "record/predictions.jsonl.gz").read_bytes()).splitlines()
    assert lost(json.loads((release / "record/run.json").read_text()), record.header.model_dump(mode="json")) == []
    assert (
        lost(list(map(json.loads, lines)), [prediction.model_dump(mode="json") for prediction in record.predictions])
        == []
    )
    assert [prediction.turns for prediction in evaluation.rescore(record).predictions] == [
        prediction.turns for prediction in record.predictions
    ]


@pytest.mark.slow
def test_its_snapshot_verifies_and_restores(release, tmp_path):
    verified = sextant("snapshot", "verify", release / "snapshot.zip", "--rescore", SEXTANT_HOME=str(tmp_path))
    assert (verified.returncode, "Verified: " in verified.stdout) == (0, True), verified.stdout + verified.stderr
    restored = sextant("snapshot", "restore", release / "snapshot.zip", SEXTANT_HOME=str(tmp_path))
    assert restored.returncode == 0, restored.stderr
    assert row_counts(tmp_path / "sextant.sqlite3")["results_run"] == 2


@pytest.mark.slow
def test_its_database_is_migrated_and_answers_as_it_did(release, tmp_path):
    (file := tmp_path / "home/sextant.sqlite3").parent.mkdir()
    file.write_bytes(gzip.decompress((release / "database.sqlite3.gz").read_bytes()))
    before, answers = row_counts(file), json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    with Site(tmp_path, "--no-worker", SEXTANT_FIXTURES=str(tmp_path / "none"), SEXTANT_SNAPSHOT_HOURS="0") as site:
        # A release with another scoring opens the board's next version, which its bare address then leads to.
        pinned = {route: f"/api/v1/{route}" + "?version=1" * route.startswith("boards/") for route in answers}
        now = {route: json.loads(site.http.get(pinned[route]).text.replace(site.url, "")) for route in answers}
        assert lost(answers, now) == []
        assert site.http.get("/snapshots/1/archive.zip").content == (release / "snapshot.zip").read_bytes()
        for page, text in {"/boards/kept/": MODEL, "/moderation/": "A flag to keep.", "/imported/": "quiz"}.items():
            assert text in site.http.get(page).text, page
        query = "from leaderboard.moderation.models import Complaint; print(Complaint.objects.get().reason)"
        assert "A report to keep." in sextant("shell", "--command", query, **site.environment).stdout
        assert site.http.get("/boards/own/").status_code == 200
        token = {"Authorization": f"Bearer {(release / TOKEN_FILE).read_text().strip()}"}
        assert site.http.get("/api/v1/submissions/?mine=true", headers=token).json()["count"] == 1
    after = row_counts(file)
    # A worker's report lasts only while it runs.
    assert [name for name in before if after.get(name, 0) < before[name] and "workerreport" not in name] == []
