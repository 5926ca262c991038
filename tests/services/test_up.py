"""`sextant up` with no servers and no configuration."""

import re
import signal
import threading

import psutil

from tests.support.fake_api import chat_reply
from tests.support.judges import serving
from tests.support.programs import wait_for
from tests.support.site import Site
from tests.support.trial import signal_all


def alive(processes):
    _, running = psutil.wait_procs(processes, timeout=0)
    return [process for process in running if process.status() != psutil.STATUS_ZOMBIE]


def test_the_first_start_sets_up_a_safe_site_and_the_second_keeps_it(tmp_path):
    with Site(tmp_path) as site:
        assert site.url.startswith("http://127.0.0.1:")
        password = re.search(r"with the password (\S+)", site.log())[1]
        secrets = [site.home / "admin-password", site.home / "secret-key"]
        assert [file.stat().st_mode & 0o777 for file in secrets] == [0o600] * 2
        assert secrets[0].read_text().strip() == password
        assert "There is no such page" in site.http.get("/no-debug-page/").text
        assert site.http.get("/", headers={"Host": "elsewhere.test"}).status_code == 400
        assert site.http.get("/static/plotly/plotly.min.js").headers["Content-Encoding"] == "gzip"
        board, key, children = site.board(), secrets[1].read_text(), site.descendants()
        assert site.stop(signal.SIGTERM) == 0
        wait_for(lambda: not alive(children), 5)
    with Site(tmp_path, "--no-worker") as site:
        assert (site.board(), secrets[1].read_text()) == (board, key)
        assert password not in site.log()


def test_a_run_that_is_cut_by_ctrl_c_and_then_by_kill_9_is_finished(tmp_path, fake_hub, tiny_llama, trial):
    fake_hub.add("org/tiny", tiny_llama)
    with Site(tmp_path, **trial.environment).with_head_start() as site:
        submission = trial.submit(site, "org/tiny")
        first = trial.pause_in_mid_run(site, submission, site.descendants)
        children = site.descendants()
        assert (len(children) >= 5, site.stop(signal.SIGINT)) == (True, 0)
        wait_for(lambda: not alive(children), 5)
    with Site(tmp_path, **trial.environment) as site:
        second = trial.pause_in_mid_run(site, submission, site.descendants)
        assert {row for row in first if row[1] == "done"} < set(second)
        children = site.descendants()
        signal_all([psutil.Process(site.process.pid), *children], signal.SIGSTOP, signal.SIGKILL)
        wait_for(lambda: not alive(children), 5)
    with Site(tmp_path, **trial.environment) as site:
        trial.check_recovery(site, submission, second)


def test_a_slow_endpoint_holds_up_no_other(tmp_path, trial):
    over = threading.Event()
    with (
        serving(lambda prompt: "A") as slow,
        serving(lambda prompt: "A") as quick,
        Site(tmp_path, SEXTANT_ENDPOINT_HOSTS="127.0.0.1", **trial.environment).with_head_start() as site,
    ):
        # Only the suite asks for a confidence, so the requests that try an endpoint are answered at once.
        slow.respond = lambda body: ("How likely" in str(body["messages"]) and over.wait(300), chat_reply("A"))[1]
        waiting = trial.submit(site, "slow", base_url=slow.url)
        site.follow(waiting, until=lambda status: status["stage"].startswith("Evaluating"))
        assert site.follow(trial.submit(site, "quick", base_url=quick.url))[-1]["status"] == "finished"
        assert site.status(waiting)["status"] == "running"
        over.set()


def test_a_dead_child_is_replaced_and_none_outlives_a_killed_supervisor(tmp_path, fake_hub):
    with Site(tmp_path, "--no-worker", SEXTANT_LEASE_SECONDS="3").with_head_start() as site:
        [intake] = [child for child in site.descendants() if child.cmdline()[-1:] == ["intake"]]
        intake.kill()
        rejected = site.follow(site.submit("org/missing"))[-1]
        assert (rejected["status"], "Check the spelling" in rejected["reason"]) == ("rejected", True)
        children = site.descendants()
        if psutil.LINUX:
            site.stop(signal.SIGKILL)
            wait_for(lambda: not alive(children), 20)
