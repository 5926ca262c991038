from typing import cast

from allauth.account import views as allauth_views
from allauth.account.models import EmailAddress
from allauth.socialaccount.adapter import get_adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from leaderboard.accounts.models import User
from leaderboard.accounts.services import TooManyTokensError, issue_token, verified_email


@login_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    new_token = None
    if request.method == "POST":
        try:
            new_token = issue_token(user)
        except TooManyTokensError as error:
            messages.error(request, str(error))
    context = {
        "tokens": user.tokens.all(),
        "new_token": new_token,
        "sends_mail": settings.SEXTANT_SENDS_MAIL,
        "email": verified_email(user),
        "unverified": EmailAddress.objects.filter(user=user, verified=False).first(),
        "offers_github": bool(get_adapter().list_apps(request, provider="github")),
    }
    return render(request, "accounts/tokens.html", context)


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(cast(User, request.user).tokens, pk=token_id)
    token.delete()
    messages.success(request, f"The token {token} no longer works.")
    return redirect("tokens")


def reset_password(request: HttpRequest) -> HttpResponse:
    if settings.SEXTANT_SENDS_MAIL:
        return allauth_views.password_reset(request)
    return render(request, "accounts/forgotten_password.html")


def change_email(request: HttpRequest) -> HttpResponse:
    return allauth_views.email(request) if settings.SEXTANT_SENDS_MAIL else redirect("tokens")


@login_required
@require_POST
def remove_email(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    EmailAddress.objects.filter(user=user).delete()
    user.email = ""
    user.save(update_fields=["email"])
    messages.success(request, "Your email address is removed.")
    return redirect("tokens")
