"""Restoring and verifying an archive with `sextant snapshot`."""

import hashlib
import json
import re
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from evaluation.errors import EvaluationError
from evaluation.snapshots.layout import SnapshotError
from leaderboard.accounts.models import User
from leaderboard.boards.rows import held
from leaderboard.moderation.services import moderate
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.models import Snapshot
from tests.support import archives
from tests.support.archives import edit_json, resealed, unzipped
from tests.support.site import sextant
from tests.support.snapshots import command, content_of


def test_restoring_on_an_empty_site_gives_the_same_board_and_the_same_bytes(db, records, client, tmp_path):
    def board_rows():
        held.clear()
        return client.get("/api/v1/boards/small/?format=csv").text

    with transaction.atomic():
        runs = [store_record(record) for record in records[2::-1]]
        moderate(User.objects.create_user("moderator"), runs[0], "flag", "A doubt.")
        command("create", "--suite", "small", "--out", file := tmp_path / "board.zip")
        before = board_rows()
        transaction.set_rollback(True)
    files = unzipped(file.read_bytes())
    edit_json(files, f"runs/{runs[0].model_id}/run.json", lambda header: header["scores"]["overall"].update(value=1))
    (tmp_path / "forged.zip").write_bytes(resealed(files))
    with pytest.raises(SnapshotError, match=r"scores\.overall\.value is 1"):
        command("restore", tmp_path / "forged.zip")
    assert not Run.objects.exists()
    assert hashlib.sha256(file.read_bytes()).hexdigest() in command("restore", file)
    assert "already has" in command("restore", file)
    assert board_rows() == before
    store_record(records[3])
    with pytest.raises(SnapshotError, match="runs that the snapshot lacks"):
        command("restore", file)
    command("create")
    assert re.search(r"d/late \S+ +joined +- +rank \d", command("diff", file, Snapshot.objects.first().pk))


def test_the_commands_name_what_is_wrong(site, tmp_path):
    for arguments, cause in {
        ("create",): "No public board has a complete run",
        ("create", "--suite", "none"): "no such board",
        ("create", "--suite", "small"): "no complete run",
        ("diff", 10**30, 2): "no snapshot 1",
        ("verify", tmp_path / "absent.zip"): "No such file",
    }.items():
        with pytest.raises((CommandError, EvaluationError), match=cause):
            command(*arguments)


def test_verifying_needs_no_database_and_its_exit_status_tells_the_outcome(snapshot, records, tmp_path, capsys):
    (file := tmp_path / "board.zip").write_bytes(content_of(snapshot))
    done = sextant("snapshot", "verify", file, "--sha256", snapshot.sha256, SEXTANT_HOME=str(tmp_path / "home"))
    assert (done.returncode, "Verified" in done.stdout) == (0, True), done.stderr
    assert not list(tmp_path.rglob("*.sqlite3*"))
    assert json.loads(command("verify", file, "--json"))["verified"]
    with pytest.raises(SystemExit, match="1"):
        command("verify", file, "--sha256", "0" * 64)
    header = records[0].header
    scores = header.scores.model_copy(update={"drops": {}})
    newer = replace(records[0], header=header.model_copy(update={"scoring_version": 99, "scores": scores}))
    file.write_bytes(archives.archive_of(newer))
    with pytest.raises(SystemExit, match="3"):
        call_command("snapshot", "verify", str(file))
    assert "a newer scoring version, 99" in capsys.readouterr().out
    with pytest.raises(SnapshotError, match="Upgrade"):
        command("restore", file)
