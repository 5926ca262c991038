"""Fit the weights of cues, so that a reply's answer outweighs its other candidates."""

import json
from collections import Counter

import numpy as np
from scipy import optimize, sparse, special

# Cross-validation over the short answers' questions chose these two.
PENALTY, SHARPNESS = 3, 2
# A cue with a colon names words, and there are so many of those that a rare one would fit by chance.
FEWEST_REPLIES, FEWEST_FOR_WORDS = 2, 8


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


def refit(weights, examples):
    """Each example is a contest of a gold with its rivals, whether the gold should win it, and its importance."""
    fitted = fit(*zip(*examples, strict=True))
    weights.file.write_text(json.dumps(fitted, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")
