"""A slow reply holds up nothing else. Each test makes one wait for requests that used to come only after it."""

import signal
import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count, pairwise

import pytest

import evaluation
from evaluation.adapters.api.faults import PassingError
from evaluation.adapters.api.throttle import Throttle
from evaluation.errors import GradingError
from evaluation.running import planning
from tests.support.fake_api import chat_reply, error
from tests.support.judges import Speaker, capitals_suite, compare, geographer, serving

PATIENCE = 30


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(planning, "SHARD_INSTANCES", 2)


class Straggler:
    """Holds back its first reply until `others` more have been given."""

    def __init__(self, say, others):
        self.say, self.others, self.asked, self.freed = say, others, count(), threading.Event()
        self.was_overtaken = False

    def __call__(self, question):
        number = next(self.asked)
        if number == self.others:
            self.freed.set()
        if not number:
            self.was_overtaken = self.freed.wait(PATIENCE)
        return self.say(question)


def by_content(body):
    return chat_reply("AB"[len(str(body["messages"])) % 2])


def test_later_rounds_and_shards_overtake_a_slow_reply_and_the_run_is_the_same(api, connect, small_shards):
    api.respond = by_content
    in_turn = evaluation.evaluate(connect(concurrency=1), scenario="lookup", limit=6)
    model, seen = connect(concurrency=3), []
    # All the other questions, and the confidence in each.
    api.respond = straggler = Straggler(by_content, others=10)
    run = evaluation.evaluate(model, scenario="lookup", limit=6, progress=lambda done, total: seen.append(done))
    assert straggler.was_overtaken
    assert (run.predictions, len(api.requests)) == (in_turn.predictions, 12)
    assert seen == [0, 2, 4, 6]


def judge_at(server, **options):
    return evaluation.load_model("judge", base_url=server.url, **options)


def test_a_judge_goes_on_with_later_shards_while_one_verdict_is_slow(small_shards):
    with serving(lambda prompt: "ready") as server:
        judge, straggler = judge_at(server, concurrency=2), Straggler(compare, others=5)
        server.respond = lambda body: chat_reply(straggler(body["messages"][-1]["content"]))
        run = evaluation.evaluate(Speaker(geographer), capitals_suite(), judge=judge)
    assert straggler.was_overtaken
    assert [prediction.scores["accuracy"] for prediction in run.predictions] == [1, 0, 1, 1, 1, 1]


def test_nothing_that_a_failing_judge_said_of_later_shards_is_kept(small_shards, tmp_path, monkeypatch):
    monkeypatch.setattr("evaluation.running.judging._ENOUGH_REPLIES", 2)
    with serving(lambda prompt: "ready") as server:
        judge, straggler = judge_at(server), Straggler(lambda prompt: "Hmm.", others=8)
        server.respond = lambda body: chat_reply(straggler(body))
        with pytest.raises(GradingError, match="no verdict"):
            evaluation.evaluate(Speaker(geographer), capitals_suite(), judge=judge, out=tmp_path)
        server.respond = lambda body: chat_reply(compare(body["messages"][-1]["content"]))
        run = evaluation.evaluate(Speaker(geographer), capitals_suite(), judge=judge, out=tmp_path)
    assert not any(prediction.scores["unjudged"] for prediction in run.predictions)


@pytest.mark.parametrize(("is_ollama", "changes_of_model"), [(False, range(1, 12)), (True, [5])])
def test_a_model_and_a_judge_on_one_server_share_its_limit(api, connect, small_shards, is_ollama, changes_of_model):
    model, judge, places = connect(concurrency=2), connect("judge", concurrency=2), threading.Semaphore(2)
    model._findings = replace(model._findings, is_ollama=is_ollama)

    def limited(body):
        if not places.acquire(blocking=False):
            return error(400, "too many at once")
        time.sleep(0.02)
        places.release()
        return chat_reply((compare if body["model"] == "judge" else geographer)(body["messages"][-1]["content"]))

    api.respond = limited
    assert evaluation.evaluate(model, capitals_suite(), judge=judge).scores.overall.value == pytest.approx(5 / 6)
    assert sum(first != second for first, second in pairwise(body["model"] for body in api.bodies)) in changes_of_model


def test_after_ctrl_c_nothing_more_is_sent_and_the_replies_under_way_are_kept(api, connect, tmp_path, small_shards):
    model, under_way = connect(concurrency=3), threading.Barrier(3)

    def interrupting(body):
        if not under_way.wait(PATIENCE):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(1)
        return chat_reply("7")

    api.respond = interrupting
    with pytest.raises(KeyboardInterrupt):
        evaluation.evaluate(model, scenario="continuation", limit=10, out=tmp_path)
    assert len(api.requests) == 3
    api.respond = lambda body: chat_reply("8")
    run = evaluation.evaluate(connect(), scenario="continuation", limit=10, out=tmp_path)
    assert [prediction.answer for prediction in run.predictions] == ["7"] * 3 + ["8"] * 7


@pytest.mark.slow
def test_an_endpoint_that_takes_few_requests_at_once_is_seldom_sent_more(api, connect):
    model, places = connect(concurrency=16), threading.Semaphore(2)

    def limited(body):
        if not places.acquire(blocking=False):
            return error(429, "too many at once", Retry_After="0.01")
        time.sleep(0.02)
        places.release()
        return chat_reply("7")

    api.respond = limited
    assert len(model.generate([f"{number}?" for number in range(30)])) == 30
    assert len(api.requests) < 30 + 50


def test_requests_that_meet_one_limit_halve_the_places_once_and_replies_bring_them_back():
    throttle = Throttle(8)
    with suppress(PassingError), throttle.place(), throttle.place(), throttle.place():
        raise PassingError("slow down", 429)
    assert throttle.places == 4
    for _ in range(40):
        with throttle.place():
            pass
    assert throttle.places == 8
