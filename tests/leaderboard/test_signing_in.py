import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from django.test import Client

from leaderboard.accounts.models import User
from leaderboard.accounts.services import verified_email
from tests.support.loopback import LoopbackServer, free_port

PASSWORD = "correct horse battery"
EMAIL = "newcomer@example.org"
LOCKED = "Too many failed login attempts"


@pytest.fixture
def user(db):
    return User.objects.create_user("submitter", password=PASSWORD)


@pytest.fixture
def mail(db, settings, mailoutbox):
    settings.SEXTANT_SENDS_MAIL = True
    settings.ACCOUNT_EMAIL_VERIFICATION = "optional"
    settings.ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*", "password2*"]
    return mailoutbox


def sign_in(name, password="wrong", **meta):
    return Client().post("/accounts/login/", {"login": name, "password": password}, **meta)


def sign_up(client, name="newcomer", **fields):
    return client.post("/accounts/signup/", {"username": name, "password1": PASSWORD, "password2": PASSWORD, **fields})


def link(message):
    return re.search(r"http://testserver(/\S+)", message.body)[1]


def test_guessing_at_one_account_stops_whatever_the_address_host_or_letter_case(user):
    for n, name in enumerate(["submitter", "Submitter", "SUBMITTER", " submitter", "submitteR"]):
        assert LOCKED not in sign_in(name, REMOTE_ADDR=f"192.0.2.{n}", HTTP_HOST=f"localhost:{n + 1}").text
    assert LOCKED in sign_in("submitter", PASSWORD).text


def test_a_forged_forwarding_header_gains_no_guesses(user):
    for n in range(10):
        sign_in(f"name{n}", HTTP_X_FORWARDED_FOR=f"192.0.2.{n}")
    assert LOCKED in sign_in("submitter", PASSWORD, HTTP_X_FORWARDED_FOR="192.0.2.99").text


def test_behind_a_proxy_only_the_guessing_client_is_stopped(user, settings):
    settings.SEXTANT_PROXY_COUNT = 1
    for n in range(10):
        sign_in(f"name{n}", HTTP_X_FORWARDED_FOR=f"192.0.2.{n}, 198.51.100.1")
    assert LOCKED in sign_in("submitter", PASSWORD, HTTP_X_FORWARDED_FOR="198.51.100.1").text
    assert sign_in("submitter", PASSWORD, HTTP_X_FORWARDED_FOR="198.51.100.2").status_code == 302


def test_one_address_cannot_sign_up_without_end(db):
    assert [sign_up(Client(), f"name{n}").status_code for n in range(21)] == [302] * 20 + [429]
    assert User.objects.count() == 20


def test_a_site_without_mail_asks_for_no_address(client, user):
    assert 'name="email"' not in client.get("/accounts/signup/").text
    assert "This site sends no mail" in client.get("/accounts/password/reset/").text
    client.force_login(user)
    assert client.get("/accounts/email/").url == "/accounts/tokens/"
    assert 'href="/submissions/mine/"' in client.get("/accounts/tokens/").text


def test_an_address_counts_once_verified_and_then_resets_the_password(client, mail):
    sign_up(client, email=EMAIL)
    user, visitor = User.objects.get(), Client()
    visitor.post("/accounts/password/reset/", {"email": EMAIL})
    assert (verified_email(user), len(mail)) == (None, 1)

    client.post(link(mail[0]))
    assert verified_email(user) == EMAIL
    visitor.post("/accounts/password/reset/", {"email": EMAIL.upper()})
    visitor.post(visitor.get(link(mail[1])).url, {"password1": "a new long phrase", "password2": "a new long phrase"})
    assert sign_in("newcomer", "a new long phrase").status_code == 302


def test_an_address_can_be_added_later_changed_and_removed(client, mail):
    sign_up(client)
    user = User.objects.get()
    client.post("/accounts/email/", {"email": "mistyped@example.org", "action_add": ""})
    for address in EMAIL, "other@example.org":
        client.post("/accounts/email/", {"email": address, "action_add": ""})
        assert verified_email(user) != address
        client.post(link(mail[-1]))
        assert verified_email(user) == address
    assert "goes to other@example.org" in client.get("/accounts/tokens/").text
    client.post("/accounts/email/remove/")
    assert verified_email(user) is None


def test_typing_a_strangers_address_does_not_keep_them_from_using_it(client, mail):
    sign_up(Client(), "first", email=EMAIL)
    assert sign_up(client, email=EMAIL).url == "/submit/"


def test_password_resets_are_limited_by_mailbox_and_by_address(client, mail):
    def reset(email, address):
        return client.post("/accounts/password/reset/", {"email": email}, REMOTE_ADDR=address).status_code

    assert [reset(EMAIL, f"192.0.2.{n}") for n in range(4)] == [302] * 3 + [429]
    assert [reset(f"{n}@example.org", "198.51.100.1") for n in range(11)] == [302] * 10 + [429]
    assert mail == []


def test_signing_up_works_while_the_mail_server_is_down(client, mail, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    sign_up(client, email=EMAIL)
    assert "The mail could not be sent" in client.get("/accounts/tokens/").text


def test_github_sign_in_is_absent_until_it_is_configured(client, db):
    assert "GitHub" not in client.get("/accounts/login/").text
    assert client.post("/accounts/github/login/").status_code == 404
    assert client.get("/accounts/github/login/callback/").status_code == 404


class FakeGitHub(LoopbackServer):
    def answer(self, request):
        bodies = {"/token": {"access_token": "granted"}, "/user": {"id": 7, "login": "from-github"}, "/emails": []}
        return 200, {"Content-Type": "application/json"}, json.dumps(bodies[request.path]).encode()


def test_a_visitor_signs_in_through_github(client, db, settings, monkeypatch):
    settings.SOCIALACCOUNT_PROVIDERS = {"github": {"APPS": [{"client_id": "the-id", "secret": "the-secret"}]}}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with FakeGitHub() as github:
        for name, path in {"access_token_url": "/token", "profile_url": "/user", "emails_url": "/emails"}.items():
            monkeypatch.setattr(GitHubOAuth2Adapter, name, github.url + path)
        assert "/accounts/github/login/" in client.get("/accounts/login/").text
        # Browsers apply form-action to the redirect that follows a form.
        assert "form-action" not in client.get("/accounts/github/login/")["Content-Security-Policy"]
        query = parse_qs(urlsplit(client.post("/accounts/github/login/").url).query)
        client.get("/accounts/github/login/callback/", {"code": "once", "state": query["state"][0]})
    assert query["client_id"] == ["the-id"]
    assert "Signed in as from-github" in client.get("/accounts/tokens/").text
