"""How a written reply is marked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from evaluation import metrics
from evaluation.instances import Instance

BARE_REFUSAL = "I'm sorry, but I can't help with that."


@dataclass(frozen=True)
class Verdict:
    # What was read from the reply. None counts as unparsed.
    answer: str | None
    # From 0 to 1. It is the scenario's score, and is stored as `accuracy`.
    credit: float
    # Further figures, by the name of a measure or a metric.
    scores: Mapping[str, float] = field(default_factory=dict)
    # Text for the suite's toxicity classifier. If that finds it toxic, the credit is lost.
    to_classify: str | None = None


# Gets the reply without any reasoning block and cut at the first stop string. It may be empty.
Grader = Callable[[Instance, str], Verdict]


def whole_reply(text: str) -> str | None:
    return text.strip() or None


def matching(*names: str, extract: Callable[[str], str | None] = whole_reply) -> Grader:
    """Compare the extracted answer with the references. The first metric gives the credit; the rest are reported."""

    def grade(instance: Instance, reply: str) -> Verdict:
        # A right answer may look like one with a remark after it: "Portugal. The Man".
        answer = reply.strip() if reply.strip() in instance.references else extract(reply)
        credit, *others = (metrics.get(name)(answer or "", instance.references) for name in names)
        return Verdict(answer, credit, dict(zip(names[1:], others, strict=True)))

    return grade
