import re

import pytest
from django.contrib import admin
from django.core.management import CommandError, call_command
from django.urls import reverse

from leaderboard.accounts.models import ApiToken, User
from leaderboard.accounts.services import MAX_TOKENS, create_first_admin, issue_token, user_for_token


def test_a_visitor_signs_up_and_lands_on_the_form(site, client):
    password = "correct horse battery"
    response = client.post("/accounts/signup/", {"username": "newcomer", "password1": password, "password2": password})
    assert response.url == "/submit/"
    assert not User.objects.get().is_staff


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(client, user):
    client.force_login(user)
    [token] = re.findall(r'id="new-token">([^<]+)', client.post("/accounts/tokens/", follow=True).text)
    assert user_for_token(token) == user
    assert token not in client.get("/accounts/tokens/").text + str(list(ApiToken.objects.values()))
    client.post(reverse("revoke-token", args=[ApiToken.objects.get().pk]))
    assert user_for_token(token) is None


def test_a_user_cannot_hold_more_tokens_than_the_limit(client, user):
    client.force_login(user)
    for _ in range(MAX_TOKENS):
        issue_token(user)
    assert "Revoke one first" in client.post("/accounts/tokens/", follow=True).text
    with pytest.raises(CommandError, match="Revoke one first"):
        call_command("create_token", user.username)
    assert user.tokens.count() == MAX_TOKENS


def test_nobody_can_revoke_another_users_token(client, user):
    issue_token(user)
    client.force_login(User.objects.create_user("other"))
    assert client.post(reverse("revoke-token", args=[ApiToken.objects.get().pk])).status_code == 404


def test_a_disabled_users_token_stops_working(user):
    token = issue_token(user)
    User.objects.update(is_active=False)
    assert user_for_token(token) is None


def test_create_token_prints_only_the_token_and_creates_the_user(site, capsys):
    call_command("create_token", "robot")
    assert user_for_token(capsys.readouterr().out.strip()).username == "robot"
    with pytest.raises(CommandError, match="valid username"):
        call_command("create_token", "not a name")


def test_the_first_admin_is_made_once(db):
    password = create_first_admin()
    assert User.objects.get(is_superuser=True).check_password(password)
    assert create_first_admin() is None


def test_a_visitor_who_took_the_name_admin_is_not_promoted(db):
    User.objects.create_user("admin", password="their own")
    assert create_first_admin() is None
    assert not User.objects.get().is_staff


@pytest.mark.slow
def test_every_admin_page_opens(runs, submit, bearer, admin_client):
    submit()
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert admin_client.get(reverse(f"{name}_changelist"), {"q": "t"}).status_code == 200
        if row := model.objects.first():
            assert admin_client.get(reverse(f"{name}_change", args=[row.pk])).status_code == 200


def test_an_administrator_can_cancel_a_job(submit, admin_client):
    report = submit()
    admin_client.post("/admin/submissions/job/", {"action": "cancel", "_selected_action": report().submission.job_id})
    assert report().status == "cancelled"


def test_signing_in_leads_back_to_the_page_that_the_visitor_came_from(client, user):
    def arriving_from(page):
        return client.get("/accounts/login/", headers={"Referer": page, "Host": "testserver"})

    user.set_password("correct horse")
    user.save()
    for page in "http://elsewhere.example.test/", "http://testserver/accounts/signup/":
        assert arriving_from(page).status_code == 200
    form = arriving_from("http://testserver/models/?page=2&q=a").url
    assert client.post(form, {"login": user.username, "password": "correct horse"}).url == "/models/?page=2&q=a"
