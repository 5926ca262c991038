"""Write snapshots without a site, and forge them as a careful forger would."""

import gzip
import hashlib
import io
import json
import zipfile

import numpy as np

from evaluation.running.aggregation import Tally
from evaluation.snapshots.archive_checks import verify
from evaluation.snapshots.layout import Credit
from evaluation.snapshots.reading import SnapshotArchive
from evaluation.snapshots.table import spread_of
from evaluation.snapshots.writing import Entry, order_key, write_archive


def entry_of(record):
    suite, tally = record.header.suite, Tally(record.predictions)
    averages = [tally.average(dimension) for dimension in suite.dimensions.values()]
    spread = spread_of(suite, np.array([average.draws for average in averages]), [average.step for average in averages])
    return Entry(record.header_json, record.lines.splitlines(keepends=True), spread)


def archive_of(*records):
    suite, file = records[0].header.suite, io.BytesIO()
    credits = {entry.name: Credit(title=entry.name, licence="MIT", credit="A test") for entry in suite.scenarios}
    write_archive(
        file, suite, credits, map(entry_of, sorted(records, key=lambda record: order_key(record.header_json)))
    )
    return file.getvalue()


def verified(content, **options):
    with SnapshotArchive(io.BytesIO(content)) as archive:
        return verify(archive, **options)


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def edit_json(files, name, edit):
    edit(fields := json.loads(files[name]))
    files[name] = json.dumps(fields).encode()


def resealed(files):
    """With every checksum rewritten: the records', the data package's and the list's."""

    def sha256(content):
        return hashlib.sha256(content).hexdigest()

    def restate(package):
        for resource in package["resources"]:
            resource.update(hash=f"sha256:{sha256(files[resource['path']])}", bytes=len(files[resource["path"]]))

    for name in [name for name in files if name.endswith("run.json")]:
        checksum = sha256(gzip.decompress(files[name.replace("run.json", "predictions.jsonl.gz")]))
        edit_json(files, name, lambda header, checksum=checksum: header.update(predictions_sha256=checksum))
    edit_json(files, "datapackage.json", restate)
    listed = (f"{sha256(content)}  {name}\n" for name, content in files.items() if name != "SHA256SUMS")
    return zipped(files | {"SHA256SUMS": "".join(listed).encode()})
