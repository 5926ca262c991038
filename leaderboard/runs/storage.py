"""The one way in which a run gets into the database."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from django.db import DataError, transaction
from django.template.defaultfilters import pluralize

from evaluation import suites
from evaluation.errors import RecordError, SuiteError, first_line
from evaluation.exchange.foreign import SUITE_PREFIX
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from evaluation.formats.withholding import whole_sha256
from evaluation.hashing import digest
from evaluation.running import SCORING_VERSION
from evaluation.running.stored_marks import is_older
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import register_suite
from leaderboard.catalog.services import register_model
from leaderboard.runs.boards import lock_board, open_board
from leaderboard.runs.models import BULKY, OWN_FORMAT, Board, Run
from leaderboard.runs.prediction_rows import PredictionRows
from leaderboard.runs.staging import discard_abandoned, staging
from leaderboard.runs.summaries import Summary, categories_in


@dataclass(frozen=True)
class PreparedRecord:
    """All that is stored of a record. Working it out is slow and needs no database, so another process can do it."""

    header: RunHeader
    hashes: tuple[str, str]
    summary: Summary
    predictions: PredictionRows

    @classmethod
    def of(cls, record: RunRecord, categories: Mapping[str, str]) -> Self:
        return cls(record.header, _hashes(record), Summary.of(record, categories), PredictionRows.of(record))


def _hashes(record: RunRecord) -> tuple[str, str]:
    """The record's identity, and then that of the whole record if replies were withheld from this one."""
    return record.sha256, whole_sha256(record)


def store_record(record: RunRecord | PreparedRecord, *, imported_from: str = "") -> Run:
    """Store a record whole or not at all. Storing it again changes nothing.

    A run that was imported is never ranked. If this site then makes or ships the very same record, it is the site's.
    """
    with new_runs() as batch:
        batch.add(record, imported_from=imported_from)
        return batch.publish()[0]


@contextmanager
def new_runs() -> Iterator["Batch"]:
    """Runs that join the site together, or else not at all. Enter it outside a transaction."""
    discard_abandoned()
    try:
        with staging() as writer:
            yield Batch(writer)
    except DataError as error:
        # Unlike SQLite, PostgreSQL refuses a NUL, and a text or a number that is too large for its column.
        raise RecordError(f"The record has a value that the database refuses ({first_line(error)}).") from error


@dataclass(frozen=True)
class _Arrival:
    header: RunHeader
    hashes: tuple[str, str]
    imported_from: str
    # It is staged, unless the site had the record before.
    run: Run


class Batch:
    """`add` does the slow work, in short transactions and unseen. `publish` then shows it all, in one that is short."""

    def __init__(self, writer: str) -> None:
        self._writer, self._arrivals = writer, list[_Arrival]()

    def add(self, record: RunRecord | PreparedRecord, *, imported_from: str = "") -> Run:
        header, hashes = record.header, record.hashes if isinstance(record, PreparedRecord) else _hashes(record)
        imported_from = header.origin.tool if header.origin else imported_from
        run = stored_run(*hashes) or self._stage(record, imported_from)
        self._arrivals.append(_Arrival(header, hashes, imported_from, _without_bulk(run)))
        return self._arrivals[-1].run

    @transaction.atomic
    def publish(self) -> list[Run]:
        """A run for each record that was added. A record that another writer has stored meanwhile gets that run."""
        boards = {arrival.run.board_id: arrival.run.board for arrival in self._arrivals}
        # Boards are locked in one order, so that two batches cannot wait for each other.
        for board_id in sorted(boards):
            lock_board(boards[board_id])
        hashes = [sha256 for arrival in self._arrivals for sha256 in arrival.hashes]
        stored = {run.sha256: run for run in Run.objects.filter(sha256__in=hashes).defer(*BULKY)}
        hidden = Run.objects.filter(board__in=boards, is_hidden=True, unranked_reason="")
        notices = {(board, model): notice for board, model, notice in hidden.values_list("board", "model", "notice")}
        runs = []
        for arrival in self._arrivals:
            run = next((stored[sha256] for sha256 in arrival.hashes if sha256 in stored), arrival.run)
            if run.staged_by or (run.imported_from and not arrival.imported_from):
                run.board = boards[run.board_id]
                _admit(run, arrival, notices.get((run.board_id, run.model_id)))
            runs.append(stored.setdefault(run.sha256, run))
        return runs

    def _stage(self, record: RunRecord | PreparedRecord, imported_from: str) -> Run:
        header = record.header
        if isinstance(record, RunRecord):
            record = PreparedRecord.of(record, categories_in(_suite_of(header, imported_from)))
        model_id = digest(imported_from, header.model_id)[:12] if header.origin else None
        with transaction.atomic():
            # The suite is looked up again, since one that has no run may have been discarded by now.
            board = open_board(_suite_of(header, imported_from), header.protocol)
            run = Run(board=board, model=register_model(header, model_id=model_id))
            run.staged_by, run.sha256, run.unranked_reason = self._writer, secrets.token_hex(32), "It is being stored."
            record.summary.save(run)
        record.predictions.add_to(run)
        return run


def _without_bulk(run: Run) -> Run:
    """A batch may hold thousands. Django reads a field again when it is missing."""
    for name in BULKY:
        vars(run).pop(name, None)
    return run


def _admit(run: Run, arrival: _Arrival, hiding_notice: str | None) -> None:
    header = arrival.header
    if not arrival.imported_from:
        _settle_board(run.board, header)
        # What an import or a publisher said of a model holds only until this site runs it.
        if not Run.objects.filter(model=run.model_id, imported_from="", headline__published_by__isnull=True).exists():
            run.model = register_model(header, replace=True)
    if run.staged_by:
        run.staged_by, run.sha256 = "", arrival.hashes[0]
    # A new run of a hidden model is hidden too. Otherwise running it again would bring its scores back.
    if hiding_notice is not None:
        run.is_hidden, run.notice = True, hiding_notice
    run.imported_from = arrival.imported_from
    run.unranked_reason = why_unranked(header, run.board, run)
    run.save(update_fields=["staged_by", "sha256", "is_hidden", "notice", "imported_from", "unranked_reason"])


def _settle_board(board: Board, header: RunHeader) -> None:
    """A board's first run sets its scoring version. A suite that comes with an older one takes no new runs."""
    if header.scoring_version == board.scoring_version or board.runs.filter(imported_from="").exists():
        return
    if is_older(header.scoring_version) or header.scoring_version == SCORING_VERSION:
        board.scoring_version = header.scoring_version
        board.save(update_fields=["scoring_version"])
    if is_older(header.scoring_version):
        draft = SuiteVersion.objects.filter(pk=board.suite_id, status=SuiteVersion.Status.DRAFT)
        draft.update(status=SuiteVersion.Status.FROZEN)


def stored_run(*hashes: str) -> Run | None:
    return Run.objects.filter(sha256__in=hashes).first()


def own_suite(header: RunHeader) -> SuiteVersion | None:
    """This site's suite, if the record was run on exactly that."""
    named = SuiteVersion.objects.filter(name=header.suite.name, version=header.suite.version)
    suite = named.filter(content_hash=header.suite_hash).exclude(status=SuiteVersion.Status.FOREIGN).first()
    return suite if suite and not header.origin and suites.can_run(header.suite, suite.content_hash) else None


def _suite_of(header: RunHeader, imported_from: str) -> SuiteVersion:
    """An import adds no suite under a name that the site might want for one of its own."""
    if not imported_from:
        return register_suite(header.suite, header.suite_hash)
    if header.origin and imported_from != OWN_FORMAT and header.suite.name.startswith(SUITE_PREFIX):
        return register_suite(header.suite, header.suite_hash, status=SuiteVersion.Status.FOREIGN)
    if imported_from == OWN_FORMAT and (suite := own_suite(header)):
        return suite
    raise SuiteError(f"This site has no such {header.suite.name} v{header.suite.version}, and an import cannot add it.")


def record_of(run: Run) -> RunRecord:
    lines = run.predictions.values_list("record", flat=True)
    return RunRecord.parse(run.record.encode(), "".join(f"{line}\n" for line in lines).encode())


def why_unranked(header: RunHeader, board: Board, run: Run) -> str:
    if run.imported_from:
        source = "a Sextant record" if run.imported_from == OWN_FORMAT else run.imported_from
        unchecked = f" Its marks are of scoring version {header.scoring_version}, and were not checked."
        return f"It was imported from {source}: this site did not run it." + unchecked * is_older(
            header.scoring_version
        )
    if header.limit is not None:
        return f"It took at most {header.limit} instance{pluralize(header.limit)} of each scenario."
    if header.scores.overall is None:
        return "It lacks a score in one of the dimensions."
    if header.scoring_version != board.scoring_version:
        return f"It has scoring version {header.scoring_version}, and the board has {board.scoring_version}."
    if board.runs.filter(model_id=header.model_id, unranked_reason="").exclude(pk=run.pk).exists():
        return "An earlier run of the same model is ranked."
    return ""
