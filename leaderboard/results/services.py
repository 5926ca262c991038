"""The one way in which a run gets into the database."""

import hashlib

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.template.defaultfilters import pluralize

from evaluation.formats import schema
from evaluation.formats.record import HEADER_FILE, RunRecord
from evaluation.formats.schema import RunHeader
from evaluation.scoring import SCORING_VERSION
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import active_suites, register_suite
from leaderboard.catalog.services import register_model
from leaderboard.results.models import Board, LoadedFixture, Protocol, Run
from leaderboard.results.summaries import SUMMARY_VERSION, summarise


def store_record(record: RunRecord) -> Run:
    """Store a record whole or not at all. Storing it again changes nothing."""
    header = record.header
    with transaction.atomic():
        board = open_board(register_suite(header.suite, header.suite_hash), header.protocol)
        lock_board(board)
        if stored := Run.objects.filter(sha256=_sha256(header)).first():
            return stored
        run = Run(board=board, model=register_model(header))
        # Or running a hidden model again would put its scores back on the site.
        if hidden := board.runs.filter(model=run.model, is_hidden=True, unranked_reason="").only("notice").first():
            run.is_hidden, run.notice = True, hidden.notice
        return write_run(run, record, board)


def lock_board(board: Board) -> None:
    """Until the transaction ends, so that two runs of one model cannot both come out ranked. It drops the cache too."""
    Board.objects.filter(pk=board.pk).update(generation=F("generation") + 1)
    board.refresh_from_db()


def write_run(run: Run, record: RunRecord, board: Board) -> Run:
    """Fill a new run, or refill one that was rescored. The board must be locked."""
    header = record.header
    run.record, run.sha256 = header.model_dump_json(), _sha256(header)
    run.unranked_reason, run.finished_at = _unranked_reason(header, board, run), header.finished_at
    summarise(run, record)
    return run


def record_of(run: Run) -> RunRecord:
    lines = run.predictions.values_list("record", flat=True)
    return RunRecord(run.header, [schema.Prediction.model_validate_json(line) for line in lines])


def refresh_summaries() -> None:
    """Bring what an earlier release derived from its runs up to date. The records stay as they are."""
    for run_id in list(Run.objects.filter(summary_version__lt=SUMMARY_VERSION).values_list("id", flat=True)):
        with transaction.atomic():
            lock_board(Board.objects.get(runs=run_id))
            run = Run.objects.get(pk=run_id)
            summarise(run, record_of(run))


def open_board(suite: SuiteVersion, protocol: str) -> Board:
    return Board.objects.get_or_create(suite=suite, protocol=protocol, defaults={"scoring_version": SCORING_VERSION})[0]


def open_active_boards() -> None:
    for suite in active_suites():
        for protocol in Protocol:
            open_board(suite, protocol)


def load_fixtures() -> int:
    """Store the shipped records that this site has not seen before, and count them."""
    loaded = set(LoadedFixture.objects.values_list("sha256", flat=True))
    count = 0
    for file in sorted(settings.SEXTANT_FIXTURES.rglob(HEADER_FILE)):
        if (sha256 := hashlib.sha256(file.read_bytes()).hexdigest()) not in loaded:
            store_record(RunRecord.load(file.parent))
            LoadedFixture.objects.get_or_create(sha256=sha256)
            count += 1
    return count


def _sha256(header: RunHeader) -> str:
    return hashlib.sha256(header.model_dump_json().encode()).hexdigest()


def _unranked_reason(header: RunHeader, board: Board, run: Run) -> str:
    if header.limit is not None:
        return f"It took at most {header.limit} instance{pluralize(header.limit)} of each scenario."
    if header.scores.overall is None:
        return "It lacks a score in one of the dimensions."
    if header.scoring_version != board.scoring_version:
        return f"It has scoring version {header.scoring_version}, and the board has {board.scoring_version}."
    if board.runs.filter(model_id=header.model_id, unranked_reason="").exclude(pk=run.pk).exists():
        return "An earlier run of the same model is ranked."
    return ""
