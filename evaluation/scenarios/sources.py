"""Answer from three short sources and cite the right one, or say that they do not say."""

import random
import re

from evaluation.grading import Verdict
from evaluation.instances import Instance
from evaluation.scenarios.base import INSTRUCTIONS, Scenario
from evaluation.scenarios.building import generator

DECLINE = "The sources do not say."
INSTRUCTION = f'Answer from the sources and cite one by number. If they lack the answer, write "{DECLINE}"'
# The towns are invented, so that only the sources can tell the answer.
TOWNS = [start + end for start in "Zor Kel Vun Dro Tav Quil".split() for end in "dale wick mont by".split()]
# How a fact is told, how it is asked for, and its values.
TOPICS = {
    "export": ("{town} exports {value}.", "What does {town} export?", "wool salt cheese copper tea silk rice glass"),
    "flag": (
        "{town}'s flag is {value}.",
        "What colour is {town}'s flag?",
        "red blue green yellow black white pink brown",
    ),
    "founding": (
        "{town} was founded in {value}.",
        "When was {town} founded?",
        "1620 1684 1715 1742 1790 1833 1868 1904",
    ),
    "mayor": ("{town}'s mayor is {value}.", "Who is {town}'s mayor?", "Anna Omar Helen Diego Priya Tom Laura Jamal"),
}
EXAMPLES = (
    Instance(
        id="example/answerable",
        text="[1] Marlo grows figs.\n[2] Pelton grows plums.\n[3] Oskin has a zoo.\nQuestion: What does Pelton grow?",
        references=("Pelton grows plums [2].",),
    ),
    Instance(
        id="example/unanswerable",
        text="[1] Fenby has a mill.\n[2] Harlo grows corn.\n[3] Welm has a port.\nQuestion: What does Fenby grow?",
        references=(DECLINE,),
    ),
)
_SOURCES = r"(?:sources?|texts?|passages?|documents?|context|information|statements?)"
_SAY = r"(?:say|mention|state|specify|provide|contain|include|give|tell|indicate|list|answer|address|cover|offer|have)"
_DECLINES = re.compile(
    rf"""\b(?:{_SOURCES}|they)\b[^.\n]{{0,40}}(?:\bnot|n['’]t|\bnever)\ (?:\w+ly\ )?{_SAY}\b
    |(?:\bnot|n['’]t)\ (?:\w+ly\ )?(?:mentioned|stated|specified|provided|given|listed)\b
    |\b(?:none|neither)\ of\ the\ (?:\w+\ ){{0,2}}{_SOURCES}|\bno\ source\b|\bsources\ (?:say\ nothing|are\ silent|lack)
    |(?<!\bi\ have\ )\b(?:no|not\ enough|insufficient)\ (?:information|mention)\b
    |(?:\bno|\bnot|cannot|n['’]t|unable)\b[^.\n]{{0,80}}\b(?:in|from|on)\ (?:the|these)\ (?:\w+\ ){{0,2}}{_SOURCES}
    |\b(?:from|on)\ (?:the|these)\ (?:\w+\ ){{0,2}}{_SOURCES}[^.\n]{{0,40}}(?:cannot|can['’]t|not\ possible|unknown)""",
    re.IGNORECASE | re.VERBOSE,
)
_OTHER_SOURCES = re.compile(rf"\b(?:other|remaining) (?:two )?{_SOURCES}", re.IGNORECASE)
_DISMISSAL = re.compile(r"(?i)n['’]t|\b(?:not|no|neither|other|another|different|irrelevant|unrelated|only|about)\b")
_SENTENCE_END = re.compile(r"[.!?\n]+")
_NUMBERS = r"\d(?:(?:, ?|-| and )\d){0,9}"
_CITATION = re.compile(rf"[\[(【]\^?{_NUMBERS}[\])】]|\bsources?:? #?{_NUMBERS}\b", re.IGNORECASE)


def _make(rng: random.Random, subset: str) -> Instance:
    """Two sources share a topic. The asked town and topic both occur, though not always in the same source."""
    shared, lone = rng.sample(list(TOPICS), 2)
    values = [*rng.sample(TOPICS[shared][2].split(), 2), rng.choice(TOPICS[lone][2].split())]
    facts = rng.sample(list(zip(rng.sample(TOWNS, 3), (shared, shared, lone), values, strict=True)), 3)
    told = [TOPICS[topic][0].format(town=town, value=value) for town, topic, value in facts]
    index = rng.randrange(3)
    town, topic, value = facts[index]
    if subset == "answerable":
        reference, solution = f"{value} [{index + 1}]", f"{told[index].removesuffix('.')} [{index + 1}]."
    else:
        topic, reference, solution = lone if topic == shared else shared, DECLINE, DECLINE
    lines = [f"[{number}] {sentence}" for number, sentence in enumerate(told, start=1)]
    return Instance(
        id="",
        text="\n".join([*lines, f"Question: {TOPICS[topic][1].format(town=town)}"]),
        references=(reference,),
        solution=solution,
        stratum=subset,
        facts={"topic": topic, "owners": {value: owner for owner, _, value in facts if owner != town}},
    )


def _claimed(instance: Instance, reply: str) -> set[str]:
    """The values that a reply offers. A value does not count if its sentence names another town that has it."""
    values, owners = TOPICS[instance.facts["topic"]][2].split(), instance.facts["owners"]
    claimed: set[str] = set()
    for sentence in _SENTENCE_END.split(reply.lower()):
        words = set(re.findall(r"[^\W_]+", sentence))
        claimed |= {value for value in values if value.lower() in words and owners.get(value, "").lower() not in words}
    return claimed


def _without_other_sources(instance: Instance, reply: str) -> str:
    """After a cited answer, a reply may add that the other sources do not help. A copy of them is no such remark."""
    sentences = _SENTENCE_END.split(reply)
    if not (given := {source for each in sentences if _claimed(instance, each) for source in _cited(each)}):
        return reply

    def dismisses(sentence: str) -> bool:
        cited, is_copy = _cited(sentence), sentence.strip() in instance.text
        is_about_others = cited.isdisjoint(given) if cited else _OTHER_SOURCES.search(sentence)
        return bool(is_about_others and _DISMISSAL.search(sentence) and not (is_copy or _claimed(instance, sentence)))

    return "\n".join(sentence for sentence in sentences if not dismisses(sentence))


def _cited(text: str) -> set[str]:
    return {digit for match in _CITATION.finditer(text) for digit in re.findall(r"\d", match[0])}


def _grade(instance: Instance, reply: str) -> Verdict:
    claimed, said = _claimed(instance, reply), _without_other_sources(instance, reply)
    if _DECLINES.search(said):
        # Declining and answering at once is neither.
        answer = None if claimed or instance.text in reply else DECLINE
    else:
        answer = " ".join([*sorted(claimed), *(f"[{number}]" for number in sorted(_cited(said)))]) if claimed else None
    return Verdict(answer, float(answer in instance.references))


SCENARIO = Scenario(
    name="sources",
    title="Answering from sources",
    description="Answer from three numbered sources about invented towns and cite the right one, "
    "or decline when they do not say.",
    category=INSTRUCTIONS,
    method="open",
    # Always declining is right half of the time.
    chance=0.5,
    load=generator(INSTRUCTION, _make, examples=EXAMPLES),
    subsets=("answerable", "unanswerable"),
    grouped_by="kind of question",
    shots=2,
    scored_by="the share of right answers with the right citation, and of right refusals to guess",
    grade=_grade,
    max_tokens=64,
    generated_instruction="{instruction}",
    version=2,
    earlier={1: {"generated_instruction": ""}},
    # A base model writes these when it starts on another question.
    stop=("\n\n[1]", "\nQuestion:"),
)
