from django.urls import include, path

from leaderboard.accounts import views

urlpatterns = [
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("email/remove/", views.remove_email, name="remove-email"),
    # These two stand in front of allauth's pages, which could only disappoint on a site that sends no mail.
    path("email/", views.change_email),
    path("password/reset/", views.reset_password),
    path("", include("allauth.urls")),
]
