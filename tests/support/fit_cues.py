"""`python -m tests.support.fit_cues` remakes the weights by which a short answer is told from a mere mention.

It needs XQuAD's data. New weights change marks, so they need a new SCORING_VERSION.
"""

import json
import re
from collections import Counter

import numpy as np
from scipy import optimize, sparse, special

from evaluation.answers.equivalence.comparison import compare, readings
from evaluation.answers.equivalence.rivals import WEIGHTS_FILE, Contest
from evaluation.scenarios import xquad
from tests.support.short_answers import FOR_FITTING, HELD_OUT, REQUIRED, blocks, mismarked_in

# Cross-validation over the questions chose these two.
PENALTY, SHARPNESS = 3, 2
# In real runs, most replies that mention the gold are right. The required cases must all pass.
RIGHT_IMPORTANCE, REQUIRED_IMPORTANCE = 3, 20
# A cue with a colon names words, and there are so many of those that a rare one would fit by chance.
FEWEST_REPLIES, FEWEST_FOR_WORDS = 2, 8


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


class Side:
    """The golds of every contest, or the rivals, with one row of cues for each."""

    def __init__(self, candidates, names):
        columns = {name: column for column, name in enumerate(names)}
        rows = [sorted(columns[cue] for cue in cues if cue in columns) for own in candidates for cues in own]
        ends = np.cumsum([0, *map(len, rows)])
        self.matrix = sparse.csr_array((np.ones(ends[-1]), np.concatenate(rows), ends), shape=(len(rows), len(names)))
        sizes = list(map(len, candidates))
        self.starts, self.contest_of = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)

    def best(self, weights):
        """Each contest's greatest weight, smoothed, and each candidate's share in that."""
        scores = SHARPNESS * (self.matrix @ weights)
        best = np.logaddexp.reduceat(scores, self.starts)
        return best / SHARPNESS, np.exp(scores - best[self.contest_of])

    def gradient(self, slopes, shares):
        return self.matrix.T @ (slopes[self.contest_of] * shares)


def fit(contests, are_right, importance):
    """Logistic regression on the lead of the best mention of the gold over its best rival."""
    uses = Counter(cue for contest in contests for cue in set().union(*contest.gold_cues, *contest.rival_cues))
    names = sorted(cue for cue, count in uses.items() if count >= (FEWEST_FOR_WORDS if ":" in cue else FEWEST_REPLIES))
    golds = Side([contest.gold_cues for contest in contests], names)
    rivals = Side([contest.rival_cues for contest in contests], names)
    signs, importance = np.where(are_right, 1, -1), np.array(importance)

    def loss(weights):
        (gold, gold_shares), (rival, rival_shares) = golds.best(weights), rivals.best(weights)
        leads = signs * (gold - rival)
        slopes = -importance * signs * special.expit(-leads)
        gradient = golds.gradient(slopes, gold_shares) - rivals.gradient(slopes, rival_shares)
        return importance @ np.logaddexp(0, -leads) + PENALTY * weights @ weights / 2, gradient + PENALTY * weights

    fitted = optimize.minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: hundredths for name, weight in zip(names, fitted, strict=True) if (hundredths := round(100 * weight))}


if __name__ == "__main__":
    weights = fit(*zip(*examples(), strict=True))
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")
    for name in REQUIRED, FOR_FITTING, HELD_OUT:
        print(name, "mismarked:", mismarked_in(name))
    for language in ("en", *xquad.SCENARIO.subsets):
        found = [compare(reply, [gold], prompt) for reply, gold, prompt in answering_sentences(language, parity=1)]
        print(f"XQuAD's other articles, {language}:", Counter(finding.name for finding in found).most_common(2))
