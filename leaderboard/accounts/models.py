from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """Django's user, in a table of our own so that it can gain fields."""


class ApiToken(models.Model):
    """Only a token's hash is kept, so the database cannot give a token away."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.prefix}…"
