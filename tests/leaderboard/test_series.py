"""Checkpoints of one model, over training steps."""

import csv

import pytest
from django.core.management import CommandError

from evaluation.adapters.checkpoints import locate
from leaderboard.catalog.series import series_fields
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from tests.support.exchange import DATA
from tests.support.lab import save_run, sextant
from tests.support.pages import rows
from tests.support.scripted import scripted_run

PAGE = "/boards/capitals/checkpoints/"


@pytest.mark.parametrize(
    ("names", "series", "step"),
    [
        (("lab/tiny-step500", "a" * 40), "lab/tiny", 500),
        (("TinyLlama-1.1B-step-50K-base", ""), "TinyLlama-1.1B-base", 50_000),
        (("olmo-step1000-tokens4B", ""), "olmo", 1000),
        (("EleutherAI/pythia-70m", "step0"), "EleutherAI/pythia-70m", 0),
        (("run-3/global_step20", ""), "run-3", 20),
        (("Tiny (step 7)", ""), "Tiny", 7),
        (("Tiny", "", "checkpoint-500"), "Tiny", 500),
        (("checkpoint-500", ""), "", 500),
        (("stepfun-ai/step3", ""), "", None),
        (("stepfun-ai/Step-3.5-Flash", ""), "", None),
        (("lab/footstep-12", "2025-01-02"), "", None),
    ],
)
def test_a_step_is_read_from_a_name_or_a_revision(names, series, step):
    assert series_fields(*names) == {"series": series, "step": step}


def test_a_branch_on_the_hub_gives_the_step(fake_hub, tiny_llama):
    fake_hub.add("org/tiny", tiny_llama)
    assert locate("org/tiny", "step1000").info.step == 1000


def test_checkpoints_make_a_curve_with_intervals_and_a_table(questions, client):
    sextant("add_suite", questions, "--public")
    sextant("publish", last := save_run(questions, "final", 4))
    assert "Checkpoints" not in client.get("/boards/capitals/").text
    assert "--series" in client.get(PAGE).text
    folders = [save_run(questions, f"checkpoint-{step}", knows) for step, knows in [(1000, 2), (200, 0)]]
    for arguments, cause in [
        ([last, "--series", "tiny"], "no training step"),
        ([*folders, "--step", "5"], "one checkpoint"),
        ([last, "--step", "-1"], "--step"),
    ]:
        with pytest.raises(CommandError, match=cause):
            sextant("publish", *arguments)
    assert Run.with_staged.count() == 1
    sextant("publish", *folders, "--series", "tiny")
    assert "final (tiny, step 3,000)" in sextant("publish", last, "--series", "tiny", "--step", "3000")
    sextant("publish", save_run(questions, "tiny-step200", 1, system="Be brief."))

    assert PAGE in client.get("/boards/capitals/").text
    chart = client.get(PAGE, {"score": "accuracy"}).context["chart"]
    plain, prompted = chart.figure["data"]
    assert (plain["name"], plain["x"], plain["y"], prompted["x"]) == ("tiny", [200, 1000, 3000], [0, 0.5, 1], [200])
    assert min(plain["error_y"]["array"][1], plain["error_y"]["arrayminus"][1]) > 0
    assert [line.cells[3].value.value for line in chart.table.lines[1:3]] == [0.5, 0.5]
    assert len(client.get(PAGE, {"series": "tiny", "format": "csv"}).getvalue().splitlines()) == 4


def test_the_checkpoints_of_a_dimension_that_has_a_drop_are_exported_under_their_own_headings(site, client):
    for step in 100, 200:
        store_record(scripted_run(f"org/tiny-step{step}", step / 200))
    page = "/boards/small/checkpoints/"
    assert [row["step"] for row in rows(client, page, score="robustness")] == [100, 200]
    exported = client.get(page, {"score": "robustness", "format": "csv"}).getvalue().decode()
    assert len({len(row) for row in csv.reader(exported.splitlines())}) == 1


def test_another_tools_checkpoints_are_told_apart_and_charted(questions, client, tmp_path):
    first = (DATA / "reported-results" / "lm-eval-checkpoint.json").read_text()
    later = first.replace("step1000", "step2000").replace("0.55", "0.6")
    for number, text in enumerate([later, first, later.replace('"num_fewshot": 5', '"num_fewshot": 0')]):
        (tmp_path / f"{number}.json").write_text(text)
    assert "example/small-70m (step 1,000)" in sextant("import_results", tmp_path)
    page = client.get(Run.objects.get(model__step=1000).get_absolute_url())
    [curve] = page.context["checkpoints"].figure["data"]
    assert (curve["x"], curve["y"]) == ([1000, 2000], [0.55, 0.6])
