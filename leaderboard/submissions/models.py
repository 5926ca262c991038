from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.results.models import Protocol, Run


class Status(models.TextChoices):
    VALIDATING = "validating"
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class RunRequest(models.Model):
    """What a submission asks for, and a job carries out."""

    model_name = models.CharField(max_length=200)
    revision = models.CharField(max_length=100, blank=True)
    suite = models.ForeignKey(SuiteVersion, on_delete=models.PROTECT, related_name="+")
    protocol = models.CharField(max_length=20, choices=Protocol, default=Protocol.LIKELIHOOD)
    # Blank leaves it to the worker's device.
    dtype = models.CharField(max_length=20, blank=True)
    # None uses the chat template if the model has one.
    chat = models.BooleanField(null=True, blank=True)
    reason = models.TextField(blank=True)
    run = models.ForeignKey(Run, on_delete=models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Job(RunRequest):
    """A run in the making. Submissions that ask for the same one share it."""

    # A hash of the request. Constraints treat NULLs as different, so the fields themselves would not do.
    key = models.CharField(max_length=64, editable=False)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED, db_index=True)
    # What the Hub said of the model at validation.
    hub_model = models.JSONField()
    # Both are pinned by the first worker to load the model.
    device = models.CharField(max_length=10, blank=True)
    setup = models.JSONField(null=True, blank=True)
    stage = models.CharField(max_length=100, blank=True)
    not_before = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=models.Q(status__in=ACTIVE), name="one_active_job")
        ]

    def __str__(self) -> str:
        return f"{self.model_name} on {self.suite}"


class WorkRow(models.Model):
    """One shard of one scenario of a job."""

    class State(models.TextChoices):
        PENDING = "pending"
        LEASED = "leased"
        DONE = "done"

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="rows")
    scenario = models.CharField(max_length=100)
    shard = models.PositiveIntegerField()
    size = models.PositiveIntegerField(help_text="How many predictions it makes.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    # Goes up with every claim. Only the holder of the current number may write.
    attempt = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=100, blank=True)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    # Compressed JSON Lines, kept here until the run is stored.
    predictions = models.BinaryField(null=True)
    seconds = models.FloatField(default=0)
    # Of the worker that scored the predictions, which may be of another release.
    scoring_version = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["job", "scenario", "shard"], name="unique_shard")]

    def __str__(self) -> str:
        return f"{self.scenario}, shard {self.shard}"


class Submission(RunRequest):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="submissions")
    # How its validation stands. Once it has a job, the job's status is what counts.
    state = models.CharField(max_length=12, choices=Status, default=Status.VALIDATING, db_index=True)
    job = models.ForeignKey(Job, on_delete=models.PROTECT, null=True, blank=True, related_name="submissions")
    # When the sweeper is to ask for its validation again.
    retry_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.model_name} on {self.suite}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])
