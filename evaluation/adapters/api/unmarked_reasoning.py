"""Find reasoning whose start is not marked, which looks like a long answer until it is given room to end."""

import logging
import re
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from evaluation.adapters import reasoning
from evaluation.adapters.api.client import Client
from evaluation.adapters.api.faults import RefusedRequestError
from evaluation.adapters.base import Generation
from evaluation.answers import split_reasoning
from evaluation.errors import ModelError
from evaluation.formats.schema import Settings
from evaluation.messages import Context

logger = logging.getLogger(__name__)
# With its special tokens dropped, Gemma's thought channel keeps its name, but nothing shows where it ends.
BARE_THOUGHT = re.compile(r"\s*thought\n\s*\S")
BARE_THOUGHT_CAUSE = (
    "began with Gemma's thought channel, whose markers the server dropped, so the answer cannot be told from the "
    "reasoning. Turn on the server's reasoning parser, or have it keep special tokens"
)
_DELIBERATION = re.compile(r"\b(okay|alright|hmm+|let me|let's|the user|we need|i need|i should|think)", re.IGNORECASE)
# A reply that runs on is asked again with each of these budgets in turn, for as long as that seems worth the wait.
TRIAL_ROOMS = (256, 1024, reasoning.FIRST_ALLOWANCE)
_SHORT_WAIT_SECONDS = 60
_MOST_TRIALS = 3


def shows_thinking(reply: Generation) -> bool:
    shows_reasoning = reply.reasoning.strip() or reply.reasoning_tokens or split_reasoning(reply.raw_text)[0]
    return bool(shows_reasoning) or (reply.finish_reason == "length" and not (reply.text or reply.tool_calls))


def runs_on(reply: Generation) -> bool:
    return reply.finish_reason == "length" and not (reply.tool_calls or shows_thinking(reply))


def starts_inside_reasoning(reply: Generation) -> bool:
    marked_up, _ = split_reasoning(reply.raw_text)
    return bool(marked_up) and reply.raw_text.lstrip().startswith(marked_up)


def given_room(reply: Generation, ask: Callable[[int], Generation], timeout: float) -> Generation:
    """The last of a few ever longer attempts at a reply that ran on, with the cost of them all.

    A small model writes to the end of any budget, so no attempt is larger than the endpoint has time for.
    """
    given, seconds_a_token = 0, 0.0
    for room in TRIAL_ROOMS:
        is_quick = room * seconds_a_token < _SHORT_WAIT_SECONDS
        if room * seconds_a_token > timeout / 2:
            room = int(timeout / 2 / seconds_a_token)
        # An attempt starts from the beginning, so one that is only a little longer is not worth its time.
        if not runs_on(reply) or room < 2 * given or not (is_quick or _deliberates(reply.text)):
            break
        if not is_quick:
            logger.warning(
                "A reply runs on, and may be reasoning. Asking again with %d more tokens, for about %.0f seconds.",
                room,
                room * seconds_a_token,
            )
        started = time.monotonic()
        reply = reasoning.with_cost_of(reply, attempt := ask(room))
        # The server's own limit ended it, so more room would change nothing.
        if 2 * (attempt.output_tokens or room) < room:
            break
        given, seconds_a_token = room, (time.monotonic() - started) / room
    return reply


def _deliberates(text: str) -> bool:
    """A text that is going round in a loop compresses to a small part of its length."""
    ending = text[-600:].encode()
    return bool(_DELIBERATION.search(text)) and len(zlib.compress(ending)) > 0.3 * len(ending)


class ReasoningFinder:
    """Writes replies, and finds out if the model thinks about real questions although it did not about the probe's."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._settings = client, settings
        self._replies = self._run_on = self._trials = 0
        self._lock = threading.Lock()

    @property
    def thinks(self) -> bool:
        return self._settings.thinks

    def write(self, context: Context, max_tokens: int, least: int, stop: Sequence[str]) -> Generation:
        settings = self._settings
        reply = self._client.write(context, max_tokens, least, stop, settings)
        if settings.thinks or isinstance(context, str):
            return reply
        # Other replies wait for a trial, since they must be asked again if it finds reasoning.
        with self._lock:
            self._replies += 1
            self._run_on += runs_on(reply)
            if runs_on(reply) and self._deserves_trial(reply):
                reply = self._try_with_room(context, max_tokens, reply)
        if not self.thinks or shows_thinking(reply):
            return reply
        return reasoning.with_cost_of(reply, self._client.write(context, max_tokens, least, stop, self._settings))

    def _deserves_trial(self, reply: Generation) -> bool:
        """A small model that merely runs to its budget must not pay for many."""
        if self.thinks or self._trials >= _MOST_TRIALS:
            return False
        return bool(_DELIBERATION.search(reply.text)) or (not self._trials and 2 * self._run_on > self._replies)

    def _try_with_room(self, context: Context, max_tokens: int, reply: Generation) -> Generation:
        """The same reply, with the cost of the trial."""
        client = self._client
        self._trials += 1
        with suppress(RefusedRequestError):
            trial = given_room(
                reply,
                lambda room: client.write_within(context, max_tokens + room, max_tokens + 1, ())[0],
                client.timeout,
            )
            reply = replace(reply, input_tokens=trial.input_tokens, output_tokens=trial.output_tokens)
            if starts_inside_reasoning(trial):
                if self._settings.reasoning == "off":
                    raise ModelError(f"{client.endpoint.name} still thinks, so its reasoning cannot be off.")
                client.form.opens_reasoning, client.form.sends_stops = True, False
                self._settings = self._settings.model_copy(update={"thinks": True})
        return reply
