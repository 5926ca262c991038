"""The routes that read results: one module for each resource, with its filters and its fields."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import generics

from leaderboard.runs.gate import Part, visible


class GatedView(generics.GenericAPIView):
    """Serves the rows of `queryset` of which the gate lets the viewer see this `part`."""

    part = Part.SCORES

    def get_queryset(self) -> QuerySet[Any]:
        return visible(self.request.user, self.part, super().get_queryset())


class DetailView(GatedView, generics.RetrieveAPIView):
    """Says the same of what is private as of what does not exist."""

    lookup_field = "id"

    def get_object(self) -> Any:
        if resource := self.get_queryset().filter(pk=self.kwargs["id"]).first():
            return resource
        raise Http404(f"There is no {self.get_queryset().model._meta.verbose_name} {self.kwargs['id']}.")
