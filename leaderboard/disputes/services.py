"""The only ways in which visitors' disputes are read, made and decided."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.benchmarks.items import question_hash
from leaderboard.disputes.models import Dispute
from leaderboard.moderation.models import Action
from leaderboard.moderation.services import log_action
from leaderboard.runs.boards import lock_board
from leaderboard.runs.gate import Part, Viewer, may_see, visible
from leaderboard.runs.models import BULKY, Board, Prediction

DISPUTES_A_DAY = 20
# By decision, the state that a dispute must be in, and the one that it gets.
DECISIONS = {
    Action.Kind.ACCEPT: (Dispute.State.OPEN, Dispute.State.ACCEPTED),
    Action.Kind.REJECT: (Dispute.State.OPEN, Dispute.State.REJECTED),
    Action.Kind.OVERTURN: (Dispute.State.ACCEPTED, Dispute.State.OVERTURNED),
}


def disputes_for(viewer: Viewer, part: Part) -> QuerySet[Dispute]:
    joined = Dispute.objects.select_related("user", "instance__scenario", "run__model", "run__board__suite")
    return visible(viewer, part, joined.defer(*(f"run__{field}" for field in ("headline", *BULKY))))


def accepted_on(suite: str, viewer: Viewer) -> QuerySet[Dispute]:
    """On any version. A fault of a question outlasts the hiding of the run on which it was noticed."""
    return disputes_for(viewer, Part.LISTING).filter(state=Dispute.State.ACCEPTED, run__board__suite__name=suite)


def public_words(dispute: Dispute, viewer: Viewer) -> str:
    """The visitor's words may quote the reply, so they go wherever that goes."""
    is_shown = dispute.state == Dispute.State.ACCEPTED and dispute.shows_reason and may_see(viewer, Part.TEXT, dispute)
    return dispute.reason if is_shown else ""


@transaction.atomic
def file_dispute(user: User, prediction: Prediction, claim: str, reason: str) -> Dispute:
    # The user's row is locked, so that disputes sent at the same moment cannot exceed the limits.
    User.objects.select_for_update().get(pk=user.pk)
    run, instance = prediction.run, prediction.instance
    question = question_hash(run.board.suite, instance.scenario.name, instance.key)
    theirs = Dispute.objects.filter(user=user)
    waiting = theirs.filter(question_hash=question, state=Dispute.State.OPEN).first()
    if waiting and (waiting.claim, waiting.reason) == (claim, reason):
        return waiting
    if waiting:
        raise ValidationError("You have disputed this question already, and a moderator has yet to decide.")
    if Dispute.objects.filter(question_hash=question, state=Dispute.State.ACCEPTED).exists():
        raise ValidationError("A dispute of this question has been accepted already.")
    if theirs.filter(created_at__gt=timezone.now() - timedelta(days=1)).count() >= DISPUTES_A_DAY:
        raise ValidationError(f"You can send {DISPUTES_A_DAY} disputes in 24 hours. Try again tomorrow.")
    wording = {"perturbation": prediction.perturbation, "trial": prediction.trial}
    return Dispute.objects.create(
        user=user, run=run, instance=instance, question_hash=question, claim=claim, reason=reason, **wording
    )


@transaction.atomic
def decide(moderator: User, dispute: Dispute, kind: Action.Kind, ruling: str, *, shows_reason: bool = False) -> Action:
    """No score changes. Accepting a dispute closes the others of its question, whose words stay private."""
    for board in Board.objects.filter(suite__name=dispute.run.board.suite.name).order_by("pk"):
        lock_board(board)
    before, after = DECISIONS[kind]
    same_question = Dispute.objects.filter(question_hash=dispute.question_hash)
    is_doubled = after == Dispute.State.ACCEPTED and same_question.filter(state=after).exists()
    decision = {"state": after, "ruling": ruling, "shows_reason": shows_reason, "decided_at": timezone.now()}
    if is_doubled or not same_question.filter(pk=dispute.pk, state=before).update(**decision):
        raise ValidationError("Another moderator has decided on this question. Look at it again.")
    if after == Dispute.State.ACCEPTED:
        same_question.filter(state=Dispute.State.OPEN).update(state=Dispute.State.MERGED, decided_at=timezone.now())
    return log_action(moderator, dispute.run, kind, ruling, dispute.instance)
