"""What a model wrote, with its reasoning apart from its answer."""

from dataclasses import dataclass

from evaluation.answers.replies import split_reasoning
from evaluation.formats.schema import Turn


@dataclass(frozen=True)
class Reply:
    turn: Turn
    # Neither holds the markup that told them apart.
    reasoning: str
    text: str
    # The reasoning never ended, so there is no answer.
    is_unfinished: bool


def reply_of(turn: Turn) -> Reply:
    marked_up, answer = split_reasoning(turn.output, turn.reasoning_opened)
    reasoning = "\n\n".join(filter(None, [turn.reasoning.strip(), marked_up]))
    has_thought = bool(reasoning or turn.reasoning_tokens)
    is_unfinished = answer is None or (has_thought and not answer and turn.finish_reason == "length")
    return Reply(turn, reasoning, answer or "", is_unfinished)
