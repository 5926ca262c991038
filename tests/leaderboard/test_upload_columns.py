"""Naming an uploaded file's columns, and uploading a file with checks."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from evaluation.data.questions import Reading
from evaluation.running.judging import identity_of
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.judges import site_judge
from leaderboard.uploads.models import Upload
from tests.support.judges import Speaker
from tests.support.pages import rows

RUBRICS = b"question,system,must contain,rubric\nCan I return it?,Be kind.,receipt,It is polite.\n"


@pytest.fixture
def staff(admin_client, site):
    return admin_client


def send(client, content):
    return client.post("/uploads/", {"file": SimpleUploadedFile("mine.csv", content)}, follow=True)


def test_columns_are_named_on_the_page_and_a_wrong_try_loses_nothing(staff):
    asked = send(staff, b"Ticket,<b>Fix</b>,Area\nWho signs?,the owner,parcels\n")
    url = asked.request["PATH_INFO"]
    assert ("No column is named as the question" in asked.text, "<b>Fix" in asked.text) == (True, False)
    assert "No column is named as the answer" in staff.post(url, {"column_1": "question"}).text
    preview = staff.post(url, {"column_1": "question", "column_2": "answer"}).url
    assert [(row["question"], row["answer"], row["topic"]) for row in rows(staff, preview)] == [
        ("Who signs?", "the owner", "")
    ]
    assert staff.get(url).context["form"]["column_2"].initial == "answer"
    staff.post(url, {"column_1": "question", "column_2": "answer", "column_3": "topic"})
    assert rows(staff, preview)[0]["topic"] == "parcels"
    staff.post(preview, {"name": "mine", "visibility": "private"})
    assert (SuiteVersion.objects.filter(name="mine").count(), Upload.objects.count()) == (1, 0)


def test_a_file_without_names_keeps_its_first_question(staff):
    url = send(staff, b"Who signs?,the owner\nWho pays?,the sender\n").request["PATH_INFO"]
    preview = staff.post(url, {"column_1": "question", "column_2": "answer", "no_names": "on"}).url
    assert [row["answer"] for row in rows(staff, preview)] == ["the owner", "the sender"]
    assert staff.get(url).context["form"]["column_2"].initial == "answer"


def test_add_suite_names_columns_in_the_same_way(site, tmp_path, monkeypatch):
    monkeypatch.setattr("leaderboard.cli.management.commands.add_suite.prepare_database", lambda: None)
    (file := tmp_path / "mine.csv").write_text("Ticket,Phrase\nWho signs?,owner\n")
    call_command("add_suite", file, "--public", "--column", "question=Ticket", "--column", "must contain=Phrase")
    [question] = SuiteVersion.objects.get(name="mine").spec.scenarios[0].embedded.questions
    assert (question.text, question.must_contain) == ("Who signs?", ("owner",))


def test_an_upload_that_was_stored_without_its_file_still_opens(staff):
    stored = '{"questions":[{"id":"q1","text":"Who?","references":["me"]}],"places":["row 2"],"columns":[],"notes":[]}'
    upload = Upload.objects.create(file_name="old.csv", content=stored)
    page = staff.get(f"{upload.get_absolute_url()}columns/", follow=True).text
    assert (Reading.model_validate_json(stored).summary in page, "which column" in page) == (True, False)


@pytest.mark.parametrize(("judge", "advice"), [("", "name one in SEXTANT_JUDGE"), ("org/critic", "judge adopt")])
def test_rubrics_are_refused_at_once_on_a_site_without_a_judge(staff, settings, judge, advice):
    settings.SEXTANT_JUDGE = judge
    page = send(staff, RUBRICS).text
    assert ("It has a rubric in row 2" in page, advice in page, Upload.objects.count()) == (True, True, 0)


def test_a_board_with_rubrics_gets_the_sites_judge(staff, settings):
    settings.SEXTANT_JUDGE = "org/critic"
    for revision in "ab":
        site_judge.remember(judge := identity_of(Speaker(str, revision=revision * 40).setup))
    preview = send(staff, RUBRICS).request["PATH_INFO"]
    [row] = rows(staff, preview)
    assert row["question"] == "System: Be kind.\nUser: Can I return it?"
    assert row["answer"] == "Must contain: receipt\nRubric: It is polite."
    staff.post(preview, {"name": "mine", "visibility": "private"})
    version = SuiteVersion.objects.get(name="mine")
    assert (version.spec.judge, site_judge.obstacle(version)) == (judge, "")
