"""The operator's judge, on a loopback endpoint."""

from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from evaluation import evaluate, rescore, suites
from evaluation.errors import SuiteError
from evaluation.snapshots.suite_toml import to_toml
from evaluation.suites.own import suite_from_file
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.celery import ENDPOINT_QUEUE, EVALUATION_QUEUE
from leaderboard.judges import site_judge
from leaderboard.judges.agreement import agreements_of
from leaderboard.queue import leases
from leaderboard.queue.models import Job, Phase
from leaderboard.queue.worker import Worker
from leaderboard.runs.models import Run
from leaderboard.runs.storage import record_of
from leaderboard.submissions import services
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.validation import validate
from leaderboard.uploads.models import Opening
from tests.support.fake_api import chat_reply, error
from tests.support.judges import Speaker, capitals_suite, geographer, judging, quoted, serving
from tests.support.lab import open_waiting_versions, sextant
from tests.support.queue import answer, drain_without_pauses

JUDGE_KEY = "key-of-the-sites-own-judge"
BOARD = "/boards/capitals/?protocol=generated"


@pytest.fixture
def judge(site, api, settings, monkeypatch):
    """It counts the verdicts that it gives on each question. Where `fault` gives a response, it gives that instead."""
    api.respond = lambda body: chat_reply(geographer(body["messages"][-1]["content"]))
    with serving(judging) as server:
        server.verdicts, server.fault, honest = Counter(), lambda question: None, server.respond

        def respond(body):
            if "<reference-" in (prompt := body["messages"][-1]["content"]):
                if response := server.fault(question := quoted(prompt, "request")):
                    return response
                server.verdicts[question] += 1
            return honest(body)

        server.respond = respond
        settings.SEXTANT_JUDGE, settings.SEXTANT_JUDGE_BASE_URL = "critic", server.url
        settings.SEXTANT_JUDGE_API_KEY = JUDGE_KEY
        monkeypatch.setenv("SEXTANT_JUDGE_API_KEY", JUDGE_KEY)
        yield server


@pytest.fixture
def add_suite(tmp_path, monkeypatch):
    for command in "add_suite", "judge":
        monkeypatch.setattr(f"leaderboard.cli.management.commands.{command}.prepare_database", lambda: None)

    def add_suite(*options, suite=None):
        (file := tmp_path / "suite.toml").write_text(to_toml(suite or capitals_suite()))
        call_command("add_suite", file, *options)

    return add_suite


def refusal(user):
    return str(SubmissionForm(user, {"model": "org/tiny", "suite": "capitals"}).errors.get("suite", ""))


def whole_database():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([cursor.execute(f"SELECT * FROM {table}").fetchall() for table in tables])


def test_a_judged_suite_is_run_and_its_board_names_the_judge(judge, add_suite, submit_api, client):
    add_suite("--public")
    overview = submit_api(suite="capitals")
    Worker(queue=ENDPOINT_QUEUE).drain()
    record = record_of(overview().run)
    assert [prediction.scores["accuracy"] for prediction in record.predictions].count(1) == 5
    assert (record.header.suite.judge.model, record.header.judge_usage.requests) == ("openai:critic", 6)
    assert rescore(record) is record
    assert {request.headers["Authorization"] for request in judge.requests} == {f"Bearer {JUDGE_KEY}"}
    page = client.get(BOARD).text
    assert all(text in page for text in ("openai:critic", "not measured yet", "sextant judge check"))
    assert not any(secret in whole_database() + page for secret in (JUDGE_KEY, judge.url))
    run, marked = overview().run, record.predictions[0]
    for url in f"/runs/{run.pk}/predictions/", run.board.url("instance", marked.scenario, marked.instance_id):
        assert "It wrote: The reference says [reference]." in client.get(url).text


def test_the_board_shows_what_judge_check_measured(judge, add_suite, client, mirror):
    add_suite("--public")
    assert "not measured yet" in client.get(BOARD).text
    for labels in "mt_bench", "llmbar_natural":
        call_command("judge", "check", "--labels", labels, "--limit", "2")
    page = client.get(BOARD).text
    assert ("not measured yet" in page, page.count("Prefers the first shown")) == (False, 2)
    call_command("judge", "check", "--labels", "mt_bench", "--limit", "1")
    assert agreements_of(site_judge.adopted())["mt_bench"].items == 2


def test_without_a_judge_the_suite_is_refused_at_once(user, add_suite):
    with pytest.raises(CommandError, match="SEXTANT_JUDGE"):
        add_suite("--public")
    activate(register_suite(capitals_suite(), suites.content_hash(capitals_suite())))
    assert "needs a model as judge, and this site has none" in refusal(user)


def test_a_suite_is_added_once_and_never_over_a_shipped_later_or_private_one(site, add_suite):
    plain = capitals_suite(scorer=None).model_copy(update={"version": 2})
    for _ in range(2):
        add_suite(suite=plain)
    assert [(added.version, added.status) for added in SuiteVersion.objects.filter(name="capitals")] == [(2, "active")]
    for change, message in [({"name": "quick"}, "shipped"), ({"version": 1}, "higher"), ({"version": 3}, "is private")]:
        with pytest.raises(SuiteError, match=message):
            add_suite("--public", suite=plain.model_copy(update=change))


def test_a_new_judge_gets_a_new_board_and_marks_the_open_jobs_replies_again(
    judge, add_suite, submit_api, api, user, settings
):
    add_suite("--public")
    earlier = submit_api("earlier", suite="capitals")
    drain_without_pauses()
    caught = submit_api("caught", suite="capitals")
    settings.SEXTANT_JUDGE = "successor"
    drain_without_pauses()
    assert all("sextant judge adopt" in text for text in (refusal(user), caught().reason))
    api.requests.clear()
    for _ in range(2):
        call_command("judge", "adopt")
    drain_without_pauses()
    boards = [overview().run.board.suite for overview in (earlier, caught)]
    assert [(suite.version, suite.status, suite.spec.judge.model) for suite in boards] == [
        (1, "frozen", "openai:critic"),
        (2, "active", "openai:successor"),
    ]
    assert (api.requests, set(judge.verdicts.values())) == ([], {2})


def test_another_model_behind_the_judges_name_marks_nothing(judge, add_suite, submit_api):
    add_suite("--public")
    overview, honest = submit_api(suite="capitals"), judge.answer

    def answer_as_another(request):
        status, headers, body = honest(request)
        return status, headers, body.replace(b'"model": "', b'"model": "new-')

    judge.answer = answer_as_another
    drain_without_pauses()
    assert ("sextant judge adopt" in overview().reason, judge.verdicts) == (True, {})


@pytest.mark.parametrize("secrecy", ["is_private", "is_sealed"])
def test_secret_text_goes_only_to_the_host_that_is_allowed_for_its_suite(
    judge, add_suite, submit, admin_user, settings, secrecy
):
    add_suite("--public")
    overview = submit(suite="capitals", by=admin_user, protocol="generated")
    answer(leases.claim("a device's"), Speaker(geographer))
    SuiteVersion.objects.filter(name="capitals").update(**{secrecy: True})
    judge.requests.clear()
    settings.SEXTANT_JUDGE_MAY_READ = ["capitals@elsewhere.example", "quick@127.0.0.1"]
    Worker(queue=ENDPOINT_QUEUE).drain()
    assert judge.requests == []
    assert all("SEXTANT_JUDGE_MAY_READ" in text for text in (refusal(admin_user), overview().reason))
    settings.SEXTANT_JUDGE_MAY_READ = ["capitals@127.0.0.1"]
    assert not Worker("cpu", EVALUATION_QUEUE).readiness.can_take(Job.objects.get(), Phase.MARKING)
    Worker(queue=ENDPOINT_QUEUE).drain()
    assert overview().status == "finished"


@pytest.mark.parametrize(("status", "cause"), [(503, "is out of reach"), (401, "refused the request")])
def test_a_judges_fault_loses_no_verdict_and_shows_nothing_of_the_judge(judge, add_suite, submit_api, status, cause):
    add_suite("--public")
    overview = submit_api(suite="capitals")
    judge.fault = lambda question: "Peru" in question and error(status, f"Its own words, and {JUDGE_KEY[:-3]}")
    Worker(queue=ENDPOINT_QUEUE).drain()
    assert f"The site's judge {cause}" in overview().reason
    assert not any(secret in whole_database() for secret in ("Its own words", judge.url))
    judge.fault = lambda question: None
    drain_without_pauses()
    assert (overview().status, list(judge.verdicts.values())) == ("finished", [1] * 6)


def test_unreadable_verdicts_are_retried_and_reported_and_too_many_publish_nothing(judge, add_suite, submit_api, user):
    add_suite("--public")
    failed, shrugs = submit_api(suite="capitals"), []

    def shrug_at(*countries):
        def fault(question):
            return any(name in question for name in countries) and (shrugs.append(question) or chat_reply("Who knows?"))

        judge.fault = fault

    shrug_at("Kenya", "Japan")
    drain_without_pauses()
    assert (failed().failure, failed().submission.is_charged, len(shrugs)) == ("internal", False, 2 * 3)
    assert "no verdict on 2 of 6 replies, which is too many" in failed().reason
    shrug_at("Kenya")
    validate((retry := services.retry(failed(), user)).pk)
    drain_without_pauses()
    retry.refresh_from_db()
    assert "no verdict on 1 of 6 replies" in retry.job.log.last().text
    assert (retry.status, list(judge.verdicts.values())) == ("finished", [1] * 5)


@pytest.mark.slow
def test_a_local_judge_marks_on_the_device_and_may_read_secret_text(
    transactional_db, add_suite, submit, admin_user, settings, monkeypatch
):
    monkeypatch.setattr("evaluation.scorers.judge.asking._ATTEMPTS", [("End with one line that has", 2)])
    settings.SEXTANT_JUDGE = "org/tiny"
    add_suite("--device", "cpu")
    assert site_judge.obstacle(SuiteVersion.objects.get(name="capitals")) == ""
    overview = submit(suite="capitals", by=admin_user, protocol="generated")
    answer(leases.claim("earlier"), Speaker(geographer))
    Worker(queue=ENDPOINT_QUEUE).drain()
    assert Job.objects.get().rows.get().attempt == 1
    Worker("cpu", EVALUATION_QUEUE).drain()
    # Its weights are random.
    assert "The judge org/tiny gave no verdict on 6 of 6 replies" in overview().reason


@pytest.mark.slow
def test_publishing_and_correcting_ask_the_judge_only_what_is_new_and_outlast_its_outage(
    judge, questions, admin_client, monkeypatch
):
    monkeypatch.setattr(site_judge, "_PATIENCE_SECONDS", 0)
    questions.write_text("id,question,answer\nFrance,Where is France ruled from?,Paris\nPeru,And Peru?,Lima\n")
    sextant("add_suite", questions, "--public", "--judged")
    # The rules can settle neither reply.
    record = evaluate(Speaker(lambda prompt: "Where the ministers sit.", source="local"), suite_from_file(questions))
    sextant("publish", record.save(questions.parent / "run"))
    first = record_of(Run.objects.get())
    assert (first.header.suite.judge.model, set(judge.verdicts.values())) == ("openai:critic", {1})
    assert first.header.judge_usage.requests == judge.verdicts.total() > 1

    judge.verdicts.clear()
    judge.fault = lambda question: error(503, "Away")
    page, correction = "/uploads/boards/capitals/questions/", {"version": 1, "text": "And Peru?", "references": "Cusco"}
    admin_client.post(f"{page}Peru/", correction)
    open_waiting_versions()
    assert "v2 waits for its runs" in admin_client.get(page).text
    assert SuiteVersion.objects.get(name="capitals", status="active").version == 1

    judge.fault = lambda question: None
    Opening.objects.update(due_at=timezone.now())
    open_waiting_versions()
    assert "v2 is open. 1 run was rescored" in admin_client.get(page).text
    assert {"peru" in question.lower() for question in judge.verdicts} == {True}
    assert record_of(Run.objects.get(board__suite__version=1)).sha256 == first.sha256


OPEN_QUESTIONS = "id,question,answer\nFrance,Where is France ruled from?,Paris\nPeru,And Peru?,Lima\n"


def test_an_uploaded_next_version_keeps_the_boards_judge(judge, questions, admin_client):
    questions.write_text(OPEN_QUESTIONS)
    sextant("add_suite", questions, "--public", "--judged")
    file = SimpleUploadedFile(questions.name, f"{OPEN_QUESTIONS}Mali,And Mali?,Bamako".encode())
    admin_client.post(admin_client.post("/uploads/", {"file": file}).url, {"name": "capitals", "visibility": "public"})
    second, first = (version.spec for version in SuiteVersion.objects.filter(name="capitals"))
    assert (second.judge.model, second.scenarios[0].scorer) == ("openai:critic", first.scenarios[0].scorer)


def test_a_correction_that_waits_for_the_old_judge_goes_to_the_new_one(
    judge, add_suite, questions, admin_client, settings
):
    questions.write_text(OPEN_QUESTIONS)
    sextant("add_suite", questions, "--public", "--judged")
    record = evaluate(Speaker(lambda prompt: "Paris", source="local"), suite_from_file(questions))
    sextant("publish", record.save(questions.parent / "run"))
    correction = {"version": 1, "text": "And Peru?", "references": "Cusco"}
    admin_client.post("/uploads/boards/capitals/questions/Peru/", correction)
    settings.SEXTANT_JUDGE = "successor"
    call_command("judge", "adopt")
    open_waiting_versions()
    active = SuiteVersion.objects.get(name="capitals", status="active").spec
    assert (active.judge.model, active.embedded_questions[1].references) == ("openai:successor", ("Cusco",))
