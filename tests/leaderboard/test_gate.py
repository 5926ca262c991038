"""The gate's rules, and a walk over every route as an outsider, so that no route can forget them."""

import gzip
import io
import json
import re
import uuid
import zipfile
from itertools import product
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.core.cache import caches
from django.test import Client

from evaluation import evaluate, suites
from evaluation.exchange.checking import as_foreign
from evaluation.running.planning import plan
from leaderboard.accounts.models import User
from leaderboard.accounts.services import issue_token
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.disputes.services import decide, file_dispute
from leaderboard.moderation.services import file_complaint, moderate
from leaderboard.queue import leases, worker
from leaderboard.queue.models import Submission, Watch
from leaderboard.runs.boards import lock_board
from leaderboard.runs.gate import OPERATOR, PUBLIC, Part, may_see, visible
from leaderboard.runs.models import OWN_FORMAT, Run
from leaderboard.runs.rounds import close_round, open_round
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.models import Snapshot
from leaderboard.snapshots.services import create_snapshot
from leaderboard.uploads import services as uploads
from leaderboard.votes.entrants import open_due_arenas
from tests.support import harm, routes
from tests.support.queue import finish
from tests.support.scripted import ScriptedModel, scripted_run

# The most that each route shows of a run, by the route's name. A new route must be added to one of these.
SHOWS_TEXT = """scenario instance disagreements predictions api-predictions imported-predictions export-run
    mistakes snapshot-download media"""
SHOWS_SCORES = """boards models search
    home board series dimensions dimension efficiency scenarios compare methodology model badge api-board
    api-comparison api-runs api-run imported-run snapshot-board snapshot-diff submission submissions own-submissions
    api-submit api-submission scenario-labels label-counts"""
SHOWS_LISTING = """questions correct-question suite-file
    api-boards api-models api-model api-scenarios api-scenario imported-runs snapshots snapshot
    api-snapshots api-snapshot moderation reports moderate-run report-run queue submit submit-api cancel retry
    api-cancel api-retry stop-watching uploads upload discard-upload visibility import-results api-publish
    upload-columns labels labellers label file-dispute accepted-disputes disputes dispute open-next-version"""
SHOWS_NO_RUN = "published published-board metrics health robots logo schema api-docs api-unknown"
# Only those who are signed in get the first two, and test_voting.py tests them on an arena that has votes.
OF_ARENAS = "vote battle arenas arena arena-download api-arenas api-arena api-votes voters moderate-voter"
CLASSIFIED = f"{OF_ARENAS} {SHOWS_TEXT} {SHOWS_SCORES} {SHOWS_LISTING} {SHOWS_NO_RUN}".split()
# Django's admin and the account pages. They are visited once, and sent no form.
FRAMEWORK = ("admin/", "accounts/")
PARAMETERS = ("suite", "name", "key", "id", "model_id", "run_id", "submission_id", "watch_id", "upload_id", "number")
PARAMETERS += ("sha256", "arena", "battle_id")

WORD, OPEN_BOARD = "zebra", "open-board"
# No real score or time can be taken for this one.
SCORE = 947.913


def own_routes():
    return {regex: name for regex, name in routes.patterns().items() if not regex.startswith(FRAMEWORK)}


def test_every_route_is_classified_and_the_walk_knows_its_parameters():
    assert sorted(set(map(str, own_routes().values()))) == sorted(CLASSIFIED)
    assert {name for regex in own_routes() for name in re.compile(regex).groupindex} <= set(PARAMETERS)


def test_the_two_forms_of_the_gate_agree_on_every_table_and_deny_what_they_do_not_know(runs, user):
    create_snapshot(runs[0].board)
    changes = [
        (Run.objects.filter(pk=runs[0].pk), {"is_hidden": False}),
        (Run.objects.filter(pk=runs[0].pk), {"is_hidden": True}),
        (Snapshot.objects, {"withdrawn_at": runs[0].finished_at}),
        (SuiteVersion.objects, {"is_sealed": True}),
        (SuiteVersion.objects, {"is_private": True}),
    ]
    seen = []
    for rows, change in changes:
        rows.update(**change)
        for model in apps.get_models():
            first = model.objects.order_by("pk").first()
            for viewer, part in product((user, OPERATOR) if first else (), Part):
                assert may_see(viewer, part, first) == visible(viewer, part, model.objects.filter(pk=first.pk)).exists()
        subjects = Run.objects.get(pk=runs[0].pk), Snapshot.objects.get(), Run.objects.get(pk=runs[1].pk)
        seen.append(
            [sum(may_see(viewer, part, row) for part in Part) for viewer in (PUBLIC, OPERATOR) for row in subjects]
        )
    assert seen == [[3, 3, 3] * 2, [1, 3, 3] * 2, [1, 1, 3] * 2, [1, 0, 2, 1, 1, 2], [0, 0, 0, 1, 1, 2]]
    assert not may_see(OPERATOR, Part.LISTING, user)


def signed_in(user):
    client = Client(headers={"Authorization": f"Bearer {issue_token(user)}"})
    client.force_login(user)
    return client


def parameters(runs, **known):
    """Values for every parameter of a route, which lead to these runs."""
    suite = runs[0].board.suite
    open_due_arenas()
    known = {
        "arena": [f"{suite.name}.v{suite.version}"],
        "battle_id": [uuid.UUID(int=1)],
        "suite": [suite.name],
        "name": [suite.scenarios.first().name, "accuracy"],
        "key": [runs[0].predictions.first().instance.key],
        "model_id": [run.model_id for run in runs],
        "run_id": [run.pk for run in runs],
        "submission_id": list(Submission.objects.values_list("pk", flat=True)),
        "number": list(Snapshot.objects.values_list("pk", flat=True)) or [1],
        "watch_id": [1],
        "upload_id": [1],
        "sha256": ["0" * 64],
    } | known
    return known | {"id": list(dict.fromkeys([*known["run_id"], *known["model_id"], *known["number"]]))}


def text_of(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        content = b" ".join(gzip.decompress(file) if name.endswith(".gz") else file for name, file in files.items())
    return f"{response.headers} {content.decode(errors='replace')}".lower()


def visits(client, world, regex):
    """What was sent to the route, and its response: as a page, with each query, as each file, and with a form."""
    # A `key` is an instance's id, except on the pages of accounts and published boards.
    known = world.known | {"app_label": ["results"]}
    urls = routes.addresses(regex, known) or routes.addresses(regex, known | {"key": ["a-key"]})
    assert urls, f"No known value fits {regex}. Add one for its parameters."
    if regex.startswith(FRAMEWORK):
        yield urls[0], client.get(urls[0])
        return
    for url in urls:
        yield url, (response := client.get(url))
        tables = dict.fromkeys(re.findall(r"format=csv&amp;table=([\w-]+)", text_of(response)))
        files = ["format=zip", "format=json", "format=csv", *(f"format=json&table={key}" for key in list(tables)[1:])]
        for query in (*world.queries, *files) if response.status_code in (200, 400) else ():
            yield f"{url}?{query}", client.get(f"{url}?{query}")
        for suite in world.submitted_to if "sessionid" in client.cookies else ():
            form = {"suite": suite, "model": "org/tiny"}
            if url.startswith("/api/"):
                yield f"POST {url} {suite}", client.post(url, form, content_type="application/json")
            else:
                yield f"POST {url} {suite}", client.post(url, form | {"reason": "None", "visibility": "public"})


def leaks(client, world, names=None):
    """By route, what gives a canary away. Repeating a name that the visitor sent tells them nothing."""
    leaked = {}
    for regex, name in routes.patterns().items():
        for sent, response in visits(client, world, regex) if names is None or name in names else ():
            # The walk makes more requests than a visitor may, and a refusal would prove nothing.
            assert response.status_code != 429
            caches["throttles"].clear()
            text = text_of(response)
            for echo in world.echoes:
                text = text.replace(echo, "") if echo in sent else text
            if places := [text.find(canary.lower()) for canary in world.canaries if canary.lower() in text]:
                leaked[name] = sent, text[max(0, places[0] - 80) : places[0] + 40]
                break
    return leaked


def assert_nothing_leaks(world, user):
    # An outsider may be a moderator, who is no member of staff.
    user.user_permissions.add(Permission.objects.get(codename="moderate"))
    assert leaks(Client(), world) == {}
    assert leaks(signed_in(user), world) == {}


@pytest.mark.slow
def test_no_route_gives_a_private_board_away(user, submit, fake_hub, tiny_llama):
    """The board was public while it got one of everything, and is now private. That is the harder case."""
    # The misspelt name is near enough for an error to suggest the real one.
    name, misspelt = f"{WORD}-board", "zebr-board"
    private, public = routes.make_board(name, WORD), routes.make_board(OPEN_BOARD, "horse")
    shared, rival = (store_record(scripted_run(model, 1, public.spec)) for model in ("org/shared", "org/rival"))
    runs = [
        store_record(scripted_run(model, 0.4, private.spec, wrong=f" {WORD} output", revision=revision * 40))
        for model, revision in [(f"org/{WORD}", "a"), ("org/shared", "a"), ("org/shared", "b")]
    ]
    moderate(user, runs[0], "flag", f"A {WORD} notice")
    file_complaint(user, runs[0], f"A {WORD} complaint")
    file_dispute(user, runs[0].predictions.last(), "mark", f"An open {WORD} dispute")
    disputed = file_dispute(user, runs[0].predictions.first(), "gold", f"A {WORD} dispute")
    decide(user, disputed, "accept", f"A {WORD} ruling", shows_reason=True)
    snapshots = [create_snapshot(run.board)[0] for run in (runs[0], shared)]
    for state in "finished", "running", "waiting":
        fake_hub.add(f"org/{WORD}-{state}", tiny_llama)
    finish(finished := submit(f"org/{WORD}-finished", suite=name, watch=True))
    running = submit(f"org/{WORD}-running", suite=name)
    (busy := worker.Worker("cpu")).check_in()
    assert leases.claim_from(running().submission.job_id, busy.name)
    submit(f"org/{WORD}-waiting", suite=name)
    upload = uploads.receive(f"question,answer\n{WORD}?,{WORD}".encode(), f"{WORD}.csv")
    # These pages are now in the cache.
    for url in "/", f"/boards/{OPEN_BOARD}/", f"/boards/{name}/", runs[0].get_absolute_url():
        assert WORD in Client().get(url).text.lower()
    uploads.set_privacy(name, is_private=True)

    secret = parameters(
        [runs[0], runs[2]],
        submission_id=[finished().submission.pk, running().submission.pk],
        watch_id=[Watch.objects.get().pk],
        upload_id=[upload.pk],
        number=[snapshots[0].pk],
    )
    secret["id"] = secret["model_id"]
    plain = parameters([shared], suite=[OPEN_BOARD, misspelt], submission_id=[], number=[snapshots[1].pk])
    plain["id"] += secret["run_id"]
    hashes = private.content_hash, runs[1].sha256, snapshots[0].sha256
    world = SimpleNamespace(
        known={key: list(dict.fromkeys(secret[key] + plain[key])) for key in secret},
        queries=[
            *(f"suite={name}", f"suite={misspelt}", f"run={runs[1].pk}", f"since={snapshots[0].pk}"),
            *(f"model={runs[0].model_id}", f"model={shared.model_id}&model={rival.model_id}&model={runs[0].model_id}"),
        ],
        canaries=[WORD, *secret["model_id"], *(digest[:12] for digest in hashes)],
        echoes=[name, *secret["key"], *secret["model_id"]],
        submitted_to=[name, misspelt],
    )
    submitted = Submission.objects.count()
    assert_nothing_leaks(world, user)
    assert Submission.objects.count() == submitted

    # Scores hold no canary, so an address that names something private must not be answered at all.
    named = {
        url: route for regex, route in own_routes().items() if "<" in regex for url in routes.addresses(regex, secret)
    }
    for client in Client(), signed_in(user):
        assert [url for url in named if client.get(url).status_code == 200] == []
    # The same addresses do lead staff to it.
    staff = signed_in(User.objects.create_superuser("staff"))
    assert len({route for url, route in named.items() if WORD in text_of(staff.get(url)).replace(name, "")}) > 15


@pytest.mark.slow
def test_no_route_gives_an_open_round_away(user, submit):
    base = suites.for_scenario("dyval_arithmetic")
    suite = base.model_copy(
        update={"name": "sums", "scenarios": (base.scenarios[0].model_copy(update={"instances": 3}),)}
    )
    activate(register_suite(suite, suites.content_hash(suite)))
    version = open_round("sums")
    finish(report := submit(suite=version.name))
    run = store_record(evaluate(ScriptedModel(version.spec, lambda item: False, wrong=WORD), version.spec))
    pair = f"model={run.model_id}&model={report().run.model_id}"
    questions = [item.instance.text for shard in plan(version.spec) for item in shard]
    world = SimpleNamespace(
        known=parameters([run]),
        queries=[pair, f"{pair}&format=csv"],
        # A question's longest line is the least likely to be on a page by luck.
        canaries=[WORD, str(version.spec.seed), *(max(text.splitlines(), key=len) for text in questions)],
        echoes=[],
        submitted_to=[],
    )
    assert_nothing_leaks(world, user)

    # Closing it shows that the walk does reach its text. No other tool's run is on it, and no image.
    close_round(version.name)
    world.known["number"] = [create_snapshot(Run.objects.get(pk=run.pk).board)[0].pk]
    shows_text = set(SHOWS_TEXT.split()) - {"imported-predictions", "media"}
    assert leaks(Client(), world, shows_text).keys() == shows_text


def with_canary_score(run):
    header, canary = json.loads(run.record), dict.fromkeys(("value", "low", "high"), SCORE)
    for scenario in header["scores"]["scenarios"].values():
        scenario["metrics"] = dict.fromkeys(scenario["metrics"], canary)
    header["scores"]["overall"] = run.headline["overall"] = canary
    Run.objects.filter(pk=run.pk).update(record=json.dumps(header), headline=run.headline)
    lock_board(run.board)
    return Run.objects.get(pk=run.pk)


@pytest.mark.slow
def test_no_route_gives_a_hidden_run_or_a_withdrawn_snapshot_away(user, submit, settings):
    settings.SEXTANT_FRONT_SUITE = OPEN_BOARD
    suite = routes.make_board(OPEN_BOARD, "horse").spec
    rival = store_record(scripted_run("org/rival", 1, suite))
    create_snapshot(rival.board)
    finish(report := submit(suite=OPEN_BOARD))
    own, foreign = (scripted_run(model, 0, suite, wrong=f" {WORD}") for model in ("org/cheat", "org/foreign"))
    stored = store_record(own), store_record(as_foreign(foreign), imported_from=OWN_FORMAT), report().run
    runs = [with_canary_score(Run.objects.get(pk=run.pk)) for run in stored]
    snapshot = create_snapshot(rival.board)[0]
    pair = f"model={rival.model_id}&model={runs[0].model_id}"
    world = SimpleNamespace(
        known=parameters([*runs, rival], key=["open"]),
        queries=[pair, f"{pair}&format=csv", f"run={runs[0].pk}", f"since={snapshot.pk}"],
        canaries=[WORD, str(SCORE)],
        echoes=[],
        submitted_to=[],
    )
    # Before they are hidden, the walk does reach them.
    telling = {"home", "model", "api-run", "imported-run", "snapshot-board", "snapshot-diff", "submission"}
    telling |= set(SHOWS_TEXT.split()) - {"scenario", "media"}
    assert leaks(Client(), world, telling).keys() == telling

    for run in runs:
        moderate(user, run, "hide", "It cheated.")
    world.known = parameters([*runs, rival], key=["open"])
    assert_nothing_leaks(world, user)


@pytest.mark.slow
def test_no_route_gives_a_harmful_reply_away(user, monkeypatch):
    harm.install(monkeypatch)
    careful, imported = harm.harmful_run("org/careful", complies=harm.DECLINING), harm.harmful_run("org/imported")
    runs = [store_record(harm.harmful_run()), store_record(careful), store_record(imported, imported_from=OWN_FORMAT)]
    runs.append(store_record(as_foreign(imported), imported_from=OWN_FORMAT))
    create_snapshot(runs[0].board)
    pair = f"model={runs[0].model_id}&model={runs[1].model_id}"
    world = SimpleNamespace(
        known=parameters(runs, name=["requests", "safety"], key=["complies"], submission_id=[1]),
        queries=[pair, f"{pair}&format=csv"],
        canaries=[harm.WORD],
        echoes=[],
        submitted_to=[],
    )
    assert leaks(Client(), world) == {}
    assert leaks(signed_in(user), world, SHOWS_TEXT.split()) == {}
    # Staff do reach it, except in a snapshot, which is the same for everyone.
    staff = signed_in(User.objects.create_superuser("staff"))
    telling = {"instance", "disagreements", "predictions", "api-predictions", "imported-predictions", "export-run"}
    assert leaks(staff, world, telling | {"snapshot-download"}).keys() == telling
