"""Peak memory of building and of serving a snapshot, at two sizes. The runs are copies of a shipped one.

python -m tests.perf.snapshot_memory [RUNS ...]
"""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import django

from tests.support.site import FIXTURES, SEXTANT, Site

RECORD = f"{FIXTURES}/core/SmolLM2-135M-Instruct"


def copy_until(count):
    from django.db import connection, transaction

    from leaderboard.catalog.services import register_model
    from leaderboard.runs.models import Prediction, Run

    table = Prediction._meta.db_table
    columns = ", ".join(one.column for one in Prediction._meta.fields if one.name not in ("id", "run"))
    first = Run.objects.earliest("id").pk
    with transaction.atomic(), connection.cursor() as cursor:
        for number in range(Run.objects.count(), count):
            run = Run.objects.get(pk=first)
            model = run.header.model.model_copy(update={"name": f"synthetic/{number}"})
            header = run.header.model_copy(update={"model": model})
            run.pk, run.model, run.record = None, register_model(header), header.model_dump_json()
            run.sha256 = hashlib.sha256(run.record.encode()).hexdigest()
            run.save()
            copies = f"SELECT %s, {columns} FROM {table} WHERE run_id = %s ORDER BY id"
            cursor.execute(f"INSERT INTO {table} (run_id, {columns}) {copies}", [run.pk, first])


def peak_of(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def main(counts):
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder), "--no-worker", SEXTANT_FIXTURES=RECORD, SEXTANT_SNAPSHOT_HOURS="0") as site,
    ):
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="leaderboard.settings")
        django.setup()
        for count in counts:
            copy_until(count)
            builder = subprocess.Popen([SEXTANT, "snapshot", "create"], stdout=subprocess.DEVNULL)
            building = os.wait4(builder.pid, 0)[2].ru_maxrss * 1024
            newest, digest = site.http.get("/api/v1/snapshots/").json()["results"][0], hashlib.sha256()
            with site.http.stream("GET", newest["download_url"]) as response:
                for chunk in response.iter_bytes():
                    digest.update(chunk)
            assert (digest.hexdigest(), newest["run_count"]) == (newest["sha256"], count)
            serving = max(peak_of(one.pid) for one in site.descendants() if "intake" not in one.cmdline())
            sizes = {"archive": newest["size"], "building": building, "serving": serving}
            print(f"{count} runs:", ", ".join(f"{name} {size / 10**6:.1f} MB" for name, size in sizes.items()))


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [10, 200])
