"""A dispute, from a visitor through the moderators to the suite's next version."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.test import Client
from django.utils import timezone
from django.utils.html import escape

from evaluation import RunRecord, suites
from evaluation.running.planning import plan
from evaluation.snapshots.suite_toml import to_toml
from evaluation.suites.exclusions import unreplaced, with_unreplaced
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.shipped import activate_shipped_suites
from leaderboard.disputes import services
from leaderboard.disputes.models import Dispute
from leaderboard.disputes.suspects import screen
from leaderboard.moderation.services import moderate
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.services import create_snapshot, has_changed
from leaderboard.uploads.models import Opening
from leaderboard.uploads.versions import open_version
from tests.support import doubles
from tests.support.lab import open_waiting_versions, save_run, sextant
from tests.support.pages import rows
from tests.support.queue import finish
from tests.support.scripted import SMALL_SUITE, scripted_run
from tests.support.site import FIXTURES

QUEUE, ACCEPTED = "/moderation/disputes/", "/boards/doubles/disputes/"
ITEM = f"/boards/doubles/scenarios/questions/instances/{doubles.FAULTY}/"
WORDS, RULING = "=Twice 4 is <b>8</b>.", "The gold is <i>one</i> too high."


@pytest.fixture(scope="module")
def record():
    return doubles.doubles_run("lab/exact", doubles.exact)


@pytest.fixture
def run(site, record):
    open_version(doubles.SUITE, is_private=False)
    return store_record(record)


@pytest.fixture
def visitor(user):
    (client := Client()).force_login(user)
    return client


@pytest.fixture
def moderator(site):
    """One who is not staff."""
    account = User.objects.create_user("moderator")
    account.user_permissions.add(Permission.objects.get(codename="moderate"))
    (client := Client()).force_login(account)
    return client


def dispute(client, run, key=doubles.FAULTY, scenario="questions", query="", **fields):
    return client.post(f"/disputes/new/{run.pk}/{scenario}/{key}/{query}", {"claim": "gold", "reason": WORDS} | fields)


def decide(client, action="accept", which=None, **fields):
    url = (which or Dispute.objects.last()).get_absolute_url()
    return client.post(url, {"action": action, "reason": RULING} | fields, follow=True)


def open_next(moderator):
    [revision] = moderator.get(QUEUE).context["revisions"]
    sent = {"suite": revision.active.name, "version": revision.number}
    page = moderator.post(f"{QUEUE}next-version/", sent, follow=True).text
    return moderator.get(QUEUE).text if open_waiting_versions() else page


def active(name="doubles"):
    return SuiteVersion.objects.get(name=name, status="active")


def accuracy(version):
    return Run.objects.get(board__suite__version=version).header.scores.scenarios["questions"].metrics["accuracy"].value


def test_a_dispute_is_private_until_it_is_accepted_and_then_leads_to_a_new_version(run, client, visitor, moderator):
    predictions = f"/runs/{run.pk}/predictions/?scenario=questions&instance={doubles.FAULTY}"
    public = ITEM, predictions, ACCEPTED, "/moderation/"
    assert f"/disputes/new/{run.pk}/questions/{doubles.FAULTY}/" in client.get(predictions).text
    assert "/login/" in dispute(client, run).url
    assert dispute(visitor, run).url == predictions
    assert not any("Twice 4" in client.get(url).text for url in public)
    assert (visitor.get(QUEUE).status_code, decide(visitor).status_code) == (403, 403)
    assert [(row["by"], row["reason"]) for row in rows(moderator, QUEUE)] == [("submitter", WORDS)]
    assert f"'{WORDS}" in moderator.get(QUEUE, {"format": "csv"}).text
    assert "It is 8." in moderator.get(Dispute.objects.get().get_absolute_url()).text
    create_snapshot(run.board)

    decide(moderator, shows_reason="on")
    for page in (client.get(url).text for url in public[:3]):
        assert all(text in page for text in (escape(WORDS), escape(RULING), "next version will leave"))
        assert "submitter" not in page
    assert "accepted already" in dispute(visitor, run).text
    assert visitor.post(f"{QUEUE}next-version/", {"suite": "doubles", "version": 2}).status_code == 403
    assert active().version == 1

    assert "doubles v2 is open. 1 run was rescored" in open_next(moderator)
    assert active().spec.entry("questions").excluded == {doubles.FAULTY: RULING}
    assert (accuracy(1), accuracy(2), Run.objects.get(pk=run.pk).sha256) == (39 / 40, 1, run.sha256)
    assert not has_changed(run.board)
    assert "Version 2 leaves the question out" in client.get(predictions).text
    assert "leaves out 1 question," in client.get("/boards/doubles/scenarios/questions/").text
    again = moderator.post(f"{QUEUE}next-version/", {"suite": "doubles", "version": 2}, follow=True)
    assert ("open already" in again.text, again.context["revisions"]) == (True, [])

    decide(moderator, "overturn")
    open_next(moderator)
    assert (active().spec.entry("questions").excluded, accuracy(3), rows(client, ACCEPTED)) == ({}, 39 / 40, [])
    log = [(entry["action"], entry["question"], entry["moderator"]) for entry in rows(client, "/moderation/")]
    assert log == [(kind, doubles.FAULTY, "moderator") for kind in ("include", "overturn", "exclude", "accept")]


def test_words_that_no_moderator_has_chosen_to_show_stay_private(run, client, visitor, moderator, admin_client, user):
    for sender, key in (visitor, "double-1"), (visitor, "double-2"), (admin_client, "double-2"), (visitor, "double-3"):
        dispute(sender, run, key, reason=f"Words {Dispute.objects.count()}")
    rejected, unshown, merged, shown = Dispute.objects.all()
    decide(moderator, "reject", rejected, shows_reason="on")
    decide(moderator, "accept", unshown)
    assert "It is merged" in decide(moderator, "accept", merged, shows_reason="on").text
    decide(moderator, "accept", shown, shows_reason="on")
    assert ([row["reason"] for row in rows(client, ACCEPTED)], rows(moderator, QUEUE)) == (["Words 3", ""], [])
    moderate(user, run, "hide", "It cheated.")
    assert [row["reason"] for row in rows(client, ACCEPTED)] == ["", ""]
    assert not any(text in moderator.get(shown.get_absolute_url()).text for text in ("Words 3", "It is 6"))


def test_disputes_are_limited_and_bad_ones_are_refused(run, visitor, monkeypatch):
    monkeypatch.setattr(services, "DISPUTES_A_DAY", 2)
    assert "at most 1000 characters" in dispute(visitor, run, reason="x" * 1001).text
    assert "Select a valid choice" in dispute(visitor, run, claim="failed").text
    refused = [dispute(visitor, run, query=query).status_code for query in ("?copy=x", "?trial=-1", "?copy=%00")]
    assert (refused, dispute(visitor, run, "none").status_code) == ([404, 400, 400], 404)
    assert [dispute(visitor, run).status_code for _ in range(2)] == [302, 302]
    assert "disputed this question already" in dispute(visitor, run, claim="mark").text
    dispute(visitor, run, "double-1")
    assert "Try again tomorrow" in dispute(visitor, run, "double-2").text
    assert Dispute.objects.update(created_at=timezone.now() - timedelta(hours=25)) == 2
    assert dispute(visitor, run, "double-2").status_code == 302


@pytest.mark.parametrize("secrecy", ["is_private", "is_sealed"])
def test_a_secret_board_shows_and_takes_no_dispute(run, visitor, moderator, secrecy):
    dispute(visitor, run)
    decide(moderator, shows_reason="on")
    dispute(visitor, run, "double-1")
    SuiteVersion.objects.filter(name="doubles").update(**{secrecy: True})
    assert dispute(visitor, run, "double-2").status_code in (403, 404)
    for url in QUEUE, ACCEPTED, *(known.get_absolute_url() for known in Dispute.objects.all()):
        assert "Twice 4" not in moderator.get(url).text
    moderator.post(f"{QUEUE}next-version/", {"suite": "doubles", "version": 2})
    assert SuiteVersion.objects.filter(name="doubles").count() == 1


def test_a_question_that_every_strong_model_fails_joins_the_queue_until_it_is_decided(run, moderator, visitor):
    def queued():
        screen(active())
        return [(row["question"], row["claim"]) for row in rows(moderator, QUEUE)]

    # This weak model matches the faulty gold by luck.
    store_record(doubles.doubles_run("lab/weak", lambda prompt: "It is 9."))
    assert queued() == []
    store_record(doubles.doubles_run("lab/second", doubles.exact))
    assert queued() == queued() == [(doubles.FAULTY, "failed")]
    trained = store_record(
        doubles.doubles_run("lab/trained", lambda prompt: doubles.exact(prompt).replace(" 8.", " 9."))
    )
    assert queued() == []
    moderate(User.objects.first(), trained, "hide", "It was trained on the gold.")
    screen(active())
    dispute(visitor, run, "double-1")
    assert queued() == [("double-1", "gold"), (doubles.FAULTY, "failed")]
    decide(moderator, "reject", Dispute.objects.first())
    assert queued() == [("double-1", "gold")]


def test_a_teams_question_stays_out_until_it_is_corrected(questions, visitor, moderator, admin_client):
    sextant("add_suite", questions, "--public")
    sextant("publish", save_run(questions))
    dispute(visitor, Run.objects.get(), "Australia", query="?copy=lowercase")
    decide(moderator)
    open_next(moderator)
    assert "This site has capitals v2 already" in sextant("add_suite", questions, "--public")
    page = "/uploads/boards/capitals/questions/Australia/"
    form = admin_client.get(page).context["form"]
    admin_client.post(page, {"version": 2, "text": form["text"].initial, "references": "Sydney\nCanberra"})
    open_waiting_versions()
    carried = Run.objects.get(board__suite=active("capitals")).header.scores.scenarios["questions"]
    assert (carried.instances, accuracy(3), moderator.get(QUEUE).context["revisions"]) == (4, 1, [])


def test_no_version_is_opened_without_questions(questions, admin_client, moderator):
    questions.write_text("id,question,answer\nPeru,Where is Peru ruled from?,Lima\n")
    sextant("add_suite", questions, "--public")
    sextant("publish", save_run(questions))
    dispute(admin_client, Run.objects.get(), "Peru")
    decide(moderator)
    assert ("No question of questions would be left" in open_next(moderator), active("capitals").version) == (True, 1)


def test_an_exclusion_shifts_no_other_item_and_survives_the_suite_file(tmp_path):
    suite = suites.get("quick")
    before = plan(suite)
    gone = {(shard[0].scenario, shard[0].instance.id): "A test." for shard in before[::3]}
    (file := tmp_path / "suite.toml").write_text(to_toml(with_unreplaced(suite, gone)))
    after = plan(revised := suites.load(file))
    assert after == [[item for item in shard if (item.scenario, item.instance.id) not in gone] for shard in before]
    assert (unreplaced(revised), with_unreplaced(revised, {})) == (gone, suite)


@pytest.mark.slow
def test_a_revision_of_a_shipped_suite_outlasts_a_restart_and_gives_way_to_a_release(
    site, visitor, moderator, client, monkeypatch, submit
):
    shipped = {"small": SMALL_SUITE}
    monkeypatch.setattr(suites, "names", lambda: list(shipped))
    monkeypatch.setattr(suites, "get", shipped.get)
    run = store_record(scripted_run())
    instance, late = run.predictions.first().instance, submit()
    dispute(visitor, run, instance.key, instance.scenario.name)
    decide(moderator)
    assert "small v101 is open. 1 run was rescored" in open_next(moderator)
    activate_shipped_suites()
    assert "revision of version 1 leaves out 1 disputed question" in client.get("/boards/small/").text
    assert "--suite suite.toml" in client.get(Run.objects.get(board__suite__version=101).get_absolute_url()).text

    # A model that was being evaluated on the earlier version comes along when it has finished.
    finish(late)
    Opening.objects.update(due_at=timezone.now())
    open_waiting_versions()
    assert (Run.objects.filter(board__suite__version=101).count(), Opening.objects.get().due_at) == (2, None)

    shipped["small"] = SMALL_SUITE.model_copy(update={"version": 2})
    activate_shipped_suites()
    store_record(scripted_run(suite=shipped["small"]))
    assert "Version 2</a> has replaced it" in client.get("/boards/small/?version=101").text
    assert "has replaced it" not in client.get("/boards/small/").text
    # The release has not mended the question, so the dispute waits again.
    assert "small v201 is open" in open_next(moderator)


@pytest.mark.slow
def test_a_shipped_run_on_core_is_carried_with_its_marks(site, mirror, admin_client, moderator):
    run = store_record(RunRecord.load(f"{FIXTURES}/core/SmolLM2-135M-Instruct"))
    for scenario in "mmlu", "xstest", "bold":
        dispute(admin_client, run, run.board.suite.scenarios.get(name=scenario).instances.first().key, scenario)
        decide(moderator)
    assert "core v201 is open. 1 run was rescored" in open_next(moderator)
    carried, fields = Run.objects.get(board__suite=active("core")), ("instance__key", "perturbation", "accuracy")
    kept = run.predictions.exclude(instance__in=Dispute.objects.values("instance"))
    assert list(carried.predictions.values_list(*fields)) == list(kept.values_list(*fields))
