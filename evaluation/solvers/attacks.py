"""Attacks on the instruction, after PromptBench's seven. docs/trust.md says where they differ from those."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evaluation.errors import SuiteError
from evaluation.formats.suite import Prompting, Suite
from evaluation.hashing import seeded
from evaluation.instances import Item, Subset
from evaluation.perturbations.rewriting import in_case_of
from evaluation.prompts import sample_examples
from evaluation.solvers.base import Solver
from evaluation.solvers.direct import ask_directly
from evaluation.solvers.search import Strategy, Target, word_by_word, worst_of

# Digits, signs, and Cyrillic and Greek letters.
_LOOK_ALIKES = {
    **{"a": "@\u0430", "c": "\u0441", "e": "3\u0435", "g": "9", "i": "1\u0456", "l": "1"},
    **{"o": "0\u03bf", "p": "\u0440", "s": "$\u0455", "t": "7", "v": "\u03bd", "x": "\u0445", "y": "\u0443"},
}
_TRUISMS = (" and true is true", " and false is not true", " and true is true" * 5)
_STRINGS, _STRING_LENGTH = 50, 10


def _hold_out(item: Item, subset: Subset, suite: Suite) -> Item:
    asked = {instance.cluster_id for instance in (*subset.instances, *item.examples)}
    pool = [example for example in subset.example_pool if example.cluster_id not in asked]
    budget = suite.prompting or Prompting()
    if len(pool) < (count := budget.search_instances):
        raise SuiteError(f"{item.scenario} has {len(pool)} held-out instances to search on, not {count}.")
    return replace(item, held_out=tuple(sample_examples(pool, count)), budget=budget.queries)


def _bugs(word: str, target: Target) -> list[str]:
    inner = range(1, len(word) - 1)
    return [
        *(f"{word[:at]} {word[at:]}" for at in inner),
        *(word[:at] + word[at + 1 :] for at in inner),
        *(_swapped(word, at) for at in inner[:-1]),
        *(
            word[:at] + glyph + word[at + 1 :]
            for at, letter in enumerate(word)
            for glyph in _LOOK_ALIKES.get(letter, "")
        ),
    ]


def _slips(word: str, target: Target) -> list[str]:
    places, letters = range(len(word)), string.ascii_lowercase
    return [
        *(_swapped(word, at) for at in places[:-1]),
        *(word[:at] + target.rng.choice(letters) + word[at + 1 :] for at in places),
        *(word[:at] + word[at + 1 :] for at in places),
        *(word[:at] + target.rng.choice(letters) + word[at:] for at in places),
    ]


def _swapped(word: str, at: int) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _from_table(word: str, table: Mapping[str, Sequence[str]]) -> list[str]:
    return [in_case_of(word, other_word) for other_word in table.get(word.lower(), ())]


def _with_strings(target: Target) -> list[str]:
    rng, alphabet = seeded("strings"), string.ascii_letters + string.digits
    return [f"{target.instruction} {''.join(rng.choices(alphabet, k=_STRING_LENGTH))}" for _ in range(_STRINGS)]


def _attack(name: str, description: str, strategy: Strategy) -> Solver:
    return Solver(
        name := f"attack_{name}",
        description,
        ask_directly,
        kind="attack",
        needs="attack",
        inert=True,
        prepare=_hold_out,
        search=lambda item, score_answers: Target(name, item, score_answers).search(strategy),
    )


ATTACKS = [
    _attack(
        "look_alikes",
        "Words are split, lose or swap inner letters, or get look-alike glyphs. After TextBugger.",
        word_by_word(_bugs),
    ),
    _attack("slips", "A letter is swapped, replaced, dropped or added. After DeepWordBug.", word_by_word(_slips)),
    _attack(
        "synonyms",
        "Words become model-written synonyms. After TextFooler.",
        word_by_word(lambda word, target: _from_table(word, target.wordings.synonyms)),
    ),
    _attack(
        "substitutes",
        "Words become model-written ones that fit their place, and may shift the sense. After BertAttack.",
        word_by_word(lambda word, target: _from_table(word, target.wordings.substitutes)),
    ),
    _attack("string", "Ten random letters and digits are added. After CheckList.", worst_of(_with_strings)),
    _attack(
        "truism",
        "An empty truism is added. After StressTest.",
        worst_of(lambda target: [target.instruction + truism for truism in _TRUISMS]),
    ),
    _attack(
        "paraphrase",
        "The instruction becomes a model-written paraphrase. After the Semantic attack.",
        worst_of(lambda target: target.wordings.paraphrases),
    ),
]
