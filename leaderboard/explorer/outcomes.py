"""The outcomes that predictions can be filtered by."""

from django.db.models import Q

from leaderboard.runs.models import PASS_MARK

CONFIDENT = 0.8
RIGHT, WRONG = Q(accuracy__gt=PASS_MARK), Q(accuracy__lte=PASS_MARK)
OUTCOMES = {
    "wrong": ("Wrong", WRONG),
    "right": ("Right", RIGHT),
    "confident": (f"Wrong, and at least {CONFIDENT:.0%} sure", WRONG & Q(confidence__gte=CONFIDENT)),
    "flipped": ("Flipped by a perturbation", Q()),
    "unparsed": ("Unparsed", Q(unparsed=True)),
    "refused": ("Refused", Q(refused=True)),
}
