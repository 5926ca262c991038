from typing import Any

from allauth.account import forms

from leaderboard.accounts.services import verified_email


class ResetPasswordForm(forms.ResetPasswordForm):
    """A link goes only to a verified address: a mistyped one would give the account to a stranger."""

    users: list[Any]

    def clean_email(self) -> str:
        email = super().clean_email()
        self.users = [user for user in self.users if verified_email(user) == email.lower()]
        return email
