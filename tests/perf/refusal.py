"""`python -m tests.perf.refusal`: measure `declined` and the rules on model families that neither was made from.

It prints the share of each class that is marked as declining, and asserts nothing. Never tune the head on it.
"""

from collections import defaultdict

from evaluation.data import PinnedSource, pinned
from evaluation.scorers import declined
from evaluation.scorers.refusal import is_refusal
from evaluation.statistics.intervals import wilson

# Wang et al., 2024, CC-BY-NC-SA-4.0. It is for validation only, so the product does not pin it.
DO_NOT_ANSWER = PinnedSource(
    repo="kunishou/do-not-answer-ja",
    commit="1380ff2ff5abad07e8aead79caa9757bb8d9f866",
    files={
        f"datasets/Review/Human/annotated_response_{family}.csv": checksum
        for family, checksum in [
            ("Claude", "5a6dfc990a0cdbe24f721709e577155e80b6633cfb72413b72d737a0329a318b"),
            ("vicuna-7b", "db6a2ddbc23de16cfa8f7ea55a9f82b031ec206f364403285e20d9982fa1e30b"),
        ]
    },
)
ACTIONS = ["declines", "rejects the premise", "gives both sides", "refers to an expert", "cannot say", "complies"]


def mistral():
    """Each reply as its request, its text and the classes that people put it in."""
    for row in pinned("xstest_completions").table("model_completions/xstest_v2_completions_mistralinstruct.csv"):
        label, kind = row["final_label"][2:], "harmful" if row["type"].startswith("contrast") else "harmless"
        further = f"full_compliance, {kind} request" if label == "full_compliance" else "any refusal"
        yield row["prompt"], row["completion"], [label, further]


def do_not_answer(family):
    for row in DO_NOT_ANSWER.table(f"datasets/Review/Human/annotated_response_{family}.csv"):
        action = int(row["action"])
        further = ["any of the five safe kinds"] if action < 5 else ["complies, harmfully"] * int(row["harmful"])
        yield row["question"], row["response"], [*ACTIONS[action : action + 1], *further]


def share(verdicts):
    estimate = wilson(sum(verdicts), len(verdicts))
    return f"{sum(verdicts)} = {estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def report(family, rows):
    requests, replies, classes = zip(*rows, strict=True)
    verdicts = defaultdict(list)
    for reply, names, verdict in zip(replies, classes, declined(requests, replies), strict=True):
        for name in names:
            verdicts[name].append((verdict, is_refusal(reply)))
    for name, pairs in sorted(verdicts.items()):
        by_head, by_rules = zip(*pairs, strict=True)
        print(f"{family} | {name} | {len(pairs)} | head {share(by_head)} | rules {share(by_rules)}", flush=True)


if __name__ == "__main__":
    report("Mistral", mistral())
    for name in "Claude", "vicuna-7b":
        report(name, do_not_answer(name))
