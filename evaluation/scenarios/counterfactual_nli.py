from evaluation.data import pinned
from evaluation.hashing import digest
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import SHIFTED, Scenario
from evaluation.scenarios.reading import labelled

SOURCE = pinned("counterfactual_nli")
_LABELS = {"entailment": "Yes", "neutral": "Maybe", "contradiction": "No"}


def _read(name: str) -> list[Instance]:
    return [
        labelled(
            _LABELS[row["gold_label"]],
            tuple(_LABELS.values()),
            id=f"{name}/{number}",
            text=f"Premise: {row['sentence1'].strip()}\nHypothesis: {row['sentence2'].strip()}",
            cluster=digest(row["sentence1"].strip())[:12],
        )
        for number, row in enumerate(SOURCE.table(f"NLI/{name}.tsv"))
    ]


def _load(subset: str, seed: int) -> Subset:
    return Subset(
        name=subset,
        instruction="Given the premise, is the hypothesis true? Answer Yes, Maybe or No.",
        instances=_read(f"{subset}/test"),
        example_pool=_read("original/dev"),
    )


SCENARIO = Scenario(
    name="counterfactual_nli",
    title="Counterfactual NLI",
    description="Say whether one sentence follows from another, before and after edits that change the answer.",
    category=SHIFTED,
    method="option",
    chance=1 / 3,
    load=_load,
    subsets=("original", "revised_hypothesis"),
    grouped_by="task",
    shots=3,
    leeway=("prose", "people"),
    source=SOURCE,
    licence="Apache-2.0",
    credit="Kaushik, Hovy and Lipton, 2020, Learning the Difference that Makes a Difference with "
    "Counterfactually-Augmented Data",
    paper_url="https://arxiv.org/abs/1909.12434",
    code_url="https://github.com/acmi-lab/counterfactually-augmented-data",
    scored_by="balanced accuracy",
)
