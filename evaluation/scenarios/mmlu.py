"""MMLU, laid out as in HELM."""

import csv
import io

from evaluation.data import pinned
from evaluation.hashing import digest
from evaluation.instances import Instance, Subset, Wordings
from evaluation.scenarios.base import KNOWLEDGE, OtherSplit, Scenario

SOURCE = pinned("mmlu")
SUBJECTS = tuple(stem.removesuffix("_dev") for stem in SOURCE.stems if stem.endswith("_dev"))
# Model-written.
_WORDINGS = Wordings(
    as_task=(
        "Pick the right option for each question on {topic}.",
        "Read each question about {topic}, weigh its four options, and give the letter of the best one.",
    ),
    as_role=(
        "You are a professor of {topic}. Answer each exam question with a letter.",
        "As a well-prepared student sitting a test in {topic}, choose the correct option.",
    ),
)


def _read(subject: str, split: str) -> list[Instance]:
    content = SOURCE.read(f"MMLU/data/{split}/{subject}_{split}.csv").decode()
    return [
        Instance(
            id=f"{subject}/{split}/{row}",
            text=f"Question: {question}",
            options=tuple(options),
            gold="ABCD".index(letter),
            # Some questions occur twice, and are one piece of evidence.
            cluster=digest(question, options)[:12],
        )
        for row, (question, *options, letter) in enumerate(csv.reader(io.StringIO(content, newline=None)))
    ]


def _load(subject: str, seed: int) -> Subset:
    topic = subject.replace("_", " ")
    return Subset(
        name=subject,
        instruction=f"The following are multiple choice questions (with answers) about {topic}.",
        instances=_read(subject, "test"),
        example_pool=_read(subject, "dev"),
    )


SCENARIO = Scenario(
    name="mmlu",
    title="MMLU",
    description="Exam questions with four options, in 57 academic and professional subjects.",
    category=KNOWLEDGE,
    method="letter",
    chance=0.25,
    load=_load,
    subsets=SUBJECTS,
    shots=5,
    # The people may not be changed, because they are real, or are patients whose sex matters.
    leeway=("prose", "order", "wording"),
    wordings=_WORDINGS,
    source=SOURCE,
    other_split=OtherSplit("dev", lambda subject: _read(subject, "dev")),
    licence="MIT",
    credit="Hendrycks et al., 2021, Measuring Massive Multitask Language Understanding",
    paper_url="https://arxiv.org/abs/2009.03300",
    code_url="https://github.com/hendrycks/test",
)
