"""An endpoint that knows every answer gets one score, however it goes about answering."""

import itertools

import pytest

import evaluation
from evaluation.messages import as_json
from evaluation.running.planning import plan
from tests.support.fake_api import chat_reply, error, thinking_reply
from tests.support.good_model import GoodModel

LIMIT = 2
FINAL_CHANNEL = "<|end|><|start|>assistant<|channel|>final<|message|>"
MARKUPS = {
    "think": ("<think>", "</think>\n\n"),
    "think, opened by the template": ("", "</think>\n\n"),
    "thought": ("<thought>", "</thought>"),
    "THINK": ("[THINK]", "[/THINK]"),
    "gpt-oss": ("<|channel|>analysis<|message|>", FINAL_CHANNEL),
    "gpt-oss, without its tokens": ("analysis", "assistantfinal"),
    "gemma": ("<|channel>thought\n", "<channel|>"),
}


def words_of(messages):
    return tuple(word for message in messages for word in message["content"].split())


class Answers(GoodModel):
    """Notes the right reply to each chat that a run sends."""

    def __init__(self, suite):
        super().__init__(plan(suite, LIMIT), "generated", chat=True)
        self.by_words = {}
        self.run = evaluation.evaluate(self, suite, protocol="generated", limit=LIMIT)

    def respond(self, requests, keep=None):
        turns = super().respond(requests)
        for request, turn in zip(requests, turns, strict=True):
            self.by_words[words_of(as_json(request.prompt.as_messages()))] = turn.output
        return turns

    def to(self, body):
        return self.by_words.get(words_of(body["messages"]), "ready")


@pytest.fixture(scope="module")
def suite():
    """`quick` has no system messages, so a scenario that has is added."""
    quick = evaluation.suites.get("quick")
    dialogue = evaluation.suites.for_scenario("dialogue:system_rule").scenarios
    return quick.model_copy(update={"scenarios": (*quick.scenarios, *dialogue)})


@pytest.fixture(scope="module")
def answers(suite):
    return Answers(suite)


def marks_of(run):
    return run.scores.overall, run.scores.dimensions, [prediction.scores for prediction in run.predictions]


def at_once(body, answer):
    return thinking_reply(body, answer, 0)


def without_system_role(body, answer):
    has_system = any(message["role"] == "system" for message in body["messages"])
    return error(400, "System role not supported") if has_system else at_once(body, answer)


def aborting(body, answer, requests=itertools.count()):  # noqa: B008
    return at_once(body, answer) if next(requests) % 10 else chat_reply("", "abort")


def thinking(tokens, markup=None, field="reasoning_content"):
    return lambda body, answer: thinking_reply(body, answer, tokens, markup, field)


MANNERS = {
    "at once": at_once,
    "rejects system messages": without_system_role,
    "aborts one in ten": aborting,
    "thinks in a field": thinking(2000),
    "thinks unseen": thinking(2000, field=None),
    "thinks past the first allowance": thinking(5000, field="reasoning"),
    **{f"thinks in {name}": thinking(2000, markup) for name, markup in MARKUPS.items()},
}


@pytest.mark.parametrize("manner", MANNERS)
def test_the_score_is_the_same_with_no_option_given(api, connect, suite, answers, manner):
    api.respond = lambda body: MANNERS[manner](body, answers.to(body))
    run = evaluation.evaluate(connect(), suite, limit=LIMIT)
    assert marks_of(run) == marks_of(answers.run)
    assert run.scores.overall.value > 0.99
    assert run.header.settings.thinks == manner.startswith("thinks")
    assert any(body["messages"][0]["role"] == "system" for body in api.bodies) != manner.startswith("rejects")
