"""How long a reply that runs on is given to show that it was reasoning."""

import random

import pytest

from evaluation.adapters.api import unmarked_reasoning
from evaluation.adapters.base import Generation

LOOP = "We need to count them. " * 100
THOUGHT = "Okay, " + " ".join(map(str, random.Random(0).sample(range(10**6), 300)))


@pytest.mark.parametrize(
    ("text", "tokens_a_second", "rooms"),
    [
        (LOOP, 500, [256, 1024, 4096]),
        (LOOP, 8, [256]),
        (THOUGHT, 50, [256, 1024, 4096]),
        (THOUGHT, 8, [256, 1024]),
        (THOUGHT, 4, [256, 600]),
    ],
    ids=["fast loop", "slow loop", "thought", "slow thought", "slower thought"],
)
def test_no_trial_takes_more_than_half_the_timeout_and_a_slow_loop_gets_one(monkeypatch, text, tokens_a_second, rooms):
    asked, reply = [], Generation(text, text, "length")
    monkeypatch.setattr(unmarked_reasoning.time, "monotonic", lambda: sum(asked) / tokens_a_second)
    unmarked_reasoning.given_room(reply, lambda room: asked.append(room) or reply, timeout=300)
    assert asked == rooms
