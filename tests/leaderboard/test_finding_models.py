"""The front page, the lists of boards and models, the search, and what a model's page gathers."""

from urllib.parse import parse_qs, urlsplit

import pytest

from evaluation import suites
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.catalog.models import LanguageModel
from leaderboard.published import loading
from leaderboard.runs.boards import open_active_boards
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from leaderboard.web.name_search import name_matcher
from tests.support.pages import links, rows
from tests.support.published import mirror_made_up_boards
from tests.support.scripted import FEW_QUESTIONS, SMALL_SUITE, scripted_run


@pytest.fixture
def published(monkeypatch, tmp_path):
    """The name of a model on a published board."""
    mirror_made_up_boards(monkeypatch, tmp_path)
    loading.parsed.cache_clear()
    yield loading.parsed("helm-capabilities")[0].entries[0].name
    loading.parsed.cache_clear()


def test_the_front_page_is_core_unless_the_operator_chooses(runs, client, settings):
    empty = client.get("/").text
    assert "<h1>Core board" in empty
    assert "What matters to you" not in empty
    assert "cite a snapshot" not in empty
    settings.SEXTANT_FRONT_SUITE = "small"
    assert "b/best leads with" in client.get("/?page=1").text


def test_the_front_page_shows_the_newest_version_that_has_results_and_says_so(runs, client, settings):
    settings.SEXTANT_FRONT_SUITE = "small"
    second = SMALL_SUITE.model_copy(update={"version": 2})
    activate(register_suite(second, suites.content_hash(second)))
    open_active_boards()
    assert len(rows(client, "/")) == 3
    assert "Version 2 has no results yet" in client.get("/").text
    assert len(rows(client, "/boards/small/")) == 3
    assert runs[0].board.get_absolute_url() in links(client.get("/boards/small/?version=2").text)
    store_record(scripted_run("d/new", suite=second))
    assert [row["model"] for row in rows(client, "/")] == ["d/new"]
    assert "has replaced it" in client.get("/boards/small/?version=1").text


def test_only_boards_with_results_are_listed_or_offered(runs, client):
    listed = [(row["board"], row["models"], row["leader"], row["description"]) for row in rows(client, "/boards/")]
    assert listed == [("small", 3, "b/best", SMALL_SUITE.description)]
    offered = [link for link in links(client.get("/boards/small/").text) if link.startswith("/boards/")]
    assert not [link for link in offered if "/core/" in link or "generated" in link]


def test_a_missing_board_leads_to_the_one_that_was_meant(runs, client):
    for suite, meant in ("Core", "/boards/core/"), ("nothing", "/boards/small/"):
        response = client.get(f"/boards/{suite}/")
        assert (response.status_code, f"no board called &#x27;{suite}" in response.text) == (404, True)
        assert {urlsplit(link).path for link in links(response.text) if "version=" in link} == {meant}


@pytest.mark.parametrize(
    ("query", "name", "matches"),
    [
        *((query, "openai-community/gpt2", True) for query in ("GPT-2", "gpt 2", "Gpt_2")),
        *((query, "google/flan-t5-base", True) for query in ("flant5", "flan_t5", "base t5", "FLAN.T5")),
        ("gpt 5", "GPT-5 (2025-08-07)", True),
        ("gpt35", "GPT-3.5 Turbo", True),
        ("gpt 5", "GPT-3.5 (2025)", False),
        (".*", "gpt2", False),
    ],
)
def test_a_search_ignores_case_and_punctuation_but_keeps_numbers_whole(query, name, matches):
    assert name_matcher(query)(name) == matches


def test_models_are_listed_with_their_boards_latest_first_and_hidden_runs_are_not(runs, few_questions, client):
    store_record(scripted_run("b/best", suite=FEW_QUESTIONS))
    Run.objects.filter(pk=runs[1].pk).update(is_hidden=True)
    listed = [(row["model"], len(row["boards"].split("; "))) for row in rows(client, "/models/")]
    assert listed == [("b/best", 2), ("a/worst-of-all", 1)]
    assert [row["board"] for row in rows(client, runs[0].get_absolute_url(), table="boards")] == ["few v1, likelihood"]


def test_every_search_finds_a_name_alike(runs, client):
    for url in "/search/", "/models/", "/boards/small/":
        assert [row["model"] for row in rows(client, url, q="WorstOf_all")] == ["a/worst-of-all"]
    assert client.get("/api/v1/models/", {"q": "WorstOf_all"}).json()["count"] == 1
    assert "/search/?q=claude" in links(client.get("/boards/small/?q=claude").text)
    assert "No model of that name" in client.get("/search/?q=nothing").text
    assert "into the box at the top" in client.get("/search/").text


def test_the_search_and_a_models_page_show_published_figures_as_their_publishers(runs, published, client):
    assert published in [row["model"] for row in rows(client, "/search/", q=published.upper(), table="published")]
    LanguageModel.objects.filter(pk=runs[0].model_id).update(name=f"owner/{published.replace(' ', '-').lower()}")
    figures = rows(client, runs[0].get_absolute_url(), table="published")
    assert {(row["model"], "published by" in row["source"]) for row in figures} == {(published, True)}
    assert "others' figures" in client.get(runs[0].get_absolute_url()).text
    assert "others' figures" not in client.get(runs[1].get_absolute_url()).text


def test_a_model_that_lacks_the_front_suite_is_offered_a_run_of_it(runs, client, settings):
    LanguageModel.objects.update(source="hub")
    [offer] = [link for link in links(client.get(runs[0].get_absolute_url()).text) if "suite=core" in link]
    fields = parse_qs(urlsplit(offer).query)
    assert (fields["model"], fields["revision"]) == (["b/best"], [runs[0].model.revision])
    settings.SEXTANT_FRONT_SUITE = "small"
    assert 'id="offer"' not in client.get(runs[1].get_absolute_url()).text


def test_a_private_board_and_its_models_are_not_found(runs, client):
    SuiteVersion.objects.filter(name="small").update(is_private=True)
    assert rows(client, "/boards/") == rows(client, "/models/") == rows(client, "/search/", q="best") == []
