"""A prompt in parts, so that it can be written as text or as a chat, with fewer examples if need be."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypedDict

from evaluation.hashing import digest
from evaluation.instances import Instance

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Message(TypedDict):
    role: str
    content: str


# Running text, or a conversation. A last message by the assistant is the start of its reply.
Context = str | Sequence[Message]


@dataclass(frozen=True)
class Exchange:
    """A question, and its answer or the start of one."""

    question: str
    answer: str


@dataclass(frozen=True)
class Prompt:
    instruction: str
    examples: tuple[Exchange, ...]
    final: Exchange

    def with_examples(self, count: int) -> Self:
        """Keep the first `count` examples, as HELM does when a prompt is too long."""
        return replace(self, examples=self.examples[:count])

    def as_text(self) -> str:
        blocks = (_join("\n", part.question, part.answer) for part in (*self.examples, self.final))
        return _join("\n\n", self.instruction, *blocks)

    def as_messages(self) -> list[Message]:
        messages = []
        for index, part in enumerate((*self.examples, self.final)):
            leads = index == 0 or not part.question
            question = _join("\n\n", self.instruction if leads else "", part.question)
            messages.append(Message(role="user", content=question))
            if part.answer:
                messages.append(Message(role="assistant", content=part.answer))
        return messages

    def render(self, *, chat: bool) -> Context:
        return self.as_messages() if chat else self.as_text()


def prompt_hash(context: Context) -> str:
    """Identifies a prompt before any chat template, so that checking it runs no model's code."""
    return digest(context)[:16]


def lettered(text: str, options: Sequence[str]) -> str:
    return _join("\n", text, *(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False)))


def sample_examples(pool: Sequence[Instance], count: int, trial: int = 0) -> list[Instance]:
    """HELM's draw: go round the gold answers, commonest first, so that the examples are balanced."""
    rng = random.Random(trial)
    by_answer = defaultdict(list)
    for instance in pool:
        by_answer[instance.gold_texts[0]].append(instance)
    buckets = []
    for size in sorted({len(bucket) for bucket in by_answer.values()}, reverse=True):
        answers = sorted(answer for answer, bucket in by_answer.items() if len(bucket) == size)
        rng.shuffle(answers)
        buckets += [by_answer[answer] for answer in answers]
    examples: list[Instance] = []
    while len(examples) < min(count, len(pool)):
        for bucket in buckets:
            if bucket and len(examples) < count:
                examples.append(bucket.pop(rng.randrange(len(bucket))))
    return examples


def _join(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)
