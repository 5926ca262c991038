"""Pages for some users only."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

View = Callable[..., HttpResponse]


def only_if(allows: Callable[[Any], bool], refusal: str) -> Callable[[View], View]:
    """A visitor is asked to sign in. A user whom it does not allow gets the template `refusal`."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            return view(request, **arguments) if allows(request.user) else render(request, refusal, status=403)

        return never_cache(login_required(guarded))

    return guard
