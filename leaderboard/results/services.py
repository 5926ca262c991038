"""The one way in which a run gets into the database."""

import hashlib

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F

from evaluation.formats.record import HEADER_FILE, RunRecord
from evaluation.formats.schema import RunHeader
from evaluation.scoring import SCORING_VERSION
from evaluation.scoring.run import score_run
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import active_suites, register_instances, register_suite
from leaderboard.catalog.services import register_model
from leaderboard.results.models import Board, LoadedFixture, Prediction, Protocol, Run


def store_record(record: RunRecord) -> Run:
    """Store a record whole or not at all. Storing it again changes nothing."""
    header = record.header
    text = header.model_dump_json()
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    scored = score_run(header.suite, record.predictions)
    with transaction.atomic():
        board = open_board(register_suite(header.suite, header.suite_hash), header.protocol)
        # This also locks the board, so that two runs of one model cannot both come out ranked.
        Board.objects.filter(pk=board.pk).update(generation=F("generation") + 1)
        if stored := Run.objects.filter(sha256=sha256).first():
            return stored
        run = Run.objects.create(
            board=board,
            model=register_model(header),
            record=text,
            sha256=sha256,
            headline=header.scores.model_dump(mode="json", exclude={"scenarios"})
            | header.model_dump(mode="json", include={"efficiency"}),
            resamples=np.array(list(scored.resamples.values()), dtype="<f4").tobytes(),
            clusters=sum(scenario.clusters for scenario in header.scores.scenarios.values()),
            unranked_reason=_unranked_reason(header, board),
            finished_at=header.finished_at,
        )
        instance_ids = register_instances(board.suite, record.predictions)
        Prediction.objects.bulk_create(
            (
                Prediction(
                    run=run,
                    instance_id=instance_ids[one.scenario, one.instance_id],
                    perturbation=one.perturbation or "",
                    accuracy=one.scores["accuracy"],
                    record=one.model_dump_json(),
                )
                for one in record.predictions
            ),
            batch_size=1000,
        )
    return run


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


def _unranked_reason(header: RunHeader, board: Board) -> str:
    if header.limit is not None:
        return f"It took at most {header.limit} instances of each scenario."
    if header.scores.overall is None:
        return "It lacks a score in one of the dimensions."
    if header.scoring_version != board.scoring_version:
        return f"It has scoring version {header.scoring_version}, and the board has {board.scoring_version}."
    if board.runs.filter(model_id=header.model_id, unranked_reason="").exists():
        return "An earlier run of the same model is ranked."
    return ""
