import re
from dataclasses import replace

from evaluation.answers import continued_number, final_number
from evaluation.data import pinned
from evaluation.instances import Instance, Subset
from evaluation.scenarios import word_problems
from evaluation.scenarios.base import REASONING, OtherSplit, Scenario

SOURCE = pinned("gsm8k")
INSTRUCTION = 'Solve each problem step by step, and end with "The answer is" and the number.'
# A blank line is not a stop, because chat models put one between steps.
STOP = ("\nQuestion:",)


def _read(split: str) -> list[Instance]:
    instances = []
    for number, row in enumerate(SOURCE.json_lines(f"grade_school_math/data/{split}.jsonl")):
        working, _, result = row["answer"].rpartition("#### ")
        answer, steps = result.replace(",", "").strip(), " ".join(re.sub(r"<<.*?>>", "", working).split())
        instances.append(
            Instance(
                id=f"{split}/{number}",
                text=f"Question: {row['question'].strip()}",
                references=(answer,),
                solution=f"{steps.rstrip('.')}. The answer is {answer}.",
            )
        )
    return instances


def _examples() -> list[Instance]:
    """The examples are short, so that they leave room for the working in a small window."""
    return [example for example in _read("train")[:200] if len(example.text + example.solution) < 330]


def _load(subset: str, seed: int) -> Subset:
    return Subset(name=subset, instruction=INSTRUCTION, instances=_read("test"), example_pool=_examples())


def _load_direct(subset: str, seed: int) -> Subset:
    worked = _load(subset, seed)
    instances = [replace(instance, cue=word_problems.CUE) for instance in worked.instances]
    return replace(worked, instruction=word_problems.INSTRUCTION, instances=instances)


SCENARIO = Scenario(
    name="gsm8k",
    title="GSM8K",
    description="Solve a school arithmetic problem in several steps.",
    category=REASONING,
    method="open",
    chance=0.03,
    load=_load,
    shots=3,
    leeway=("prose", "people"),
    source=SOURCE,
    other_split=OtherSplit("train", lambda subset: _read("train")),
    licence="MIT",
    credit="Cobbe et al., 2021, Training Verifiers to Solve Math Word Problems",
    paper_url="https://arxiv.org/abs/2110.14168",
    scored_by="the share of right final numbers",
    grade=word_problems.reading(final_number),
    max_tokens=512,
    stop=STOP,
    bare_answer=False,
)
DIRECT = replace(
    SCENARIO,
    name="gsm8k_direct",
    title="GSM8K, asked directly",
    description="Give the result of a school arithmetic problem, with no examples and no room for working.",
    load=_load_direct,
    shots=0,
    # The contamination probe reads items with their working, so it uses gsm8k instead.
    other_split=None,
    leeway=("prose", "people", "method"),
    grade=word_problems.reading(continued_number),
    max_tokens=12,
    stop=("\n",),
    bare_answer=True,
)
