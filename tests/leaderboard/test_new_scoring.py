"""The first start of a release that marks in another way. tests/services/test_upgrade.py does it from 1.0 for real."""

from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation import evaluate, suites
from evaluation.errors import DataError
from evaluation.formats.suite import Dimension
from evaluation.instances import Question
from evaluation.suites import own
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.queue import leases, moving, publishing, worker
from leaderboard.queue.models import Job, Submission
from leaderboard.runs.boards import open_active_boards
from leaderboard.runs.models import Board, Run
from leaderboard.runs.rounds import close_round, open_round, rounds
from leaderboard.runs.storage import store_record
from leaderboard.submissions import backfill
from leaderboard.uploads import versions
from leaderboard.uploads.models import Opening
from leaderboard.uploads.new_scoring import open_versions_for_new_scoring
from tests.support.fake_hub import COMMIT
from tests.support.lab import open_waiting_versions
from tests.support.queue import complete
from tests.support.scripted import FEW_QUESTIONS, ScriptedModel, TalkingModel, scripted_run


def upgrade(suite="few"):
    Board.objects.filter(suite__name=suite).update(scoring_version=1)
    open_versions_for_new_scoring()


def board(client):
    answer = client.get("/api/v1/boards/few/").json()
    return answer["version"], sorted(row["model"] for row in answer["results"])


def no_data(*_):
    raise DataError("It cannot be downloaded.")


def test_a_board_shows_its_old_results_while_rescoring_fails_and_one_bad_run_holds_up_no_other(
    few_questions, client, messages, monkeypatch
):
    _, damaged = (store_record(scripted_run(name, suite=FEW_QUESTIONS)) for name in ("a/sound", "b/damaged"))
    damaged.predictions.first().delete()
    released = list(Run.objects.values())
    upgrade()
    with monkeypatch.context() as patch:
        patch.setattr(versions, "plan", no_data)
        open_waiting_versions()
    backfill.top_up()
    assert (board(client), Submission.objects.count()) == ((1, ["a/sound", "b/damaged"]), 0)

    assert (
        store_record(scripted_run("c/new", suite=SuiteVersion.objects.get(name="few", version=2).spec)).why_unranked
        == ""
    )
    Opening.objects.update(due_at=timezone.now())
    open_waiting_versions()
    open_versions_for_new_scoring()
    assert board(client) == (2, ["a/sound", "c/new"])
    assert list(Run.objects.filter(board__suite__version=1).values()) == released
    page = client.get("/boards/few/").text
    assert "1 model has results on" in page
    assert "keeps the scores that an earlier release" in page

    backfill.top_up()
    assert Submission.objects.get().model_name == "b/damaged"
    # A backfill that failed through the site's fault is tried again, but only after a day.
    for age, state in (timedelta(hours=1), "failed"), (timedelta(hours=25), "validating"):
        Submission.objects.update(state="failed", failure="outage", created_at=timezone.now() - age)
        backfill.top_up()
        assert Submission.objects.get().state == state


def test_closing_a_round_publishes_each_of_its_versions(few_questions, messages):
    store_record(scripted_run(suite=(first := open_round("few")).spec))
    upgrade(first.name)
    assert [(latest.version, latest.is_sealed) for latest in rounds()] == [(2, True)]
    close_round(first.name)
    assert (
        list(SuiteVersion.objects.filter(name=first.name).values_list("is_sealed", "status")) == [(False, "frozen")] * 2
    )


@pytest.mark.parametrize("has_data", [True, False])
def test_a_job_moves_to_a_version_with_more_questions_and_is_asked_only_those(
    submit, few_questions, monkeypatch, has_data
):
    open_active_boards()
    overview = submit(suite="few")
    while lease := leases.claim("a worker of the earlier release"):
        complete(lease, ScriptedModel(FEW_QUESTIONS, name="org/tiny", revision=COMMIT))
    upgrade()
    more = tuple(entry.model_copy(update={"instances": 10}) for entry in FEW_QUESTIONS.scenarios)
    newer = FEW_QUESTIONS.model_copy(update={"version": 2, "scenarios": more})
    activate(version := register_suite(newer, suites.content_hash(newer)))
    open_active_boards()
    job = Job.objects.get()
    publishing.publish(job.pk)
    if not has_data:
        monkeypatch.setattr(moving, "shards_of", no_data)
    moving.move_outdated_job(job.pk)
    if not has_data:
        assert (overview().status, "cannot be moved to few v2 yet" in overview().reason) == ("running", True)
        return
    model = ScriptedModel(newer, name="org/tiny", revision=COMMIT)
    monkeypatch.setattr("leaderboard.queue.job_turn.open_model", lambda *_: nullcontext(model))
    worker.Worker("cpu").drain()
    run = overview().run
    assert (run.board.suite, run.unranked_reason, len(model.asked)) == (version, "", 4)
    assert run.header.predictions_sha256 == evaluate(model, newer).header.predictions_sha256


def test_an_address_without_a_version_still_leads_to_a_scenario_that_was_dropped(few_questions, client):
    store_record(scripted_run(suite=FEW_QUESTIONS))
    kept, dropped = FEW_QUESTIONS.scenarios
    accuracy = {"accuracy": Dimension(weight=1, metrics={"accuracy": (kept.name,)})}
    newer = FEW_QUESTIONS.model_copy(update={"version": 2, "scenarios": (kept,), "dimensions": accuracy})
    activate(store_record(scripted_run(suite=newer)).board.suite)
    pages = [client.get(f"/boards/few/scenarios/{entry.name}/") for entry in (kept, dropped)]
    assert [page.context["viewed"].suite.version for page in pages] == [2, 1]
    assert client.get(f"/boards/few/scenarios/{dropped.name}/?version=2").status_code == 404
    assert client.get("/boards/few/scenarios/%00/").status_code == 404


def test_a_board_of_the_last_release_stops_renaming_real_people_even_if_it_has_no_run(site, messages):
    question = Question(id="1", text="John has a pen. Who has it?", references=("John",))
    fields = own.suite_of([question], "pens").model_dump()
    fields["scenarios"][0]["version"] = 1
    fields["scenarios"][0]["embedded"]["questions"][0]["text"] = "Whom did John Lennon marry?"
    released = suites.Suite.model_validate(fields)
    activate(register_suite(released, suites.content_hash(released)))
    for _ in range(2):
        open_versions_for_new_scoring()
    active, frozen = SuiteVersion.objects.filter(name="pens")
    assert (active.status, "fairness" in active.weights, "fairness" in frozen.weights) == ("active", False, True)


@pytest.mark.parametrize(("chat", "room"), [(None, 1024), (False, 1024), (True, 0)])
def test_a_board_of_the_last_release_gives_chat_models_room_unless_that_would_lose_a_run(site, messages, chat, room):
    fields = own.suite_of([Question(id="1", text="What is 2 + 2?", references=("4",))], "sums").model_dump()
    fields["scenarios"][0]["chat_tokens"] = 0
    released = suites.Suite.model_validate(fields)
    activate(register_suite(released, suites.content_hash(released)))
    if chat is not None:
        model = TalkingModel(released, lambda item: "4", "90%") if chat else ScriptedModel(released)
        store_record(evaluate(model, released))
    upgrade("sums")
    open_waiting_versions()
    open_versions_for_new_scoring()
    active = SuiteVersion.objects.get(name="sums", status="active")
    assert (active.version, active.spec.scenarios[0].chat_tokens) == (2, room)
    assert Run.objects.filter(board__suite=active, unranked_reason="").count() == (chat is not None)
