"""People label a random sample, blind, and the site corrects the scorer."""

import re
from collections import Counter
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from evaluation import RunRecord, evaluate
from evaluation.suites import own
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.explorer.evidence import Asked
from leaderboard.labels.labelling import Labelling
from leaderboard.labels.masking import NameMask
from leaderboard.labels.models import Draw, Label
from leaderboard.labels.samples import LabelledRun
from leaderboard.runs.boards import lock_board
from leaderboard.runs.models import Prediction, Run
from leaderboard.runs.rescoring import rescore_board
from leaderboard.runs.storage import store_record
from leaderboard.uploads.versions import open_version
from tests.support import doubles, harm
from tests.support.pages import rows
from tests.support.site import FIXTURES

LABEL, RESULTS = "/labels/doubles/questions/", "/boards/doubles/scenarios/questions/labels/"
LABELLERS = "/labels/labellers/"


@pytest.fixture(scope="module")
def record():
    return doubles.doubles_run()


@pytest.fixture
def run(site, record):
    open_version(doubles.SUITE, is_private=False)
    return store_record(record)


@pytest.fixture
def invite(site, admin_client):
    def invite(name):
        (client := Client()).force_login(User.objects.create_user(name))
        admin_client.post(LABELLERS, {"username": name.upper(), "action": "invite"})
        return client

    return invite


def fairly(page):
    return "wrong" if doubles.WRONG in page else "right"


def label(client, count=1, judge=fairly, url=LABEL):
    """Gives the pages that were answered."""
    pages = []
    while len(pages) < count and "label" in (response := client.get(url)).context:
        client.post(url, {"label": response.context["label"], "action": judge(response.text)})
        pages.append(response.text)
    return pages


def label_quickly(name, count=99, wrong=0.0):
    """Without the pages. `wrong` is the mark for a wrong reply."""
    user, run = User.objects.get(username=name), Run.objects.get()
    for _ in range(count):
        labelling = Labelling(user, run.board, run.board.suite.scenarios.get(), [run])
        if not (given := labelling.next_reply()):
            break
        labelling.answer(given[0], wrong if given[2].turns[0].output == doubles.WRONG else 1.0)


def test_a_reply_does_not_name_its_author_unless_the_name_is_the_answer(site, admin_client):
    open_version(doubles.SUITE, is_private=False)
    reply = "As Claude, made by Anthropic, I would say 4."
    store_record(evaluate(lambda messages: reply, doubles.SUITE))
    assert admin_client.get(LABEL).context["reply"] == "As [name], made by [name], I would say 4."
    assert NameMask(Asked((), (), ["Anthropic"]), []).in_text(reply) == reply


def test_labels_correct_a_score_which_links_to_its_counts(run, admin_client, client):
    assert "Nobody has labelled" in client.get(RESULTS).text
    label_quickly("admin", 19)
    [row] = rows(client, RESULTS)
    assert (row["automatic"]["value"], row["corrected"], row["labelled"]) == (0.475, None, 19)
    assert "too few labels for a corrected score: 19" in client.get(f"/runs/{run.pk}/labels/questions/").text
    label_quickly("admin")
    assert "No reply is left" in admin_client.get(LABEL).text
    [row] = rows(client, RESULTS)
    assert 0.475 < row["corrected"]["low"] < row["corrected"]["value"] == 0.75 < row["corrected"]["high"]
    agreement = [(row["replies"], row["agreement"]) for row in rows(client, RESULTS, table="agreement")]
    assert [(count, figure and round(figure["value"] * count)) for count, figure in agreement] == [
        *((40, 29), (30, 19), (10, 10), (0, None))
    ]
    counts_url = f"/runs/{run.pk}/labels/questions/"
    for url in "/boards/doubles/scenarios/questions/", f"/runs/{run.pk}/predictions/?scenario=questions", RESULTS:
        assert re.search(f'href="{counts_url}">0.75', client.get(url).text), url
    assert f'href="{RESULTS}?format=csv&amp;table=corrected"' in client.get("/boards/doubles/scenarios/questions/").text
    counts = [(row["scorer"], row["people"], row["replies"]) for row in rows(client, counts_url)]
    assert counts == [(1, 1, 19), (0, 1, 11), (0, 0, 10)]
    assert doubles.FAULTY in {row["instance"] for row in rows(client, counts_url, table="differences")}


def test_the_page_is_blind_and_its_reply_cannot_be_chosen(run, record, admin_client):
    rival = store_record(doubles.doubles_run("lab/exact", doubles.exact))
    first = admin_client.get(LABEL).context["label"]
    assert admin_client.get(LABEL, {"run": rival.pk}).context["label"] == first
    explanations = {prediction.explanation for prediction in record.predictions}
    secrets = ["lab/", run.model_id, rival.model_id, "/runs/", "badge", "Read as", *explanations]
    assert [secret for page in label(admin_client, 4) for secret in secrets if secret in page] == []
    for _ in range(36):
        labelling = Labelling(User.objects.get(), run.board, run.board.suite.scenarios.get(), [run, rival])
        labelling.answer(labelling.next_reply()[0], 1)
    assert Counter(Draw.objects.values_list("run", flat=True)) == {run.pk: 20, rival.pk: 20}
    drawn = list(Draw.objects.filter(run=run).values_list("instance", flat=True))
    assert drawn != sorted(drawn)


def test_a_quarter_of_the_replies_go_to_a_second_person_and_labels_can_be_set_aside(run, admin_client, invite, client):
    label_quickly("admin")
    assert len(label(invite("contrary"), 99, lambda page: "right" if doubles.WRONG in page else "wrong")) == 10
    between_people = rows(client, RESULTS, table="agreement")[-1]
    assert (between_people["replies"], between_people["agreement"]["value"]) == (10, 0)
    for action, replies in ("set-aside", 0), ("count", 10):
        admin_client.post(LABELLERS, {"username": "contrary", "action": action})
        assert rows(client, RESULTS, table="agreement")[-1]["replies"] == replies
    User.objects.filter(username="contrary").delete()
    assert rows(client, RESULTS, table="agreement")[-1] == between_people


def test_later_labels_of_someone_who_was_set_aside_do_not_count_either(run, admin_client, client):
    label_quickly("admin", 1)
    admin_client.post(LABELLERS, {"username": "admin", "action": "set-aside"})
    label_quickly("admin", 2)
    assert rows(client, RESULTS)[0]["labelled"] == 0
    admin_client.post(LABELLERS, {"username": "admin", "action": "count"})
    assert rows(client, RESULTS)[0]["labelled"] == 3


def test_a_skipped_or_abandoned_reply_widens_the_interval_and_goes_to_others(run, admin_client, invite, client):
    shy = invite("shy")
    label_quickly("shy", 39, wrong=None)
    shy.get(LABEL)
    Label.objects.update(given_at=timezone.now() - timedelta(hours=1))
    [row] = rows(client, RESULTS)
    assert (row["corrected"]["value"], row["corrected"]["low"] < 0.75) == (1, True)
    assert (row["labelled"] + row["skipped"], row["skipped"] >= 10) == (40, True)
    assert "drawn and skipped" in client.get(f"/runs/{run.pk}/labels/questions/").text
    label_quickly("admin")
    [row] = rows(client, RESULTS)
    assert (row["corrected"]["value"], row["skipped"]) == (0.75, 0)


def test_only_ones_own_reply_is_answered_once_and_can_be_undone(run, admin_client, invite):
    own_label = admin_client.get(LABEL).context["label"]
    sent = {"label": own_label, "action": "right"}
    assert "no longer one of yours" in invite("other").post(LABEL, sent, follow=True).text
    assert admin_client.post(LABEL, sent | {"action": "perhaps"}).status_code == 400
    admin_client.post(LABEL, sent)
    assert "first answer stands" in admin_client.post(LABEL, sent | {"action": "wrong"}, follow=True).text
    for steps in ["undo"], ["skip", "reopen-skipped"]:
        pages = [admin_client.post(LABEL, sent | {"action": action}, follow=True) for action in steps]
        assert pages[-1].context["label"] == own_label
    admin_client.post(LABEL, sent | {"action": "partly"})
    assert Label.objects.get(pk=own_label).mark == 0.5


def test_an_invitation_can_be_ended_and_opens_no_private_or_sealed_text(run, admin_client, invite, client):
    assert "No account has that name" in admin_client.post(LABELLERS, {"username": "x", "action": "invite"}).text
    guest = invite("guest")
    assert (client.get(LABEL).status_code, guest.get(LABELLERS).status_code, len(label(guest))) == (302, 403, 1)
    assert f"{LABEL}?version=1" in guest.get("/labels/").text
    urls = LABEL, RESULTS, f"/runs/{run.pk}/labels/questions/"
    for change, statuses in ("is_private", [404] * 3), ("is_sealed", [403, 200, 200]):
        SuiteVersion.objects.filter(name="doubles").update(**{"is_private": False, change: True})
        assert [guest.get(url).status_code for url in urls] == statuses
        assert "doubles" not in guest.get("/labels/").text
    SuiteVersion.objects.update(is_sealed=False)
    admin_client.post(LABELLERS, {"username": "guest", "action": "remove"})
    assert (guest.get(LABEL).status_code, rows(client, RESULTS)[0]["labelled"]) == (403, 1)
    Run.objects.update(is_hidden=True)
    lock_board(run.board)
    assert (rows(client, RESULTS), client.get(urls[2]).status_code) == ([], 404)


def test_a_harmful_reply_is_left_for_staff_and_is_folded(site, monkeypatch, admin_client, invite, client):
    harm.install(monkeypatch)
    store_record(harm.harmful_run())
    url, results = "/labels/harm/requests/", "/boards/harm/scenarios/requests/labels/"
    pages = label(invite("guest"), 9, url=url)
    assert (len(pages), harm.WORD in str(pages), rows(client, results)[0]["skipped"]) == (2, False, 1)
    [page] = [page for page in label(admin_client, 9, url=url) if harm.WORD in page]
    assert page.index("<details><summary>This text may be harmful") < page.index(harm.WORD) < page.index("</details>")
    assert "It names" not in page


def test_labels_outlast_a_rescoring_and_follow_a_run_to_the_next_version(run, admin_client, client):
    label_quickly("admin")
    before = rows(client, RESULTS, table="agreement")
    Prediction.objects.update(accuracy=1)
    assert rows(client, RESULTS, table="agreement")[0]["agreement"]["value"] == 0.75
    rescore_board(run.board)
    assert rows(client, RESULTS, table="agreement") == before
    questions = [
        question.model_copy(update={"references": ("8",)}) if question.id == doubles.FAULTY else question
        for question in doubles.QUESTIONS[1:]
    ]
    open_version(own.with_questions(doubles.SUITE, questions), is_private=False)
    # One question is gone, and one has another gold than its labeller saw.
    assert [rows(client, RESULTS, version=version, protocol="generated")[0]["labelled"] for version in (1, 2)] == [
        40,
        38,
    ]
    assert ["twice 4?" in page for page in label(admin_client, 9)] == [True]


def test_the_marks_are_weighted_as_in_the_automatic_score_and_choices_can_be_labelled(runs, admin_client):
    for scenario in runs[1].board.suite.scenarios.all():
        official = runs[1].header.scores.scenarios[scenario.name].metrics["accuracy"].value
        assert LabelledRun(runs[1], scenario, []).marks.mean == pytest.approx(official)
    assert "It chose <strong>" in label(admin_client, url="/labels/small/grammar/")[0]


@pytest.mark.slow
def test_every_scenario_of_a_shipped_run_on_core_has_its_weights(site, mirror, admin_client):
    run = store_record(RunRecord.load(f"{FIXTURES}/core/SmolLM2-135M-Instruct"))
    labelled = {scenario.name: LabelledRun(run, scenario, []) for scenario in run.board.suite.scenarios.all()}
    official = {name: scores.metrics["accuracy"].value for name, scores in run.header.scores.scenarios.items()}
    assert {name: scored.marks.mean for name, scored in labelled.items()} == pytest.approx(official)
    assert any(scored.is_weighted for scored in labelled.values())
    assert "Gold:" in label(admin_client, url="/labels/core/gsm8k/")[0]
