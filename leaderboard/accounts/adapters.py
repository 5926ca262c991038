"""Where Sextant departs from allauth's defaults."""

import logging
from typing import Any

from allauth.account import forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib import messages
from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest

from leaderboard.accounts.services import verified_email
from leaderboard.web.throttles import client_address

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):
    def get_client_ip(self, request: HttpRequest) -> str:
        return client_address(request)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's key has the Host header, whose port a client can vary. PostgreSQL compares names in upper case."""
        return (credentials.get("username") or credentials.get("email") or "").upper()

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.error("The mail server did not take a message: %s", error)
            # Saying so after a password reset would show that the address has an account.
            if "email_confirmation" in template_prefix:
                messages.error(self.request, "The mail could not be sent. Ask for it again later, under Account.")


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    def get_app(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().get_app(*args, **kwargs)
        except ObjectDoesNotExist as error:
            raise Http404("This site has no such sign-in.") from error


class ResetPasswordForm(forms.ResetPasswordForm):
    """A link goes only to a verified address: a mistyped one would give the account to a stranger."""

    users: list[Any]

    def clean_email(self) -> str:
        email = super().clean_email()
        self.users = [user for user in self.users if verified_email(user) == email.lower()]
        return email
