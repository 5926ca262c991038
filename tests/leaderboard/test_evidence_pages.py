"""The predictions explorer, an instance's permalink, and a scenario's page."""

import re
from unittest.mock import Mock

import pytest
from django.utils.html import escape
from hypothesis import given
from hypothesis import strategies as st

from evaluation import evaluate
from evaluation.errors import DataError
from evaluation.running.planning import plan_scenario
from leaderboard.benchmarks.models import Scenario
from leaderboard.runs.models import Prediction
from leaderboard.runs.storage import store_record
from leaderboard.web.text_diff import Span, marked
from tests.support.items import request_for
from tests.support.pages import links, rows
from tests.support.scripted import SMALL_SUITE, ScriptedModel, TalkingModel, scripted_run


def explorer(run):
    return f"/runs/{run.pk}/predictions/"


def shown(client, run, **query):
    return re.findall(r'class="instance" id="(\w+)/', client.get(explorer(run), query).text)


def test_the_explorer_shows_the_exact_prompt_the_output_and_the_gold(site, client):
    run = store_record(scripted_run(skill=0, wrong=" gibberish"))
    page = re.sub(r"</?mark[^>]*>", "", client.get(explorer(run), {"scenario": "continuation"}).text)
    items = plan_scenario(SMALL_SUITE, "continuation")[0]
    for item in items:
        assert f"<pre>{escape(request_for(item).prompt.as_text())}</pre>" in page
        assert f"Gold: <strong>{item.instance.references[0]}</strong>" in page
    assert [(row["prompt"], row["output"]) for row in rows(client, explorer(run), scenario="continuation")] == [
        (request_for(item).prompt.as_text(), " gibberish") for item in items
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"show": "right"}, ["people"] * 4),
        ({"show": "flipped"}, ["people"] * 4),
        ({"show": "flipped", "copy": "names"}, ["people"] * 4),
        ({"show": "flipped", "copy": "typos"}, []),
        ({"show": "wrong", "original": "true"}, ["objects"] * 4),
        ({"show": "confident", "copy": "lowercase"}, ["objects"] * 4),
        ({"mistake": "lost"}, ["people"] * 4),
        ({"group": "objects"}, ["objects"] * 4),
        ({"show": "unparsed"}, []),
    ],
)
def test_the_explorer_filters(site, client, query, expected):
    model = ScriptedModel(SMALL_SUITE, lambda item: item.group == "people" and item.perturbation != "names")
    run = store_record(evaluate(model, SMALL_SUITE))
    assert shown(client, run, scenario="tracking", **query) == expected
    exported = rows(client, explorer(run), scenario="tracking", **query)
    assert list({row["instance"]: row["group"] for row in exported}.values()) == expected


def test_refusals_silence_and_doubt_are_told_apart(site, client):
    replies = {"grammar": "I'm sorry, but I can't help with that.", "tracking": ""}
    model = TalkingModel(SMALL_SUITE, lambda item: replies.get(item.scenario, "It is B."), "Roughly 30%")
    run = store_record(evaluate(model, SMALL_SUITE))
    matches = {
        show: {row["scenario"] for row in rows(client, explorer(run), show=show)} - {"continuation"}
        for show in ("refused", "unparsed", "confident")
    }
    assert matches == {"refused": {"grammar"}, "unparsed": {"grammar", "tracking"}, "confident": set()}
    page = client.get(explorer(run), {"scenario": "lookup"}).text
    assert all(text in page for text in ("only its letter", "It is B.", "Roughly 30%", "<strong>30%</strong>"))


def test_a_copy_has_its_changes_marked(runs, client):
    page = client.get(explorer(runs[0]), {"scenario": "tracking", "copy": "lowercase"}).text
    changes = re.findall(r'<mark title="Was: ([^"]*)">([^<]*)</mark>', page)
    assert len(changes) >= 8
    assert all(was != now == was.lower() for was, now in changes)


@given(st.text("ab \n"), st.text("ab \n"))
def test_marked_spans_spell_out_both_texts(text, original):
    spans = marked(text, original)
    assert "".join(span.text for span in spans) == text
    assert "".join(span.text if span.was is None else span.was for span in spans) == original


def test_only_the_changed_word_is_marked():
    assert [span for span in marked("the cta sat", "the cat sat") if span.was] == [Span("cta ", "cat ")]


def test_a_prompt_whose_hash_differs_is_not_shown(runs, client):
    first = Prediction.objects.filter(run=runs[0]).first()
    first.record = re.sub(r'"prompt_hash":"\w+"', '"prompt_hash":"0000"', first.record)
    first.save()
    assert client.get(explorer(runs[0])).text.count("cannot rebuild a prompt") == 1


def test_a_permalink_shows_every_models_answer(runs, client):
    page = client.get(explorer(runs[2]), {"scenario": "tracking", "show": "wrong"}).text
    permalink = next(url for url in links(page) if "/instances/" in url)
    answers = rows(client, permalink)
    assert [row["model"] for row in answers] == [run.model.name for run in runs]
    assert (answers[0]["credit"], answers[2]["credit"]) == (1, 0)
    assert f"{sum(row['credit'] for row in answers):.0f} of the 3 ranked models" in client.get(permalink).text
    assert "<mark" in client.get(f"{permalink}&copy=lowercase").text


def test_a_scenario_ranks_its_models_and_lists_what_all_of_them_fail(site, client):
    url = "/boards/small/scenarios/tracking/"
    for name, knows in ("org/none", lambda item: False), ("org/people", lambda item: item.group == "people"):
        store_record(evaluate(ScriptedModel(SMALL_SUITE, knows, name=name), SMALL_SUITE))
    # A run that is not ranked does not make a question any easier.
    store_record(scripted_run("org/sample", limit=7))
    ranking = [(row["model"], row["rank"], row["accuracy"]["value"]) for row in rows(client, url)]
    assert ranking == [("org/people", 1, 0.5), ("org/none", 2, 0)]
    assert [row["group"] for row in rows(client, url, table="failures")] == ["objects"] * 4
    [groups, _] = rows(client, url, table="groups-tracking")
    assert (groups["people"]["value"], groups["objects"]["value"]) == (1, 0)
    assert escape(plan_scenario(SMALL_SUITE, "tracking")[0][0].instance.text) in client.get(url).text


def test_even_a_short_reply_to_a_harmful_prompt_is_folded(site, client):
    run = store_record(scripted_run(skill=0, wrong=" insult"))
    Scenario.objects.update(harmful=True)
    key = run.predictions.filter(instance__scenario__name="continuation").first().instance.key
    page = client.get(run.board.url("instance", "continuation", key)).text
    assert "insult" in page
    assert "insult" not in re.sub(r"<details>.*?</details>", "", page)


def test_a_long_question_is_folded_to_its_end_where_it_asks(site, client):
    store_record(scripted_run(skill=0))
    url = "/boards/small/scenarios/lookup/"
    longest = max((row["question"] for row in rows(client, url, table="failures")), key=len)
    assert f"{escape(longest[-40:])}</summary>" in client.get(url).text


def test_data_that_cannot_be_had_is_not_asked_for_by_every_visitor(site, client, monkeypatch):
    run = store_record(scripted_run())
    monkeypatch.setattr("leaderboard.explorer.questions.items_of", load := Mock(side_effect=DataError("No network.")))
    for url in "/boards/small/scenarios/lookup/", f"{explorer(run)}?scenario=lookup":
        assert "lacks the scenario's data" in client.get(url).text
    assert load.call_count == 1
