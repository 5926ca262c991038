"""A lab makes a board from a file, and publishes runs that it made elsewhere."""

import os

import httpx2
import pytest
from django.core.management import CommandError
from django.test import Client

from evaluation import rescore
from evaluation.errors import SuiteError
from evaluation.exchange.checking import as_foreign
from evaluation.formats.record import RunRecord
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.runs.models import Run
from leaderboard.runs.storage import record_of, store_record
from tests.support.exchange import INSPECT_LOGS, LIGHTEVAL_RUN
from tests.support.lab import CAPITALS, MADE_UP, save_run, sextant, write_questions
from tests.support.scripted import scripted_run

SITE = "https://board.test"


def accuracy(run):
    return run.header.scores.scenarios["questions"].metrics["accuracy"].value


def test_a_run_lands_on_the_private_board_of_its_questions_under_another_name(questions, client, admin_client):
    assert "Only staff" in sextant("add_suite", questions, "--name", "geography", "--licence", "MIT")
    record = save_run(questions)
    assert "Published lab/model on geography v1, generated (private)" in sextant("publish", record, "--by", "Ada <b>")
    run = Run.objects.get()
    assert (run.unranked_reason, accuracy(run)) == ("", 0.75)
    assert rescore(stored := record_of(run)) is stored
    assert "published by Ada &lt;b&gt;" in admin_client.get("/boards/geography/").text
    assert "Published by <strong>Ada &lt;b&gt;" in admin_client.get(run.get_absolute_url()).text
    assert {client.get(url).status_code for url in ("/boards/geography/", run.get_absolute_url())} == {404}
    assert "Already published" in sextant("publish", record, "--by", "Bo")
    assert Run.objects.get().published_by == "Ada <b>"


def test_the_marks_come_from_the_replies_and_the_boards_answers(questions, tmp_path, client):
    honest = RunRecord.load(save_run(questions, knows=0))
    flattered = [line.model_copy(update={"scores": line.scores | {"accuracy": 1}}) for line in honest.predictions]
    RunRecord.checksummed(dict(honest.header) | {"published_by": "Bo"}, flattered).save(tmp_path / "flattered")
    sextant("add_suite", write_questions(questions, CAPITALS | {"Australia": "Sydney"}), "--public", "--real-people")
    sextant("publish", tmp_path / "flattered", "--by", "Ada")
    assert accuracy(Run.objects.get()) == 0.25
    [row] = client.get("/api/v1/boards/capitals/?protocol=generated").json()["results"]
    assert row["published_by"] == client.get(f"/api/v1/runs/{row['run_id']}/").json()["published_by"] == "Ada"


def test_a_score_that_the_board_changes_is_pointed_out(questions):
    record = save_run(questions, knows=4)
    sextant("add_suite", write_questions(questions, CAPITALS | {"Australia": "Sydney"}), "--public")
    said = sextant("publish", record)
    here, there = Run.objects.get().header.scores.overall.value, RunRecord.load(record).scores.overall.value
    assert (here < there, f"It scores {here:.3f} here, and {there:.3f} in its record." in said) == (True, True)


def test_variants_of_one_model_stand_side_by_side(questions):
    sextant("add_suite", questions, "--public")
    for variant in {"system": "Be brief."}, {"system": "Be kind.", "name": "Kind"}, {"temperature": 1, "repeats": 2}:
        record = save_run(questions, shots=1, **variant)
    sextant("publish", record.parent)
    runs = Run.objects.filter(unranked_reason="")
    assert len({run.model.title for run in runs}) == 3
    assert record_of(runs.get(model__experiment__contains="repeats")).scores == RunRecord.load(record).scores


def test_one_run_that_fits_no_board_publishes_nothing_and_the_cause_is_named(questions, tmp_path):
    good = save_run(write_questions(questions, wording=MADE_UP))
    with pytest.raises(CommandError, match="No board here asks"):
        sextant("publish", good)
    sextant("add_suite", questions, "--public")
    fewer = save_run(write_questions(tmp_path / "fewer.csv", {"Peru": "Lima"}, MADE_UP), "lab/other")
    as_foreign(RunRecord.load(good)).save(tmp_path / "foreign")
    (tmp_path / "empty").mkdir()
    for arguments, cause in [
        ([good, fewer, "--board", "capitals"], "no reply to 3 of the questions, such as France"),
        ([good, save_run(questions, "lab/other", real_people=True)], "without --real-people"),
        ([good, tmp_path / "foreign"], "import_results"),
        ([tmp_path / "empty"], "no run record"),
        ([good, "--by", "two\nlines"], "one line"),
    ]:
        with pytest.raises(CommandError, match=cause):
            sextant("publish", *arguments)
    sextant("add_suite", questions, "--name", "secret")
    with pytest.raises(CommandError, match="Several boards ask its questions: capitals, secret"):
        sextant("publish", good)
    assert not Run.with_staged.exists()
    assert "not ranked. It took at most 2" in sextant("publish", save_run(questions, limit=2), "--board", "secret")


def test_a_run_of_a_suite_is_ranked_and_the_sites_own_word_on_its_model_stands(questions, tmp_path):
    record = scripted_run()
    claimed = record.header.model.model_copy(update={"licence": "claimed"})
    RunRecord.checksummed(dict(record.header) | {"model": claimed}, record.predictions).save(tmp_path / "run")
    assert "on small v" in sextant("publish", tmp_path / "run")
    assert (Run.objects.get().unranked_reason, Run.objects.get().model.licence) == ("", "claimed")
    assert store_record(record).model.licence == ""


def test_a_file_is_added_once_and_its_next_version_keeps_its_details_and_its_runs(questions):
    write_questions(questions, wording=MADE_UP)
    sextant("add_suite", questions, "--title", "Seats", "--real-people")
    assert "has capitals v1 already" in sextant("add_suite", questions)
    sextant("publish", save_run(questions), "--by", "Ada")
    write_questions(questions, CAPITALS | {"Australia": "Sydney"}, MADE_UP)
    with pytest.raises(SuiteError, match="is private"):
        sextant("add_suite", questions, "--public")
    assert "1 run was rescored" in sextant("add_suite", questions)
    version = SuiteVersion.objects.get(name="capitals", status="active")
    assert (version.version, version.spec.title, "fairness" in version.weights) == (2, "Seats", False)
    run = Run.objects.get(board__suite=version)
    assert (accuracy(run), run.published_by, run.unranked_reason) == (1, "Ada", "")
    for arguments, cause in [(["--name", "Not a name"], "small letters"), (["--name", "core"], "not uploaded")]:
        with pytest.raises(CommandError, match=cause):
            sextant("add_suite", questions, "--public", *arguments)


def test_a_private_board_hides_an_earlier_import_of_its_questions(questions):
    sextant("import_results", save_run(questions))
    sextant("add_suite", questions)
    assert Run.objects.get().is_private


@pytest.fixture
def remote(monkeypatch):
    """The command's requests go to this site."""

    def answer(request):
        headers = {"Authorization": request.headers["Authorization"]}
        response = Client().generic(
            "POST", request.url.path, request.read(), request.headers["Content-Type"], headers=headers
        )
        return httpx2.Response(response.status_code, content=response.content)

    monkeypatch.setattr(httpx2, "post", httpx2.Client(transport=httpx2.MockTransport(answer)).post)


def test_only_a_staff_token_publishes_to_a_remote_site(questions, remote, monkeypatch, settings):
    sextant("add_suite", questions)
    record = save_run(questions)
    # The records are larger than other requests may be.
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    for token, site, cause in [
        ("", SITE, "SEXTANT_TOKEN"),
        ("unknown", SITE, "unknown or revoked"),
        (sextant("create_token", "bo"), SITE, "Only staff"),
        (staff := sextant("create_token", "ada", "--staff"), "http://board.test", "Use https"),
        (staff, "board.test", "must look like"),
    ]:
        monkeypatch.setitem(os.environ, "SEXTANT_TOKEN", token)
        with pytest.raises(CommandError, match=cause):
            sextant("publish", record, "--site", site)
    with pytest.raises(CommandError, match=r"'elsewhere'.*Nothing was published"):
        sextant("publish", record, "--site", SITE, "--board", "elsewhere")
    assert not Run.objects.exists()
    assert f"at {SITE}/models/" in sextant("publish", record, "--site", f"{SITE}/")
    assert Run.objects.get().published_by == "ada"


def test_other_tools_logs_of_a_private_boards_questions_are_for_staff(questions, client, admin_client):
    sextant("add_suite", questions)
    assert "Only staff can see 4 of the runs" in sextant("import_results", INSPECT_LOGS, LIGHTEVAL_RUN)
    for run in Run.objects.all()[:2]:
        url = f"/imported/{run.pk}/predictions/"
        assert (client.get(url).status_code, admin_client.get(url).status_code) == (404, 200)


def test_a_board_with_only_generated_runs_gets_its_snapshot_without_naming_the_protocol(questions):
    sextant("add_suite", questions, "--public")
    sextant("publish", save_run(questions))
    assert "(capitals v1, generated)" in sextant("snapshot", "create", "--suite", "capitals")
