import pytest

from evaluation import answers
from evaluation.adapters import load_model, reasoning
from evaluation.adapters.base import Generation
from evaluation.errors import ModelError
from evaluation.formats.schema import ModelInfo, Settings, Setup, Turn

THOUGHT = "A question about fruit."
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
MARKUPS = [
    ("<think>\n", "\n</think>\n\n"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", FINAL),
    ("analysis", "assistantfinal"),
]


@pytest.mark.parametrize(("opening", "closing"), MARKUPS)
def test_reasoning_is_split_from_the_answer_in_every_markup(opening, closing):
    assert answers.split_reasoning(f"{opening}{THOUGHT}{closing}Yellow") == (THOUGHT, "Yellow")
    assert answers.split_reasoning(f"{THOUGHT}{closing}Yellow", opened=True) == (THOUGHT, "Yellow")
    assert answers.split_reasoning(opening + THOUGHT) == (THOUGHT, None)
    assert answers.opens_reasoning(f"Hi\n{opening}") == (opening != "analysis")
    assert not answers.opens_reasoning(f"Hi\n{opening}{closing}")


def test_a_final_channel_loses_its_markers():
    assert answers.split_reasoning("<|channel|>final<|message|>Yellow<|return|>") == ("", "Yellow")


@pytest.mark.parametrize("text", [" Yellow", "analysis of variance", "I thought so", "The final channel", ""])
def test_ordinary_text_is_all_answer(text):
    assert answers.split_reasoning(text) == ("", text)


def allowances(settings, reply):
    allowance = reasoning.first_allowance(settings)
    while allowance is not None:
        yield allowance
        allowance = reasoning.next_allowance(settings, allowance, reply)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (Settings(), [0, 4096, 16384, 32768]),
        (Settings(thinks=True), [4096, 16384, 32768]),
        (Settings(thinks=True, reasoning="high"), [16384, 32768]),
        (Settings(thinks=True, reasoning_tokens=100), [100]),
    ],
)
def test_the_allowance_grows_to_its_cap_unless_the_user_fixed_it(settings, expected):
    assert list(allowances(settings, Generation("", "<think>Hm", "length"))) == expected


@pytest.mark.parametrize(
    ("reply", "ran_out"),
    [
        (Generation("", "", "length"), True),
        (Generation("", "", "stop"), False),
        (Generation("", "\n\n\n", "length"), False),
        (Generation("On and on", "On and on", "length", output_tokens=108), False),
        (Generation("It is", "It is", "length", output_tokens=108, reasoning_tokens=106), True),
        (Generation("It is", "It is", "length", output_tokens=108, reasoning_tokens=50), False),
        (Generation("It is", f"<think>{'Hm. ' * 106}</think>It is", "length", output_tokens=108), True),
    ],
)
def test_only_a_reply_whose_reasoning_crowded_out_the_answer_is_asked_again(reply, ran_out):
    assert reasoning.ran_out_thinking(reply, 100) == ran_out


def test_discarded_attempts_count_in_the_tokens():
    attempt = Generation("", "", "length", prompt_tokens=10, output_tokens=7, reasoning_tokens=5)
    total = reasoning.with_cost_of(reasoning.with_cost_of(attempt, attempt), attempt)
    assert (total.prompt_tokens, total.input_tokens, total.output_tokens, total.reasoning_tokens) == (10, 30, 21, 15)


def test_the_effort_is_part_of_a_models_identity_and_what_was_found_out_is_not():
    def model_id(**settings):
        return Setup(model=ModelInfo(name="m", revision="r"), settings=Settings(**settings)).model_id

    assert model_id() == model_id(reasoning="auto", thinks=True) != model_id(reasoning="low")


def test_the_reasoning_fields_are_not_stored_at_their_defaults():
    turn = Turn(prompt_hash="p", request_hash="r", examples=0, finish_reason="stop")
    assert not {"reasoning", "reasoning_tokens"} & set(turn.model_dump())
    assert not {"reasoning", "thinks"} & set(Settings().model_dump())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"reasoning": "hard"}, "Choose from: auto, off"), ({"reasoning": "off", "reasoning_tokens": 9}, "reasoning off")],
)
def test_a_reasoning_setting_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(ModelError, match=message):
        load_model("baseline:random", **options)
