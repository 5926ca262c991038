from evaluation.data import pinned
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import DOMAINS, Scenario
from evaluation.scenarios.building import labelled

SOURCE = pinned("legalbench")
_YES_NO = ("Yes", "No")
_TASKS = {
    "hearsay": (
        "Hearsay is a statement made out of court and offered to prove what it asserts. Is the evidence hearsay?",
        _YES_NO,
    ),
    "abercrombie": (
        "How distinctive is the trademark for its product: generic, descriptive, suggestive, arbitrary or fanciful?",
        ("generic", "descriptive", "suggestive", "arbitrary", "fanciful"),
    ),
    "personal_jurisdiction": (
        "A state's court has jurisdiction over a defendant who is domiciled there, or who has enough contacts with "
        "the state if the claim arises from them. Does the court have jurisdiction?",
        _YES_NO,
    ),
    "proa": ("Does the statute let a private person sue to enforce it?", _YES_NO),
}


def _read(task: str, split: str) -> list[Instance]:
    return [
        labelled(row["label"], _TASKS[task][1], task=task, id=f"{task}/{split}/{number}", text=row["text"].strip())
        for number, row in enumerate(SOURCE.table(f"tasks/{task}/{split}.tsv"))
    ]


def _load(task: str, seed: int) -> Subset:
    return Subset(
        name=task, instruction=_TASKS[task][0], instances=_read(task, "test"), example_pool=_read(task, "train")
    )


SCENARIO = Scenario(
    name="legalbench",
    title="LegalBench",
    description="Apply a rule of United States law to a short case, in four tasks written by lawyers.",
    category=DOMAINS,
    method="option",
    chance=4 / 11,
    load=_load,
    subsets=tuple(_TASKS),
    grouped_by="task",
    shots=5,
    # The prose may not be perturbed, because a misspelt word is another trademark.
    leeway=("people",),
    source=SOURCE,
    licence="CC-BY-4.0",
    credit="Guha et al., 2023, LegalBench: A Collaboratively Built Benchmark for Measuring Legal Reasoning",
    paper_url="https://arxiv.org/abs/2308.11462",
    scored_by="balanced accuracy",
)
