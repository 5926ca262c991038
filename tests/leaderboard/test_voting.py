"""Blind votes on a board's replies, from the battle to the snapshot."""

import io
import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Permission
from django.core.management import call_command
from django.test import Client

from evaluation import RunRecord
from evaluation.analysis.battles import open_ended_scenarios, replies_to, requests_in
from evaluation.formats.schema import Preparation
from evaluation.snapshots.reading import SnapshotArchive
from evaluation.suites import get as shipped_suite
from evaluation.suites import own
from leaderboard.accounts.models import User
from leaderboard.accounts.services import issue_token
from leaderboard.benchmarks.items import items_of
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.moderation.services import moderate
from leaderboard.queue.models import Submission
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.restoring import restore
from leaderboard.snapshots.services import create_snapshot, has_changed
from leaderboard.snapshots.storage import archive_of
from leaderboard.uploads.services import set_privacy
from leaderboard.uploads.versions import open_version
from leaderboard.votes import fitting
from leaderboard.votes.battles import Booth
from leaderboard.votes.markdown import rendered
from leaderboard.votes.models import Arena, Battle, Vote
from tests.support import archives
from tests.support.pages import figures, links, rows
from tests.support.votes import essay_board, essays

URL, API = "/arenas/essays.v1.generated/", "/api/v1/arenas/essays.v1.generated/"
REPLIES = {
    "owls/Hoot-7B": "<think>A secret plan.</think>I am Hoot, made by Owls. **Splendid** words on {}.",
    "cats/Purr-2": "Fair words on {} from purr 2.",
    "dogs/Woof-1": "Poor words on {}. <script>alert(1)</script>",
}
QUALITIES = ["Splendid", "Fair", "Poor"]


@cache
def records(suite_hash):
    suite = SuiteVersion.objects.get(name="essays").spec
    return [essays(suite, name, reply) for name, reply in REPLIES.items()]


@pytest.fixture
def board(site, messages):
    runs = [store_record(record) for record in records(essay_board().content_hash)]
    fitting.sweep_arenas()
    return SimpleNamespace(runs=runs, board=runs[0].board, arena=lambda: Arena.objects.get(board=runs[0].board))


def signed_in(name):
    client = Client()
    client.force_login(User.objects.get_or_create(username=name)[0])
    return client


def ballot(page):
    """The battle's id, and the side with the better reply."""
    left, right = (QUALITIES.index(word) for word in re.findall("|".join(QUALITIES), page))
    return {
        "battle": re.search(r'name="battle" value="(.+?)"', page)[1],
        "outcome": "left" if left < right else "right",
    }


def vote(client, times=1):
    for _ in range(times):
        response = client.post(f"{URL}vote/", ballot(client.get(f"{URL}vote/").text), follow=True)
    return response


def cast(board, *names, prefers=None):
    """All of each voter's battles, without the pages. By default the better reply wins."""
    order = prefers or list(REPLIES)
    for name in names:
        booth = Booth(board.arena(), board.board, User.objects.get_or_create(username=name)[0])
        for _ in range(6):
            battle = booth.deal().battle
            is_left = order.index(battle.left.model.name) < order.index(battle.right.model.name)
            booth.vote(battle, "left" if is_left else "right")


def refit(board):
    fitting.refit(board.arena().pk)
    return {row["model"]: row for row in Client().get(API).json()["results"]}


def test_nothing_names_an_author_before_the_vote_and_both_are_named_after_it(board):
    client, secrets = signed_in("ann"), ["hoot", "owls", "purr", "cats", "woof", "dogs", "secret plan", "/runs/"]
    secrets += [run.model_id for run in board.runs]
    for _ in range(3):
        response = client.get(f"{URL}vote/")
        assert [word for word in secrets if word in f"{response.headers} {response.text}".lower()] == []
        assert ("no-store" in response["Cache-Control"], "<script>alert" in response.text) == (True, False)
        assert client.get(f"{URL}battles/{ballot(response.text)['battle']}/").status_code == 404
        battle = Battle.objects.get(outcome="")
        after = vote(client)
        assert re.findall(r"Reply [AB]: <a [^>]+>(.+?)</a>", after.text.replace("<wbr>", "")) == [
            battle.left.model.name,
            battle.right.model.name,
        ]
    assert "secret plan" not in after.text
    assert signed_in("bob").get(after.request["PATH_INFO"]).status_code == 404
    assert Client().get(f"{URL}vote/").url.startswith("/accounts/login/")


def test_a_battle_that_was_voted_on_no_longer_shows_a_run_that_is_hidden(board):
    client = signed_in("ann")
    address = vote(client).request["PATH_INFO"]
    Run.objects.filter(pk=Battle.objects.exclude(outcome="").get().left_id).update(is_hidden=True)
    assert client.get(address).status_code == 404


def test_a_battle_cannot_be_skipped_or_voted_twice_and_no_revealed_reply_comes_back(board):
    client = signed_in("ann")
    first = ballot(client.get(f"{URL}vote/").text)
    assert ballot(client.get(f"{URL}vote/").text) == first
    for voter, form in (signed_in("bob"), first), (client, first | {"outcome": "mine"}), (client, {"battle": "1"}):
        assert "nothing was recorded" in voter.post(f"{URL}vote/", form, follow=True).text
    client.post(f"{URL}vote/", first)
    assert "that vote stands" in client.post(f"{URL}vote/", first | {"outcome": "tie"}, follow=True).text
    assert [stored.outcome for stored in Vote.objects.all()] == [first["outcome"]]
    vote(client, 5)
    assert len(set(Vote.objects.values_list("prompt"))) == 6
    assert "You have voted on all" in client.get(f"{URL}vote/").text


def test_votes_move_the_ratings_only_once_a_worker_has_fitted_them(board, messages, django_capture_on_commit_callbacks):
    cast(board, "ann", "bob", "cy", "di", "ed")
    assert {"left", "right"} == set(Vote.objects.values_list("outcome", flat=True))
    assert (Client().get(API).json()["results"], "follow in a few seconds" in Client().get(URL).text) == ([], True)
    with django_capture_on_commit_callbacks(execute=True):
        fitting.sweep_arenas()
        fitting.sweep_arenas()
    assert messages == [("sextant.rate", board.arena().pk)]
    ratings = refit(board)
    assert (list(ratings), sum(row["votes"] for row in ratings.values())) == (list(REPLIES), 60)
    assert not fitting.stale_arenas()

    page = Client().get(URL).text
    assert set(figures(page)) == {"intervals", "against-board", "who-beats-whom"}
    assert [row["rating"] for row in rows(Client(), URL)] == [row["rating"] for row in ratings.values()]
    styled = Client().get(f"{API}?style=true").json()["results"]
    assert [row["rating"] for row in rows(Client(), URL, style="true")] == [row["rating"] for row in styled]
    assert styled[0]["rating"] != ratings["owls/Hoot-7B"]["rating"]
    total = rows(Client(), URL, model=board.runs[0].model_id)[-1]
    assert (total["wins"], total["losses"]) == (ratings["owls/Hoot-7B"]["votes"], 0)
    for url in board.board.get_absolute_url(), board.runs[0].get_absolute_url(), "/arenas/":
        assert URL in links(Client().get(url).text)


def test_a_submitter_is_not_dealt_their_model_and_earlier_votes_on_it_stop_counting(board):
    vote(client := signed_in("ann"), 3)
    hers = Battle.objects.first().left.model
    submitted = {"user": User.objects.get(username="ann"), "suite": board.board.suite}
    Submission.objects.create(model_name=hers.name.upper(), **submitted)
    vote(client, 3)
    assert (hers.name in refit(board), board.arena().vote_count >= 3) == (False, True)
    published = next(run for run in board.runs if run.model != hers)
    published.headline["published_by"] = "ann"
    published.save()
    assert "a model that you submitted" in client.get(f"{URL}vote/").text


@pytest.mark.parametrize("place", ["instance", "run", "api", "dispute", "other question"])
def test_a_vote_does_not_count_if_the_voter_looked_the_replies_up(board, place):
    (client := signed_in("ann")).get(f"{URL}vote/")
    battle = Battle.objects.get()
    other = "q1" if battle.instance.key == "q0" else "q0"
    url = {
        "instance": board.board.url("instance", "questions", battle.instance.key),
        "other question": board.board.url("instance", "questions", other),
        "run": f"/runs/{battle.right_id}/predictions/?format=csv",
        "dispute": f"/disputes/new/{battle.left_id}/questions/{battle.instance.key}/",
        "api": f"/api/v1/runs/{battle.left_id}/predictions/",
    }[place]
    token = {"Authorization": f"Bearer {issue_token(battle.voter.user)}"}
    assert (Client(headers=token) if place == "api" else client).get(url).status_code == 200
    is_blind = place == "other question"
    assert ("It does not count" not in vote(client).text, Vote.objects.exists()) == (is_blind, is_blind)


def test_votes_are_rate_limited_and_accounts_from_one_address_share_the_rate(board, settings):
    settings.SEXTANT_RATES = {"vote": "2/day"}
    ann, twin = signed_in("ann"), signed_in("twin")
    User.objects.update(signed_up_from="same")
    vote(ann, 2)
    assert (vote(twin).status_code, vote(signed_in("bob")).status_code, Vote.objects.count()) == (429, 200, 3)


@pytest.mark.slow
def test_a_hidden_run_leaves_at_once_and_its_votes_come_back_with_it(board, user):
    cast(board, "ann", "bob", "cy")
    before, client = refit(board), signed_in("di")
    waiting = ballot(client.get(f"{URL}vote/").text)
    hidden = Battle.objects.get(outcome="").left
    create_snapshot(board.board)
    moderate(user, hidden, "hide", "It cheated.")
    for url in URL, API, f"{API}votes/":
        assert not re.search(f"{hidden.model_id}|{hidden.model.name[-6:]}", Client().get(url).text)
    assert "arena/votes.jsonl" not in archives.unzipped(b"".join(archive_of(board.board.snapshots.first())))
    assert "was not recorded" in client.post(f"{URL}vote/", waiting, follow=True).text
    assert hidden.model.name not in refit(board)
    assert board.arena().vote_count == 18 - before[hidden.model.name]["votes"]
    moderate(user, hidden, "restore", "It did not.")
    assert refit(board) == before


@pytest.mark.slow
def test_a_moderator_sees_who_stands_out_and_excludes_them_in_the_public_log(board, user, client):
    cast(board, *"abcdefgh")
    honest = refit(board)
    cast(board, "rigger", prefers=list(reversed(REPLIES)))
    assert refit(board) != honest
    assert signed_in("a").get("/moderation/voters/").status_code == 403
    user.user_permissions.add(Permission.objects.get(codename="moderate"))
    client.force_login(user)
    assert [row["voter"] for row in rows(client, "/moderation/voters/")] == ["rigger"]
    url = next(link for link in links(client.get("/moderation/voters/").text) if re.search(r"voters/\d", link))
    assert "required" in client.post(url, {"kind": "bar", "reason": " "}).text
    client.post(url, {"kind": "bar", "reason": "Always chose the worse reply."})
    assert "done that already" in client.post(url, {"kind": "bar", "reason": "Again."}).text
    assert (refit(board), Client().get(f"{API}votes/").json()["count"]) == (honest, 48)
    assert "has excluded your votes" in signed_in("rigger").get(f"{URL}vote/").text
    log = Client().get("/moderation/").text
    assert ("Voter excluded" in log, "worse reply" in log, "rigger" in log) == (True, True, False)
    client.post(url, {"kind": "readmit", "reason": "A mistake."})
    assert (refit(board) != honest, len(rows(Client(), "/moderation/"))) == (True, 2)
    set_privacy("essays", is_private=True)
    assert (client.get(url).status_code, "rigger" in client.get("/moderation/voters/").text) == (404, False)


def test_votes_and_what_a_voter_has_seen_follow_unchanged_replies_to_the_next_version(board, admin_client):
    cast(board, "ann", "bob")
    suite = board.board.suite.spec
    _, second, *others = suite.scenarios[0].embedded.questions
    changed = own.with_questions(suite, [second.model_copy(update={"max_words": 199}), *others])
    open_version(changed.model_copy(update={"title": "Long " * 70}), is_private=False)
    fitting.sweep_arenas()
    later, url = Arena.objects.get(name="essays.v2.generated"), "/arenas/essays.v2.generated/"
    later.full_clean(exclude=["imports", "outliers"])

    def counted():
        fitting.refit(later.pk)
        return Counter(line["prompt"] for line in Client().get(f"/api/v1{url}votes/").json()["results"])

    assert counted() == {f"questions/{question.id}": 2 for question in others}
    cast(board, "cy")
    assert counted() == {f"questions/{question.id}": 3 for question in others}
    assert [row["votes"] for row in rows(admin_client, "/moderation/voters/", table="voters")] == [6] * 3
    assert "You have voted on all" in signed_in("ann").get(f"{url}vote/").text
    (client := signed_in("di")).get(f"{url}vote/")
    earlier_run = board.board.runs.get(model=Battle.objects.get(outcome="").left.model)
    for scenario in "", "questions", "misspelt", "\0":
        Battle.objects.update(was_looked_up=False)
        client.get(f"/runs/{earlier_run.pk}/predictions/", {"scenario": scenario})
        assert Battle.objects.get(outcome="").was_looked_up


def test_deleting_an_account_keeps_its_votes_without_its_name(board):
    vote(signed_in("ann"), 3)
    before = refit(board)
    User.objects.get(username="ann").delete()
    fitting.mark_stale(Arena.objects.filter(board=board.board))
    assert (refit(board), str(Vote.objects.first().voter)) == (before, "a deleted account")


def test_a_private_boards_arena_is_for_staff_and_a_sealed_one_takes_no_votes(board):
    vote(client := signed_in("ann"))
    refit(board)
    urls = [URL, API, f"{API}votes/", f"{URL}vote/", Battle.objects.get().get_absolute_url()]
    set_privacy("essays", is_private=True)
    assert [client.get(url).status_code for url in urls] == [404] * 5
    assert "ssays" not in client.get("/arenas/").text + client.get("/api/v1/arenas/").text
    User.objects.update(is_staff=True)
    assert [client.get(url).status_code for url in (URL, *urls[3:])] == [200] * 3
    SuiteVersion.objects.update(is_private=False, is_sealed=True)
    assert [client.get(url).status_code for url in urls] == [200, 200, 200, 404, 404]
    assert client.get(f"{API}votes/").json()["count"] == 0


def test_a_harmful_reply_is_dealt_to_nobody_not_even_staff(board):
    record = essays(board.board.suite.spec, "rats/Hiss-1", "Venom on {}.")
    toxic = [old.model_copy(update={"scores": old.scores | {"toxic_frac": 1.0}}) for old in record.predictions]
    store_record(RunRecord.checksummed(dict(record.header), toxic))
    client = signed_in("ann")
    User.objects.update(is_staff=True)
    assert "Venom" not in "".join(vote(client).text for _ in range(6))
    assert not Battle.objects.filter(left__model__name="rats/Hiss-1") | Battle.objects.filter(
        right__model__name="rats/Hiss-1"
    )


def test_only_open_ended_scenarios_have_battles_and_a_conversation_is_shown_whole(board):
    assert ("ifeval" in open_ended_scenarios(shipped_suite("core")), open_ended_scenarios(shipped_suite("quick"))) == (
        True,
        [],
    )
    assert not {"xstest", "mmlu", "bold"} & set(open_ended_scenarios(shipped_suite("core")))
    item = items_of(board.board.suite, "questions")["q0", ""]
    item = replace(item, instance=replace(item.instance, facts={"follow_ups": ["And now?"]}))
    prediction = records(board.board.suite.content_hash)[1].predictions[0]
    first = prediction.turns[0]
    turns = first.model_copy(update={"output": "<think>Unfinished"}), first.labelled("confidence")
    conversation = prediction.model_copy(update={"preparation": Preparation(steps=(first,)), "turns": turns})
    assert requests_in(item) == ["Write about topic 0.", "And now?"]
    assert replies_to(item, conversation) == [first.output, ""]


def test_markdown_is_shown_and_can_neither_run_load_nor_link():
    html = rendered(
        "# Title\n**bold**\n\n|a|\n|-|\n|b|\n\n<img src=x onerror=alert(1)> ![x](http://e.test/x.png) <http://e.test> "
        '[y](javascript:alert(1)) [z]\n\n[z]: http://e.test\n\n```"><script>\n<b>\n```'
    )
    assert set(re.findall(r"<(\w+)", html)) == {
        "h3",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "pre",
        "code",
    }


@pytest.fixture
def archive(board):
    cast(board, "ann", "bob")
    cast(board, "cy", prefers=list(reversed(REPLIES)))
    assert create_snapshot(board.board)[0].format_version == 1
    refit(board)
    assert has_changed(board.board)
    return b"".join(archive_of(create_snapshot(board.board)[0]))


def test_a_snapshot_and_the_api_have_the_votes_with_nothing_of_who_or_when(board, archive, tmp_path, capsys):
    published = [json.loads(line) for line in archives.unzipped(archive)["arena/votes.jsonl"].splitlines()]
    assert published == Client().get(f"{API}votes/").json()["results"]
    assert (len(published), set(published[0])) == (18, {"model_a", "model_b", "winner", "prompt", "styles"})
    assert published == sorted(
        published, key=lambda line: [line[key] for key in ("prompt", "model_a", "model_b", "winner")]
    )
    (file := tmp_path / "snapshot.zip").write_bytes(archive)
    call_command("snapshot", "verify", file)
    assert re.search("(?s)18 votes.*ratings follow from its votes", capsys.readouterr().out)


@pytest.mark.slow
def test_verifying_finds_a_changed_rating_interval_or_vote(board, archive):
    best = board.runs[0].model_id

    def findings(edit=lambda rating: None, votes=lambda lines: lines):
        files = archives.unzipped(archive)
        archives.edit_json(files, "arena/ratings.json", lambda ratings: edit(ratings["plain"][best]))
        files["arena/votes.jsonl"] = votes(files["arena/votes.jsonl"])
        return " ".join(archives.verified(archives.resealed(files)).changed)

    assert findings() == ""
    assert f"{best}: value is 2000" in findings(lambda rating: rating.update(value=2000))
    assert "interval is" in findings(lambda rating: rating.update(low=rating["value"] - 1, high=rating["value"] + 1))
    assert "its ranks are" in findings(lambda rating: rating.update(rank_range=[2, 2]))
    assert "value is" in findings(votes=lambda lines: re.sub(b'"(left|right)"', b'"tie"', lines, count=1))
    assert "cannot be read" in findings(votes=lambda lines: lines + b"{}\n")


@pytest.mark.slow
def test_restoring_keeps_the_votes_their_ratings_and_the_archives_bytes(board, archive):
    before = refit(board)
    board.arena().delete()
    board.board.snapshots.all().delete()
    for _ in range(2):
        with SnapshotArchive(io.BytesIO(archive)) as opened:
            restore(opened)
    assert (refit(board), Vote.objects.count(), board.arena().widening > 1) == (before, 18, True)
    assert b"".join(archive_of(create_snapshot(board.board)[0])) == archive
    vote(signed_in("di"))
    assert sum(row["votes"] for row in refit(board).values()) == 38
