from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from leaderboard.accounts.models import User
from leaderboard.accounts.services import issue_token


@login_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    new_token = issue_token(user) if request.method == "POST" else None
    return render(request, "accounts/tokens.html", {"tokens": user.tokens.all(), "new_token": new_token})


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(cast(User, request.user).tokens, pk=token_id)
    token.delete()
    messages.success(request, f"The token {token} no longer works.")
    return redirect("tokens")
