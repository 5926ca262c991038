from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.queue.failures import Failure
from leaderboard.runs.models import Protocol, Run


class Status(models.TextChoices):
    VALIDATING = "validating"
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class ModelSettings(models.Model):
    model_name = models.CharField(max_length=200, db_index=True)
    revision = models.CharField(max_length=100, blank=True)
    protocol = models.CharField(max_length=20, choices=Protocol, default=Protocol.LIKELIHOOD)
    # Blank leaves it to the worker's device.
    dtype = models.CharField(max_length=20, blank=True)
    # None uses the chat template if the model has one.
    chat = models.BooleanField(null=True, blank=True)

    class Meta:
        abstract = True


class RunRequest(ModelSettings):
    """What a submission asks for, and a job carries out."""

    suite = models.ForeignKey(SuiteVersion, on_delete=models.PROTECT, related_name="+")
    # The next three are for a model behind an API.
    endpoint = models.CharField(max_length=300, blank=True)
    # Its key, encrypted. A constraint makes sure that it is gone once it is not needed.
    sealed_key = models.TextField(blank=True, editable=False)
    reasoning_tokens = models.PositiveIntegerField(default=0)
    # For a backfill: the model's run on an older version of the suite.
    earlier_run = models.ForeignKey(Run, on_delete=models.PROTECT, null=True, blank=True, related_name="+")

    reason = models.TextField(blank=True)
    failure = models.CharField(max_length=12, choices=Failure, blank=True)
    run = models.ForeignKey(Run, on_delete=models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.model_name} on {self.suite}"


class Job(RunRequest):
    """A run in the making. Submissions that ask for the same one share it."""

    # A hash of the request. Constraints treat NULLs as different, so the fields themselves would not do.
    key = models.CharField(max_length=64, editable=False, db_index=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED, db_index=True)
    # Whose turn it uses. A backfill has none, and goes last.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.PROTECT, null=True, blank=True, related_name="+"
    )
    # What the Hub said of the model at validation.
    hub_model = models.JSONField(null=True, blank=True)
    # Both are pinned by the first worker to load the model.
    device = models.CharField(max_length=10, blank=True)
    setup = models.JSONField(null=True, blank=True)
    stage = models.CharField(max_length=100, blank=True)
    not_before = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    # When a worker last took one of its rows.
    served_at = models.DateTimeField(null=True, blank=True)
    # When the outage that it is waiting out began.
    stalled_at = models.DateTimeField(null=True, blank=True)
    # Since when no running worker has been able to take it.
    blocked_at = models.DateTimeField(null=True, blank=True)
    # How often storing its run was begun.
    publications = models.PositiveIntegerField(default=0)
    # Says so if its run is significantly worse than the model's previous revision.
    warning = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=models.Q(status__in=ACTIVE), name="one_active_job"),
            models.CheckConstraint(
                condition=models.Q(status__in=ACTIVE) | models.Q(sealed_key=""), name="ended_job_has_no_key"
            ),
        ]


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
    # The scenario's score over this row and those that were done before it.
    score_so_far = models.JSONField(null=True, blank=True)
    seconds = models.FloatField(default=0)
    # Of the worker that scored the predictions, which may be of another release.
    scoring_version = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["job", "scenario", "shard"], name="unique_shard")]

    def __str__(self) -> str:
        return f"{self.scenario}, shard {self.shard + 1}"


class LogLine(models.Model):
    """A line of a job's public log."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="log")
    at = models.DateTimeField(db_default=Now())
    text = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class Submission(RunRequest):
    # None for a backfill.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.PROTECT, null=True, blank=True, related_name="submissions"
    )
    # How its validation stands. It is `queued` for as long as the job's status is what counts.
    state = models.CharField(max_length=12, choices=Status, default=Status.VALIDATING, db_index=True)
    job = models.ForeignKey(Job, on_delete=models.PROTECT, null=True, blank=True, related_name="submissions")
    # When the sweeper is next to ask for its validation or its mail.
    retry_at = models.DateTimeField(default=timezone.now)
    # While a worker is waiting for its endpoint's first reply.
    greeted_until = models.DateTimeField(null=True, blank=True)
    # Whether it counts against its user's quota.
    is_charged = models.BooleanField(default=True)
    wants_watch = models.BooleanField(default=False)
    is_owed_mail = models.BooleanField(default=False, db_index=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["earlier_run", "suite"], name="one_backfill_a_run"),
            models.CheckConstraint(
                condition=models.Q(state=Status.VALIDATING) | models.Q(sealed_key=""), name="validated_has_no_key"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])


class Watch(ModelSettings):
    """A Hub model whose new revisions are submitted in a user's name. `revision` is the last that was."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="watches")
    suite_name = models.CharField(max_length=100)
    check_at = models.DateTimeField(db_index=True)
    # Why the last check led nowhere.
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["model_name", "id"]
        verbose_name_plural = "watches"
        constraints = [
            models.UniqueConstraint(fields=["user", "model_name", "suite_name", "protocol"], name="one_watch_a_board")
        ]

    def __str__(self) -> str:
        return f"{self.model_name} on {self.suite_name}"


class WorkerReport(models.Model):
    """What a worker can take, and when it last said so."""

    name = models.CharField(max_length=100, unique=True)
    device = models.CharField(max_length=10)
    device_name = models.CharField(max_length=200, blank=True)
    memory_bytes = models.FloatField()
    cache_bytes = models.FloatField()
    has_hub_token = models.BooleanField()
    # Names the secret that it decrypts API keys with.
    secret_id = models.CharField(max_length=16)
    # By a suite version's id, why it cannot run that.
    unable = models.JSONField(default=dict)
    # Why it takes nothing at present.
    trouble = models.TextField(blank=True)
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        verbose_name = "worker"

    def __str__(self) -> str:
        # Host names are not for the public.
        return f"worker {self.pk}" if self.pk else "a worker"
