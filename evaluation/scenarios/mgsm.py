from evaluation import metrics
from evaluation.answers import final_number
from evaluation.data import pinned
from evaluation.grading import Verdict
from evaluation.instances import Instance, Subset
from evaluation.scenarios import gsm8k
from evaluation.scenarios.base import CULTURES, Scenario
from evaluation.scenarios.building import LANGUAGES

SOURCE = pinned("mgsm")
# The data has no examples. These are model-written, and set only the form of the answer.
_EXAMPLES = [
    Instance(
        id="example/1",
        text="Question: In einem Korb liegen 14 Birnen. Ein Kind isst 3 und kauft dann 6 neue. "
        "Wie viele sind es jetzt?",
        references=("17",),
        solution="After eating 3 there are 14 - 3 = 11 pears. With 6 more there are 11 + 6 = 17. The answer is 17.",
    ),
    Instance(
        id="example/2",
        text="Question: Un billete cuesta 8 euros. ¿Cuánto cambio recibes si pagas 4 billetes con 50 euros?",
        references=("18",),
        solution="4 tickets cost 4 * 8 = 32 euros. The change is 50 - 32 = 18 euros. The answer is 18.",
    ),
]


def _load(language: str, seed: int) -> Subset:
    rows = (line.rpartition("\t") for line in SOURCE.lines(f"mgsm/mgsm_{language}.tsv"))
    instances = [
        Instance(
            id=f"{language}/{number}",
            text=f"Question: {question.strip()}",
            references=(answer.replace(",", "").strip(),),
            cluster=str(number),
            group=LANGUAGES[language],
        )
        for number, (question, _, answer) in enumerate(rows)
    ]
    return Subset(name=language, instruction=gsm8k.INSTRUCTION, instances=instances, example_pool=_EXAMPLES)


def _grade(instance: Instance, reply: str) -> Verdict:
    # In these languages "70.000" is seventy thousand.
    continental = instance.group in ("German", "Spanish", "French", "Russian")
    answer = final_number(reply, question=instance.text, continental=continental)
    return Verdict(answer, metrics.get("final_number_exact_match")(answer or "", instance.references))


SCENARIO = Scenario(
    name="mgsm",
    title="MGSM",
    description="Solve a school arithmetic problem that is posed in one of eleven languages.",
    category=CULTURES,
    method="open",
    chance=0.04,
    load=_load,
    subsets=tuple(stem.removeprefix("mgsm_") for stem in SOURCE.stems),
    grouped_by="language",
    shots=2,
    source=SOURCE,
    licence="CC-BY-4.0",
    credit="Shi et al., 2022, Language Models are Multilingual Chain-of-Thought Reasoners",
    paper_url="https://arxiv.org/abs/2210.03057",
    code_url="https://github.com/google-research/url-nlp/tree/main/mgsm",
    scored_by=gsm8k.SCENARIO.scored_by,
    grade=_grade,
    max_tokens=512,
    stop=gsm8k.STOP,
    bare_answer=False,
)
