"""What holds only with the real server and its several processes."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support.programs import wait_for
from tests.support.site import FIXTURES, Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = {"SEXTANT_PROXY_COUNT": "1", "SEXTANT_API_RATE": "20/hour", "SEXTANT_EXPORTS_AT_ONCE": "1"}
    settings |= {"SEXTANT_FIXTURES": f"{FIXTURES}/core/gpt2", "SEXTANT_SNAPSHOT_HOURS": "0"}
    with Site(tmp_path_factory.mktemp("web"), "--no-worker", **settings).with_head_start() as site:
        yield site
    assert "Traceback" not in site.log()


def ask(site, method, path, headers=(), **options):
    """Each request has a connection of its own, so they are spread over the processes."""
    with httpx2.Client(base_url=site.url, trust_env=False, timeout=60) as client:
        return client.request(method, path, headers=list(headers), **options)


def connect(site, request):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(60)
    connection.connect(("127.0.0.1", urlsplit(site.url).port))
    connection.sendall(f"{request}\r\nHost: localhost\r\n\r\n".encode())
    return connection


def test_several_processes_count_one_rate(site):
    assert sum("web" in child.cmdline() for child in site.descendants()) >= 3
    with ThreadPoolExecutor(6) as threads:
        headers = [("X-Forwarded-For", "192.0.2.1")]
        statuses = list(threads.map(lambda _: ask(site, "GET", "/api/v1/boards/", headers).status_code, range(30)))
    assert sorted(statuses) == [200] * 20 + [429] * 10


def test_failed_sign_ins_are_counted_by_the_proxys_header_however_another_is_spelled(site):
    site.http.get("/accounts/login/")
    token, refused = site.http.cookies["csrftoken"], 0
    for number in range(14):
        headers = [("X-Forwarded-For", "192.0.2.2"), ("X_Forwarded_For", f"198.51.100.{number}")]
        form = {"login": f"nobody-{number}", "password": "wrong", "csrfmiddlewaretoken": token}
        page = ask(site, "POST", "/accounts/login/", [*headers, ("Cookie", f"csrftoken={token}")], data=form)
        refused += bool(re.search("too many", page.text, re.IGNORECASE))
    assert refused == 4


def test_a_large_body_is_refused_however_it_is_sent(site):
    with connect(site, "POST /accounts/login/ HTTP/1.1\r\nContent-Length: 200000000") as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert ask(site, "POST", "/accounts/login/", files={"extra": bytes(30 * 10**6)}).status_code == 413
    assert ask(site, "POST", "/accounts/login/", content=iter([bytes(2**20)] * 3)).status_code == 413


def test_a_reader_who_vanishes_frees_the_only_place_for_exports(site):
    [run] = site.http.get("/api/v1/runs/").json()["results"]
    export = f"/runs/{run['id']}/predictions/?format=json"
    with connect(site, f"GET {export} HTTP/1.1") as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert ask(site, "GET", "/healthz").is_success
    whole = wait_for(lambda: (answer := ask(site, "GET", export)).is_success and answer)
    assert ("Content-Length" in whole.headers, whole.json()["count"]) == (False, len(whole.json()["results"]))


def test_only_the_owner_can_read_the_state(site):
    assert not [path for path in (site.home, *site.home.glob("*sqlite3*")) if path.stat().st_mode & 0o077]
