"""Private means private: on every route, in mail, and towards endpoints."""

from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Permission
from django.core import mail as outgoing
from django.test import Client

from evaluation.running import planning
from leaderboard.accounts.models import User
from leaderboard.accounts.services import issue_token
from leaderboard.moderation.services import file_complaint, moderate
from leaderboard.queue import leases, worker
from leaderboard.queue.endpoints import KEPT_HERE
from leaderboard.queue.models import Submission, Watch
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.services import create_snapshot
from leaderboard.submissions import mail
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.uploads import services
from tests.support import routes
from tests.support.fake_api import FakeApi
from tests.support.queue import finish
from tests.support.scripted import scripted_run

MARKER = "zebra"
PRIVATE, PUBLIC = f"{MARKER}-board", "open-board"
# Near enough for an error to suggest the real name.
MISSPELT = "zebr-board"
# Django's and allauth's own pages. They are visited once, and sent no form.
FOREIGN = ("admin/", "accounts/")


def make_board(name, word):
    rows = "".join(f"{word}-{n},Does he see {n} of the {word}?,{word} yes,no,A,{word} {n % 2}\n" for n in range(3))
    text = f"id,question,A,B,answer,topic\n{rows}open,Name the {word}.,,,a {word},\n"
    upload = services.receive(text.encode(), f"{name}.csv")
    words = {field: f"The {word} {field}" for field in ("title", "description", "licence")}
    return services.make_board(upload, name, is_private=False, **words)[0]


def signed_in(user):
    client = Client(headers={"Authorization": f"Bearer {issue_token(user)}"})
    client.force_login(user)
    return client


@pytest.fixture
def world(site, user, submit, fake_hub, tiny_llama):
    """A board that was public while it got one of everything, and is now private. That is the harder case."""
    private, public = make_board(PRIVATE, MARKER), make_board(PUBLIC, "horse")
    user.user_permissions.add(Permission.objects.get(codename="moderate"))
    shared, other = (store_record(scripted_run(name, 1, public.spec)) for name in ("org/shared", "org/other"))
    runs = [
        store_record(scripted_run(name, 0.4, private.spec, wrong=f" {MARKER} output", revision=revision * 40))
        for name, revision in [(f"org/{MARKER}", "a"), ("org/shared", "a"), ("org/shared", "b")]
    ]
    moderate(user, runs[0], "flag", f"A {MARKER} notice")
    file_complaint(user, runs[0], f"A {MARKER} report")
    snapshots = [create_snapshot(run.board)[0] for run in (runs[0], shared)]
    for name in "finished", "running", "waiting":
        fake_hub.add(f"org/{MARKER}-{name}", tiny_llama)
    finish(finished := submit(f"org/{MARKER}-finished", suite=PRIVATE, watch=True))
    running = submit(f"org/{MARKER}-running", suite=PRIVATE)
    (busy := worker.Worker("cpu")).check_in()
    assert leases.claim_from(running().submission.job_id, busy.name)
    submit(f"org/{MARKER}-waiting", suite=PRIVATE)
    waiting = services.receive(f"question,answer\n{MARKER}?,{MARKER}".encode(), f"{MARKER}.csv")
    for url in "/", f"/boards/{PUBLIC}/", f"/boards/{PRIVATE}/", runs[0].get_absolute_url():
        assert MARKER in Client().get(url).text.lower()
    services.set_privacy(PRIVATE, is_private=True)

    secret = {
        "suite": [PRIVATE],
        "model_id": [runs[0].model_id, runs[2].model_id],
        "run_id": [runs[0].pk],
        "key": [f"{MARKER}-1"],
        "submission_id": [finished().submission.pk, running().submission.pk],
        "watch_id": [Watch.objects.get().pk],
        "upload_id": [waiting.pk],
        "number": [snapshots[0].pk],
    }
    plain = {
        "suite": [PUBLIC, MISSPELT],
        "model_id": [shared.model_id],
        "run_id": [shared.pk],
        "key": ["horse-1"],
        "app_label": ["results"],
        "name": ["questions", "accuracy"],
        "number": [snapshots[1].pk],
        "prediction_id": [runs[0].predictions.first().pk],
    }
    queries = [
        "format=csv",
        *(f"suite={name}" for name in (PRIVATE, MISSPELT)),
        f"run={runs[1].pk}",
        f"model={shared.model_id}&model={other.model_id}&model={runs[0].model_id}",
        f"model={runs[0].model_id}",
        f"from={snapshots[0].pk}",
    ]
    return SimpleNamespace(
        secret=secret,
        known={name: secret.get(name, []) + plain.get(name, []) for name in secret | plain},
        queries=queries,
        markers=[MARKER, *secret["model_id"], private.content_hash[:12], runs[1].sha256[:12], snapshots[0].sha256[:12]],
        echoes=[PRIVATE, *secret["key"], *secret["model_id"]],
    )


def leak_in(response, sent, world):
    """What it gives away. Repeating a name that the visitor sent tells them nothing."""
    text = f"{response.headers} {response.getvalue().decode(errors='replace')}".lower()
    for echo in world.echoes:
        text = text.replace(echo, "") if echo in sent else text
    return next((text[max(0, at - 80) : at + 40] for one in world.markers if (at := text.find(one)) >= 0), None)


def visits(client, world, regex):
    urls = routes.addresses(regex, world.known)
    assert urls, f"No known value fits {regex}. Add one for its parameters."
    if regex.startswith(FOREIGN):
        yield urls[0], client.get(urls[0])
        return
    for url in urls:
        yield url, (response := client.get(url))
        for query in world.queries if response.status_code in (200, 400) else ():
            yield f"{url}?{query}", client.get(f"{url}?{query}")
        for name in (PRIVATE, MISSPELT) if "sessionid" in client.cookies else ():
            form = {"suite": name, "model": "org/tiny"} | (
                {} if url.startswith("/api/") else {"reason": "None", "visibility": "public"}
            )
            options = {"content_type": "application/json"} if url.startswith("/api/") else {}
            yield f"POST {url} {name}", client.post(url, form, **options)


def test_no_route_gives_a_private_board_away_to_a_visitor_or_a_user(world, user):
    leaks, submitted = {}, Submission.objects.count()
    for who, client in ("visitor", Client()), ("user", signed_in(user)):
        for regex in routes.patterns():
            for sent, response in visits(client, world, regex):
                if leak := leak_in(response, sent, world):
                    leaks[who, sent] = leak
            # Scores and archives hold no marker, so what names a private thing must not be answered at all.
            named = routes.addresses(regex, world.known | world.secret)
            if any(f"<{name}>" in regex for name in world.secret) and not regex.startswith(FOREIGN):
                leaks |= {(who, url): "200" for url in named if client.get(url).status_code == 200}
    assert leaks == {}
    assert Submission.objects.count() == submitted

    # The same addresses do lead to it.
    staff = signed_in(User.objects.create_superuser("staff"))
    ours = [regex for regex in routes.patterns() if not regex.startswith(FOREIGN)]
    urls = [url for regex in ours for url in routes.addresses(regex, world.known | world.secret)[:1]]
    assert len([url for url in urls if leak_in(staff.get(url), url, world)]) > 30


def test_a_submitter_is_not_mailed_the_result_on_a_board_that_has_become_private(submit, monkeypatch):
    make_board(PRIVATE, MARKER)
    monkeypatch.setattr(mail, "verified_email", lambda user: "submitter@example.test")
    finish(report := submit(suite=PRIVATE))
    for is_private, sent in (True, 0), (False, 1):
        services.set_privacy(PRIVATE, is_private=is_private)
        Submission.objects.update(is_owed_mail=True)
        mail.send(report().submission.pk)
        assert (len(outgoing.outbox), mail.owed().count()) == (sent, 0)


@pytest.fixture
def api(settings):
    with FakeApi() as api:
        settings.SEXTANT_ENDPOINT_HOSTS = [api.url.removeprefix("http://")]
        yield api


def test_not_even_staff_can_submit_an_endpoint_to_a_private_board(site, api):
    make_board(PRIVATE, MARKER)
    services.set_privacy(PRIVATE, is_private=True)
    fields = {"model": "house", "suite": PRIVATE, "base_url": f"{api.url}/v1"}
    assert SubmissionForm(User.objects.create_superuser("staff"), fields).errors == {"suite": [KEPT_HERE]}


@pytest.mark.parametrize("shards_before", [0, 1])
def test_an_endpoint_gets_no_more_questions_once_its_board_is_private(submit, api, monkeypatch, shards_before):
    monkeypatch.setattr(planning, "SHARD_INSTANCES", 1)
    make_board("one-a-shard", MARKER)
    report, run_row = submit("house", suite="one-a-shard", base_url=f"{api.url}/v1"), worker.Worker._run_row

    def run_row_and_switch(*arguments):
        run_row(*arguments)
        services.set_privacy("one-a-shard", is_private=True)

    monkeypatch.setattr(worker.Worker, "_run_row", run_row_and_switch)
    services.set_privacy("one-a-shard", is_private=not shards_before)
    worker.Worker("cpu").drain()
    asked = str([request.body for request in api.requests])
    assert (report().status, KEPT_HERE in report().reason) == ("failed", True)
    assert [f"see {number}" in asked for number in range(3)] == [bool(shards_before), False, False]
