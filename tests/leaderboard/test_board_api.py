import csv
import io

import pytest
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from evaluation import suites
from leaderboard.runs.storage import store_record
from tests.support.scripted import scripted_run

URL = "/api/v1/boards/small/"


def test_rows_come_best_first_with_intervals_and_rank_ranges(runs, client):
    board = client.get(URL).json()
    assert board["count"] == 3
    assert [(row["rank"], row["model"]) for row in board["results"]] == [
        (1, "b/best"),
        (2, "c/middling"),
        (3, "a/worst-of-all"),
    ]
    assert board["results"][-1]["rank_range"] == [3, 3]
    for row, run in zip(board["results"], runs, strict=True):
        assert row["model_id"] == run.header.model_id
        assert row["overall"] == dict(run.header.scores.overall)
        assert list(row["dimensions"]) == ["accuracy", "calibration", "robustness", "fairness", "bias"]
        assert all(
            score["low"] <= score["value"] <= score["high"] > score["low"]
            for score in row["dimensions"].values()
            if score["value"]
        )


def test_rows_are_paged(runs, client):
    second = client.get(client.get(URL, {"page_size": 2}).json()["next"]).json()
    assert [row["rank"] for row in second["results"]] == [3]


def test_a_version_and_a_protocol_can_be_named(runs, client):
    assert client.get(URL, {"version": 1, "protocol": "likelihood"}).json() == client.get(URL).json()


@pytest.mark.parametrize(
    "url",
    [
        "/api/v1/boards/none/",
        URL + "?version=x",
        URL + "?version=%00",
        URL + "?protocol=x",
        URL + "?version=9&format=csv",
    ],
)
def test_an_unknown_board_lists_the_known_ones(site, client, url):
    response = client.get(url)
    assert response.status_code == 404
    assert "small v1, likelihood" in response.json()["detail"]


def test_an_empty_board_is_empty_in_every_form(site, client):
    assert client.get(URL).json()["results"] == []
    assert len(client.get(URL, {"format": "csv"}).text.splitlines()) == 1
    assert "Submit the first" in client.get("/boards/small/").text


def test_csv_has_the_same_figures_and_no_formulas(runs, client):
    store_record(scripted_run('=SUM(1,"2")', 0.5))
    response = client.get(URL, {"format": "csv"})
    assert response["Content-Type"].startswith("text/csv")
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert [float(row["overall_low"]) for row in rows] == [
        row["overall"]["low"] for row in client.get(URL).json()["results"]
    ]
    assert '\'=SUM(1,"2")' in [row["model"] for row in rows]


def test_boards_and_runs_are_listed(runs, client):
    boards = client.get("/api/v1/boards/").json()["results"]
    assert {board["suite"] for board in boards} == {*suites.names(), "small"}
    listed = client.get("/api/v1/runs/").json()
    assert (listed["count"], listed["results"][0]["model"]) == (3, "a/worst-of-all")


def test_an_unknown_route_has_the_usual_error_shape(client):
    response = client.get("/api/v1/nothing/")
    assert (response.status_code, set(response.json())) == (404, {"code", "detail", "fields"})


def test_the_schema_is_valid_and_complete(db, client, capsys):
    schema = SchemaGenerator().get_schema(public=True)
    validate_schema(schema)
    assert capsys.readouterr().err == ""
    assert {"/api/v1/boards/{suite}/", "/api/v1/submissions/"} <= set(schema["paths"])
    assert [client.get(url).status_code for url in ("/api/schema/", "/api/docs/", "/healthz")] == [200] * 3
