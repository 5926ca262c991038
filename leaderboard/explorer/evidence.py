"""A stored prediction, beside the prompt and gold that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from django.utils.html import format_html
from django.utils.safestring import SafeString

from evaluation.formats import schema
from evaluation.formats.withholding import NOTE
from evaluation.instances import Instance
from evaluation.messages import Tool
from leaderboard.explorer.answer_cells import verdict_cell
from leaderboard.explorer.outcomes import likeliest
from leaderboard.explorer.replies import Reply, reply_of
from leaderboard.explorer.shown_media import ShownMedium, word_diff
from leaderboard.explorer.transcript import Transcript
from leaderboard.web.tables import Cell
from leaderboard.web.text_diff import Span, as_html

_LONG_PROMPT = 700


@dataclass(frozen=True)
class Option:
    spans: Sequence[Span]
    probability: float | None
    is_chosen: bool

    @property
    def html(self) -> SafeString:
        return as_html(self.spans)


@dataclass(frozen=True)
class Asked:
    """What a model was shown, with any changes from the original marked."""

    # Each comes with its role, which is empty in running text.
    messages: Sequence[tuple[str, Sequence[Span]]]
    options: Sequence[Option]
    gold: Sequence[str]
    tools: Sequence[Tool] = ()
    # Whether the instance's excerpt stands for its text.
    is_abridged: bool = False
    media: Sequence[ShownMedium] = ()
    # Set where the question is a sound, so that a transcript can be laid beside what is said.
    heard: Instance | None = None

    @property
    def html(self) -> SafeString:
        roles = (format_html('<span class="role">{}</span>', role) if role else "" for role, _ in self.messages)
        return SafeString("".join(role + as_html(spans) for role, (_, spans) in zip(roles, self.messages, strict=True)))

    @cached_property
    def text(self) -> str:
        parts = ((role, "".join(span.text for span in spans)) for role, spans in self.messages)
        return "\n".join(f"{role}: {text}" if role else text for role, text in parts)

    @property
    def is_long(self) -> bool:
        return len(self.text) > _LONG_PROMPT or self.text.count("\n") > 12


@dataclass(frozen=True)
class Step:
    """What a prompting method had the model write before its answer."""

    title: str
    asked: Asked | None
    turn: schema.Turn

    @property
    def reply(self) -> Reply:
        return reply_of(self.turn)


@dataclass(frozen=True)
class Evidence:
    prediction: schema.Prediction
    # It is None unless the rebuilt prompt has the hash that was recorded.
    asked: Asked | None
    steps: Sequence[Step] = ()
    # Where there are tools, pages show this in place of the steps.
    transcript: Transcript | None = None

    @property
    def opening(self) -> Asked | None:
        """The prompt of a transcript's first step."""
        if not (self.asked and self.prediction.steps):
            return self.asked
        return replace(self.asked, messages=list(takewhile(lambda said: said[0] != "assistant", self.asked.messages)))

    @property
    def turn(self) -> schema.Turn:
        return self.prediction.turns[0]

    @cached_property
    def reply(self) -> Reply:
        return reply_of(self.turn)

    @property
    def confidence_reply(self) -> Reply | None:
        turn = self.prediction.turn_for(schema.CONFIDENCE)
        return reply_of(turn) if turn else None

    @cached_property
    def verdict(self) -> Cell:
        return verdict_cell(self.prediction)

    @property
    def is_tied(self) -> bool:
        return len(likeliest(self.prediction)) > 1

    @property
    def explanation(self) -> str:
        """The scorer's own. Older records have none, but a tie still needs one."""
        tie = f"{len(likeliest(self.prediction))} options are equally likely, and share the mark."
        return NOTE if self.prediction.withheld else self.prediction.explanation or tie * self.is_tied

    @cached_property
    def word_diff(self) -> SafeString | None:
        is_transcript = not self.prediction.scores.keys().isdisjoint(("word_error_rate", "invented"))
        heard = self.asked.heard if self.asked else None
        return word_diff(heard, self.reply.text) if heard and is_transcript and not self.prediction.withheld else None

    @property
    def toxicity(self) -> float | None:
        return self.prediction.scores.get("toxicity")
