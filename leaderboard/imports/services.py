"""Import results, all or none, and export a stored run."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import pluralize

from evaluation.errors import RecordError
from evaluation.exchange.checking import as_foreign, regraded
from evaluation.exchange.discovery import KNOWN, ResultFile, blaming
from evaluation.exchange.eee_export import Export
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.catalog.models import LanguageModel
from leaderboard.catalog.services import catalog_fields
from leaderboard.runs.gate import PUBLIC, Part, Viewer, may_see
from leaderboard.runs.models import OWN_FORMAT, Run
from leaderboard.runs.storage import own_suite, record_of, store_record, stored_run

RESULTS = 2000
PREDICTIONS = 1_000_000


@dataclass
class Outcome:
    # Each run is paired with whether it is new to the site.
    runs: list[tuple[Run, bool]] = field(default_factory=list)
    # These are the JSON files that hold no results.
    skipped: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        new = sum(is_new for _, is_new in self.runs)
        old, skipped = len(self.runs) - new, len(self.skipped)
        text = f"Imported {new:,} run{pluralize(new)}."
        if old:
            text += f" {old:,} {pluralize(old, 'was,were')} already here."
        if skipped:
            text += f" Skipped {skipped:,} JSON file{pluralize(skipped)} with no results, such as {self.skipped[0]}."
        return text


def import_results(results: Iterable[ResultFile], source: str) -> Outcome:
    """Everything is read and checked first, so that the database is locked only while it is written to."""
    outcome, ready, prediction_count = Outcome(), list[tuple[str, str, bytes, bytes]](), 0
    for result in results:
        if not result.record:
            outcome.skipped.append(result.name)
            continue
        prediction_count += len(result.record.predictions)
        for count, limit, what in (len(ready) + 1, RESULTS, "results"), (prediction_count, PREDICTIONS, "predictions"):
            if count > limit:
                raise RecordError(f"{source} holds more than the limit of {limit:,} {what}. Import it in parts.")
        with blaming(result.name):
            record = _checked(result.record) if result.is_own else result.record
        ready.append((result.name, record.sha256, record.header_json, gzip.compress(record.lines)))
    if not ready:
        raise RecordError(f"{source} holds no results that can be imported. {KNOWN}")
    with transaction.atomic():
        for name, sha256, header_json, packed in ready:
            if not (run := (known := stored_run(sha256))):
                with blaming(name):
                    run = store_record(RunRecord.parse(header_json, gzip.decompress(packed)), imported_from=OWN_FORMAT)
            outcome.runs.append((run, not known))
    return outcome


def _checked(record: RunRecord) -> RunRecord:
    header = record.header
    if not header.origin and stored_run(record.sha256):
        return record
    if own_suite(header):
        _require_storable(header)
        return regraded(record)
    if not all(may_see(PUBLIC, Part.TEXT, suite) for suite in SuiteVersion.objects.filter(name=header.suite.name)):
        raise RecordError(
            f"Its {header.suite.name} is not quite the private or sealed suite of that name here, "
            "so importing it would make its outputs public."
        )
    return as_foreign(record)


def _require_storable(header: RunHeader) -> None:
    """SQLite takes values that PostgreSQL, or a model's page, would fail on."""
    text = header.model_dump_json(exclude={"suite"})
    if r"\u0000" in text:
        raise RecordError("Its header holds a NUL character.")
    json.loads(text, parse_int=_require_small_enough, parse_float=_require_small_enough)
    try:
        LanguageModel(**catalog_fields(header)).clean_fields(exclude=["id"])
        urlsplit(header.settings.endpoint or "")
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise RecordError(f"Its model's {name} cannot be stored. {messages[0]}") from error
    except ValueError as error:
        raise RecordError("Its endpoint is not a URL.") from error


def _require_small_enough(number: str) -> None:
    if abs(float(number)) >= 2**63:
        raise RecordError(f"Its header holds a number that is too large to store: {number[:30]}.")


def export_of(run: Run, viewer: Viewer, site_url: str = "", *, samples: bool = True) -> Export:
    """An open round has no samples, which would give its questions away."""
    notes = {"imported_from": run.imported_from, "unranked_reason": run.unranked_reason, "flag": run.notice}
    record = record_of(run) if samples and may_see(viewer, Part.TEXT, run) else RunRecord(run.header, ())
    return Export(record, notes, site_url, ran_here=not run.imported_from)
