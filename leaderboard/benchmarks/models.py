from functools import cached_property

from django.db import models

from evaluation import suites


class SuiteVersion(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        ACTIVE = "active"
        FROZEN = "frozen"

    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status)
    content_hash = models.CharField(max_length=64)
    # The suite file's contents, kept so that a frozen version outlives its file.
    definition = models.JSONField()

    class Meta:
        ordering = ["name", "-version"]
        constraints = [
            models.UniqueConstraint(fields=["name", "version"], name="unique_suite_version"),
            models.UniqueConstraint(fields=["name"], condition=models.Q(status="active"), name="one_active_version"),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"

    @cached_property
    def suite(self) -> suites.Suite:
        # JSON in PostgreSQL forgets the order of keys, so the dimensions are stored as pairs.
        return suites.Suite.model_validate(self.definition | {"dimensions": dict(self.definition["dimensions"])})


class Scenario(models.Model):
    """A scenario as one suite version uses it."""

    suite = models.ForeignKey(SuiteVersion, on_delete=models.CASCADE, related_name="scenarios")
    name = models.CharField(max_length=100)
    title = models.CharField(max_length=200)
    description = models.TextField()
    licence = models.CharField(max_length=100)
    credit = models.TextField()
    category = models.CharField(max_length=100, default="")
    scored_by = models.CharField(max_length=200, default="")
    # What its sub-groups are.
    grouped_by = models.CharField(max_length=100, default="")
    paper_url = models.URLField(blank=True)
    code_url = models.URLField(blank=True)
    harmful = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["suite", "name"], name="unique_scenario_in_suite")]

    def __str__(self) -> str:
        return self.title


class Instance(models.Model):
    """An instance's identity. Its text is rebuilt from the pinned data, and never stored."""

    scenario = models.ForeignKey(Scenario, on_delete=models.CASCADE, related_name="instances")
    key = models.CharField(max_length=200)
    cluster = models.CharField(max_length=200)
    group = models.CharField(max_length=100)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["scenario", "key"], name="unique_instance_in_scenario")]

    def __str__(self) -> str:
        return self.key
