"""A snapshot that must no longer be offered."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.snapshots.layout import SnapshotError
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.moderation.services import moderate
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.models import Snapshot
from leaderboard.snapshots.schedule import release_due
from leaderboard.snapshots.services import create_snapshot, withdraw
from leaderboard.snapshots.withdrawals import screen_old_snapshots
from tests.support.pages import links, rows
from tests.support.snapshots import PAGES, command, content_of, models_in


def test_hiding_a_run_withdraws_the_snapshots_that_hold_it_until_it_is_restored(snapshot, records, staff, client):
    late = store_record(records[3])
    holding = create_snapshot(snapshot.board)[0]
    content, archive = content_of(holding), f"/snapshots/{holding.pk}/archive.zip"
    client.force_login(staff)
    told = client.post(f"/moderation/runs/{late.pk}/", {"action": "hide", "reason": "It cheated."}, follow=True).text
    client.logout()
    corrected = Snapshot.objects.first()
    assert f"Snapshot {holding.pk} is withdrawn. {corrected} is released" in told
    assert "d/late" not in models_in(corrected)
    gone = client.get(archive)
    assert (gone.status_code, "It cheated." in gone.text, corrected.get_absolute_url() in gone.text) == (
        410,
        True,
        True,
    )
    assert client.head(f"/snapshots/{snapshot.pk}/archive.zip").status_code == 200

    assert f"Snapshot {holding.pk} is offered again" in moderate(staff, late, "restore", "It had not.")
    assert client.get(archive).getvalue() == content == content_of(Snapshot.objects.first())
    changes = rows(client, f"/snapshots/{corrected.pk}/diff/")
    assert {row["model"]: row["change"] for row in changes}["d/late"] == "left"

    moderate(staff, late, "hide", "It did after all.")
    withdraw(holding, "For good.")
    moderate(staff, late, "restore", "A mistake.")
    assert client.head(archive).status_code == 410


def test_an_earlier_releases_snapshot_of_a_hidden_run_is_withdrawn_at_the_next_start(snapshot, runs, client):
    Run.objects.filter(pk=runs[0].pk).update(is_hidden=True, notice="It cheated.")
    Snapshot.objects.update(holds_harmful=None)
    screen_old_snapshots()
    assert client.head(f"/snapshots/{snapshot.pk}/archive.zip").status_code == 410
    assert models_in(snapshot.successor()) == ["c/middling", "a/worst"]


@pytest.mark.parametrize("change", [{"is_private": True}, {"is_sealed": True}, {"status": "foreign"}], ids=str)
def test_a_board_that_turns_private_gets_no_snapshot_and_loses_its_own(snapshot, records, staff, client, change):
    urls = [*(f"/snapshots/{snapshot.pk}/{page}" for page in PAGES), f"/api/v1/snapshots/{snapshot.pk}/"]
    assert {client.head(url).status_code for url in urls} == {200}
    store_record(records[3])
    SuiteVersion.objects.filter(name="small").update(**change)
    assert {client.get(url).status_code for url in urls} == {404}
    assert client.get("/api/v1/snapshots/").json()["count"] == 0
    assert "small" not in client.get("/snapshots/").text
    with pytest.raises(SnapshotError, match=r"private|another tool"):
        command("create", "--suite", "small")
    Snapshot.objects.update(created_at=timezone.now() - timedelta(days=9))
    release_due(threading.Event())
    assert Snapshot.objects.count() == 1
    client.force_login(staff)
    assert client.get(urls[0]).status_code == (404 if "status" in change else 200)


def test_staff_make_and_withdraw_snapshots_in_the_admin(runs, board, staff, user, client):
    admin = "/admin/snapshots/snapshot/"
    User.objects.filter(pk=user.pk).update(is_staff=True)
    client.force_login(user)
    assert client.post(f"{admin}add/", {"board": board.pk}).status_code == 403
    client.force_login(staff)
    assert "is released" in client.post(f"{admin}add/", {"board": board.pk}, follow=True).text
    first = Snapshot.objects.get()
    assert first.sha256 in client.get(f"{admin}{first.pk}/change/").text
    moderate(staff, runs[0], "hide", "A reason.")
    assert "A moderator hid its run of b/best" in client.get(admin).text
    chosen = {"action": "withdraw", "_selected_action": first.pk}
    assert "required" in client.post(admin, chosen | {"notice": " "}).text
    assert "Its successor is" in client.post(admin, chosen | {"notice": "A run <b>cheated."}, follow=True).text
    client.logout()
    successor = Snapshot.objects.first()
    assert models_in(successor) == ["c/middling", "a/worst"]
    urls = [*(f"/snapshots/{first.pk}/{page}" for page in PAGES), f"/snapshots/{successor.pk}/diff/?since={first.pk}"]
    for url, status in zip(urls, [200, 410, 410, 410, 410], strict=True):
        response = client.get(url)
        assert (response.status_code, "A run &lt;b&gt;cheated." in response.text) == (status, True)
        assert successor.get_absolute_url() in links(response.text)
    shown = client.get(f"/api/v1/snapshots/{first.pk}/").json()
    assert (shown["download_url"], shown["successor"]) == (None, successor.pk)


def test_withdrawn_results_are_not_released_again_until_they_are_corrected(snapshot, runs, staff):
    assert "once the board's results are corrected" in command("withdraw", snapshot.pk, "--notice", "A mistake.")
    release_due(threading.Event())
    assert "has not changed" in command("create")
    assert snapshot.successor() is None
    with pytest.raises(SnapshotError, match="already withdrawn"):
        withdraw(snapshot, "Again.")
    moderate(staff, runs[0], "hide", "A reason.")
    release_due(threading.Event())
    assert snapshot.successor().run_count == 2
