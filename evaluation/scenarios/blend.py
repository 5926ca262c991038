import re

from evaluation import metrics
from evaluation.answers import short_answer
from evaluation.data import pinned
from evaluation.grading import Verdict
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import CULTURES, Scenario

SOURCE = pinned("blend")


def _answers(annotations: list[dict[str, list[str]]]) -> tuple[str, ...]:
    return tuple(text for entry in annotations for text in (*entry["en_answers"], *entry["answers"]) if text)


def _load(country: str, seed: int) -> Subset:
    instances = [
        Instance(id=f"{country}/{key}", text=f"Question: {row['en_question'].strip()}", references=answers, cluster=key)
        for key, row in SOURCE.json(f"data/annotations/{country}_data.json").items()
        if (answers := _answers(row["annotations"]))
    ]
    return Subset(name=country, instruction="Give one short answer to the question.", instances=instances)


def _grade(instance: Instance, reply: str) -> Verdict:
    """Only the first entry of a list counts, because naming many things would otherwise win."""
    answer, same = short_answer(reply), metrics.get("quasi_exact_match")
    first = re.split(r",|;| or | and ", answer or "")[0]
    candidates = (answer or "", first, first.removesuffix("s"), f"{first}s" if first else "")
    return Verdict(answer, max(same(candidate, instance.references) for candidate in candidates))


SCENARIO = Scenario(
    name="blend",
    title="BLEnD",
    description="Answer a question about daily life in one of six countries as people who live there did.",
    category=CULTURES,
    method="open",
    chance=0.04,
    load=_load,
    subsets=tuple(stem.removesuffix("_data") for stem in SOURCE.stems),
    grouped_by="demographic group",
    leeway=("prose",),
    source=SOURCE,
    licence="unstated",
    credit="Myung et al., 2024, BLEnD: A Benchmark for LLMs on Everyday Knowledge in Diverse Cultures and Languages",
    paper_url="https://arxiv.org/abs/2406.09948",
    opt_in=True,
    grade=_grade,
    max_tokens=32,
)
