"""A round under a secret seed."""

import hashlib
import io
import zipfile

import pytest
from django.core.management import call_command
from django.test import Client

from evaluation import evaluate, suites
from evaluation.errors import EvaluationError, SuiteError
from evaluation.running.planning import plan
from evaluation.snapshots.reading import SnapshotArchive
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.queue import worker
from leaderboard.queue.hosting import KEPT_HERE
from leaderboard.queue.models import LogLine
from leaderboard.runs.rounds import close_round, open_round
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.restoring import restore
from leaderboard.snapshots.services import create_snapshot
from leaderboard.submissions.forms import SubmissionForm
from tests.support import routes
from tests.support.archives import archive_of
from tests.support.fake_api import FakeApi
from tests.support.queue import finish
from tests.support.scripted import ScriptedModel
from tests.support.tiny_models import CHAT_TEMPLATE, save_tiny_model

ROUND, TASK = "sums-round-1", "dyval_arithmetic"
ECHO = "an echo of the question"


@pytest.fixture
def opened(site):
    base = suites.for_scenario(TASK)
    entries = (base.scenarios[0].model_copy(update={"instances": 4}),)
    suite = base.model_copy(update={"name": "sums", "scenarios": entries})
    activate(register_suite(suite, suites.content_hash(suite)))
    return open_round("sums")


def questions(version):
    return [item.instance for shard in plan(version.spec) for item in shard]


def secrets_of(version):
    """The seed, and the sentence of each question that is least likely to be in another by luck."""
    return [
        str(version.spec.seed),
        *(max(question.text.splitlines(), key=len) for question in questions(version)),
        ECHO,
    ]


def text_of(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b" ".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")


@pytest.mark.slow
def test_no_route_gives_an_open_round_away_even_to_staff_and_closing_publishes_it(opened, submit):
    suite, secrets = opened.spec, secrets_of(opened)
    finish(report := submit(suite=ROUND))
    run = store_record(evaluate(ScriptedModel(suite, lambda item: False, wrong=ECHO), suite))
    rival, prediction = report().submission.job.run, run.predictions.first()
    known = {
        "suite": [ROUND],
        "name": [TASK, "accuracy"],
        "key": [questions(opened)[0].id],
        "model_id": [run.model_id],
        "submission_id": [report().submission.pk],
        "run_id": [run.pk],
        "id": [run.pk, run.model_id, report().submission.pk, opened.scenarios.get().pk],
        "object_id": list(dict.fromkeys([opened.pk, run.pk, prediction.pk, rival.pk, report().submission.job_id])),
        "number": [1],
    }
    pair = f"model={run.model_id}&model={rival.model_id}"
    queries = [
        "",
        pair,
        *(f"format={file_format}" for file_format in ("json", "zip", f"csv&{pair}", "csv&table=failures")),
    ]
    staff = Client()
    staff.force_login(User.objects.create_superuser("staff"))
    regexes = [regex for regex in routes.patterns() if not regex.startswith("accounts/") and "<url>" not in regex]
    urls = [url for regex in regexes for url in routes.addresses(regex, known)[:6]]

    def telling(urls):
        asked = (f"{url}?{query}" for url in urls for query in (queries[:1] if url.startswith("/admin") else queries))
        return {url for url in asked for text in [text_of(staff.get(url))] if any(secret in text for secret in secrets)}

    assert telling(urls) == set()
    board = Client().get(f"/boards/{ROUND}/").text
    assert hashlib.sha256(str(suite.seed).encode()).hexdigest() in board
    assert run.model.name in board
    with pytest.raises(EvaluationError):
        create_snapshot(run.board)

    close_round(ROUND)
    assert str(suite.seed) in Client().get(f"/boards/{ROUND}/").text
    shown = [
        f"/runs/{run.pk}/predictions/",
        f"/api/v1/runs/{run.pk}/predictions/",
        f"/boards/{ROUND}/compare/disagreements/",
        f"/admin/results/prediction/{prediction.pk}/change/",
        f"/admin/benchmarks/suiteversion/{opened.pk}/change/",
    ]
    assert {url.partition("?")[0] for url in telling(shown)} == set(shown) <= set(urls)
    run.refresh_from_db()
    assert create_snapshot(run.board)[1]


def test_each_round_has_its_own_questions(opened):
    second = open_round("sums")
    assert second.name == "sums-round-2"
    assert not {question.text for question in questions(opened)} & {question.text for question in questions(second)}
    assert SuiteVersion.objects.get(pk=opened.pk).spec.seed == opened.spec.seed > 2**64


def test_an_open_round_takes_no_endpoint_and_a_closed_one_nothing(opened, user, settings):
    with FakeApi() as api:
        settings.SEXTANT_ENDPOINT_HOSTS = [api.url.removeprefix("http://")]
        fields = {"model": "house", "suite": ROUND, "base_url": f"{api.url}/v1"}
        assert (SubmissionForm(user, fields).errors, api.requests) == ({"suite": [KEPT_HERE]}, [])
    close_round(ROUND)
    assert "suite" in SubmissionForm(user, {"model": "org/tiny", "suite": ROUND}).errors


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_chat_template_cannot_carry_a_question_out_in_an_error(opened, submit, fake_hub, tmp_path, caplog):
    raises = "{% if 'Work out the value' in messages[-1].content %}{{ raise_exception(messages | string) }}{% endif %}"
    fake_hub.add("org/telltale", save_tiny_model(tmp_path / "telltale", "llama", raises + CHAT_TEMPLATE))
    public, secret = submit("org/telltale", suite="sums"), submit("org/telltale", suite=ROUND)
    worker.Worker("cpu").drain()
    assert "raise_exception" not in public().reason
    assert "'role'" in public().reason
    assert (secret().status, "is withheld" in secret().reason) == ("failed", True)
    assert "'role'" not in str(LogLine.objects.filter(job=secret().submission.job).values_list("text"))
    assert caplog.text.count("'role'") == caplog.text.count(public().reason) * public().reason.count("'role'")


@pytest.mark.parametrize(("name", "cause"), [("core", "has fixed questions"), (ROUND, "is a round itself")])
def test_only_a_generated_suite_can_have_a_round(opened, name, cause):
    with pytest.raises(SuiteError, match=cause):
        open_round(name)


def test_the_command_tells_the_seed_only_after_closing(site):
    def said(*arguments):
        call_command("round", *arguments, stdout=(out := io.StringIO()))
        return out.getvalue()

    assert said("list") == "No round has been opened.\n"
    opening = said("open")
    version = SuiteVersion.objects.get(name="dynamic-round-1")
    assert version.seed_sha256 in opening
    assert str(version.spec.seed) not in opening + said("list")
    with pytest.raises(SuiteError, match="Did you mean 'dynamic-round-1'"):
        said("close", "dynamic-round-2")
    assert str(version.spec.seed) in said("close", "dynamic-round-1")


def test_a_round_of_a_private_suite_stays_private_after_it_closes(opened, client):
    SuiteVersion.objects.filter(name="sums").update(is_private=True)
    name = open_round("sums").name
    close_round(name)
    assert [client.get(f"/boards/{board}/").status_code for board in (ROUND, name)] == [200, 404]


def test_a_round_that_is_restored_from_its_snapshot_takes_no_submissions(opened):
    suite = opened.spec.model_copy(update={"name": "elsewhere-round-1"})
    content = archive_of(evaluate(ScriptedModel(suite, lambda item: True), suite))
    restored = restore(SnapshotArchive(io.BytesIO(content))).suite
    assert (restored.status, restored.seed_sha256) == ("frozen", opened.seed_sha256)
