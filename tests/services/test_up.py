"""`sextant up` with no servers and no configuration."""

import re
import signal

import psutil
import pytest

from tests.support.programs import wait_for
from tests.support.site import Site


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
        board, key = site.board(), secrets[1].read_text()
    with Site(tmp_path) as site:
        assert (site.board(), secrets[1].read_text()) == (board, key)
        assert password not in site.log()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_a_signal_stops_every_child_in_mid_run_and_the_next_start_finishes_it(tmp_path, fake_hub, tiny_llama, number):
    fake_hub.add("org/tiny", tiny_llama)
    with Site(tmp_path) as site:
        submission = site.submit("org/tiny")
        site.follow(submission, until=lambda status: status["progress"] > 0)
        children = site.descendants()
        assert len(children) >= 5
        assert site.stop(number) == 0
        wait_for(lambda: not alive(children), 3)
    with Site(tmp_path) as site:
        seen = site.follow(submission)
        progress = [status["progress"] for status in seen]
        assert (seen[-1]["status"], progress) == ("finished", sorted(progress))
        assert len(set(progress)) > 5
        assert site.board()["org/tiny"]["model_id"] == seen[-1]["model_id"]


def test_a_dead_child_is_replaced_and_none_outlives_a_killed_supervisor(tmp_path, fake_hub):
    with Site(tmp_path) as site:
        [intake] = [child for child in site.descendants() if child.cmdline()[-1:] == ["intake"]]
        intake.kill()
        rejected = site.follow(site.submit("org/missing"))[-1]
        assert (rejected["status"], "Check the spelling" in rejected["reason"]) == ("rejected", True)
        children = site.descendants()
        if psutil.LINUX:
            site.stop(signal.SIGKILL)
            wait_for(lambda: not alive(children), 20)
