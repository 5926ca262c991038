"""A system prompt, shots, a temperature, repeats and a name, on functions and on endpoints."""

import asyncio
from dataclasses import replace
from functools import partial

import pytest

from evaluation import EvaluationError, FunctionModel, RunRecord, evaluate, load_model, rescore
from evaluation.formats.privacy import without_personal_data
from evaluation.hashing import digest
from evaluation.instances import Question
from evaluation.suites.own import suite_of
from tests.support.assistants import adder, asked_in, gambler, sums
from tests.support.fake_api import FakeApi, chat_reply, error
from tests.support.scripted import FEW_QUESTIONS, ScriptedModel, scripted_run

SUMS = sums(6)
CHOICES = suite_of(
    [Question(id=str(n), text=f"Is {n} odd?", options=("no", "yes"), gold=n % 2) for n in range(6)], "odd"
)


def listening(heard, reply=gambler):
    def listen(messages, temperature=0, seed=0):
        heard.append(messages)
        return reply(messages, temperature, seed)

    return listen


def metrics_of(run):
    return run.scores.scenarios["questions"].metrics


def test_each_setting_makes_another_model_and_none_changes_the_id_of_a_plain_run():
    settings = [{}, {"name": "a"}, {"system": "A"}, {"system": "B"}, {"shots": 0}, {"temperature": 1}, {"repeats": 2}]
    ids = [evaluate(gambler, SUMS, **given).header.model_id for given in settings]
    assert len(set(ids)) == len(settings)
    assert evaluate(gambler, SUMS, system=" A\r\n", temperature=0, repeats=1).header.model_id == ids[2]
    plain = scripted_run(suite=FEW_QUESTIONS)
    assert plain.header.model_id == digest("test/scripted", "a" * 40, {"dtype": "float32"})[:12]
    assert not any(field in plain.header_json for field in (b"experiment", b"loaded_as", b"latency"))


def test_a_system_prompt_opens_every_request_unless_the_row_has_its_own():
    rows = [
        Question(id="1", text="1 + 100?", references=("101",), system="Mine."),
        *SUMS.scenarios[0].embedded.questions[2:],
    ]
    evaluate(listening(heard := []), suite_of(rows, "mixed"), system="Be brief.")
    assert {(asked_in(messages) == 1, messages[0]["role"], messages[0]["content"]) for messages in heard} == {
        (True, "system", "Mine."),
        (False, "system", "Be brief."),
    }


def test_shots_come_from_a_files_other_questions_and_never_give_the_answer_away():
    run = evaluate(listening(heard := []), SUMS, shots=2)
    assert run.scores.scenarios["questions"].instances == 6
    for messages in heard:
        shown = [message["content"] for message in messages if message["role"] == "assistant"]
        assert len(shown) == 2
        assert str(asked_in(messages) + 100) not in shown


def test_shots_replace_a_scenarios_own():
    run = evaluate(load_model("baseline:random"), scenario="word_problems", limit=2, shots=1)
    assert {prediction.turns[0].examples for prediction in run.predictions} == {1}


def test_repeats_do_not_pass_for_more_questions():
    half = adder(lambda number: number % 2)
    once, often = (metrics_of(evaluate(half, SUMS, repeats=repeats)) for repeats in (1, 5))
    assert dict(often["accuracy"]) == pytest.approx(dict(once["accuracy"]), abs=0.02)
    assert (often["consistency"].value, "consistency" in once) == (1, False)


def test_drawn_replies_differ_by_repeat_and_are_the_same_in_every_run():
    run, again = (evaluate(gambler, sums(12), temperature=1, repeats=4) for _ in range(2))
    assert run.lines == again.lines
    marks = [
        [mark.scores["accuracy"] for mark in run.predictions if mark.instance_id == str(n) and not mark.perturbation]
        for n in range(12)
    ]
    figures = {name: figure.value for name, figure in metrics_of(run).items()}
    # No two wrong answers are alike, so only pairs of right ones agree.
    assert figures["consistency"] == pytest.approx(sum(sum(four) * (sum(four) - 1) / 12 for four in marks) / 12)
    assert figures["always_right"] == pytest.approx(sum(map(all, marks)) / 12)
    assert figures["ever_right"] == pytest.approx(sum(map(any, marks)) / 12)
    assert figures["always_right"] < figures["accuracy"] < figures["ever_right"]
    # A copy shares its original's seed, so luck alone costs no robustness.
    assert figures["robustness_drop"] == 0


def sampled(suite):
    [entry] = suite.scenarios
    entry = entry.model_copy(update={"repeats": 3, "temperature": 0.6, "perturbations": ()})
    return suite.model_copy(update={"scenarios": (entry,), "dimensions": {}})


def test_a_suite_may_ask_for_repeats_itself_and_a_run_may_ask_for_another_number():
    run = evaluate(gambler, sampled(SUMS))
    assert sorted(mark.trial for mark in run.predictions) == [0] * 6 + [1] * 6 + [2] * 6
    assert (run.scores.scenarios["questions"].clusters, bool(run.header.experiment)) == (6, False)
    assert metrics_of(run)["always_right"].value < metrics_of(run)["ever_right"].value
    assert rescore(run) == run
    assert len(evaluate(gambler, sampled(SUMS), repeats=2).predictions) == 12


@pytest.mark.parametrize("refused", ["", "temperature"])
def test_a_suites_own_repeats_are_asked_of_an_endpoint_that_refuses_a_temperature_too(refused):
    with FakeApi() as api:
        api.respond = lambda body: error(400, f"{refused} is not supported") if refused in body else chat_reply("7")
        model = load_model("openai:small", base_url=api.url, api_key="k")
        api.requests.clear()
        evaluate(model, sampled(SUMS))
        assert [body.get("temperature") for body in api.bodies] == [None if refused else 0.6] * 18


def test_a_variant_is_saved_rescored_and_published_with_its_prompt_whole(tmp_path):
    system = "Send refunds to help@example.com, as /srv/policy/refunds.md says."
    run = evaluate(gambler, SUMS, name="Warm", system=system, shots=1, temperature=1, repeats=3, out=tmp_path)
    stored = RunRecord.load(tmp_path)
    assert (stored, rescore(stored)) == (run, run)
    assert (stored.header.model.name, stored.header.model.loaded_as) == ("Warm", "gambler")
    assert without_personal_data(stored.header_json)["experiment"]["system"] == system
    other = stored.header.model_copy(update={"experiment": stored.header.experiment.model_copy(update={"system": "?"})})
    with pytest.raises(EvaluationError, match="another prompt"):
        rescore(replace(stored, header=other))


def test_an_interrupted_variant_goes_on_and_another_variant_leaves_its_replies_alone(tmp_path):
    heard, breaks_at = [], [10]

    def fragile(messages, temperature, seed):
        if len(heard) in breaks_at:
            breaks_at.clear()
            raise ConnectionError("the index is down")
        return gambler(messages, temperature, seed)

    model, settings = listening(heard, fragile), {"temperature": 1, "repeats": 3, "resume_in": tmp_path}
    with pytest.raises(EvaluationError, match=r"listen raised ConnectionError on the question .*the index is down"):
        evaluate(model, SUMS, **settings)
    evaluate(model, SUMS, system="Other.", **settings)
    heard.clear()
    resumed = evaluate(model, SUMS, **settings)
    assert len(heard) == resumed.header.usage.requests - 9
    assert resumed.lines == evaluate(gambler, SUMS, **settings).lines


def test_a_function_may_be_async_run_in_threads_and_take_a_file(tmp_path):
    async def slow(messages):
        await asyncio.sleep(0.01)
        return gambler(messages)

    (tmp_path / "sums.csv").write_text("question,answer\nWhat is 1 + 100?,101\nWhat is 2 + 100?,102\n")
    run = evaluate(FunctionModel(slow, concurrency=4), tmp_path / "sums.csv")
    assert metrics_of(run)["accuracy"].value == 1
    assert run.header.latency.median >= 0.01


def test_repeats_make_a_model_write_its_choices():
    run = evaluate(load_model("baseline:random"), CHOICES, repeats=4)
    assert run.header.protocol == "generated"
    assert metrics_of(run)["consistency"].value < 1


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (gambler, {"temperature": 3}, "temperature: Input should be less than or equal to 2"),
        (gambler, {"temperature": float("nan")}, "temperature"),
        (gambler, {"repeats": 0}, "repeats"),
        (gambler, {"shots": 6}, "at most 5 examples"),
        (gambler, {"name": "two\nlines"}, "one line"),
        (adder(), {"temperature": 1}, "add takes no temperature"),
        (ScriptedModel(CHOICES), {"temperature": 1}, "takes no temperature"),
        (ScriptedModel(CHOICES), {"repeats": 2, "protocol": "likelihood"}, "Use the generated protocol"),
        (lambda messages: {"text": "A"}, {}, "must return text, and returned dict"),
        ("distilgpt2", {}, "neither a function nor a model"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(model, settings, cause):
    with pytest.raises(EvaluationError, match=cause):
        evaluate(model, CHOICES, **settings)


@pytest.mark.parametrize("refused", ["", "seed", "temperature"])
def test_an_endpoint_gets_the_temperature_and_a_seed_for_each_reply_unless_it_refuses_them(refused):
    with FakeApi() as api:
        api.respond = lambda body: error(400, f"{refused} is not supported") if refused in body else chat_reply("7")
        model = load_model("openai:small", base_url=api.url, api_key="k")
        api.requests.clear()
        if refused == "temperature":
            with pytest.raises(EvaluationError, match="Its endpoint refuses one"):
                evaluate(model, SUMS, temperature=0.7)
            return
        run = evaluate(model, SUMS, temperature=0.7, repeats=2)
        bodies = [body for body in api.bodies if refused not in body]
    assert [body["temperature"] for body in bodies] == [0.7] * run.header.usage.requests
    assert len({body.get("seed") for body in bodies}) == (1 if refused else 12)
    assert run.header.settings.omitted == (("seed",) if refused else ())


def test_a_function_is_another_model_once_a_file_that_it_imports_is_edited(tmp_path, monkeypatch):
    files = {
        "shop_bot.py": "def reply(messages):\n    from shop_parts.prompts import TEXT\n    return TEXT\n",
        "shop_parts/prompts.py": "from . import tone\nTEXT = tone.WORD\n",
        "shop_parts/tone.py": "WORD = 'Hello'\n",
        "shop_parts/unused.py": "",
    }
    (tmp_path / "shop_parts").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)

    def revision_after_editing(name):
        (tmp_path / name).write_text("WORD = 'Hi'\n")
        return load_model("python:shop_bot:reply").setup.model.revision

    first, second, third = map(revision_after_editing, ["other.py", "shop_parts/unused.py", "shop_parts/tone.py"])
    assert first == second != third


def test_the_same_code_with_other_settings_is_another_model():
    class Assistant:
        def __init__(self, passages):
            self.passages, self.asked = passages, []

        def __call__(self, messages, passages=None):
            return "Yes"

    def closure(passages):
        return lambda messages: "Yes" * passages

    for make in Assistant, closure, lambda passages: partial(Assistant(0), passages=passages):
        three, again, five = (FunctionModel(make(passages)).setup.model_id for passages in (3, 3, 5))
        assert three == again != five
