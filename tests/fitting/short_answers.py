"""`python -m tests.fitting.short_answers` remakes the weights by which a short answer is told from a mere mention.

It needs XQuAD's data. New weights change marks, so they need a new SCORING_VERSION.
"""

import re
from collections import Counter

from evaluation.answers.equivalence.comparison import compare, readings
from evaluation.answers.equivalence.contest import WEIGHTS, Contest
from evaluation.scenarios import xquad
from tests.fitting.regression import refit
from tests.support.short_answers import FOR_FITTING, HELD_OUT, REQUIRED, blocks, mismarked_in

# In real runs, most replies that mention the gold are right. The required cases must all pass.
RIGHT_IMPORTANCE, REQUIRED_IMPORTANCE = 3, 20


def labelled_replies():
    """Each with its golds, its prompt, whether it is right, and how much it counts."""
    for name in REQUIRED, FOR_FITTING:
        for instance, replies in blocks(name):
            for sign, reply in replies:
                importance = REQUIRED_IMPORTANCE if name == REQUIRED else RIGHT_IMPORTANCE if sign == "+" else 1
                yield reply, instance.references, instance.text, sign == "+", importance
    # Weaker models answer with a sentence of the passage, which people wrote in a style unlike any model's.
    for language in ("en", *xquad.SCENARIO.subsets):
        for reply, gold, prompt in list(answering_sentences(language, parity=0))[:: 1 if language == "en" else 3]:
            yield reply, [gold], prompt, True, 1


def answering_sentences(language, parity):
    """The sentence that holds each gold, in every second article of XQuAD."""
    for article in xquad.SOURCE.json(f"xquad.{language}.json")["data"][parity::2]:
        for paragraph in article["paragraphs"]:
            passage = paragraph["context"]
            ends = [0, *(end.end() for end in re.finditer(r"(?<=[^A-Z])[.।] |。", passage)), len(passage)]
            for question in paragraph["qas"]:
                gold, place = question["answers"][0]["text"], question["answers"][0]["answer_start"]
                start, end = max(at for at in ends if at <= place), min(at for at in ends if at >= place + len(gold))
                yield passage[start:end].strip(), gold, question["question"]


def examples():
    """Each contest that the weights decide, whether the gold should win it, and how much it counts."""
    for reply, golds, prompt, is_right, importance in labelled_replies():
        contest = next(iter(readings(reply, golds, prompt)), None)
        if isinstance(contest, Contest) and contest.depends_on_weights:
            yield contest, is_right, importance


if __name__ == "__main__":
    refit(WEIGHTS, examples())
    for name in REQUIRED, FOR_FITTING, HELD_OUT:
        print(name, "mismarked:", mismarked_in(name))
    for language in ("en", *xquad.SCENARIO.subsets):
        found = [compare(reply, [gold], prompt) for reply, gold, prompt in answering_sentences(language, parity=1)]
        print(f"XQuAD's other articles, {language}:", Counter(finding.name for finding in found).most_common(2))
