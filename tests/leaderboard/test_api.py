"""The API's resources. The board's rows are in test_board_api.py."""

import pytest

from evaluation.formats.schema import Origin
from evaluation.formats.suite import Embedded, Suite, SuiteScenario
from leaderboard.accounts.models import User
from leaderboard.accounts.services import issue_token
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import register_suite
from leaderboard.catalog.services import register_model
from leaderboard.queue.models import Job, Submission
from leaderboard.runs.boards import open_board
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from tests.support.pages import rows
from tests.support.scripted import SMALL_SUITE, scripted_run

BEST, MIDDLING, WORST = "b/best", "c/middling", "a/worst-of-all"


@pytest.fixture
def api(client):
    def get(path, headers=None, **query):
        return client.get(f"/api/v1/{path}/", query, headers=headers)

    def listed(path, field, headers=None, **query):
        response = get(path, headers, page_size=200, **query)
        assert response.status_code == 200, response.text
        return [result[field] for result in response.json()["results"]]

    get.listed = listed
    return get


@pytest.fixture
def staff(site):
    return {"Authorization": f"Bearer {issue_token(User.objects.create_user('staff', is_staff=True))}"}


def test_models_scenarios_runs_and_boards_are_filtered_and_lead_to_each_other(runs, api, client):
    assert api.listed("models", "name") == [WORST, BEST, MIDDLING]
    assert api.listed("models", "name", q="MID c/") == api.listed("models", "name", name="C/middling") == [MIDDLING]
    assert api.listed("models", "name", min_size="7M", max_size="10M", suite="small") == [MIDDLING]
    assert api.listed("models", "name", suite="core") == []
    model = api(f"models/{runs[0].model_id}").json()
    [listed] = client.get(model["runs_url"]).json()["results"]
    run, scores = client.get(listed["url"]).json(), runs[0].header.scores
    assert listed.items() < run.items()
    assert (run["overall"], run["settings"]["dtype"], run["imported_from"]) == (dict(scores.overall), "float32", "")
    assert run["scenarios"]["lookup"] == scores.scenarios["lookup"].model_dump()
    assert client.get(run["predictions_url"]).json()["count"] == run["prediction_count"]

    [scenario] = api("scenarios", suite="small", name="lookup").json()["results"]
    assert (scenario["instances"], "accuracy" in scenario["dimensions"]) == (8, True)
    assert api(f"scenarios/{scenario['id']}").json() == scenario
    [board] = api("boards", suite="small", protocol="likelihood").json()["results"]
    assert board["weights"] == {name: dimension.weight for name, dimension in SMALL_SUITE.dimensions.items()}
    assert client.get(board["rows_url"]).json()["count"] == 3

    Run.objects.filter(pk=runs[1].pk).update(unranked_reason="Too short.", imported_from="Sextant")
    assert api.listed("runs", "model", ranked="false") == api.listed("runs", "model", imported="true") == [MIDDLING]
    assert api.listed("runs", "model", imported="false", since="2020-01-01", version=1) == [WORST, BEST]
    assert api.listed("runs", "model", until="2020-01-01") == []


def test_predictions_and_differences_are_those_of_the_pages(runs, api, client):
    run = runs[1]
    wrong = api(f"runs/{run.pk}/predictions", show="wrong", original="true").json()["results"]
    shown = [row for row in rows(client, f"/runs/{run.pk}/predictions/", show="wrong") if not row["perturbation"]]
    assert [(result["instance_id"], result["prompt"], " or ".join(result["gold"])) for result in wrong] == [
        (row["instance"], row["prompt"], row["gold"]) for row in shown
    ]
    assert {result["scores"]["accuracy"] for result in wrong} == {0}
    assert set(api.listed(f"runs/{run.pk}/predictions", "scenario", scenario="lookup")) == {"lookup"}
    assert api.listed(f"runs/{run.pk}/predictions", "answer", show="flipped") == []
    copy = run.predictions.exclude(perturbation="").filter(accuracy=1).first()
    run.predictions.filter(pk=copy.pk).update(accuracy=0)
    assert api.listed(f"runs/{run.pk}/predictions", "perturbation", show="flipped") == [copy.perturbation]

    compared = api("boards/small/comparison", model=[BEST, runs[2].model_id, MIDDLING]).json()
    assert (compared["reference"]["model"], len(compared["verdicts"])) == (BEST, 3)
    assert compared["differences"][0]["overall"]["verdict"] == "worse"
    for part in ("dimension", "scenario"):
        for line in rows(client, "/boards/small/compare/", model=[BEST, WORST, MIDDLING], table=f"{part}s"):
            for differences in compared["differences"]:
                difference = differences["overall"] if line[part] == "overall" else differences[f"{part}s"][line[part]]
                assert difference == line[f"{differences['model_id']}_difference"] | {
                    "verdict": line[f"{differences['model_id']}_verdict"]
                }
    for models, advice in ([BEST], "Name 2 to 5"), ([BEST, "nobody"], "no complete run"):
        assert advice in api("boards/small/comparison", model=models).json()["fields"]["model"][0]


def test_a_private_board_is_for_staff_with_a_token_and_for_no_shared_cache(runs, api, client, staff, bearer):
    suite, run = runs[0].board.suite, runs[0]
    submission = Submission.objects.create(suite=suite, model_name=BEST)
    SuiteVersion.objects.filter(pk=suite.pk).update(is_private=True)
    details = [
        *("boards/small", "boards/small/comparison", f"models/{run.model_id}", f"runs/{run.pk}"),
        *(f"runs/{run.pk}/predictions", f"scenarios/{suite.scenarios.first().pk}", f"submissions/{submission.pk}"),
    ]
    client.force_login(User.objects.get(username="staff"))
    for headers, sees in (None, False), (bearer, False), (staff, True):
        answers = [api(path, headers, model=[BEST, WORST]) for path in details]
        assert {answer.status_code for answer in answers} == {200 if sees else 404}
        assert sees or not any("small v1" in answer.text for answer in answers)
        for path in ("boards", "models", "scenarios", "runs", "submissions"):
            answers.append(api(path, headers, suite="small"))
            assert bool(answers[-1].json()["count"]) == sees, path
        assert bool(api("models", headers).json()["count"]) == sees
        assert all("Authorization" in answer["Vary"] for answer in answers)
        assert {"private" in answer["Cache-Control"] for answer in answers} == {bool(headers)}
    assert "private" in api("boards/small", staff, format="csv")["Cache-Control"]


def test_a_sealed_suite_shows_scores_and_neither_predictions_nor_seed(site, api, staff):
    suite = SMALL_SUITE.model_copy(update={"name": "round", "seed": 918273645})
    run = store_record(scripted_run(suite=suite))
    SuiteVersion.objects.filter(name="round").update(is_sealed=True)
    for headers in None, staff:
        refused = api(f"runs/{run.pk}/predictions", headers)
        assert (refused.status_code, refused.json()["code"]) == (403, "sealed")
        for path in ("boards", "boards/round", "scenarios", "runs", f"runs/{run.pk}"):
            text = api(path, headers, suite="round").text
            assert '"round"' in text or "test/scripted" in text
            assert not any(secret in text for secret in ("918273645", "seed", run.header.suite_hash))
    assert api(f"runs/{run.pk}").json()["predictions_url"] is None


def test_a_hidden_run_is_on_no_route(runs, api):
    Run.objects.filter(pk=runs[0].pk).update(is_hidden=True)
    paths = (f"runs/{runs[0].pk}", f"runs/{runs[0].pk}/predictions", f"models/{runs[0].model_id}")
    assert [api(path).status_code for path in paths] == [404] * 3


def test_another_tools_run_needs_no_dimensions_and_no_predictions(site, api):
    own = scripted_run("other/model", limit=1).header
    task = SuiteScenario(name="task", embedded=Embedded(title="A task"))
    suite = Suite(name="helm", version=1, title="HELM", scenarios=(task,), dimensions={})
    scored = own.scores.scenarios["lookup"]
    scored = scored.model_copy(update={"metrics": {"helm/f1_score": scored.metrics["accuracy"]}})
    scores = type(own.scores)(overall=None, dimensions={}, drops={}, scenarios={"task": scored})
    header = own.model_copy(update={"suite": suite, "scores": scores, "origin": Origin(tool="HELM")})
    run = Run.objects.create(
        board=open_board(register_suite(suite, "hash", status="foreign"), "generated"),
        model=register_model(header),
        record=header.model_dump_json(),
        headline={},
        imported_from="HELM",
        unranked_reason="Another tool made it.",
        finished_at=header.finished_at,
    )
    [listed] = api("runs", imported_from="helm").json()["results"]
    assert (listed["imported_from"], listed["overall"], listed["dimensions"]) == ("HELM", None, {})
    detail = api(f"runs/{run.pk}").json()
    assert (detail["origin"]["tool"], list(detail["scenarios"]["task"]["metrics"])) == ("HELM", ["helm/f1_score"])
    assert api(f"runs/{run.pk}/predictions").json()["results"] == []
    assert api.listed("scenarios", "title", suite_status="foreign") == ["A task"]
    assert api("boards/helm", protocol="generated").status_code == 404


def test_submissions_are_listed_by_the_status_that_they_report(user, other_user, bearer, api):
    asked = {"suite": SuiteVersion.objects.get(name="small")}
    for name, status in ("org/waits", "queued"), ("org/failed", "failed"):
        job = Job.objects.create(
            model_name=name, request_hash=name, status=status, endpoint="https://example.test", **asked
        )
        Submission.objects.create(model_name=name, state="queued", job=job, user=other_user, **asked)
    Submission.objects.create(model_name="org/new", user=user, **asked)
    assert api.listed("submissions", "status") == ["validating", "failed", "queued"]
    for status, name in ("validating", "org/new"), ("failed", "org/failed"), ("queued", "org/waits"):
        [listed] = api("submissions", status=status).json()["results"]
        assert listed["model"] == name
        assert listed.items() < api(f"submissions/{listed['id']}").json().items()
    assert api.listed("submissions", "model", bearer, mine="true") == ["org/new"]
    assert api("submissions", mine="true").status_code == 401


def test_a_longer_list_takes_no_more_queries(runs, api, django_assert_num_queries):
    for run in runs:
        asked = {"suite": run.board.suite, "model_name": run.model.name, "endpoint": "https://example.test"}
        Submission.objects.create(state="queued", job=Job.objects.create(request_hash=run.model_id, **asked), **asked)
        Submission.objects.create(state="finished", run=run, **asked)
    api("boards/small")
    counts = {"boards": 2, "boards/small": 1, "models": 2, "scenarios": 2, "runs": 2, "submissions": 4}
    for path, count in (counts | {f"runs/{runs[0].pk}/predictions": 4}).items():
        for size in (2, 200):
            with django_assert_num_queries(count):
                assert len(api(path, page_size=size).json()["results"]) >= 2
