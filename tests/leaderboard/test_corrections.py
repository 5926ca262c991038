"""Staff correct a question of an uploaded board."""

import pytest

from evaluation import RunRecord, evaluate, suites
from evaluation.suites import own
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.runs.models import Run
from leaderboard.submissions.sweeper import sweep
from leaderboard.submissions.tasks import app
from tests.support.lab import Geographer, open_waiting_versions, save_run, sextant

QUESTIONS = "/uploads/boards/capitals/questions/"


@pytest.fixture
def correct(admin_client):
    def correct(key, **edits):
        """It sends the form as a browser would."""
        form = admin_client.get(f"{QUESTIONS}{key}/").context["form"]
        sent = {field.name: str(field.initial).replace("\n", "\r\n") for field in form if field.initial is not None}
        page = admin_client.post(f"{QUESTIONS}{key}/", sent | edits, follow=True).text
        return admin_client.get(QUESTIONS).text if open_waiting_versions() else page

    return correct


def active():
    return SuiteVersion.objects.get(name="capitals", status="active")


def accuracies():
    runs = Run.objects.filter(model__name="lab/model").order_by("id")
    return {run.board.suite.version: run.header.scores.dimensions["accuracy"].value for run in runs}


def test_a_corrected_gold_rescores_every_run_and_leaves_the_earlier_version(questions, correct, admin_client):
    sextant("add_suite", questions)
    sextant("publish", save_run(questions), "--by", "Ada")
    Run.objects.update(notice="It is suspect.")
    assert f"{QUESTIONS}Peru/" in admin_client.get("/boards/capitals/scenarios/questions/instances/Peru/").text
    assert "1 run was rescored" in correct("Australia", references="Canberra\r\n\r\n Sydney")
    assert accuracies() == {1: 0.75, 2: 1}
    run = Run.objects.get(board__suite=active())
    assert (run.unranked_reason, run.published_by, run.notice) == ("", "Ada", "It is suspect.")
    assert active().is_private
    assert "has moved on to capitals v2" in correct("Peru", references="Cusco", version=1)
    listed = admin_client.get(QUESTIONS, {"q": "sydney"}).context["table"].lines
    assert [line.cells[0].value for line in listed] == ["Australia"]


def test_a_reworded_question_is_asked_alone_and_the_board_shows_its_results_meanwhile(
    questions, correct, admin_client, client, tmp_path
):
    sextant("add_suite", questions, "--public")
    sextant("publish", record := save_run(questions))
    assert "1 run stays on an earlier version" in correct("Peru", text="Which city governs Peru?")
    page = client.get("/boards/capitals/").text
    assert "lab/model" in page
    assert "Version 2 has no results yet" in page

    (file := tmp_path / "v2.toml").write_bytes(admin_client.get("/uploads/boards/capitals/suite.toml").content)
    model = Geographer("lab/model", 3, "a" * 40)
    evaluate(model, suites.load(file), reuse=RunRecord.load(record), out=tmp_path / "again")
    assert model.asked
    assert not any(land in str(model.asked) for land in ("France", "Japan", "Australia"))
    assert "on capitals v2" in sextant("publish", tmp_path / "again")
    assert "1 run was rescored" in correct("Australia", withdraw="")
    assert accuracies() == {1: 0.75, 2: 0.75, 3: 1}


def test_only_what_was_edited_changes_and_a_dimension_goes_with_its_last_question(questions, correct, user, client):
    questions.write_text('id,question,A,B,answer\npick,"Two\nlines?",x,y,A\nopen,Name a colour.,,,red\n')
    sextant("add_suite", questions, "--public")
    choice, _ = own.questions_of(active().spec)
    assert "Nothing was changed" in correct("pick")
    assert "could not be marked" in correct("open", references="")
    assert "needs a model as judge" in correct("open", rubric="Is polite")
    client.force_login(user)
    assert client.post(f"{QUESTIONS}pick/", {"version": 1, "withdraw": ""}).status_code == 403
    correct("pick", gold=1)
    assert (active().version, own.questions_of(active().spec)[0]) == (2, choice.model_copy(update={"gold": 1}))
    assert "calibration" in active().weights
    correct("pick", withdraw="")
    assert "calibration" not in active().weights
    assert "at least one question" in correct("open", withdraw="")


def test_a_request_rescores_nothing_and_a_lost_message_is_sent_again(
    questions, admin_client, messages, django_capture_on_commit_callbacks
):
    sextant("add_suite", questions, "--public")
    sextant("publish", save_run(questions))
    sent = {"version": 1, "text": "Any", "withdraw": ""}
    assert "v2 opens as soon as" in admin_client.post(f"{QUESTIONS}Australia/", sent, follow=True).text
    assert (active().version, accuracies()) == (1, {1: 0.75})
    with django_capture_on_commit_callbacks(execute=True):
        sweep()
    [(task, opening_id)] = messages
    for _ in range(2):
        app.tasks[task](opening_id)
    assert (active().version, accuracies(), open_waiting_versions()) == (2, {1: 0.75, 2: 1}, 0)


def test_a_hidden_run_does_not_come_back_through_an_older_copy(questions, correct):
    sextant("add_suite", questions, "--public")
    sextant("publish", save_run(questions))
    correct("Peru", withdraw="")
    Run.objects.filter(board__suite=active()).update(is_hidden=True)
    correct("Japan", withdraw="")
    assert (active().version, set(accuracies())) == (3, {1, 2})
