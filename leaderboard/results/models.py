from functools import cached_property

from django.db import models
from django.urls import reverse

from evaluation.formats.schema import RunHeader
from leaderboard.benchmarks.models import Instance, SuiteVersion
from leaderboard.catalog.models import LanguageModel


class Protocol(models.TextChoices):
    LIKELIHOOD = "likelihood"
    GENERATED = "generated"


class Board(models.Model):
    suite = models.ForeignKey(SuiteVersion, on_delete=models.PROTECT, related_name="boards")
    protocol = models.CharField(max_length=20, choices=Protocol)
    scoring_version = models.PositiveIntegerField()
    # Goes up whenever a run joins. Cached standings are keyed by it.
    generation = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["suite", "-protocol"]
        constraints = [models.UniqueConstraint(fields=["suite", "protocol"], name="one_board_a_protocol")]

    def __str__(self) -> str:
        return f"{self.suite}, {self.protocol}"

    def get_absolute_url(self) -> str:
        return f"{reverse('board', args=[self.suite.name])}?version={self.suite.version}&protocol={self.protocol}"


class Run(models.Model):
    """A stored run record."""

    board = models.ForeignKey(Board, on_delete=models.PROTECT, related_name="runs")
    model = models.ForeignKey(LanguageModel, on_delete=models.PROTECT, related_name="runs")
    # run.json, whole, and its SHA-256.
    record = models.TextField()
    sha256 = models.CharField(max_length=64, unique=True)
    # The overall and dimension scores and the efficiency, which are all that a board reads.
    headline = models.JSONField()
    # float32 resamples, one row for each of the suite's dimensions.
    resamples = models.BinaryField()
    clusters = models.PositiveIntegerField()
    # Empty for a ranked run.
    unranked_reason = models.CharField(max_length=200, blank=True)
    finished_at = models.DateTimeField()

    class Meta:
        ordering = ["-finished_at", "-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["board", "model"],
                condition=models.Q(unranked_reason=""),
                name="one_ranked_run_a_model",
            )
        ]

    def __str__(self) -> str:
        return f"{self.model} on {self.board}"

    def get_absolute_url(self) -> str:
        return f"{reverse('model', args=[self.model_id])}#run-{self.pk}"

    @cached_property
    def header(self) -> RunHeader:
        return RunHeader.model_validate_json(self.record)


class Prediction(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="predictions", db_index=False)
    instance = models.ForeignKey(Instance, on_delete=models.PROTECT, related_name="predictions")
    # Empty for the original.
    perturbation = models.CharField(max_length=50, blank=True)
    accuracy = models.FloatField()
    # Its line of the record, whole. It is text because PostgreSQL's JSON refuses a NUL, which a model can write.
    record = models.TextField()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["run", "instance"])]

    def __str__(self) -> str:
        return f"{self.instance_id} {self.perturbation}".strip()


class LoadedFixture(models.Model):
    """A shipped record that has been loaded once, and is not loaded again."""

    sha256 = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return self.sha256
