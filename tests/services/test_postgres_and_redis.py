import os
import subprocess

import psycopg
import redis

from evaluation import suites
from tests.support.site import FIXTURES, SEXTANT, Site


def test_two_variables_move_the_site_and_a_second_worker_joins(tmp_path, postgres_url, redis_url, fake_hub, tiny_llama):
    fake_hub.add("org/tiny", tiny_llama)
    with Site(
        tmp_path,
        DATABASE_URL=postgres_url,
        CELERY_BROKER_URL=redis_url,
        OMP_NUM_THREADS="1",
        SEXTANT_FIXTURES=f"{FIXTURES}/core/flan-t5-small",
    ) as site:
        environment = os.environ | site.environment | {"SEXTANT_HOME": str(tmp_path / "other-machine")}
        with subprocess.Popen([SEXTANT, "worker", "--device", "cpu"], env=environment) as second:
            try:
                submissions = [site.submit("org/tiny", dtype=dtype) for dtype in ("float32", "bfloat16")]
                ends = [site.follow(submission)[-1] for submission in submissions]
            finally:
                second.terminate()
        assert [end["status"] for end in ends] == ["finished"] * 2, site.log()
        assert list(site.board()["org/tiny"]["dimensions"]) == list(suites.get("quick").dimensions)
        pages = ["/", f"/models/{ends[0]['model_id']}/", f"/runs/{ends[0]['run_id']}/predictions/?show=flipped"]
        assert [site.http.get(page).status_code for page in [*pages, "/submissions/"]] == [200] * 4

    assert second.returncode == 0
    assert not {"sextant.sqlite3", "broker"} & {path.name for path in site.home.iterdir()}
    assert redis.from_url(redis_url).info("commandstats")["cmdstat_lpush"]["calls"] >= 4
    with psycopg.connect(postgres_url) as database:
        assert database.execute("SELECT count(DISTINCT worker) FROM submissions_workrow").fetchone() == (2,)
