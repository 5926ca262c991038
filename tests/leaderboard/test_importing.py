import io
import json
import zipfile
from functools import cache

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaluation import RunRecord, evaluate, load_model, suites
from evaluation.errors import EvaluationError, SuiteError
from evaluation.exchange.discovery import find_in
from evaluation.exchange.files import Files
from evaluation.running.aggregation import scored_fields
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.catalog.models import LanguageModel
from leaderboard.imports import services
from leaderboard.moderation.services import moderate
from leaderboard.runs.models import Run
from leaderboard.runs.rescoring import rescore_board
from leaderboard.runs.rewriting import refresh_summaries
from leaderboard.runs.storage import Batch, record_of, store_record
from tests.support.exchange import (
    LM_EVAL_RUN,
    damaged,
    eee_files,
    encoded,
    helm_files,
    lm_eval_files,
    own_files,
    written,
    zipped,
)
from tests.support.pages import links, rows
from tests.support.scripted import SMALL_SUITE, scripted_run

UPLOAD = "/imported/upload/"


@cache
def own(limit=None):
    return scripted_run("org/tiny", 0.6, limit=limit)


@cache
def of_another_suite():
    return scripted_run(suite=SMALL_SUITE.model_copy(update={"version": 2}), limit=1)


def imported(files):
    contents = encoded(files)
    found = find_in(Files({name: len(one) for name, one in contents.items()}, lambda name: io.BytesIO(contents[name])))
    return services.import_results(found, "The test").runs[0][0]


def uploads(contents):
    return {"uploads": [SimpleUploadedFile(name, content) for name, content in contents.items()]}


@pytest.fixture
def staff(site, client):
    client.force_login(user := User.objects.create_superuser("staff"))
    return user


def test_a_folder_of_every_kind_is_imported_once_labelled_and_unranked(site, client, tmp_path, capsys):
    for name, files in {"a": helm_files(), "b/c": eee_files(), "d": lm_eval_files(), "e": {"notes.json": []}}.items():
        written(tmp_path / name, files)
    own().save(tmp_path / "f")
    call_command("import_results", tmp_path)
    assert "Imported 4 runs. Skipped 1 JSON file" in capsys.readouterr().out
    call_command("import_results", tmp_path)
    assert "Imported 0 runs. 4 were already here." in capsys.readouterr().out
    listed = client.get("/api/v1/runs/").json()["results"]
    assert sorted(one["imported_from"] for one in listed) == ["Every Eval Ever", "HELM", "Sextant", "lm-eval"]
    assert all("imported from" in one["unranked_reason"] for one in listed)
    assert client.get("/api/v1/boards/small/").json()["results"] == []
    assert "imported:" not in client.get("/api/v1/boards/").text + client.get("/").text
    assert [one["source"] for one in rows(client, "/imported/", q="TINY", source="HELM")] == ["HELM"]
    for run in Run.objects.all():
        page = client.get(run.get_absolute_url()).text
        assert "mported from" in page
        for url in (one for one in links(page) if one.startswith(("/imported/", f"/runs/{run.pk}/export"))):
            assert client.get(url).status_code == 200, url


def test_one_bad_file_stops_the_whole_import(site, tmp_path):
    written(tmp_path / "a", helm_files())
    (tmp_path / "z.json").write_text('{"results": {')
    with pytest.raises(CommandError, match=r"z\.json is not JSON .* Nothing was imported"):
        call_command("import_results", tmp_path)
    assert not Run.objects.exists()


def test_a_failure_while_storing_leaves_nothing_behind(site, tmp_path, monkeypatch):
    def fails_the_second_time(batch, record, add=Batch.add, **options):
        if Run.with_staged.exists():
            raise SuiteError("Not this one.")
        return add(batch, record, **options)

    monkeypatch.setattr(Batch, "add", fails_the_second_time)
    with pytest.raises(CommandError, match="Not this one"):
        call_command("import_results", LM_EVAL_RUN, written(tmp_path, helm_files()))
    assert not any(
        one.exists() for one in (Run.with_staged, LanguageModel.objects, SuiteVersion.objects.filter(status="foreign"))
    )


def test_a_path_without_results_says_what_is_read(site, tmp_path):
    for path, cause in (tmp_path / "none", "no file or folder"), (next(LM_EVAL_RUN.glob("samples*")), "Samples need"):
        with pytest.raises(CommandError, match=cause):
            call_command("import_results", path)


def test_too_many_results_are_refused(site, tmp_path, monkeypatch):
    monkeypatch.setattr(services, "RESULTS", 1)
    with pytest.raises(CommandError, match="limit of 1 results"):
        call_command("import_results", LM_EVAL_RUN, written(tmp_path, helm_files()))


def test_an_import_neither_takes_a_models_place_nor_decides_its_catalog_entry(site):
    files = own_files(own())
    files["run.json"]["model"] |= {"parameters": 1, "source": "baseline"}
    early = imported(files)
    made = store_record(own())
    files["run.json"]["model"]["licence"] = "made-up"
    late, foreign = imported(files), imported(helm_files())
    assert (made.unranked_reason, bool(early.unranked_reason), bool(late.unranked_reason)) == ("", True, True)
    model = LanguageModel.objects.get(pk=made.model_id)
    assert (model.parameters, model.source, model.licence) == (own().header.model.parameters, "hub", "")
    assert early.model_id == made.model_id != foreign.model_id


def test_an_imported_record_that_the_site_then_ships_is_ranked_and_stays_so(site):
    run = imported(own_files(own()))
    assert store_record(own()) == run == imported(own_files(own()))
    assert list(Run.objects.values_list("imported_from", "unranked_reason")) == [("", "")]


def test_a_record_of_another_suite_does_not_take_that_suites_name(site, client):
    record = of_another_suite()
    run = imported(own_files(record))
    assert list(SuiteVersion.objects.filter(name="small").values_list("version", flat=True)) == [1]
    first = rows(client, run.get_absolute_url())[0]
    assert (first["task"], first["metric"], first["value"]) == (
        "small v2",
        "sextant/overall",
        dict(record.scores.overall),
    )
    with pytest.raises(SuiteError, match="an import cannot add it"):
        store_record(record, imported_from="Sextant")


def test_a_record_of_a_private_suite_stays_private_or_is_refused(site, client):
    SuiteVersion.objects.filter(name="small").update(is_private=True)
    run = imported(own_files(own(1)))
    assert rows(client, "/imported/") == []
    for url in f"/imported/{run.pk}/", f"/imported/{run.pk}/predictions/", f"/runs/{run.pk}/export/?format=json":
        assert client.get(url).status_code == 404
    with pytest.raises(EvaluationError, match="would make its outputs public"):
        imported(own_files(of_another_suite()))


@pytest.mark.parametrize("record", [lambda: own(1), of_another_suite], ids=["own suite", "another"])
def test_a_header_that_disagrees_with_its_predictions_is_refused(site, record):
    files = own_files(record())
    files["run.json"]["scores"]["overall"]["value"] = 0.987
    with pytest.raises(EvaluationError, match=r"run\.json: It gives scores\.overall\.value as 0\.987"):
        imported(files)
    files["predictions.jsonl.gz"].pop()
    with pytest.raises(EvaluationError, match="It says that it has"):
        imported(files)


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("model", {"name": "a\0b"}, "NUL"),
        ("model", {"licence": "x" * 101}, "licence cannot be stored"),
        ("settings", {"context_window": 10**400}, "too large"),
        ("settings", {"endpoint": "http://["}, "not a URL"),
    ],
)
def test_a_header_that_could_not_be_stored_or_shown_is_refused(site, part, change, cause):
    files = own_files(own(1))
    files["run.json"][part] |= change
    with pytest.raises(EvaluationError, match=cause):
        imported(files)


def test_marks_that_the_raw_outputs_did_not_earn_are_refused(site):
    record = own(1)
    right = [one.model_copy(update={"scores": one.scores | {"accuracy": 1.0}}) for one in record.predictions]
    forged = RunRecord(record.header.model_copy(update=scored_fields(SMALL_SUITE, right)), right)
    with pytest.raises(EvaluationError, match=r"scores\.accuracy as 1\.0, and its predictions give 0\.0"):
        imported(own_files(forged))


def test_code_in_an_imported_record_is_not_run(site, mirror, monkeypatch):
    suite = suites.for_scenario("humaneval")
    try:
        record = evaluate(load_model("baseline:silent"), suite, limit=1)
    except EvaluationError as error:
        pytest.skip(str(error))
    store_record(record).delete()
    monkeypatch.setattr("evaluation.scorers.unit_tests._verdict", lambda transcript: 1 / 0)
    files = own_files(record)
    assert imported(files).board.suite.name == "humaneval"
    files["predictions.jsonl.gz"][0]["instance_id"] = "made-up"
    with pytest.raises(EvaluationError, match="instance_id as 'made-up'"):
        imported(files)


def test_imported_runs_survive_rescoring_and_new_summaries(site):
    made, runs = store_record(own()), [imported(own_files(own(1))), imported(helm_files())]
    before = [record_of(run) for run in runs]
    Run.objects.update(summary_version=0)
    refresh_summaries()
    assert rescore_board(made.board) == 0
    assert [record_of(Run.objects.get(pk=run.pk)) for run in runs] == before
    assert list(Run.objects.filter(unranked_reason="")) == [made]


def test_a_foreign_run_can_be_flagged_and_hidden(staff, client):
    run = imported(lm_eval_files())
    moderate(staff, run, "flag", "Doubtful.")
    for url in "/imported/", run.get_absolute_url(), f"/runs/{run.pk}/export/?format=json":
        assert "Doubtful." in client.get(url).text
    for url in "/moderation/", f"/runs/{run.pk}/report/", f"/admin/results/run/{run.pk}/change/":
        assert client.get(url).status_code == 200
    moderate(staff, run, "hide", "A cheat.")
    assert imported(lm_eval_files()).is_hidden
    page = client.get(run.get_absolute_url()).text
    assert ("A cheat." in page, "0.667" in page, rows(client, "/imported/")) == (True, False, [])
    assert client.get(f"{run.get_absolute_url()}?format=csv").status_code == 400
    for url in f"/imported/{run.pk}/predictions/", f"/runs/{run.pk}/export/?format=zip":
        assert client.get(url).status_code == 404
    with pytest.raises(CommandError, match="A moderator hid it"):
        call_command("export_results", run.pk)


def test_staff_upload_loose_files_and_zips(staff, client):
    response = client.post(UPLOAD, uploads(encoded(lm_eval_files())), follow=True)
    assert "Imported 1 run." in response.text
    [first, *_] = rows(client, f"{response.redirect_chain[0][0]}predictions/", task="quiz_open")
    assert (first["output"], first["lm-eval/exact_match,strip"]) == (" Carbon dioxide", 1)
    archive = zipped(encoded(helm_files()) | encoded(lm_eval_files())).read()
    response = client.post(UPLOAD, uploads({"both.zip": archive} | encoded(own_files(own(1)))), follow=True)
    assert "Imported 2 runs. 1 was already here." in response.text


def test_a_bad_upload_says_why(staff, client):
    escaping = zipped(encoded(helm_files()) | {"../x.json": "{}"}).read()
    for contents, cause in (
        ({}, "Choose at least one file"),
        ({"a.zip": escaping}, "leaves its folder"),
        ({"a.txt": b"hello"}, "holds no results"),
        ({"run_spec.json": encoded(helm_files())["run_spec.json"]}, "stats.json is missing"),
    ):
        assert cause in client.post(UPLOAD, uploads(contents)).text
    assert not Run.objects.exists()


def test_only_staff_with_the_forms_token_can_upload(staff, user):
    client = Client(enforce_csrf_checks=True)
    assert client.get(UPLOAD).status_code == 302
    assert client.post(UPLOAD, uploads(encoded(helm_files()))).status_code == 403
    client.force_login(user)
    assert client.get(UPLOAD).status_code == 403
    client.force_login(staff)
    assert client.post(UPLOAD, uploads(encoded(helm_files()))).status_code == 403
    assert not Run.objects.exists()
    client.get(UPLOAD)
    token = {"csrfmiddlewaretoken": client.cookies["csrftoken"].value}
    assert client.post(UPLOAD, uploads(encoded(helm_files())) | token).url == Run.objects.get().get_absolute_url()


def test_imported_text_stays_text(site, client):
    files, markup = eee_files(), "=<script>alert(1)</script>"
    files["one.json"]["model_info"]["id"] = files["one_samples.jsonl"][0]["messages"][1]["content"] = markup
    files["one.json"]["source_metadata"] = {
        "source_organization_name": markup,
        "source_organization_url": "javascript:x",
    }
    url = imported(files).get_absolute_url()
    pages = "".join(client.get(one).text for one in ("/imported/", url, f"{url}predictions/"))
    assert "&lt;script&gt;" in pages
    assert not any(text in pages for text in ("<script>alert", "javascript:"))
    assert f"'{markup}" in client.get(f"{url}predictions/?format=csv").text


def test_the_download_and_the_command_write_the_same_samples(site, client, tmp_path):
    run = store_record(own(1))
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/runs/{run.pk}/export/?format=zip").getvalue()))
    samples, aggregate = archive.namelist()
    assert json.loads(archive.read(aggregate))["detailed_evaluation_results"]["file_path"] == samples
    for name, source in {"stored": run.pk, "recorded": own(1).save(tmp_path / "record")}.items():
        call_command("export_results", source, "--out", tmp_path / name)
        assert (tmp_path / name / samples).read_bytes() == archive.read(samples)
    assert client.get(f"/runs/{run.pk}/export/").status_code == 400
    with pytest.raises(CommandError, match="no run 999"):
        call_command("export_results", 999)


def test_an_open_round_exports_only_its_scores(site, client):
    run = store_record(own(1))
    SuiteVersion.objects.filter(name="small").update(is_sealed=True)
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/runs/{run.pk}/export/?format=zip").getvalue()))
    [text] = (archive.read(name).decode() for name in archive.namelist())
    assert "overall" in text
    assert not any(secret in text for secret in ("seed", run.header.suite_hash, "detailed_evaluation_results"))


@pytest.mark.parametrize(
    "files",
    [lm_eval_files, helm_files, eee_files, lambda: own_files(own(1)), lambda: own_files(of_another_suite())],
    ids=["lm-eval", "helm", "eee", "own suite", "another suite"],
)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_damaged_result_is_refused_or_has_pages_that_work(staff, client, files, data):
    with transaction.atomic():
        try:
            run = imported(data.draw(damaged(files())))
        except EvaluationError:
            assert not Run.objects.exists()
            return
        pages = ("/imported/", f"/imported/{run.pk}/", f"/imported/{run.pk}/predictions/", f"/api/v1/runs/{run.pk}/")
        for url in (*pages, f"/runs/{run.pk}/export/?format=json"):
            assert client.get(url, follow=True).status_code == 200, url
        transaction.set_rollback(True)
