from django.urls import include, path
from django.views.generic import TemplateView

from leaderboard.accounts import views

urlpatterns = [
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    # The site sends no mail, so allauth's page could only disappoint.
    path("password/reset/", TemplateView.as_view(template_name="accounts/forgotten_password.html")),
    path("", include("allauth.urls")),
]
