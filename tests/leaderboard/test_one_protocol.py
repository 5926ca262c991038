"""A suite that uses the generated protocol alone."""

import pytest
from django.core.management import CommandError, call_command

from evaluation import evaluate, load_model, suites
from evaluation.errors import SuiteError
from evaluation.snapshots.suite_toml import to_toml
from leaderboard.runs.boards import open_board
from leaderboard.runs.models import Board
from leaderboard.runs.rounds import open_round
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.uploads.versions import open_version
from tests.support.scripted import FEW_QUESTIONS

WRITTEN = FEW_QUESTIONS.model_copy(update={"name": "written", "protocol": "generated"})
REFUSAL = "uses the generated protocol alone"


@pytest.fixture
def written(site):
    return open_version(WRITTEN, is_private=False).version


def test_the_field_changes_the_hash_only_of_a_suite_that_sets_it():
    assert "protocol" not in FEW_QUESTIONS.model_dump()
    assert suites.content_hash(WRITTEN) != suites.content_hash(WRITTEN.model_copy(update={"protocol": None}))


def test_a_model_with_log_probabilities_writes_its_answers():
    model = load_model("baseline:random")
    assert model.setup.settings.logprobs
    assert evaluate(model, WRITTEN, limit=1).header.protocol == "generated"
    with pytest.raises(SuiteError, match=REFUSAL):
        evaluate(model, WRITTEN, protocol="likelihood")


def test_the_command_refuses_the_other_protocol_before_it_loads_a_model(tmp_path):
    (file := tmp_path / "written.toml").write_text(to_toml(WRITTEN))
    with pytest.raises((CommandError, SuiteError), match=REFUSAL):
        call_command("evaluate", "no/such-model", "--suite", file, "--protocol", "likelihood")


def test_it_has_one_board_which_its_plain_address_opens(written, client):
    assert [board.protocol for board in Board.objects.filter(suite=written)] == ["generated"]
    for path in "/boards/written/", "/api/v1/boards/written/":
        assert client.get(path).status_code == 200
        assert client.get(path, {"protocol": "likelihood"}).status_code == 404
    with pytest.raises(SuiteError, match=REFUSAL):
        open_board(written, "likelihood")


def test_its_round_has_one_board(written):
    assert [board.protocol for board in open_round("written").boards.all()] == ["generated"]


def test_a_submission_gets_that_protocol_and_cannot_name_the_other(written, user, submit):
    assert submit(suite="written")().submission.job.protocol == "generated"
    form = SubmissionForm(user, {"model": "org/tiny", "suite": "written", "protocol": "likelihood"})
    assert REFUSAL in form.errors["protocol"][0]
