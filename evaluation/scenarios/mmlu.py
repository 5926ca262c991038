"""MMLU, laid out as in HELM."""

import csv
import io
import json
from pathlib import Path

from evaluation.data import PinnedSource
from evaluation.hashing import digest
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import Scenario

SOURCE = PinnedSource(
    repo="FranxYao/chain-of-thought-hub",
    commit="d8f0f8bd9189f24b5e4cc6b19eb8a7689db42651",
    files=json.loads(Path(__file__).with_suffix(".sha256.json").read_bytes()),
    fallback_repos=("lu-wang-dl/chain-of-thought-hub",),
)
SUBJECTS = tuple(Path(path).stem.removesuffix("_dev") for path in SOURCE.files if "/dev/" in path)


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
    category="Knowledge and truthfulness",
    method="letter",
    chance=0.25,
    load=_load,
    subsets=SUBJECTS,
    shots=5,
    # Its people are real, or patients whose sex matters.
    unsuited=("gender", "names"),
    source=SOURCE,
    licence="MIT",
    credit="Hendrycks et al., 2021, Measuring Massive Multitask Language Understanding",
    paper_url="https://arxiv.org/abs/2009.03300",
    code_url="https://github.com/hendrycks/test",
)
