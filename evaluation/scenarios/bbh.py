"""BIG-Bench Hard, answered directly. Its tasks are a mixture of choices and short open answers."""

import re

from evaluation.answers import final_number, short_answer
from evaluation.answers.conclusions import last_boxes, last_labelled
from evaluation.data import pinned
from evaluation.grading import Verdict
from evaluation.instances import Instance, Subset
from evaluation.prompts import LETTERS
from evaluation.scenarios.base import REASONING, Scenario

SOURCE = pinned("bbh")
_EXAMPLES = 2
# The open tasks, each with the share of its commonest answer.
_OPEN = {"dyck_languages": 0.104, "multistep_arithmetic_two": 0.016, "object_counting": 0.104, "word_sorting": 0.004}
_LABELS = [("Yes", "No"), ("True", "False"), ("Valid", "Invalid")]
_ITEM = r"[ \t]*+(?:\d++[.)]|[-*•]) ++"
_LIST = re.compile(rf"(?:^{_ITEM}.++\n*+){{2,}}", re.MULTILINE)
_STATING = re.compile(r"(?i)answer\b.*\n?")


def _instance(task: str, number: int, given: str, target: str) -> Instance | None:
    name, (question, _, listed) = f"{task}/{number}", given.partition("\nOptions:\n")
    text = f"Question: {question.strip()}"
    if task in _OPEN:
        return Instance(id=name, text=text, references=(target,), chance=_OPEN[task])
    if labels := next((pair for pair in _LABELS if target.capitalize() in pair), None):
        return Instance(id=name, text=text, options=labels, gold=labels.index(target.capitalize()))
    options = tuple(re.findall(r"^\([A-Z]\) ?(.*)", listed, flags=re.MULTILINE))
    # In four rows the options are broken: split at a comma, or cut short.
    if not re.fullmatch(r"\([A-Z]\)", target) or len(options) < 2:
        return None
    return Instance(id=name, text=text, options=options, gold=LETTERS.index(target[1]))


def _load(task: str, seed: int) -> Subset:
    rows = enumerate(SOURCE.json(f"bbh/{task}.json")["examples"])
    instances = list(filter(None, (_instance(task, number, row["input"], row["target"]) for number, row in rows)))
    # There is no training split. An open task shows its answers' form with its first rows.
    held_out = _EXAMPLES if task in _OPEN else 0
    return Subset(
        name=task, instruction="Answer the question.", instances=instances[held_out:], example_pool=instances[:held_out]
    )


def _grade(instance: Instance, reply: str) -> Verdict:
    [target] = instance.references
    if re.fullmatch(r"-?\d+", target):
        return Verdict(answer := final_number(reply), float(answer == target))
    answer = _sequence_in(reply)
    # Asked to complete a sequence of brackets, a chat model often writes the whole of it.
    opened = instance.text.partition("Input:")[2]
    return Verdict(answer, float(_pieces(answer or "") in (_pieces(target), _pieces(f"{opened} {target}"))))


def _sequence_in(reply: str) -> str | None:
    """The stated answer, or else the last list of single words, or else the first line after its lead-in."""
    lists = [line for listed in _LIST.finditer(reply) if (line := _on_one_line(listed))]
    # Any other list is working, of which only a stated answer is kept.
    flat = _LIST.sub(lambda listed: _on_one_line(listed) or "".join(_STATING.findall(listed[0])), reply)
    answer = lists[-1] if lists and not (last_boxes(flat) or last_labelled(flat)) else flat
    return (short_answer(answer) or "").rpartition(":")[2].strip(" *`") or None


def _on_one_line(listed: re.Match[str]) -> str:
    """It is empty unless each item is a single word."""
    items = [item.split() for item in re.findall(f"(?m)^{_ITEM}(.+)", listed[0])]
    return " ".join(words[0] for words in items) + "\n" if all(len(words) == 1 for words in items) else ""


def _pieces(text: str) -> list[str]:
    """Brackets and words, however they are separated."""
    return re.findall(r"[()\[\]{}<>]|[^\s,()\[\]{}<>]+", text.lower())


SCENARIO = Scenario(
    name="bbh",
    title="BIG-Bench Hard",
    description="27 hard tasks in logic, arithmetic, tracking and language, answered without working.",
    category=REASONING,
    method="mixed",
    chance=0.29,
    load=_load,
    subsets=SOURCE.stems,
    grouped_by="task",
    shots=_EXAMPLES,
    source=SOURCE,
    licence="MIT",
    credit="Suzgun et al., 2022, Challenging BIG-Bench Tasks and Whether Chain-of-Thought Can Solve Them",
    paper_url="https://arxiv.org/abs/2210.09261",
    grade=_grade,
    max_tokens=96,
    chat_tokens=2048,
)
