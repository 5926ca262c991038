from functools import cached_property

from django.db import models
from django.urls import reverse

from evaluation.data.questions import Reading


class Upload(models.Model):
    """A file that was read, until staff make a board of it or discard it. The file itself is not kept."""

    file_name = models.CharField(max_length=255)
    # The content is a `Reading`, as JSON.
    content = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_name

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.pk])

    @cached_property
    def reading(self) -> Reading:
        return Reading.model_validate_json(self.content)
