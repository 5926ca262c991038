"""The pages of the suites that vary the prompt, and the difficulty."""

import pytest

from evaluation import evaluate, suites
from leaderboard.runs.storage import store_record
from tests.support.pages import rows
from tests.support.promptable import PROMPT_SUITE, promptable_run
from tests.support.scripted import ScriptedModel

BOARD = f"/boards/{PROMPT_SUITE.name}"


@pytest.fixture(scope="module")
def records():
    return [
        promptable_run(lambda instruction: "opinion" in instruction, "a/brittle"),
        promptable_run(lambda instruction: not instruction.startswith("Read the"), "b/contrary"),
    ]


@pytest.fixture
def stored(site, records):
    return [store_record(record) for record in records]


def test_the_wordings_page_shows_the_spread_and_that_the_ranking_does_not_survive(client, stored):
    url = f"{BOARD}/dimensions/wordings/"
    spread = [(row["model"], row["spread"], row["places"], row["first"]) for row in rows(client, url, table="spread")]
    assert spread == [("b/contrary", 1, "1–2", 8), ("a/brittle", 1, "1–2", 4)]
    page = client.get(url).text
    assert "holds under 8 of the 12 prompts. Under 4, two change places by more than their intervals allow." in page


def test_the_attacks_page_marks_the_edits_and_says_where_a_rate_is_undefined(client, stored):
    page = client.get(f"{BOARD}/dimensions/attacks/").text
    assert '<mark title="Was: opinion ">' in page
    assert "undefined: the clean score is 0" in page
    worst = {row["model"]: row for row in rows(client, f"{BOARD}/dimensions/attacks/", table="attacks")}
    assert (worst["a/brittle"]["drop_rate"]["value"], worst["b/contrary"]["drop_rate"]) == (1, None)
    assert len(rows(client, f"/models/{stored[0].model_id}/", table="attacks")) == 7


def test_the_methods_page_sets_gain_against_tokens(client, stored):
    costs = {row["method"]: row for row in rows(client, f"{BOARD}/scenarios/word_problems/", table="method-costs")}
    assert (costs["chain_of_thought"]["gain"]["value"], costs["expert"]["gain"]["value"], len(costs)) == (1, 0, 7)
    assert costs["chain_of_thought"]["tokens"] > 3 * costs["direct"]["tokens"]


def test_the_explorer_shows_each_step_and_the_attacked_prompt(client, stored):
    url = f"/runs/{stored[0].pk}/predictions/"
    page = client.get(url, {"copy": "least_to_most"}).text
    assert "Step 2: their answers" in page
    assert "Questions: Some &lt;b&gt;idle&lt;/b&gt; {notes}." in page
    attacked = client.get(url, {"copy": "attack_synonyms"}).text
    assert '<mark title="Was: opinion ">' in attacked
    for scenario in "reviews", "word_problems":
        assert "cannot rebuild" not in client.get(url, {"scenario": scenario}).text


def test_accuracy_is_charted_against_difficulty(client, site):
    dynamic = suites.get("dynamic")
    kept = tuple(entry.model_copy(update={"instances": 8}) for entry in dynamic.scenarios[2:4])
    accuracy = dynamic.dimensions["accuracy"].model_copy(
        update={"weight": 1, "metrics": {"accuracy": tuple(entry.name for entry in kept)}}
    )
    suite = dynamic.model_copy(update={"name": "levels", "scenarios": kept, "dimensions": {"accuracy": accuracy}})
    store_record(evaluate(ScriptedModel(suite, lambda item: item.group < "D3"), suite))
    for page, expected in ("dimensions/accuracy", [1, 1, -1, -1]), ("scenarios/dyval_boolean", [1, 1, 0, 0]):
        levels = rows(client, f"/boards/levels/{page}/", table="levels")
        assert [(row["level"], row["score"]["value"]) for row in levels] == list(
            zip(["D1", "D2", "D3", "D4"], expected, strict=True)
        )
