"""The only ways in which complaints, notices and the log change."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import Instance
from leaderboard.moderation.models import Action, Complaint
from leaderboard.runs.boards import lock_board
from leaderboard.runs.models import Run
from leaderboard.snapshots.withdrawals import follow_hidden_runs, release_successor
from leaderboard.votes.battles import set_excluded
from leaderboard.votes.models import Voter

COMPLAINTS_A_DAY = 10


@transaction.atomic
def file_complaint(user: User, run: Run, reason: str) -> Complaint:
    # The user's row is locked, so that complaints sent at the same moment cannot exceed the limits.
    User.objects.select_for_update().get(pk=user.pk)
    their_complaints = Complaint.objects.filter(user=user)
    if run.is_hidden:
        raise ValidationError("This run is already hidden.")
    if same := their_complaints.filter(run=run, is_open=True, reason=reason).first():
        return same
    if their_complaints.filter(run=run, is_open=True).exists():
        raise ValidationError("You have reported this run already, and a moderator has yet to decide.")
    if their_complaints.filter(created_at__gt=timezone.now() - timedelta(days=1)).count() >= COMPLAINTS_A_DAY:
        raise ValidationError(f"You can send {COMPLAINTS_A_DAY} reports in 24 hours. Try again tomorrow.")
    return Complaint.objects.create(user=user, run=run, reason=reason)


def moderate(moderator: User, run: Run, kind: str, reason: str) -> str:
    """Flag, hide or restore a run, and say what that did. The snapshots that hold it go and come back with it."""
    with transaction.atomic():
        action = _change(moderator, run, kind, reason)
        withdrawn, reinstated = follow_hidden_runs(run.board)
    sentences = [f"{action.get_kind_display()}: {run}."]
    for snapshots, outcome in (withdrawn, "withdrawn"), (reinstated, "offered again"):
        if numbers := ", ".join(str(snapshot.pk) for snapshot in snapshots):
            sentences.append(f"Snapshot{pluralize(snapshots)} {numbers} {pluralize(snapshots, 'is,are')} {outcome}.")
    # An archive takes seconds to build, so that is done with nothing locked.
    return " ".join([*sentences, *([release_successor(run.board)] if withdrawn or reinstated else [])])


def _change(moderator: User, run: Run, kind: str, reason: str) -> Action:
    """Flagging or hiding a run closes its open complaints."""
    lock_board(run.board)
    run.refresh_from_db(fields=["is_hidden", "notice"])
    if kind not in possible_actions(run):
        raise ValidationError("Another moderator has changed this run. Look at it again.")
    restores = kind == Action.Kind.RESTORE
    run.is_hidden, run.notice = kind == Action.Kind.HIDE, "" if restores else reason
    run.save(update_fields=["is_hidden", "notice"])
    if not restores:
        Complaint.objects.filter(run=run, is_open=True).update(is_open=False)
    return log_action(moderator, run, kind, reason)


@transaction.atomic
def dismiss(moderator: User, complaint: Complaint, reason: str) -> Action:
    if not Complaint.objects.filter(pk=complaint.pk, is_open=True).update(is_open=False):
        raise ValidationError("Another moderator has closed this report.")
    return log_action(moderator, complaint.run, Action.Kind.DISMISS, reason)


@transaction.atomic
def moderate_voter(moderator: User, voter: Voter, kind: str, reason: str) -> Action:
    """Exclude a voter, or readmit one."""
    if not set_excluded(voter, kind == Action.Kind.BAR):
        raise ValidationError("Another moderator has done that already.")
    return log_action(moderator, None, kind, reason, voter=voter)


def possible_actions(run: Run) -> list[Action.Kind]:
    """Flagging or hiding again rewords the notice. A flag never brings a hidden run back."""
    flag = [] if run.is_hidden else [Action.Kind.FLAG]
    restore = [Action.Kind.RESTORE] if run.is_hidden or run.notice else []
    return [*flag, Action.Kind.HIDE, *restore]


def log_action(
    moderator: User,
    run: Run | None,
    kind: str,
    reason: str,
    instance: Instance | None = None,
    voter: Voter | None = None,
) -> Action:
    if not reason.strip():
        raise ValidationError("Give a public reason.")
    name = moderator.get_username()
    return Action.objects.create(run=run, instance=instance, voter=voter, moderator=name, kind=kind, reason=reason)
