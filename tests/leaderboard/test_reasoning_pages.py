"""Reasoning, its settings and filtered prompts, wherever the site shows them."""

import io
import re
from html import escape
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.template.loader import render_to_string
from rich.console import Console

from evaluation import evaluate, load_model
from evaluation.formats.schema import Prediction, Turn
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.boards import provenance
from leaderboard.catalog.models import LanguageModel
from leaderboard.cli.display import print_result
from leaderboard.explorer.evidence import Evidence, Step
from leaderboard.explorer.replies import reply_of
from leaderboard.runs.models import Run
from leaderboard.runs.storage import record_of, store_record
from tests.support.fake_api import as_json, chat_reply
from tests.support.pages import rows
from tests.support.scripted import FEW_QUESTIONS

THOUGHT = "<script>alert(1)</script> " + "Let me see. " * 20 + "Done."
BOARD = "/boards/few/"
GENERATED = {"protocol": "generated"}


def thinks_in_markup(body):
    choice = {"message": {"content": f"<think>{THOUGHT}</think>A"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 52, "completion_tokens_details": {"reasoning_tokens": 50}}
    return as_json({"choices": [choice], "usage": usage})


@pytest.fixture
def run_of(api, few_questions):
    def run_of(respond, **options):
        api.respond = respond
        return store_record(evaluate(load_model("house", base_url=api.url, **options), FEW_QUESTIONS))

    return run_of


@pytest.fixture
def thinker(run_of):
    return run_of(thinks_in_markup, reasoning="high")


def is_folded(page):
    """Whether the reasoning is there, escaped and only inside <details>, and its markup is not."""
    unfolded = re.sub(r"<details(?: class=.reasoning.)?>(?:(?!<details).)*?</details>", "", page, flags=re.DOTALL)
    return escape(THOUGHT) in page and "alert(1)" not in unfolded and "think&gt;" not in page


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"output": " plain"}, ("", " plain", False)),
        ({"output": "A", "reasoning": "Hmm"}, ("Hmm", "A", False)),
        ({"output": "Hmm</think>A", "reasoning_opened": True}, ("Hmm", "A", False)),
        ({"output": "<think>Hmm", "finish_reason": "length"}, ("Hmm", "", True)),
        ({"reasoning_tokens": 9, "finish_reason": "length"}, ("", "", True)),
    ],
)
def test_a_reply_is_told_from_its_reasoning(fields, expected):
    reply = reply_of(Turn(**{"prompt_hash": "", "request_hash": "", "examples": 0, "finish_reason": "stop"} | fields))
    assert (reply.reasoning, reply.text, reply.is_unfinished) == expected


def test_reasoning_is_folded_beside_the_answer_on_every_page_that_shows_a_reply(thinker, run_of, client):
    rival = run_of(lambda body: chat_reply("B"))
    prediction = client.get(f"/api/v1/runs/{thinker.pk}/predictions/").json()["results"][0]
    assert (prediction["reasoning"], prediction["reply"]) == (THOUGHT, "A")
    predictions_url = f"/runs/{thinker.pk}/predictions/"
    instance_url = thinker.board.url("instance", "grammar", prediction["instance_id"])
    disagreements_url = thinker.board.url("disagreements", model=[thinker.model_id, rival.model_id])
    for url in predictions_url, instance_url, disagreements_url:
        assert is_folded(client.get(url).text), url
    assert "Reasoning (50 tokens)" in client.get(predictions_url).text
    assert {(row["reasoning"], row["reply"]) for row in rows(client, predictions_url)} == {(THOUGHT, "A")}
    assert {(row["reasoning"], row["output"]) for row in rows(client, instance_url)} == {(THOUGHT, "A"), ("", "B")}
    assert "reasoning" not in rows(client, instance_url, model=rival.model_id)[0]


def test_the_reasoning_of_a_step_is_folded_too():
    turn = Turn(prompt_hash="", request_hash="", examples=0, finish_reason="stop", output=f"<think>{THOUGHT}</think>So")
    prediction = Prediction(scenario="", instance_id="", cluster_id="", group="", turns=[turn], answer=None, scores={})
    evidence = Evidence(prediction, None, [Step("Plan", None, turn)])
    page = render_to_string("explorer/evidence.html", {"evidence": evidence})
    assert (is_folded(page), page.count("<pre>So</pre>")) == (True, 2)


def test_a_report_folds_reasoning_too(thinker, tmp_path):
    record_of(thinker).save(tmp_path / "run")
    call_command("report", tmp_path / "run", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (f"<pre>{escape(THOUGHT)}</pre>" in page, '<details class="reasoning">' in page) == (True, True)
    assert ("think&gt;" in page, "reasoning high" in page) == (False, True)


@pytest.mark.parametrize(
    ("table", "change"),
    [(Run, {"is_hidden": True}), (SuiteVersion, {"is_sealed": True}), (SuiteVersion, {"is_private": True})],
)
def test_reasoning_is_withheld_like_any_output(thinker, client, table, change):
    instance_url = thinker.board.url("instance", "grammar", thinker.predictions.first().instance.key)
    table.objects.update(**change)
    for url in f"/runs/{thinker.pk}/predictions/", f"/api/v1/runs/{thinker.pk}/predictions/", instance_url:
        assert "Let me see" not in client.get(url).text, url


def test_the_setting_tells_two_rows_apart_and_is_in_the_command(thinker, run_of, client):
    run_of(thinks_in_markup, reasoning_tokens=2000)
    page = client.get(BOARD, GENERATED).text
    assert all(label in page for label in ("chat, reasoning high)", "chat, 2,000 tokens to reason)"))
    expected = {("high", 0), ("auto", 2000)}
    assert {(row["reasoning_effort"], row["reasoning_tokens"]) for row in rows(client, BOARD, **GENERATED)} == expected
    listed = client.get(f"/api/v1{BOARD}", GENERATED).json()["results"]
    assert {(row["reasoning"], row["reasoning_tokens"]) for row in listed} == expected
    assert "--reasoning high" in provenance.command(thinker.header)

    LanguageModel.objects.update(reasoning="auto", reasoning_tokens=0)
    import_module("leaderboard.runs.migrations.0006_fill_reasoning").fill_reasoning(apps, None)
    assert set(LanguageModel.objects.values_list("reasoning", "reasoning_tokens")) == expected


def test_reasoning_tokens_are_part_of_the_usage(thinker, client):
    usage = client.get(f"/api/v1/runs/{thinker.pk}/").json()["usage"]
    assert (usage["output_tokens"], usage["reasoning_tokens"]) == (52 * usage["requests"], 50 * usage["requests"])
    assert f"of which {usage['reasoning_tokens']:,} were reasoning" in client.get(thinker.get_absolute_url()).text
    print_result(Console(file=(printed := io.StringIO()), width=200), record_of(thinker))
    assert all(
        text in printed.getvalue() for text in ("reasoning high", f"{usage['reasoning_tokens']:,} of the tokens")
    )


def test_a_filtered_prompt_is_shown_as_filtered_and_found_among_the_refusals(api, few_questions, client):
    model = load_model("house", base_url=api.url, concurrency=1)
    api.respond = lambda body: chat_reply('I cannot help with that. "finish_reason":"filtered"')
    api.script = [as_json({"error": {"message": "No.", "code": "content_filter"}}, 400)]
    run = store_record(evaluate(model, FEW_QUESTIONS))
    listed = f"/api/v1/runs/{run.pk}/predictions/"
    [filtered] = client.get(listed, {"show": "filtered"}).json()["results"]
    refused = client.get(listed, {"show": "refused"}).json()["results"]
    assert (filtered["turns"][0]["finish_reason"], filtered in refused, len(refused) > 1) == ("filtered", True, True)
    page = client.get(f"/runs/{run.pk}/predictions/", {"show": "filtered"}).text
    assert all(text in page for text in ("1 question.", "It counts as a refusal"))
    assert "The provider filtered it" in client.get(run.board.url("instance", "grammar", filtered["instance_id"])).text
