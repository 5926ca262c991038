from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied, ValidationError
from django.test import Client
from django.utils import timezone
from django.utils.html import escape

from leaderboard.accounts.models import User
from leaderboard.moderation import services
from leaderboard.moderation.models import Action, Complaint
from leaderboard.runs.storage import store_record
from tests.support.pages import rows
from tests.support.scripted import scripted_run

REASON = "Trained on the <b>test</b> data."
BOARD, API = "/boards/small/", "/api/v1/boards/small/"


def signed_in(name, *groups):
    client, user = Client(), User.objects.create_user(name)
    user.groups.set(Group.objects.filter(name__in=groups))
    client.force_login(user)
    return client


@pytest.fixture
def moderator(site):
    # A test with real transactions empties the database, and with it what the migration made.
    import_module("leaderboard.moderation.migrations.0002_moderators").create_group(apps, None)
    return signed_in("moderator", "Moderators")


@pytest.fixture
def run(site):
    return store_record(scripted_run("org/doubtful"))


def decide(client, run, action, reason=REASON):
    return client.post(f"/moderation/runs/{run.pk}/", {"action": action, "reason": reason})


def report(client, run, reason="A private suspicion."):
    return client.post(f"/runs/{run.pk}/report/", {"reason": reason})


def test_a_report_is_private_and_its_dismissal_is_public(run, client, moderator):
    visitor = signed_in("visitor")
    assert f"/runs/{run.pk}/report/" in client.get(run.get_absolute_url()).text
    assert "/login/" in report(client, run).url
    assert report(visitor, run).url == run.get_absolute_url()
    assert [(row["reporter"], row["reason"]) for row in rows(moderator, "/moderation/reports/")] == [
        ("visitor", "A private suspicion.")
    ]
    for url in "/moderation/reports/", "/moderation/reports/?format=json", f"/moderation/runs/{run.pk}/":
        assert (client.get(url).status_code, visitor.get(url).status_code) == (302, 403)
    assert decide(visitor, run, "hide").status_code == 403

    decide(moderator, run, f"dismiss-{Complaint.objects.get().pk}", "No evidence.")
    assert rows(moderator, "/moderation/reports/") == []
    [entry] = rows(client, "/moderation/")
    assert (entry["action"], entry["reason"], entry["moderator"]) == ("dismiss", "No evidence.", "moderator")
    assert not any(word in client.get("/moderation/").text for word in ("suspicion", "visitor"))
    assert client.get(API).json()["results"][0]["notice"] == ""


def test_reports_are_limited_in_length_and_number(run):
    visitor = signed_in("visitor")
    assert "at most 1000 characters" in report(visitor, run, "x" * 1001).text
    assert report(visitor, run, "x\r\n" * 499 + "xx").status_code == 302
    assert "reported this run already" in report(visitor, run).text
    for _ in range(services.COMPLAINTS_A_DAY):
        Complaint.objects.update(is_open=False)
        last = report(visitor, run)
    assert "Try again tomorrow" in last.text
    assert Complaint.objects.count() == services.COMPLAINTS_A_DAY
    Complaint.objects.update(created_at=timezone.now() - timedelta(hours=25))
    assert report(visitor, run).status_code == 302


def test_a_flagged_run_stays_ranked_and_carries_its_reason_everywhere(runs, client, moderator):
    run = runs[0]
    pages = [
        *(BOARD + page for page in ("", "dimensions/accuracy/", "scenarios/lookup/")),
        *(f"{BOARD}compare/{page}?model=b/best&model=c/middling" for page in ("", "disagreements/")),
        *(run.get_absolute_url(), f"/runs/{run.pk}/predictions/"),
    ]
    assert "Flagged" not in client.get(BOARD).text
    report(signed_in("visitor"), run)
    decide(moderator, run, "flag")
    for url in pages:
        assert escape(REASON) in client.get(url).text, url
    for first in client.get(API).json()["results"][0], rows(client, BOARD)[0]:
        assert (first["model"], first["rank"], first["notice"]) == ("b/best", 1, REASON)
    assert "flagged" in client.get(f"/models/{run.model_id}/badge.svg").text
    assert not Complaint.objects.get().is_open


def test_a_hidden_run_leaves_every_page_at_once_and_can_be_restored(runs, client, moderator):
    run, overall = runs[0], f"{runs[0].header.scores.overall.value:.3f}"
    key = run.predictions.filter(instance__scenario__name="lookup").first().instance.key
    pages = [
        *(BOARD + page for page in ("?format=csv", "dimensions/accuracy/", "scenarios/lookup/", "compare/")),
        *(f"{BOARD}scenarios/lookup/instances/{key}/", API, "/api/v1/runs/"),
    ]
    own = [run.get_absolute_url(), f"/models/{run.model_id}/badge.svg"]

    def naming_it():
        return [url for url in pages if "b/best" in client.get(url).text.replace("<wbr>", "")]

    assert naming_it() == pages
    assert all(overall in client.get(url).text for url in own)
    assert rows(client, f"{BOARD}scenarios/continuation/", table="failures") == []

    decide(moderator, run, "hide")
    assert naming_it() == []
    assert not any(overall in client.get(url).text for url in own)
    assert escape(REASON) in client.get(run.get_absolute_url()).text
    assert client.get(f"{run.get_absolute_url()}&format=json").status_code == 400
    assert client.get(f"/runs/{run.pk}/predictions/").status_code == 404
    assert "no complete run" in client.get(f"{BOARD}compare/?model={run.model_id}&model=c/middling").text
    assert rows(client, f"{BOARD}scenarios/continuation/", table="failures")
    assert [(row["model"], row["rank"]) for row in rows(client, BOARD)] == [("c/middling", 1), ("a/worst-of-all", 2)]
    assert [row["reason"] for row in rows(client, BOARD, table="unranked")] == [f"A moderator hid it: {REASON}"]

    decide(moderator, run, "restore", "It was not.")
    assert (rows(client, BOARD)[0]["model"], rows(client, BOARD)[0]["notice"]) == ("b/best", "")
    assert [row["action"] for row in rows(client, "/moderation/")] == ["restore", "hide"]


def test_running_a_hidden_model_again_does_not_bring_it_back(run, client, moderator):
    decide(moderator, run, "hide")
    again = store_record(scripted_run("org/doubtful", 0.9))
    assert again != run
    assert rows(client, BOARD) == client.get("/api/v1/runs/").json()["results"] == []
    assert "A moderator hid this run" in client.get(again.get_absolute_url()).text


def test_a_decision_needs_a_reason_and_must_fit_the_run(run, moderator):
    assert "required" in decide(moderator, run, "hide", " ").text
    assert "cannot be done" in decide(moderator, run, "restore").text
    decide(moderator, run, "hide")
    # This copy of the run was read before it was hidden.
    with pytest.raises(ValidationError, match="Another moderator"):
        services.moderate(User.objects.get(username="moderator"), run, "flag", REASON)
    assert "already hidden" in report(moderator, run).text
    assert Action.objects.count() == 1


def test_not_even_a_superuser_can_change_the_log(run, client):
    client.force_login(root := User.objects.create_superuser("root"))
    decide(client, run, "flag")
    entry = Action.objects.get()
    for page in "add/", f"{entry.pk}/change/", f"{entry.pk}/delete/":
        assert client.post(f"/admin/moderation/action/{page}", {"post": "yes", "reason": "x"}).status_code == 403
    for change in entry.save, entry.delete, Action.objects.all().delete, lambda: Action.objects.update(reason=""):
        with pytest.raises(PermissionDenied):
            change()
    root.delete()
    assert [(row["moderator"], row["reason"]) for row in rows(Client(), "/moderation/")] == [("root", REASON)]
