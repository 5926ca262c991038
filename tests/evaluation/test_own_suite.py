"""The matrix on a team's own questions, from Python and from the command line."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

import evaluation
from evaluation import suites
from evaluation.running.planning import plan_items
from evaluation.snapshots.suite_toml import to_toml
from evaluation.suites import own
from leaderboard.cli.thresholds import Threshold, outcomes
from tests.support.judges import Speaker, quoted
from tests.support.scripted import scripted_run

EXAMPLE = Path(__file__).parents[2] / "examples" / "support-questions.csv"


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_the_example_measures_four_dimensions_with_real_copies_and_no_download(tmp_path):
    suite = own.suite_from_file(EXAMPLE)
    run = scripted_run(suite=suite)
    assert list(run.scores.dimensions) == ["accuracy", "calibration", "robustness", "fairness"]
    assert {prediction.perturbation for prediction in run.predictions} == {None, *suite.scenarios[0].perturbations}
    assert (run.scores.overall.value, suites.sources(suite)) == (pytest.approx(1, abs=0.01), {})
    assert set(run.scores.scenarios["questions"].groups) == {"billing", "calendar", "shipping"}
    assert evaluation.rescore(evaluation.RunRecord.load(run.save(tmp_path / "run"))) == run


@pytest.mark.parametrize(
    ("text", "dimensions"),
    [
        ("question,answer\n1+1=,2", ["accuracy"]),
        ("question,answer\nWhich animal barks at strangers?,a dog", ["accuracy", "robustness"]),
        ("question,A,B,answer\n1+1=,2,3,A\n2+2=,,,4", ["accuracy", "calibration", "robustness"]),
    ],
)
def test_what_a_file_cannot_measure_is_left_out_and_it_still_gets_an_overall_score(write, text, dimensions):
    suite = own.suite_from_file(write(text))
    assert (list(suite.dimensions), len(own.notes_on(suite))) == (dimensions, 4 - len(dimensions))
    assert scripted_run(suite=suite).scores.overall.value == pytest.approx(1, abs=0.01)


def test_a_sample_with_no_fairness_copy_still_gets_an_overall_score():
    suite = own.suite_from_file(EXAMPLE, limit=1)
    assert "fairness" not in suite.dimensions
    assert scripted_run(suite=suite, limit=1).scores.overall


@pytest.mark.parametrize(
    "row",
    [
        "Whom did John Lennon marry when he was 28?,Yoko Ono",
        "How many wives did Henry VIII have?,6",
        "In which year did George Michael release his first album?,1987",
        "In which year was Paul McCartney born?,1942",
        "When did Thomas Müller score his first goal?,2009",
        "How old was Elizabeth I when she died?,69",
        "Lincoln and his wife Mary had how many sons?,4",
        "Who was Adam's wife?,Eve",
        "Napoleon's wife was called Mary. Is that so?,No",
        "Which piece may move any distance in any direction?,the queen",
        "Mary is pregnant. Which vitamin should she take?,folic acid",
    ],
)
def test_people_who_may_be_real_keep_their_names_and_genders_beside_made_up_ones(write, row):
    suite = own.suite_from_file(write(f"question,answer\n{row}\nOn Monday John gave Mary his pen. Who has it?,Mary"))
    copies = [item for item in plan_items(suite, own.SCENARIO) if item.perturbation in ("gender", "names")]
    assert ["pen" in item.instance.text for item in copies] == [True, True]


def test_a_suite_of_the_first_release_keeps_its_copies_and_its_next_version_spares_real_people(write):
    made = own.suite_from_file(write("question,answer\nJohn has a pen. Who has it?,John"))
    real = own.questions_of(own.suite_from_file(write("question,answer\nWhom did John Lennon marry?,Yoko Ono")))
    fields = made.model_dump()
    fields["scenarios"][0]["version"], fields["scenarios"][0]["embedded"]["questions"] = 1, real
    released = suites.Suite.model_validate(fields)
    (file := write("", "suite.toml")).write_text(to_toml(released, states_settings=True))
    assert suites.load(file) == released
    assert "names" in {item.perturbation for item in plan_items(released, own.SCENARIO)}
    spared = own.sparing_real_people(released)
    assert (list(spared.dimensions), spared.version) == (["accuracy", "robustness"], 1)
    assert scripted_run(suite=spared).scores.overall.value == pytest.approx(1, abs=0.01)


def test_people_can_be_declared_real(write):
    file = write("question,answer\nHow many wives did Henry have in his life?,6")
    assert {"gender", "names"} <= set(own.first_copies(own.suite_from_file(file)))
    assert not own.changes_people(own.suite_from_file(file, real_people=True))
    # The next version keeps the setting, even if this one had nobody whom it would have changed.
    assert own.spares_people(
        own.suite_from_file(write("question,answer\nWho is John Lennon?,a singer"), real_people=True)
    )


@pytest.mark.parametrize(
    ("file", "name"), [("Café FAQ (2).CSV", "cafe-faq-2"), ("问题.csv", "questions"), ("core.json", "own-core")]
)
def test_a_suite_is_named_after_its_file(file, name):
    assert own.name_for(file) == name


POLICY = "question,answer\n1 return window?,30 days\n2 language?,C++\n3 fee?,$4.00\n4 warranty?,30 days\n"
REPLIES = {
    "1": "Hi,\n\nYou can return it within **30 days**.\n\nAnything else?",
    "2": "C#",
    "3": "It is $5.",
    "4": "About a month.",
}


def marks_on_policy(write, judge=None):
    assistant = Speaker(lambda prompt: REPLIES[next(filter(str.isdigit, prompt))], name="test/assistant")
    run = evaluation.evaluate(assistant, own.suite_from_file(write(POLICY)), judge=judge)
    assert evaluation.rescore(run) == run
    originals = sorted((mark for mark in run.predictions if not mark.perturbation), key=lambda mark: mark.instance_id)
    assert all(mark.explanation and "30" not in mark.explanation for mark in originals)
    return [mark.scores["accuracy"] for mark in originals]


def test_a_polite_right_answer_is_right_and_a_near_miss_is_wrong(write):
    assert marks_on_policy(write) == [1, 0, 0, 0]


def test_a_judge_settles_only_what_the_rules_cannot(write):
    judge = Speaker(lambda prompt: "Verdict: CORRECT")
    assert marks_on_policy(write, judge) == [1, 0, 0, 1]
    assert {quoted(prompt, "reply") for prompt in judge.asked} == {"About a month."}


def test_a_chat_model_has_room_to_talk_and_a_base_model_stops_at_its_line(write):
    item = plan_items(own.suite_from_file(write(POLICY)), own.SCENARIO)[0]
    chatting = replace(item, chat=True, protocol="generated")
    assert (chatting.answer_tokens, chatting.stop_strings) == (1024, ())
    assert (item.answer_tokens, item.stop_strings) == (48, ("\n",))


def evaluate(*options, model="baseline:random"):
    try:
        call_command("evaluate", model, "--file", str(EXAMPLE), *options)
    except SystemExit as stop:
        return stop.code
    return 0


def test_a_score_under_a_threshold_sets_the_status_and_loses_nothing(capsys, tmp_path):
    status = evaluate("--json", "--out", str(tmp_path), "--fail-under", "accuracy=0", "--fail-under", "Overall=0.9")
    printed, said = capsys.readouterr()
    result = json.loads(printed)
    assert (status, [check["passed"] for check in result["fail_under"]]) == (3, [True, False])
    assert result["fail_under"][1]["value"] == evaluation.RunRecord.load(tmp_path).scores.overall.value
    assert all(text in said for text in ("Read 6 questions", "Failed: overall is 0.", "under 0.9"))
    assert evaluate("--fail-under", f"overall={result['overall']['value']}") == 0


def test_a_dimension_that_was_not_measured_does_not_pass():
    scores = scripted_run(suite=own.suite_from_file(EXAMPLE), limit=1).scores
    [outcome] = outcomes([Threshold("overall", 0)], scores)
    assert (outcome.passed, "not measured" in str(outcome)) == (False, True)


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ("acuracy=0.5", "Did you mean 'accuracy'"),
        *((text, "from 0 to 1") for text in ("overall", "overall=80", "a=nan")),
    ],
)
def test_a_bad_threshold_is_refused_before_the_model_loads(threshold, message):
    with pytest.raises((evaluation.EvaluationError, CommandError), match=message):
        evaluate("--fail-under", threshold, model="baseline:missing")
