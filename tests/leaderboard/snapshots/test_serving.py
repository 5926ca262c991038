"""Browsing and downloading a site's snapshots."""

import hashlib
import io
import re
from html import unescape

import pandas as pd

from evaluation import RunRecord
from evaluation.running.aggregation import scored_fields
from leaderboard.moderation.services import moderate
from leaderboard.runs import rescoring
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.services import create_snapshot, withdraw
from tests.support.archives import unzipped, verified
from tests.support.pages import figures, links, rows
from tests.support.scripted import SMALL_SUITE
from tests.support.snapshots import content_of


def test_the_api_leads_to_an_archive_that_verifies_and_ranks_as_the_board_does(snapshot, client):
    [listed] = client.get("/api/v1/snapshots/").json()["results"]
    assert client.get(f"/api/v1/snapshots/{listed['id']}/").json() == listed
    response = client.get(listed["download_url"])
    content = b"".join(response.streaming_content)
    assert (hashlib.sha256(content).hexdigest(), len(content)) == (listed["sha256"], int(response["Content-Length"]))
    assert verified(content).is_verified
    table = pd.read_parquet(io.BytesIO(unzipped(content)["scores.parquet"]))
    assert [(row.model, row.rank, [row.rank_best, row.rank_worst], row.overall_low) for row in table.itertuples()] == [
        (row["model"], row["rank"], row["rank_range"], row["overall"]["low"])
        for row in client.get("/api/v1/boards/small/").json()["results"]
    ]
    assert client.get(listed["download_url"], headers={"If-None-Match": response["ETag"]}).status_code == 304


def test_the_api_filters_and_lists_the_newest_first(snapshot, records, client):
    store_record(records[3])
    withdraw(snapshot, "It has a mistake.")

    def matching(query):
        return [listed["id"] - snapshot.pk for listed in client.get(f"/api/v1/snapshots/?{query}").json()["results"]]

    assert matching("suite=small&version=1&protocol=likelihood&since=2020-01-01") == [1, 0]
    assert matching("withdrawn=true") == matching(f"sha256={snapshot.sha256.upper()}") == [0]
    assert matching("suite=quick") == matching("until=2020-01-01") == matching(f"version={10**30}") == []
    assert "protocol" in client.get("/api/v1/snapshots/?protocol=x").json()["fields"]
    assert client.get(f"/api/v1/snapshots/{10**30}/").status_code == 404


def test_the_downloads_page_describes_it_and_its_example_runs(snapshot, client, tmp_path, monkeypatch, capsys):
    page = client.get("/snapshots/?suite=small").text
    [row] = rows(client, "/snapshots/")
    assert (row["bytes"], row["sha256"], row["licences"]) == (snapshot.size, snapshot.sha256, "Apache-2.0")
    assert "@misc{" in page
    response = client.get(row["download_url"])
    monkeypatch.chdir(tmp_path)
    (tmp_path / re.search('filename="(.+)"', response["Content-Disposition"])[1]).write_bytes(response.getvalue())
    example = unescape(re.search('<pre id="example">(.*?)</pre>', page, re.DOTALL)[1])
    with pd.option_context("display.width", 40, "display.max_columns", 4):
        exec(example, {})
    heading, best, *_ = map(str.split, capsys.readouterr().out.splitlines())
    assert (len(example.splitlines()), heading[2], best[:2]) == (3, "overall", ["1", "b/best"])
    assert float(best[2]) == round(snapshot.release.placings[0].overall, 3)
    assert {client.get(url).status_code for url in links(page) if url.startswith("/snapshots/")} == {200}
    assert len(rows(client, snapshot.get_absolute_url())) == len(SMALL_SUITE.scenarios)


def test_the_board_stays_as_it_stood_after_new_runs_rescoring_and_moderation(runs, records, staff, client, monkeypatch):
    def view(url):
        tables = [rows(client, url, **query) for query in ({}, {"w_bias": 1}, {"table": "scenarios", "scale": "raw"})]
        return tables, figures(client.get(url).text)

    def all_wrong(record):
        predictions = [
            prediction.model_copy(update={"scores": prediction.scores | {"accuracy": 0.0}})
            for prediction in record.predictions
        ]
        return RunRecord(record.header.model_copy(update=scored_fields(SMALL_SUITE, predictions)), predictions)

    moderate(staff, runs[2], "flag", "It may have seen the answers.")
    board, then = runs[0].board, view("/boards/small/")
    snapshot = create_snapshot(board)[0]
    store_record(records[3])
    moderate(staff, runs[2], "restore", "It had not.")
    monkeypatch.setattr(rescoring, "rescore", all_wrong)
    rescoring.rescore_board(board)
    assert view(f"/snapshots/{snapshot.pk}/board/") == then != view("/boards/small/")
    assert hashlib.sha256(content := content_of(snapshot)).hexdigest() == snapshot.sha256
    assert not any(b"the-moderator" in member for member in unzipped(content).values())
    later = create_snapshot(board)[0]
    changes = {row["model"]: row["change"] for row in rows(client, f"/snapshots/{later.pk}/diff/")}
    assert (changes["d/late"], changes["a/worst"][-11:]) == ("joined", "flag lifted")
    assert rows(client, f"/snapshots/{snapshot.pk}/diff/", since=later.pk) == rows(
        client, f"/snapshots/{later.pk}/diff/"
    )
    assert "<option" not in client.get(f"/snapshots/{snapshot.pk}/diff/").text


def test_downloads_count_as_exports(snapshot, client, settings, monkeypatch):
    monkeypatch.setattr("leaderboard.web.admission.EXPORT_WAIT_SECONDS", 0)
    settings.SEXTANT_EXPORTS_AT_ONCE, url = 1, f"/snapshots/{snapshot.pk}/archive.zip"
    started, refused = client.get(url), client.get(url)
    assert (refused.status_code, refused["Retry-After"]) == (503, "5")
    assert started.getvalue() == client.get(url).getvalue()
