"""From a staff member's file to a board."""

from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation import evaluate, load_model, suites
from evaluation.errors import SuiteError
from evaluation.snapshots.table import fields_of
from evaluation.suites.own import suite_from_file
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import register_suite
from leaderboard.queue.models import Submission
from leaderboard.runs.storage import store_record
from leaderboard.submissions import backfill
from leaderboard.uploads.models import Upload
from leaderboard.uploads.services import set_privacy
from leaderboard.uploads.versions import open_version
from tests.support.lab import open_waiting_versions
from tests.support.pages import rows
from tests.support.queue import finish
from tests.support.scripted import SMALL_SUITE, scripted_run

EXAMPLE = Path(__file__).parents[2] / "examples" / "support-questions.csv"
SAMPLE = EXAMPLE.read_bytes()
NAME = "support-questions"
OPEN_ROW = b"Who signs for a parcel?,,,,,its owner,shipping\n"


@pytest.fixture
def staff(admin_client, site):
    return admin_client


def send(client, content=SAMPLE, name=EXAMPLE.name):
    return client.post("/uploads/", {"file": SimpleUploadedFile(name, content)})


def make(client, content=SAMPLE, **fields):
    return client.post(send(client, content).url, {"name": NAME, "visibility": "private", **fields}, follow=True)


def versions():
    return list(SuiteVersion.objects.filter(name=NAME).values_list("version", "status", "is_private"))


def test_staff_see_how_a_file_was_read_before_anything_is_made(staff):
    url = send(staff, b"Our questions\n" + SAMPLE.decode().encode("cp1252")).url
    page, first = staff.get(url).text, rows(staff, url)[0]
    assert all(text in page for text in ("6 questions", "Windows-1252", "names are in row 2", "Reykjavík", "Fairness"))
    assert (first["place"], first["answer"], first["options"].splitlines()[-1]) == ("row 3", "C. 366", "D. None")
    assert "When do it arrive?" in str(rows(staff, url, table="copies"))
    assert versions() == []
    staff.post(f"{url}discard/")
    assert staff.get(url).status_code == 404


def test_a_file_that_cannot_be_read_is_explained_and_not_kept(staff):
    assert "In row 3, the answer" in send(staff, SAMPLE.replace(b",B,billing", b",F,billing")).text
    assert not Upload.objects.exists()


def test_a_model_submitted_to_a_new_board_is_ranked_there(staff, submit, admin_user):
    assert "is open to submissions. It is private." in make(staff).text
    assert "version 1 (private)" in staff.get("/submit/").text
    finish(submit(by=admin_user, suite=NAME))
    [row] = rows(staff, f"/boards/{NAME}/")
    assert (row["model"], Upload.objects.count()) == ("org/tiny", 0)


@pytest.mark.parametrize(
    "content", [SAMPLE + OPEN_ROW, b"question,answer\n<img src=x>,<img src=x>\n"], ids=["mixed", "one-open-question"]
)
def test_every_page_of_an_uploaded_board_works_and_its_text_stays_text(staff, client, content):
    assert "<img src=x" not in staff.get(send(staff, content, "<img src=x>.csv").url).text
    make(staff, content, visibility="public", title="<img src=x>")
    suite = SuiteVersion.objects.get(name=NAME).spec
    run, other = (store_record(scripted_run(f"org/{skill}", skill, suite)) for skill in (1, 0))
    board = run.board
    for url in (
        *(board.url(page) for page in ("board", "dimensions", "scenarios", "methodology")),
        *(board.url("dimension", name) for name in suite.dimensions),
        *(board.url(page, model=[run.model_id, other.model_id]) for page in ("compare", "disagreements")),
        board.url("scenario", "questions"),
        board.url("instance", "questions", "q1"),
        run.get_absolute_url(),
        f"/runs/{run.pk}/predictions/",
    ):
        response = client.get(url)
        assert (response.status_code, "<img src=x" in response.text) == (200, False), url


def test_only_other_questions_make_a_new_version_on_which_models_run_again(staff, submit, admin_user):
    make(staff)
    finish(submit(by=admin_user, suite=NAME))
    assert "no version was added" in make(staff, SAMPLE.replace(b"\n", b"\r\n")).text
    assert "v2 opens as soon as" in make(staff, SAMPLE + OPEN_ROW).text
    open_waiting_versions()
    assert versions() == [(2, "active", True), (1, "frozen", True)]
    backfill.top_up()
    assert Submission.objects.get(user=None).suite.version == 2


def test_a_new_version_cannot_make_a_private_board_public(staff):
    make(staff)
    assert "is private, as all its versions must be" in make(staff, SAMPLE + OPEN_ROW, visibility="public").text
    assert (versions(), Upload.objects.count()) == ([(1, "active", True)], 1)


def test_the_form_for_a_new_version_starts_from_the_last(staff):
    content = SAMPLE + b"How many wives did Henry have?,,,,,6,\n"
    make(staff, content, title="Help desk", real_people=True, visibility="public")
    initial = staff.get(send(staff).url).context["form"].initial
    assert (initial["title"], initial["real_people"], initial["visibility"]) == ("Help desk", True, "public")


@pytest.mark.parametrize(
    ("name", "message"), [("core", "was not uploaded"), ("small", "was not uploaded"), ("a/b", "small letters")]
)
def test_a_name_that_is_taken_or_unfit_is_refused(staff, name, message):
    before = SuiteVersion.objects.count()
    assert message in make(staff, name=name).text
    assert SuiteVersion.objects.count() == before


def test_switching_covers_every_version_and_drops_cached_pages(staff, client):
    make(staff, visibility="public")
    make(staff, SAMPLE + OPEN_ROW, visibility="public")
    urls, switch = (f"/boards/{NAME}/?version=1", f"/boards/{NAME}/"), f"/uploads/boards/{NAME}/visibility/"
    assert [client.get(url).status_code for url in urls] == [200, 200]
    assert f"Make {NAME} private?" in staff.get(switch).text
    for visibility, status in ("private", 404), ("public", 200):
        staff.post(switch, {"visibility": visibility})
        assert [client.get(url).status_code for url in urls] == [status, status]


def test_only_a_board_from_a_file_can_be_made_private(staff):
    register_suite(SMALL_SUITE, suites.content_hash(SMALL_SUITE))
    assert staff.post("/uploads/boards/small/visibility/", {"visibility": "private"}).status_code == 404


def test_a_record_from_the_command_line_belongs_to_the_board_of_the_same_file(staff):
    make(staff, title="Help desk")
    run = store_record(evaluate(load_model("baseline:random"), suite_from_file(EXAMPLE)))
    assert (run.board.suite.is_private, run.unranked_reason, len(versions())) == (True, "", 1)


def test_only_staff_may_upload(site, client):
    assert send(client).url.startswith("/accounts/login/")
    client.force_login(User.objects.create_user("someone"))
    assert (send(client).status_code, Upload.objects.count()) == (403, 0)


def test_a_dimension_cannot_take_the_name_of_another_column_or_break_an_address(runs, client):
    columns = {
        *client.get("/boards/small/").context["query"].offered,
        *(field.name for field in fields_of(SMALL_SUITE)),
    }
    others = {name for name in columns if not name.startswith((*SMALL_SUITE.dimensions, "overall_"))}
    for name in *others, "Q/A":
        suite = SMALL_SUITE.model_copy(
            update={"name": "mine", "dimensions": {name: SMALL_SUITE.dimensions["accuracy"]}}
        )
        with pytest.raises(SuiteError, match=name):
            open_version(suite, is_private=False)


def test_a_board_of_any_valid_name_is_listed_and_turns_private_in_all_its_versions(staff):
    first = suite_from_file(EXAMPLE).model_copy(update={"name": "équipe:qa"})
    second = first.model_copy(update={"version": 2, "scenarios": (SMALL_SUITE.scenarios[0], *first.scenarios)})
    for suite in first, second:
        open_version(suite, is_private=False)
    assert "équipe:qa" in staff.get("/uploads/").text
    set_privacy(first.name, is_private=True)
    assert [version.is_private for version in SuiteVersion.objects.filter(name=first.name)] == [True, True]
