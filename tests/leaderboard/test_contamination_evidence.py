"""The contamination probe in the queue, and on a model's page."""

import pytest

import evaluation
from evaluation import suites
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.queue import worker
from leaderboard.runs.storage import store_record
from tests.support.leaking import made_up_benchmark, probing_suite, with_a_signal
from tests.support.pages import rows
from tests.support.scripted import scripted_run


@pytest.fixture
def suite(site, monkeypatch):
    made_up_benchmark(monkeypatch)
    suite = probing_suite("made_up:leaked")
    activate(register_suite(suite, suites.content_hash(suite)))
    return suite


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_submitted_model_gets_the_evidence_that_the_library_finds(submit, suite, tiny_llama, client):
    report = submit(suite="probing")
    worker.Worker("cpu").drain()
    run = report().submission.job.run
    expected = evaluation.evaluate(evaluation.load_model(tiny_llama, device="cpu"), suite).header.contamination
    assert run.header.contamination.benchmarks == expected.benchmarks
    assert [row["reading"] for row in rows(client, run.get_absolute_url(), table="contamination")] == ["no signal"] * 3
    assert client.get(f"/api/v1/runs/{run.pk}/").json()["contamination"]["probe_version"] == 1


def test_a_signal_is_shown_with_its_limits_on_each_of_the_models_pages_and_costs_no_rank(client, suite):
    probed, unprobed = store_record(with_a_signal(scripted_run(suite=suite))), store_record(scripted_run())
    assert probed.unranked_reason == ""
    for run in probed, unprobed:
        evidence = rows(client, run.get_absolute_url(), table="contamination")
        assert [row["reading"] for row in evidence] == ["does not apply", "signal", "does not apply"]
        assert evidence[1]["p_value"] == pytest.approx(24**-3, rel=1e-3)
        assert "evidence and not a verdict" in client.get(run.get_absolute_url()).text


def test_an_imported_record_cannot_put_a_signal_on_the_page_of_a_ranked_run(client, suite):
    store_record(with_a_signal(scripted_run(suite=suite)), imported_from="Sextant")
    assert "test questions" not in client.get(store_record(scripted_run()).get_absolute_url()).text


def test_a_model_that_cannot_be_probed_says_why(client, suite):
    assert "needs a decoder-only model" in client.get(store_record(scripted_run(suite=suite)).get_absolute_url()).text
