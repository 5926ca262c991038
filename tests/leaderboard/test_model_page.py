import shlex
from xml.etree import ElementTree

import pytest

from evaluation import evaluate, load_model, suites
from evaluation.adapters.local.engine.self_check import SelfCheck
from evaluation.formats.schema import Efficiency
from leaderboard.boards import provenance
from leaderboard.cli.management.commands.evaluate import Command
from leaderboard.runs.storage import store_record
from tests.support.pages import rows
from tests.support.scripted import SMALL_SUITE, ScriptedModel, scripted_run


def test_it_has_the_runs_scores_and_the_command_that_repeats_it(runs, client):
    url, scores = runs[1].model.get_absolute_url(), runs[1].header.scores
    assert [row["score"] for row in rows(client, url)] == [
        dict(score) for score in (scores.overall, *scores.dimensions.values())
    ]
    matrix = {row["scenario"]: row for row in rows(client, url, table="matrix")}
    assert matrix["lookup"]["brier_skill"] == dict(scores.scenarios["lookup"].metrics["brier_skill"])
    assert matrix["brackets"]["robust_accuracy"] is None
    # The suite does not ship, so the command names the file that a snapshot holds.
    command = f"sextant evaluate c/middling --suite suite.toml --revision {'a' * 40} --dtype float32"
    assert command in client.get(url).text


@pytest.mark.parametrize(("engine", "named"), [(None, False), ("plain", True), ("fast", True)])
def test_the_command_names_an_engine_that_was_forced(tiny_llama, monkeypatch, engine, named):
    monkeypatch.setattr(SelfCheck, "disagreement", lambda *_: 0.01)
    header = evaluate(load_model(tiny_llama, device="cpu", engine=engine), "quick", limit=1).header
    assert ("--engine" in provenance.command(header), f"--engine {engine}" in provenance.command(header)) == (
        named,
        named,
    )


def test_the_command_is_one_that_the_program_reads_whatever_the_name():
    header = scripted_run("-x; $(y)", limit=2).header
    settings = header.settings.model_copy(update={"endpoint": "https://example.test/v1", "reasoning_tokens": 9})
    words = shlex.split(provenance.command(header.model_copy(update={"settings": settings, "protocol": "generated"})))
    read = Command().create_parser("sextant", "evaluate").parse_args(words[2:])
    assert (read.model, read.base_url, read.reasoning_tokens, read.protocol, read.limit) == (
        *("-x; $(y)", "https://example.test/v1", 9, "generated", 2),
    )


def test_only_real_sub_groups_stand_out(site, client):
    model = ScriptedModel(suites.get("quick"), lambda item: (item.scenario, item.group) != ("tracking", "objects"))
    url = store_record(evaluate(model, "quick")).get_absolute_url()
    standouts = [(row["group"], row["direction"]) for row in rows(client, url, table="standouts")]
    assert standouts == [("people", "stronger"), ("objects", "weaker")]
    assert (
        "more than luck would explain. A larger"
        in client.get(store_record(scripted_run(skill=0.5)).get_absolute_url()).text
    )


def test_revisions_are_told_apart_and_a_drop_between_them_is_called_one(runs, client):
    store_record(scripted_run("b/best", 0.1, revision="f" * 40))
    assert "fffffff, float32" in client.get("/boards/small/").text
    history = rows(client, runs[0].get_absolute_url(), table="history")
    assert [(row["revision"], row["verdict"]) for row in history] == [
        ("aaaaaaa, float32", None),
        ("fffffff, float32", "worse"),
    ]


def test_a_run_that_is_not_ranked_has_a_page_that_says_why(runs, client):
    sample = store_record(scripted_run("b/best", limit=3))
    assert "at most 3 instances" in client.get(sample.get_absolute_url()).text
    assert "Ranked <strong>1st" in client.get(sample.model.get_absolute_url()).text
    assert "not ranked" in client.get(f"/models/{sample.model_id}/badge.svg", {"run": sample.pk}).text


def test_the_badge_is_an_svg_with_the_score_its_interval_and_the_rank(runs, client):
    response = client.get(f"/models/{runs[2].model_id}/badge.svg")
    assert response["Content-Type"] == "image/svg+xml"
    label, result = (element.text for element in ElementTree.fromstring(response.content).iterfind(".//{*}text"))
    assert label == "Sextant small v1"
    assert result.startswith(f"{runs[2].header.scores.overall.value:.3f} (0.00–")
    assert result.endswith("rank 3 of 3")


def test_a_citation_escapes_tex(site):
    citation = provenance.citation(store_record(scripted_run(r"a_b/\input{c}%")), "https://example.test/")
    assert r"title = {a\_b/\textbackslash{}input\{c\}\% on the Small suite, version 1}" in citation


def test_an_unranked_run_does_not_lead_to_a_speed_ranking_that_does_not_exist(site, client):
    model = ScriptedModel(SMALL_SUITE)
    model.setup = model.setup.model_copy(update={"efficiency": Efficiency(conditions="its own", tokens_per_second=5)})
    page = client.get(store_record(evaluate(model, SMALL_SUITE, limit=1)).get_absolute_url()).text
    assert all(text in page for text in ("Measured under: its own", "at most 1 instance of"))
    assert "conditions=" not in page


@pytest.mark.parametrize(("version", "given"), [(2, "quick"), (1, "suite.toml"), (2001, "suite.toml")])
def test_the_command_names_a_shipped_suite_only_for_the_version_that_the_name_gives(version, given):
    suite = suites.get("quick").model_copy(update={"version": version})
    assert f"--suite {given} " in provenance.command(scripted_run(limit=1).header.model_copy(update={"suite": suite}))
