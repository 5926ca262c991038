from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils.text import slugify

from evaluation.snapshots.diff import Placing, Release
from evaluation.snapshots.layout import Manifest
from leaderboard.runs.gate import Part, Viewer, boards_for, visible
from leaderboard.runs.models import Board, Run

# The fields of a snapshot that grow with its board.
BULKY = ("pieces", "manifest", "placings")


class Piece(models.Model):
    """A stretch of an archive's bytes. A run's pieces are stored once, however many snapshots have it."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.sha256


class FrozenRun(models.Model):
    """What a board showed of a run, which rescoring and moderation leave alone. Snapshots share it too."""

    # A hash of the record and the notice.
    key = models.CharField(max_length=64, primary_key=True)
    run = models.ForeignKey(Run, on_delete=models.PROTECT, related_name="+")
    notice = models.TextField(blank=True)
    # These are copies of the run's fields. They are never derived again, so a new shape needs a migration.
    headline = models.JSONField()
    draws = models.BinaryField()
    # Each scenario's `score` and `chance` level, by name.
    scenarios = models.JSONField()

    def __str__(self) -> str:
        return self.key


class Snapshot(models.Model):
    """Its id is its number. Its archive never changes after it is made."""

    board = models.ForeignKey(Board, on_delete=models.PROTECT, related_name="snapshots")
    created_at = models.DateTimeField(auto_now_add=True)
    # A hash of its runs' keys, which tells whether the board has changed without building an archive.
    fingerprint = models.CharField(max_length=64)
    runs = models.ManyToManyField(FrozenRun, related_name="snapshots")
    run_count = models.PositiveIntegerField()
    format_version = models.PositiveIntegerField()
    scoring_version = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64)
    # The licences of its benchmarks.
    licences = models.JSONField()
    # The hashes of the archive's pieces, in order.
    pieces = models.JSONField()
    # Copied from the archive, so that pages need not open it. It is text because its order matters.
    manifest = models.TextField()
    placings = models.JSONField()
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    # Why it was withdrawn.
    notice = models.TextField(blank=True, default="")
    # It is withdrawn only for as long as one of its runs is hidden.
    follows_hidden_run = models.BooleanField(default=False)
    # Whether it holds replies that are now withheld, as one from release 1.0 may. None until it has been looked at.
    holds_harmful = models.BooleanField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Snapshot {self.pk} ({self.board})"

    def get_absolute_url(self) -> str:
        return reverse("snapshot", args=[self.pk])

    @property
    def file_name(self) -> str:
        return f"{slugify(f'sextant snapshot {self.pk} {self.board}')}.zip"

    @cached_property
    def release(self) -> Release:
        return Release(Manifest.model_validate_json(self.manifest), list(map(Placing.model_validate, self.placings)))

    def successor(self) -> "Snapshot | None":
        return self._not_withdrawn().filter(pk__gt=self.pk, holds_harmful=False).last()

    def predecessor(self) -> "Snapshot | None":
        return self._not_withdrawn().filter(pk__lt=self.pk).first()

    def _not_withdrawn(self) -> "models.QuerySet[Snapshot]":
        return Snapshot.objects.filter(board=self.board_id, withdrawn_at=None).defer(*BULKY)


def snapshots_for(viewer: Viewer) -> models.QuerySet[Snapshot]:
    """With those that were withdrawn."""
    snapshots = Snapshot.objects.filter(board__in=boards_for(viewer))
    return visible(viewer, Part.LISTING, snapshots).select_related("board__suite").defer(*BULKY)
