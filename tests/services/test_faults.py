"""Two workers on PostgreSQL and Redis, with something going wrong in the middle of each run."""

import hashlib
import os
import re
import shutil
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import psycopg
import pytest
from celery import Celery

from evaluation import suites
from evaluation.instances import Question
from evaluation.snapshots.suite_toml import to_toml
from evaluation.suites.own import suite_of
from tests.support.cluster import Cluster
from tests.support.fake_api import KEY
from tests.support.judges import CAPITALS, capitals_suite, geographer, serving
from tests.support.programs import wait_for
from tests.support.site import sextant
from tests.support.trial import evaluators, signal_all
from tests.support.votes import essays

# Too large for the workers, so that it stays in the queue.
LARGE = {"safetensors": {"parameters": {"BF16": 7 * 10**9}, "total": 7 * 10**9}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, trial):
    records = tmp_path_factory.mktemp("records")
    shutil.copytree(trial.environment["SEXTANT_FIXTURES"], records / "trial")
    suite = suite_of([Question(id=f"q{n}", text=f"Write about topic {n}.", max_words=200) for n in range(2)], "essays")
    for name in "hoot", "woof":
        essays(suite, f"lab/{name}", "Some words on {}.").save(records / name)
    with Cluster(tmp_path_factory.mktemp("cluster"), trial.environment | {"SEXTANT_FIXTURES": str(records)}) as cluster:
        yield cluster


def holder(rows):
    """The process of a worker that holds a row."""
    return psutil.Process(int(next(row[3] for row in rows if row[1] == "leased").split(":")[1]))


def resume(cluster):
    signal_all(evaluators(cluster.processes()), signal.SIGCONT)


def kill_a_worker(cluster, trial, submission, rows):
    worker = holder(rows)
    signal_all([worker, *worker.children(recursive=True)], signal.SIGKILL)


def kill_an_evaluator(cluster, trial, submission, rows):
    signal_all(evaluators(cluster.processes())[:1], signal.SIGKILL)


def freeze_a_worker_past_its_lease(cluster, trial, submission, rows):
    worker, held = holder(rows), next(row for row in rows if row[1] == "leased")
    worker.suspend()
    try:
        resume(cluster)
        wait_for(
            lambda: any(row[0] == held[0] and row[2] > held[2] for row in trial.rows(cluster.site, submission)),
            90,
            cluster.log,
        )
    finally:
        worker.resume()


def restart_postgres(cluster, trial, submission, rows):
    cluster.postgres.stop()
    resume(cluster)
    wait_for(lambda: "Waiting for the database" in cluster.log(), 90, cluster.log)
    assert [cluster.site.http.get(url).status_code for url in ("/healthz", "/")] == [503, 503]
    cluster.postgres.start()
    assert [cluster.site.http.get(url).status_code for url in ("/healthz", "/")] == [200, 200]


def empty_redis_and_then_deliver_every_message_twice(cluster, trial, submission, rows):
    cluster.redis.stop()
    unheard = cluster.site.submit("org/missing")
    cluster.redis.start()
    assert cluster.site.follow(unheard)[-1]["status"] == "rejected"
    [[job]] = cluster.site.sql(f"SELECT job_id FROM submissions_submission WHERE id = {submission}")
    with Celery(broker=cluster.redis.url, set_as_current=False) as sender:

        def send_twice():
            for task, arguments, queue in [
                ("validate", [submission], "intake"),
                ("evaluate", [], "evaluation"),
                ("evaluate", [], "endpoints"),
                ("publish", [job], "intake"),
            ] * 2:
                sender.send_task(f"sextant.{task}", arguments, queue=queue)

        send_twice()
        resume(cluster)
        wait_for(lambda: all(row[1] == "done" for row in trial.rows(cluster.site, submission)), 90, cluster.log)
        send_twice()


def fill_the_disk(cluster, trial, submission, rows):
    def complaints():
        """Whether a worker finds out first, or the database, depends on the room left in its pages."""
        return len(re.findall("disk is full|No space left", cluster.log()))

    filler, before = cluster.disk / "filler", complaints()
    try:
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
        # One worker must then start an evaluator on the full disk, and the other store its results there.
        kill_an_evaluator(cluster, trial, submission, rows)
        resume(cluster)
        wait_for(lambda: complaints() > before, 90, cluster.log)
        time.sleep(3)
    finally:
        filler.unlink()


@pytest.mark.parametrize(
    "fault",
    [
        empty_redis_and_then_deliver_every_message_twice,
        restart_postgres,
        kill_an_evaluator,
        freeze_a_worker_past_its_lease,
        fill_the_disk,
        kill_a_worker,
    ],
)
def test_a_submission_finishes_once_with_the_scores_of_an_undisturbed_run(cluster, trial, tiny_llama, fault):
    if fault is fill_the_disk and not os.path.ismount(cluster.disk):
        pytest.skip("this user may not mount a small file system")
    cluster.wait_for_idle_workers()
    name = f"org/{fault.__name__}"
    cluster.hub.add(name, tiny_llama)
    submission = trial.submit(cluster.site, name)
    rows = trial.pause_in_mid_run(cluster.site, submission, cluster.processes)
    try:
        fault(cluster, trial, submission, rows)
    finally:
        resume(cluster)
    trial.check_recovery(cluster.site, submission, rows)
    assert len({row[3] for row in (*rows, *trial.rows(cluster.site, submission)) if row[3]}) >= 2


def test_a_model_that_always_crashes_fails_and_blocks_nobody(cluster, trial, tiny_llama):
    site = cluster.site
    for name in "org/doomed", "org/innocent":
        cluster.hub.add(name, tiny_llama)
    doomed, innocent = trial.submit(site, "org/doomed"), trial.submit(site, "org/innocent")

    def crash_it():
        for row in trial.rows(site, doomed):
            if row[1] == "leased":
                signal_all(evaluators(holder([row]).children(recursive=True)), signal.SIGKILL)
        return site.status(doomed)["status"] == "failed"

    wait_for(crash_it, 120, cluster.log)
    assert (site.status(doomed)["failure"], max(row[2] for row in trial.rows(site, doomed))) == ("crash", 3)
    trial.check_result(site, innocent)


def test_a_worker_that_is_killed_while_it_marks_loses_no_reply(cluster, trial, tiny_llama):
    site = cluster.site
    cluster.wait_for_idle_workers()
    cluster.hub.add("org/marked-twice", tiny_llama)
    with psycopg.connect(cluster.postgres.url, autocommit=True) as database:
        # Marking takes milliseconds, so a trigger holds each worker as it stores its first marks. It also counts the
        # times that replies are stored, since those of a model that was asked again would be the same.
        database.execute(
            """CREATE TABLE stored_replies (row_id bigint);
               CREATE FUNCTION watch_rows() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                   IF NEW.state = 'done' THEN PERFORM pg_advisory_xact_lock_shared(1);
                   ELSIF NEW.predictions IS NOT NULL THEN INSERT INTO stored_replies VALUES (NEW.id);
                   END IF;
                   RETURN NEW;
               END $$;
               CREATE TRIGGER watch_rows BEFORE UPDATE OF predictions ON submissions_workrow
                   FOR EACH ROW EXECUTE FUNCTION watch_rows();
               SELECT pg_advisory_lock(1)"""
        )
        submission = trial.submit(site, "org/marked-twice")
        wait_for(
            lambda: site.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"), 180, cluster.log
        )
        marking = site.sql(
            """SELECT id, state, attempt, worker FROM submissions_workrow
               WHERE state = 'leased' AND predictions IS NOT NULL ORDER BY id"""
        )
        kill_a_worker(cluster, trial, submission, marking)
    trial.check_result(site, submission)
    rows = trial.rows(site, submission)
    assert sorted(site.sql("SELECT row_id FROM stored_replies")) == [row[:1] for row in rows]
    assert next(row[2] for row in rows if row[0] == marking[0][0]) > marking[0][2]


def hold_up(server, is_held):
    """The first request that `is_held` picks gets no answer. Gives the prompts that the server is sent."""
    prompts, respond, has_held = [], server.respond, threading.Lock()

    def respond_unless_held(body):
        prompts.append(prompt := body["messages"][-1]["content"])
        if is_held(prompt) and has_held.acquire(blocking=False):
            time.sleep(120)
        return respond(body)

    server.respond = respond_unless_held
    return prompts


def test_an_endpoint_worker_that_is_killed_while_it_asks_and_while_it_judges_finishes(cluster, trial, tmp_path):
    site = cluster.site
    (tmp_path / "suite.toml").write_text(to_toml(capitals_suite()))
    added = sextant("add_suite", tmp_path / "suite.toml", "--public", **site.environment)
    assert added.returncode == 0, added.stderr
    judged = hold_up(cluster.judge, lambda prompt: "Cuba" in prompt)
    with serving(geographer) as endpoint:
        asked = hold_up(endpoint, lambda prompt: "Cuba" in prompt)
        # The other tests use up the usual submitter's quota.
        [token] = make_users(site, "owner", 1)
        submission = site.submit("house-model", token=token, suite="capitals", base_url=endpoint.url, api_key=KEY)
        for is_in_the_middle in (
            lambda: any("Cuba" in prompt for prompt in asked),
            lambda: site.sql("SELECT count(*) FROM judges_storedcall") == [(len(CAPITALS) - 1,)],
        ):
            wait_for(is_in_the_middle, 120, cluster.log)
            rows, asked_before = trial.rows(site, submission), len(asked)
            assert holder(rows).cmdline()[-1] == "endpoints"
            kill_a_worker(cluster, trial, submission, rows)
        assert site.follow(submission)[-1]["status"] == "finished"
    assert len(asked) == asked_before
    # Only the call that was in flight is made again.
    calls = {country: sum(country in prompt for prompt in judged) for country in CAPITALS}
    assert calls == dict.fromkeys(CAPITALS, 1) | {"Cuba": 2}
    assert site.sql("SELECT sum(accuracy) FROM results_prediction WHERE record LIKE '%judge finds%'") == [(5,)]


def make_users(site, prefix, count):
    """Their tokens, which are also their names."""
    names = [f"{prefix}-{number}" for number in range(count)]
    for name in names:
        site.sql(
            f"""WITH made AS (
                    INSERT INTO accounts_user (username, password, first_name, last_name, email,
                                               is_active, is_staff, is_superuser, date_joined)
                    VALUES ('{name}', '!', '', '', '', true, false, false, now()) RETURNING id)
                INSERT INTO accounts_apitoken (user_id, sha256, prefix, created_at)
                SELECT id, '{hashlib.sha256(name.encode()).hexdigest()}', '', now() FROM made"""
        )
    return names


def at_once(site, requests):
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda request: site.post(*request), requests))


def test_fifty_simultaneous_submissions_cannot_beat_a_quota(cluster, tiny_llama):
    [token], names = make_users(cluster.site, "eager", 1), [f"org/large-{number}" for number in range(50)]
    for name in names:
        cluster.hub.add(name, tiny_llama, **LARGE)
    answers = at_once(cluster.site, [(name, token) for name in names])
    assert Counter(answer.status_code for answer in answers) == {201: 10, 429: 40}


def test_fifty_simultaneous_submissions_of_one_model_make_one_job_which_says_that_it_fits_nowhere(cluster, tiny_llama):
    site = cluster.site
    cluster.hub.add("org/popular", tiny_llama, **LARGE)
    answers = at_once(site, [("ORG/Popular", token) for token in make_users(site, "fan", 50)])
    ends = [
        site.follow(answer.json()["id"], until=lambda status: status["status"] != "validating")[-1]
        for answer in answers
    ]
    assert site.sql("SELECT count(*) FROM submissions_job WHERE model_name = 'org/popular'") == [(1,)]
    assert Counter((end["status"], end["charged"]) for end in ends) == {("queued", True): 1, ("queued", False): 49}
    assert "No worker that is running can take it. It needs about 34.3 GB" in ends[0]["reason"]


def test_every_page_works_on_postgres_and_nothing_is_kept_elsewhere(cluster):
    site = cluster.site
    rows = site.http.get("/api/v1/boards/trial/").json()["results"]
    assert list(rows[0]["dimensions"]) == list(suites.get("quick").dimensions)
    board, pair = "/boards/trial/", "&".join(f"model={row['model_id']}" for row in rows[:2])
    pages = [
        *(
            f"{board}{page}"
            for page in ("?preset=support", "dimensions/fairness/", "scenarios/lookup/", "methodology/")
        ),
        *(f"{board}compare/{page}?{pair}" for page in ("", "disagreements/")),
        f"/models/{rows[0]['model_id']}/",
        f"/runs/{rows[0]['run_id']}/predictions/?show=flipped",
        *("/queue/", "/submissions/", "/moderation/", "/metrics"),
    ]
    assert {page: site.http.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)
    assert not {"sextant.sqlite3", "broker"} & {path.name for path in site.home.iterdir()}


def test_votes_labels_and_disputes_work_on_postgres_and_one_that_is_sent_many_times_counts_once(cluster):
    site, arena, protocol = cluster.site, "/arenas/essays.v1.generated/", "?protocol=generated"
    site.sql("UPDATE benchmarks_suiteversion SET status = 'active' WHERE name = 'essays'")
    run = site.http.get(f"/api/v1/boards/essays/{protocol}").json()["results"][0]["run_id"]
    with httpx2.Client(base_url=site.url, trust_env=False, timeout=30, follow_redirects=True) as admin:

        def send(url, times=1, **fields):
            """The page's form, from several threads at once. The copies differ, so that each reaches the view."""
            hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', admin.get(url).raise_for_status().text)
            form = dict(reversed(hidden)) | fields
            with ThreadPoolExecutor(times) as pool:
                list(pool.map(lambda tab: admin.post(url, data=form | {"tab": tab}).raise_for_status(), range(times)))

        send("/accounts/login/", login="admin", password=(site.home / "admin-password").read_text().strip())
        send(f"{arena}vote/", 4, outcome="left")
        send(f"/labels/essays/questions/{protocol}", 4, action="right")
        send(f"/disputes/new/{run}/questions/q0/", 4, claim="mark", reason="It rambles.")
        [[dispute]] = site.sql("SELECT id FROM disputes_dispute WHERE claim = 'mark'")
        send(f"/moderation/disputes/{dispute}/", 4, action="accept", reason="It does.")
        wait_for(lambda: admin.get(f"/api/v1{arena}votes/").json()["count"], 60, cluster.log)
        [[voter]] = site.sql("SELECT voter_id FROM votes_vote WHERE voter_id IS NOT NULL")
        [[labelled]] = site.sql(
            "SELECT run_id FROM labels_draw JOIN labels_label ON draw_id = labels_draw.id AND mark = 1"
        )
        pages = [
            *("/arenas/", "/api/v1/arenas/", arena, f"{arena}?style=true", f"/api/v1{arena}", "/arenas/llmfao/"),
            *("/labels/", "/labels/labellers/", f"/runs/{labelled}/labels/questions/", f"/runs/{run}/predictions/"),
            *(f"/boards/essays/{page}/{protocol}" for page in ("scenarios/questions/labels", "disputes")),
            *(f"/moderation/{page}" for page in ("", "disputes/", "voters/", f"voters/{voter}/")),
        ]
        assert {page: admin.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)
    assert site.sql("SELECT count(*) FROM moderation_action") == [(1,)]
