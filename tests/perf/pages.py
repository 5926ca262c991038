"""Time the site on a large board: `python -m tests.perf.pages`. It starts a PostgreSQL server of its own.

Requests go straight to the WSGI application, so no network time flatters the ratio to an empty view.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path
from wsgiref.util import setup_testing_defaults

import django
from django.core.wsgi import get_wsgi_application

from tests.support.servers import Postgres

ROUNDS, REQUESTS_A_ROUND, REPEATS = 7, 1000, 9


def ask(application, url):
    path, _, query = url.partition("?")
    environment = {"PATH_INFO": path, "QUERY_STRING": query, "HTTP_ACCEPT_ENCODING": "gzip"}
    setup_testing_defaults(environment)
    statuses, started = [], time.perf_counter()
    response = application(environment, lambda status, _: statuses.append(status))
    b"".join(response)
    response.close()
    assert statuses == ["200 OK"], (url, statuses)
    return time.perf_counter() - started


def measure(board):
    from django.core.cache import caches
    from django.http import HttpResponse
    from django.urls import path

    from leaderboard import urls
    from leaderboard.runs.boards import lock_board
    from leaderboard.web.admission import unlimited

    application = get_wsgi_application()
    urls.urlpatterns.insert(0, path("empty/", unlimited(lambda request: HttpResponse())))
    front = "/boards/core/"
    print(f"The first page of a new process: {ask(application, front):.2f} s")
    lock_board(board)
    print(f"The first page after a run joins: {ask(application, front):.2f} s")

    rates = {"/empty/": [], front: []}
    for _ in range(ROUNDS):
        for url, measured in rates.items():
            measured.append(REQUESTS_A_ROUND / sum(ask(application, url) for _ in range(REQUESTS_A_ROUND)))
    empty, cached = map(statistics.median, rates.values())
    print(
        f"Requests a second: {empty:,.0f} for an empty view, {cached:,.0f} for the cached board: {cached / empty:.2f}\n"
    )

    runs = list(board.runs.order_by("id")[1000:1003]) or list(board.runs.all()[:3])
    instance = runs[0].predictions.filter(instance__scenario__name="mmlu").first().instance
    explorer = f"/runs/{runs[0].pk}/predictions/"
    pages = {
        "Board": front,
        "Sorted, page 40": f"{front}?sort=-safety&page=40",
        "Filtered": f"{front}?licence=mit&max_size=7B&q=model",
        "Re-weighted": f"{front}?preset=support",
        "Re-weighted, with new weights each time": f"{front}?w_accuracy=30&w_bias=10&w_safety=REPEAT",
        "With mean win rate": f"{front}?sort=-win_rate",
        "Explorer": f"{explorer}?scenario=mmlu",
        "Explorer, flipped": f"{explorer}?show=flipped",
        "Dimension": f"{front}dimensions/robustness/",
        "Scenario": f"{front}scenarios/mmlu/",
        "Instance": f"{front}scenarios/mmlu/instances/{instance.key}/",
        "Model": runs[0].get_absolute_url(),
        "Compare three": board.url("compare", model=[run.model_id for run in runs]),
        "Whole board as CSV": f"{front}?format=csv",
    }
    print("| Page, uncached | First, ms | Median, ms | Median CPU, ms | Times an empty view |\n" + "| --- " * 5 + "|")
    for name, url in pages.items():
        elapsed, computed = [], []
        for number in range(REPEATS):
            caches["pages"].clear()
            started = time.process_time()
            elapsed.append(ask(application, url.replace("REPEAT", str(number + 1))))
            computed.append(time.process_time() - started)
        seconds = elapsed[0], statistics.median(elapsed), statistics.median(computed)
        print(f"| {name}", *(f"{1000 * part:.0f}" for part in seconds), f"{seconds[1] * empty:,.0f} |", sep=" | ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--predictions", type=int, default=1000, help="of each model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Postgres("fsync=off", "max_wal_size=4GB") as database:
        os.environ |= {"SEXTANT_HOME": home, "DATABASE_URL": database.url, "SEXTANT_PAGE_RATE": "1000000/minute"}
        Path(home, "static").mkdir()
        os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard.settings"
        django.setup()
        from leaderboard.cli.preparation import prepare_database
        from tests.perf.large_board import fill

        prepare_database()
        measure(fill(options.models, options.predictions))


if __name__ == "__main__":
    main()
