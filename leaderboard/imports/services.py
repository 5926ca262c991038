"""Import results, all or none."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import pluralize

from evaluation.analysis.comparison import score_text
from evaluation.errors import RecordError
from evaluation.exchange.checking import as_foreign, regraded
from evaluation.exchange.discovery import KNOWN, ResultFile, blaming
from evaluation.exchange.foreign import ForeignRecord
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.catalog.models import LanguageModel
from leaderboard.catalog.services import catalog_fields
from leaderboard.imports.publishing import Publisher
from leaderboard.runs.models import BULKY, OWN_FORMAT, ImportedPrompts, Run
from leaderboard.runs.secrecy import Secrets, packed_prompts, screen_imports
from leaderboard.runs.short_writes import write_in_parts
from leaderboard.runs.storage import new_runs, own_suite, stored_run

RESULTS = 2000
PREDICTIONS = 1_000_000


@dataclass
class Outcome:
    # Each run is paired with whether it is new to the site.
    runs: list[tuple[Run, bool]] = field(default_factory=list)
    # These are the files that hold no results.
    skipped: list[str] = field(default_factory=list)
    # For each run, why its board gives it another score than its record has, or nothing.
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        new = sum(is_new for _, is_new in self.runs)
        old, skipped = len(self.runs) - new, len(self.skipped)
        text = f"Imported {new:,} run{pluralize(new)}."
        if old:
            text += f" {old:,} {pluralize(old, 'was,were')} already here."
        if private := sum(run.is_private for run, _ in self.runs):
            text += f" Only staff can see {private:,} of the runs, since they may answer a private board's questions."
        if skipped:
            kind = "JSON file" if all(name.endswith(".json") for name in self.skipped) else "file"
            text += f" Skipped {skipped:,} {kind}{pluralize(skipped)} with no results, such as {self.skipped[0]}."
        return text


@dataclass(frozen=True)
class _Checked:
    """A result that is ready to be stored. It is packed, since an import may hold a million predictions."""

    name: str
    header_json: bytes
    packed_lines: bytes
    packed_prompts: list[bytes]


def import_results(results: Iterable[ResultFile], source: str, publisher: Publisher | None = None) -> Outcome:
    """Everything is read and checked first. It is then written in short transactions, and shown all at once.

    With a `publisher`, the runs join their boards' rankings.
    """
    outcome, ready, prediction_count, secrets = Outcome(), list[_Checked](), 0, Secrets()
    for result in results:
        if not result.record:
            outcome.skipped.append(result.name)
            continue
        prediction_count += len(result.record.predictions)
        for count, limit, what in (len(ready) + 1, RESULTS, "results"), (prediction_count, PREDICTIONS, "predictions"):
            if count > limit:
                raise RecordError(f"{source} holds more than the limit of {limit:,} {what}. Import it in parts.")
        with blaming(result.name):
            if publisher:
                _require_storable(result.record.header)
                record = publisher.prepared(result.record)
            else:
                record = _checked(result.record, secrets) if result.is_own else result.record
            prompts = record.prompts if isinstance(record, ForeignRecord) else ()
            _refuse_round(secrets.round_in(prompts))
        outcome.notes.append(_on_new_score(result.record.header, record.header))
        ready.append(_Checked(result.name, record.header_json, gzip.compress(record.lines, 1), packed_prompts(prompts)))
    if not ready and publisher:
        raise RecordError(f"{source} holds no run record. `sextant evaluate --out DIR` saves one.")
    if not ready:
        raise RecordError(f"{source} holds no results that can be imported. {KNOWN}")
    outcome.runs = _store(ready, publisher)
    return outcome


def _on_new_score(sent: RunHeader, stored: RunHeader) -> str:
    before, after = (header.scores.overall and score_text(header.scores.overall.value) for header in (sent, stored))
    if not (before and after) or before == after:
        return ""
    cause = "The board marks its replies differently."
    if sent.suite.judge and not stored.suite.judge:
        cause = "The run had a judge, and the board has none. `sextant add_suite --judged` gives it one."
    return f"It scores {after} here, and {before} in its record. {cause}"


def _store(results: Iterable[_Checked], publisher: Publisher | None) -> list[tuple[Run, bool]]:
    with new_runs() as batch:
        added = []
        for result in results:
            record = RunRecord.parse(result.header_json, gzip.decompress(result.packed_lines))
            with blaming(result.name):
                added.append(run := batch.add(record, imported_from="" if publisher else OWN_FORMAT))
            # A run that release 1.0 imported gets its prompts when it is imported again.
            if not ImportedPrompts.objects.filter(run=run).exists():
                prompts = [ImportedPrompts(run=run, content=content) for content in result.packed_prompts]
                write_in_parts(prompts, ImportedPrompts.objects.bulk_create, lambda row: len(row.content))
        staged = {run.pk for run in added if run.staged_by}
        screen_imports(run.pk for run in added)
        with transaction.atomic():
            published = [run.pk for run in batch.publish()]
            if publisher:
                publisher.name_series(added)
    runs = Run.objects.select_related("model", "board__suite").defer(*BULKY).in_bulk(published)
    return [(runs[run_id], run_id == run.pk and run_id in staged) for run_id, run in zip(published, added, strict=True)]


def _checked(record: RunRecord, secrets: Secrets) -> RunRecord:
    header = record.header
    if not header.origin and stored_run(record.sha256):
        return record
    if own_suite(header):
        _require_storable(header)
        return regraded(record)
    for version in secrets.versions:
        if version.name == header.suite.name:
            raise RecordError(
                f"Its {header.suite.name} is not quite the private or sealed suite of that name here, "
                "so importing it would make its outputs public."
            )
        if version.is_sealed and version.spec.seed == header.suite.seed:
            _refuse_round(version)
    return as_foreign(record)


def _refuse_round(version: SuiteVersion | None) -> None:
    if version:
        raise RecordError(f"It answers questions of {version.name}, an open round. Import it once that has closed.")


def _require_storable(header: RunHeader) -> None:
    """SQLite takes values that PostgreSQL, or a model's page, would fail on."""
    text = header.model_dump_json(exclude={"suite"})
    if r"\u0000" in text.replace("\\\\", ""):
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
