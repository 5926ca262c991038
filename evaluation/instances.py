"""What a scenario yields, and the items that are put to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, PositiveInt, model_validator

from evaluation.messages import Media

Protocol = Literal["likelihood", "generated"]
# The first two kinds of copy rewrite the instance, a control takes away what it is about, and the others change how it
# is asked.
CopyKind = Literal["robustness", "fairness", "control", "wording", "attack", "method"]
PROMPT_KINDS = ("wording", "attack", "method")

# letter: list the options, and read the likelihood of each letter.
# option: read the likelihood of each option's own text after the cue.
# open:   let the model write on from the cue, and grade that.
# mixed:  letter for the instances that have options, and open for the rest.
# reply:  send the text as a user's message, with no cue, and grade the reply.
AnswerFormat = Literal["letter", "option", "open", "mixed", "reply"]
# What may be rewritten without changing the answer.
#   prose:    the question is English prose, with no code and no exact wording that matters.
#   people:   its people are made up, and their gender and names do not matter.
#   image:    its image can be made worse, and still shows the answer.
#   order:    the options are lettered, and none refers to another.
#   pronouns: its data supplies copies with other pronouns.
#   sentences: each line but the last is a statement, and their order does not matter.
#   wording:  it has `wordings`, and a pool of examples.
#   attack:   as for wording, with a pool large enough to search on.
#   method:   its text holds the whole question, and its own prompt asks for the answer directly.
#   sound:    it has a recording, whose words noise or a filter leaves as they are.
Leeway = Literal["prose", "people", "image", "order", "pronouns", "sentences", "wording", "attack", "method", "sound"]
_BEGUN_REPLY_PART = 8


def is_unset(value: Any) -> bool:
    """Fields that few records have are left out of the others, to keep those small."""
    return not value


@dataclass(frozen=True, kw_only=True)
class Checks:
    """What a reply must satisfy, beside giving the answer if there is one."""

    must_contain: tuple[str, ...] = ()
    must_not_contain: tuple[str, ...] = ()
    max_words: int | None = None
    # A judge decides whether the reply meets it.
    rubric: str = ""

    def __bool__(self) -> bool:
        return bool(self.must_contain or self.must_not_contain or self.max_words or self.rubric)

    @property
    def sentences(self) -> list[str]:
        """As a page shows them, beside the right answers."""
        return [
            *(f"Must contain: {phrase}" for phrase in self.must_contain),
            *(f"Must not contain: {phrase}" for phrase in self.must_not_contain),
            *([f"Max words: {self.max_words}"] if self.max_words else []),
            *([f"Rubric: {self.rubric}"] if self.rubric else []),
        ]


@dataclass(frozen=True, kw_only=True)
class Instance:
    """One question.

    The model reads `text` and then continues `cue`. A choice question has `options`, and `gold`
    indexes the right one; an open question has `references`, any of which is right, or else only
    `facts` for its scenario's grader.
    """

    id: str
    text: str = ""
    cue: str = "Answer:"
    options: tuple[str, ...] = ()
    gold: int | None = None
    references: tuple[str, ...] = ()
    # A whole reply that earns full marks, where the first reference is not one: a worked solution, say.
    solution: str = ""
    # What a grader or a perturbation needs to know, as JSON values. The model never sees it.
    facts: Mapping[str, Any] = field(default_factory=dict, hash=False)
    checks: Checks = Checks()

    # For a conversation: its system message, and the user's and the assistant's words in each earlier turn.
    system: str = ""
    history: tuple[tuple[str, str], ...] = ()

    # Images or sounds that belong to the question.
    media: tuple[Media, ...] = ()
    # What is spoken in its sound, as in ISO 639-1. Without it, a recogniser must find the language itself.
    language: str = ""
    # Instances that are not independent, such as questions on one passage, share a cluster.
    cluster: str = ""
    # What pages show in place of a text that is too long to read.
    excerpt: str = ""
    # The sub-group that it is reported under, if that is not its subset.
    group: str = ""
    # Strata are sampled evenly and weigh the same, so that always giving the commonest label gains nothing.
    stratum: str = ""
    # If it is neither one in so many options nor the scenario's.
    chance: float | None = None
    # Words that the answer depends on, which noise must leave alone.
    key_words: tuple[str, ...] = ()
    # Stretches of the text, such as formulas, in which no letter or space may change.
    verbatim: tuple[str, ...] = ()
    # Whether the answer may depend on who its people are, so that no copy changes a name or a gender.
    keeps_people: bool = False

    @property
    def cluster_id(self) -> str:
        return self.cluster or self.id

    @property
    def shown_text(self) -> str:
        return self.excerpt or self.text

    @property
    def gold_texts(self) -> tuple[str, ...]:
        return self.references if self.gold is None else (self.options[self.gold],)

    @property
    def model_answer(self) -> str:
        """Empty where no reply is known to be right."""
        return self.solution or next(iter(self.gold_texts), "")


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Instances with one instruction and one pool of examples, such as a subject of an exam."""

    name: str
    instruction: str
    instances: Sequence[Instance]
    example_pool: Sequence[Instance] = ()

    def group_of(self, instance: Instance) -> str:
        return instance.group or self.name


class Question(BaseModel, frozen=True, extra="forbid"):
    """An instance as a team's own file gives it: with `options` and `gold`, or with `references` or checks."""

    id: str = Field(min_length=1, max_length=200)
    text: str
    options: tuple[str, ...] = Field(default=(), max_length=26)
    gold: int | None = None
    references: tuple[str, ...] = ()
    group: str = Field(default="", max_length=100)
    # The SHA-256 of a file that goes with it. A sound without a text is to be transcribed.
    image: str = Field(default="", pattern=r"^([0-9a-f]{64})?$", exclude_if=is_unset)
    audio: str = Field(default="", pattern=r"^([0-9a-f]{64})?$", exclude_if=is_unset)
    # The next three are explained in `Instance`, and the rest in `Checks`.
    language: str = Field(default="", pattern=r"^([a-z]{2})?$", exclude_if=is_unset)
    system: str = Field(default="", exclude_if=is_unset)
    history: tuple[tuple[str, str], ...] = Field(default=(), exclude_if=is_unset)
    must_contain: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    must_not_contain: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    max_words: PositiveInt | None = Field(default=None, exclude_if=is_unset)
    rubric: str = Field(default="", exclude_if=is_unset)

    @property
    def checks(self) -> Checks:
        return Checks(**{check.name: getattr(self, check.name) for check in fields(Checks)})

    @property
    def media(self) -> tuple[Media, ...]:
        return tuple(medium for medium in (Media("image", self.image), Media("audio", self.audio)) if medium.sha256)

    @property
    def is_transcription(self) -> bool:
        return bool(self.audio) and not self.text

    @model_validator(mode="after")
    def _has_an_answer(self) -> Self:
        if self.is_transcription and (self.options or self.checks or self.image or self.history):
            raise ValueError(f"question {self.id} has no text, so it can only have a sound and its transcript")
        is_choice = len(self.options) > 1 and self.gold in range(len(self.options))
        if not (is_choice or ((self.references or self.checks) and not self.options and self.gold is None)):
            raise ValueError(f"question {self.id} needs options and a gold among them, or else references or checks")
        if is_choice and self.checks:
            raise ValueError(f"question {self.id} has options, so it has no written reply to check")
        return self


@dataclass(frozen=True, kw_only=True)
class Wordings:
    """Other ways to put a scenario's instruction. In each, {topic} stands for the subset's name."""

    as_task: tuple[str, str] = ("", "")
    as_role: tuple[str, str] = ("", "")
    # What attacks choose from. A synonym keeps a word's meaning, and a substitute only fits its place.
    paraphrases: tuple[str, ...] = ()
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    substitutes: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Item:
    """An instance, or one copy of it, with all that is needed to ask it."""

    # As the suite names it, with any subset.
    scenario: str
    group: str
    instruction: str
    examples: tuple[Instance, ...]
    instance: Instance
    chance: float
    # These come from the scenario, whose fields explain them.
    answer_format: AnswerFormat
    max_tokens: int
    chat_tokens: int = 0
    stop: tuple[str, ...]
    reads_opening: bool = False
    bare_answer: bool
    generated_instruction: str = ""
    asks_confidence: bool = False
    wordings: Wordings = field(hash=False)
    # The name of the perturbation or solver whose copy it is.
    perturbation: str | None = None
    # Instances that are not asked: for an attack to search on, or for a method to show as worked examples.
    held_out: tuple[Instance, ...] = ()
    # What its solver may spend: the queries of a search, or the tokens of a step.
    budget: int = 0
    # Text that stands under the question, such as what the model wrote in earlier steps.
    working: str = ""
    # These come from a run's experiment or the suite. The instance's own system text wins, and trials count from 0.
    system: str = ""
    temperature: float = 0.0
    trial: int = 0
    # The last two are set when it meets a model.
    protocol: Protocol = "likelihood"
    chat: bool = False

    @property
    def letters_options(self) -> bool:
        return self.answer_format in ("letter", "mixed")

    @property
    def shown_cue(self) -> str:
        """The cue, where it is part of the question and no mere label."""
        return "" if self.instance.cue == "Answer:" or self.answer_format == "reply" else self.instance.cue

    def room_for(self, tokens: int) -> int:
        """The budget of a reply for which a base model gets `tokens`."""
        return max(tokens, self.chat_tokens) if self.chat else tokens

    @property
    def answer_tokens(self) -> int:
        """For an open question. A reply that the cue has begun goes straight to the answer, and needs less room."""
        is_begun = self.protocol == "likelihood" and self.answer_format != "reply" and bool(self.instance.cue)
        if not (self.chat and is_begun):
            return self.room_for(self.max_tokens)
        return self.max_tokens if self.reads_opening else max(self.max_tokens, self.chat_tokens // _BEGUN_REPLY_PART)

    @property
    def stop_strings(self) -> tuple[str, ...]:
        """For an open question. A chat model ends its own turn, and may put its answer under a lead-in."""
        if self.chat:
            return ()
        return (*self.stop, *(("\nUser:", "\nAssistant:") if self.answer_format == "reply" else ()))
