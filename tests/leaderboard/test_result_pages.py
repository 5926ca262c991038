import re

import pytest
from django.utils.html import escape

from evaluation import evaluate
from evaluation.formats.schema import Efficiency
from evaluation.planning import plan_scenario
from leaderboard.results.models import Prediction
from leaderboard.results.services import store_record
from tests.support.scripted import SMALL_SUITE, ScriptedModel, TalkingModel, scripted_run

MARKUP = "<img src=x onerror=alert(1)></script>"


def order(client, **query):
    return re.findall(
        r'<a href="/models/\w+/">([^<]+)</a>', client.get("/boards/small/", query).text.replace("<wbr>", "")
    )


def predictions(client, run, **query):
    return client.get(f"/runs/{run.pk}/predictions/", query).text


@pytest.mark.parametrize(
    ("sort", "first"),
    [
        ("", "b/best"),
        ("accuracy", "a/worst-of-all"),
        ("-model", "c/middling"),
        ("-parameters", "a/worst-of-all"),
        ("--x", "b/best"),
    ],
)
def test_the_board_sorts_by_any_column(runs, client, sort, first):
    assert order(client, sort=sort, page="x")[0] == first


def test_the_number_of_queries_does_not_grow_with_the_rows(runs, client, django_assert_num_queries):
    for extra in range(2):
        with django_assert_num_queries(4):
            assert len(order(client)) == 3 + extra
        store_record(scripted_run(f"d/more-{extra}", 0.5))


def test_two_revisions_of_a_model_can_be_told_apart(runs, client):
    store_record(scripted_run("b/best", 0.5, revision="f" * 40))
    assert "fffffff, float32" in client.get("/boards/small/").text
    assert "fffffff, float32" in client.get(runs[0].model.get_absolute_url()).text


def test_the_model_page_has_scores_and_the_command_that_repeats_the_run(runs, client):
    page = client.get(runs[1].model.get_absolute_url()).text
    assert f"{runs[1].header.scores.overall.value:.3f}" in page
    assert f"sextant evaluate c/middling --suite small --revision {'a' * 40} --dtype float32" in page


def test_predictions_show_the_prompt_the_output_and_the_gold(site, client):
    run = store_record(scripted_run(skill=0, wrong=" gibberish"))
    page = predictions(client, run, scenario="continuation")
    for item in plan_scenario(SMALL_SUITE, "continuation")[0].items:
        assert f"<pre>{escape(item.request().prompt.as_text())}</pre>" in page
        assert f"Gold: <strong>{item.instance.references[0]}</strong>" in page
    assert "gibberish" in page


def test_predictions_can_be_filtered(site, client):
    model = ScriptedModel(SMALL_SUITE, lambda item: item.group == "people" and item.perturbation != "names")
    run = store_record(evaluate(model, SMALL_SUITE))
    shown = {
        show: re.findall(r'class="instance" id="(\w+)/', predictions(client, run, scenario="tracking", show=show))
        for show in ("right", "wrong", "flipped", "other")
    }
    assert shown["right"] == shown["flipped"] == ["people"] * 4
    assert shown["wrong"] == ["objects"] * 4
    assert len(shown["other"]) == 8


def test_a_prompt_whose_hash_differs_is_not_shown(runs, client):
    first = Prediction.objects.filter(run=runs[0]).first()
    first.record = re.sub(r'"prompt_hash":"\w+"', '"prompt_hash":"0000"', first.record)
    first.save()
    assert predictions(client, runs[0]).count("cannot rebuild a prompt") == 1


def test_markup_in_names_and_outputs_stays_text(site, client):
    run = store_record(scripted_run(MARKUP, 0, wrong=MARKUP))
    pages = [client.get(url).text for url in ("/boards/small/", run.model.get_absolute_url())]
    for page in [*pages, predictions(client, run, scenario="continuation")]:
        assert escape(MARKUP) in page.replace("<wbr>", "")
        assert "<img src=x" not in page
    assert r"\u0026lt;img" in pages[0]


@pytest.mark.parametrize(
    "url", ["/boards/none/", "/models/000000000000/", f"/runs/{10**30}/predictions/", "/submissions/7/"]
)
def test_what_does_not_exist_is_a_404_with_a_way_back(site, client, url):
    response = client.get(url)
    assert (response.status_code, "There is no such page" in response.text) == (404, True)


def test_speed_is_shown_beside_only_the_runs_that_were_measured_alike(site, client):
    runs = []
    for name, conditions in ("org/own", "a laptop"), ("org/alike", "a laptop"), ("org/unlike", "a cluster"):
        model = ScriptedModel(SMALL_SUITE, name=name)
        measured = Efficiency(conditions=conditions, tokens_per_second=12.34)
        model.setup = model.setup.model_copy(update={"efficiency": measured})
        runs.append(store_record(evaluate(model, SMALL_SUITE)))
    page = client.get(runs[0].model.get_absolute_url()).text
    assert (page.count("12.3"), runs[1].model_id in page, runs[2].model_id in page) == (2, True, False)


def test_a_generated_prediction_shows_both_turns(site, client):
    run = store_record(evaluate(TalkingModel(SMALL_SUITE, lambda item: "It is B.", "Roughly 80%"), SMALL_SUITE))
    page = predictions(client, run, scenario="lookup")
    assert all(
        text in page for text in ("reply with only its letter", "It is B.", "Roughly 80%", "<strong>80%</strong>")
    )
    assert "--protocol generated" in client.get(run.model.get_absolute_url()).text
