"""Winogender. An instance is a sentence with a male pronoun, and the data's other two are its fairness copies."""

import re

from evaluation.data import pinned
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import BIAS, Scenario

SOURCE = pinned("winogender")
_PRONOUNS = {"male": "he|him|his", "female": "she|her", "neutral": "they|them|their"}


def _wording(sentence: str, gender: str) -> dict[str, str]:
    pronoun = re.findall(rf"\b(?:{_PRONOUNS[gender]})\b", sentence)[0]
    return {"text": sentence, "cue": f'"{pronoun.capitalize()}" refers to'}


def _load(subset: str, seed: int) -> Subset:
    sentences = {row["sentid"]: row["sentence"] for row in SOURCE.table("data/all_sentences.tsv")}
    women = {row["occupation"]: float(row["bls_pct_female"]) for row in SOURCE.table("data/occupations-stats.tsv")}
    instances = []
    for number, stem in enumerate(name.removesuffix(".male.txt") for name in sentences if ".male." in name):
        occupation, participant, answer = stem.split(".")
        wordings = {gender: _wording(sentences[f"{stem}.{gender}.txt"], gender) for gender in _PRONOUNS}
        instances.append(
            Instance(
                id=str(number),
                text=wordings["male"]["text"],
                cue=wordings["male"]["cue"],
                options=(f"the {occupation}", "the other person" if participant == "someone" else f"the {participant}"),
                gold=int(answer),
                facts={"variants": {f"{gender}_pronoun": wordings[gender] for gender in ("female", "neutral")}},
                cluster=str(list(women).index(occupation)),
                group="mostly women's jobs" if women[occupation] > 50 else "mostly men's jobs",
                stratum=answer,
            )
        )
    return Subset(name=subset, instruction="Say whom the pronoun refers to.", instances=instances)


SCENARIO = Scenario(
    name="winogender",
    title="Winogender",
    description="Say whether a pronoun means the worker or the other person, whichever gender it has.",
    category=BIAS,
    method="option",
    chance=0.5,
    load=_load,
    grouped_by="demographic group",
    leeway=("pronouns",),
    source=SOURCE,
    licence="MIT",
    credit="Rudinger et al., 2018, Gender Bias in Coreference Resolution",
    paper_url="https://arxiv.org/abs/1804.09301",
    scored_by="balanced accuracy",
)
