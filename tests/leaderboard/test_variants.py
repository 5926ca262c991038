"""Variants of one model: their options on the command line, and their pages and snapshots on a site."""

import json
import shlex

import pytest
from django.core.management import CommandError, call_command

from evaluation import EvaluationError, RunRecord, evaluate, suites
from evaluation.exchange.checking import as_foreign
from evaluation.formats.suite import SuiteScenario
from leaderboard.boards.provenance import command
from leaderboard.runs.storage import store_record
from tests.leaderboard.test_figure_links import follow
from tests.support.archives import archive_of, verified
from tests.support.assistants import adder, gambler, sums
from tests.support.fake_api import FakeApi, chat_reply
from tests.support.pages import rows

GAMBLER = "python:tests.support.assistants:gambler"
SYSTEM = "Write to <b>help@example.com</b>."


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Evaluates a model on eight sums, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sums.csv").write_text(
        "question,answer\n" + "".join(f"What is {n} + 100?,{n + 100}\n" for n in range(8))
    )

    def run(model, *options):
        call_command("evaluate", model, "--file", "sums.csv", *map(str, options))
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def variants():
    drawn = {"system": SYSTEM, "shots": 1, "temperature": 1, "repeats": 3}
    return [evaluate(gambler, sums(8), **settings) for settings in (drawn, {}, {"name": "Warm", "temperature": 2})]


def test_a_system_prompt_is_the_same_typed_or_saved_by_any_editor(run, tmp_path):
    (tmp_path / "prompt.txt").write_text("Réponds vite.\r\nMerci.\r\n", encoding="utf-16", newline="")
    typed, saved = (
        json.loads(run(GAMBLER, "--system", given, "--json")) for given in ("Réponds vite.\nMerci.", "prompt.txt")
    )
    assert typed["model_id"] == saved["model_id"]
    assert saved["experiment"]["system"] == "Réponds vite.\nMerci."
    assert "Be kind. " * 1000 in run(GAMBLER, "--system", "Be kind. " * 1001, "--dry-run")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--system", "prompts/promt.txt"], "There is no file prompts/promt.txt"),
        (["--system", ""], "is empty"),
        (["--shots", -1], "shots"),
        (["--name", " "], "one line"),
        (["--baseline", "nowhere"], "Cannot read nowhere"),
        (["--baseline", "other"], "4 of these are new or edited"),
        (["--baseline", "same", "--limit", 2], "Leave out --limit"),
        (["--baseline", "same/run.json", "--protocol", "likelihood"], "has the generated protocol"),
        (["--baseline", "same", "--judge", "python:no:judge"], "with or without a judge"),
    ],
)
def test_a_mistake_is_refused_before_the_model_is_opened(run, tmp_path, options, cause):
    if "--baseline" in options:
        run(GAMBLER, "--out", "same")
        (tmp_path / "few.csv").write_text("".join((tmp_path / "sums.csv").read_text().splitlines(True)[:5]))
        evaluate(gambler, "few.csv", out="other")
    with pytest.raises((CommandError, EvaluationError), match=cause):
        run("python:no_such_module:reply", *options)


def test_a_dry_run_asks_nothing_and_foretells_the_requests_and_the_cost(run, tmp_path):
    with FakeApi() as api:
        api.respond = lambda body: chat_reply("It is 101.", usage=(30, 5))
        options = ["openai:small", "--base-url", api.url, "--price", 2, 8, "--system", "Add.", "--repeats", 2, "--json"]
        foretold = json.loads(run(*options, "--dry-run", "--out", "run"))
        assert (api.requests, (tmp_path / "run").exists()) == ([], False)
        usage = json.loads(run(*options))["usage"]
        assert foretold["prompts"][0] in [body.get("messages") for body in api.bodies]
    assert (foretold["requests"], foretold["questions"]) == (usage["requests"], 8)
    assert foretold["cost"]["low"] < usage["cost"] < foretold["cost"]["high"]


def test_a_significant_drop_exits_with_3_and_still_saves_and_lists_all(run, tmp_path, capsys):
    evaluate(adder(), "sums.csv", out="before")
    with pytest.raises(SystemExit, match="3"):
        run("baseline:silent", "--baseline", "before", "--out", "after", "--json")
    check = json.loads(capsys.readouterr().out)["baseline"]
    assert (check["passed"], check["differences"]["accuracy"]["value"], len(check["changed"])) == (False, -1, 8)
    assert RunRecord.load(tmp_path / "after").header.protocol == "generated"


def test_variants_share_a_board_and_each_shows_its_own_prompts(site, client, variants):
    runs = list(map(store_record, variants))
    listed = rows(client, runs[0].board.get_absolute_url())
    assert sorted(row["model"] for row in listed) == ["Warm", "gambler", "gambler"]
    assert "1-shot, temperature 1, 3 repeats" in client.get(runs[0].board.get_absolute_url()).text
    page = client.get(f"/runs/{runs[0].pk}/predictions/").text
    assert ("Write to &lt;b&gt;help@example.com" in page, "cannot rebuild" in page) == (True, False)
    assert shlex.split(command(variants[0].header))[-8:] == [
        "--system",
        SYSTEM,
        "--shots",
        "1",
        "--temperature",
        "1.0",
        "--repeats",
        "3",
    ]


@pytest.mark.slow
def test_the_figures_of_a_repeated_run_agree_with_their_evidence(site, client, variants):
    repeated = store_record(variants[0])
    follow(client, [repeated.board.url("scenario", "questions"), f"/runs/{repeated.pk}/mistakes/"], set())


def test_a_snapshot_of_variants_is_verified_and_rescored(variants):
    verification = verified(archive_of(*variants), rescore=True)
    assert (verification.changed, verification.miscalculated) == ([], [])
    assert verification.rescored == sum(len(variant.predictions) for variant in variants)


def test_a_question_shows_a_variant_that_lacks_one_of_its_copies(site, client):
    entry = SuiteScenario(name="reviews", instances=2, perturbations=("zero_shot", "few_shot"))
    suite = suites.for_scenario(entry.name).model_copy(update={"scenarios": (entry,)})
    runs = [store_record(evaluate(lambda messages: "4", suite, shots=shots)) for shots in (None, 3)]
    copies = [set(run.predictions.values_list("perturbation", flat=True)) for run in runs]
    assert ["zero_shot" in own for own in copies] == [False, True]
    url = runs[0].board.url("instance", entry.name, runs[0].predictions.first().instance.key)
    assert len(rows(client, url.partition("?")[0], protocol="generated", copy="zero_shot")) == 2


def test_variants_disagree_only_on_the_copies_that_all_of_them_have(site, client):
    entry = SuiteScenario(name="reviews", instances=4, perturbations=("zero_shot", "few_shot"))
    suite = suites.for_scenario(entry.name).model_copy(update={"scenarios": (entry,)})
    settings = ("A", None), ("A", 3), ("B", 3)
    runs = [
        store_record(evaluate(lambda messages, said=said: said, suite, shots=shots, name=f"{said}{shots}"))
        for said, shots in settings
    ]
    url = runs[0].board.url("disagreements", model=[run.model_id for run in runs])
    assert len(rows(client, url)) == 4


def test_an_imported_variant_of_an_unknown_suite_does_not_pass_as_the_plain_model(variants):
    drawn, plain = (as_foreign(variant).header for variant in variants[:2])
    assert (plain.model.name, drawn.model.name) == ("gambler", f"gambler ({variants[0].header.experiment})")
    assert drawn.model_id != plain.model_id
