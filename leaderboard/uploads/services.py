"""Make a board of an uploaded file, and switch it between private and public."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from evaluation import suites
from evaluation.data import questions
from evaluation.data.questions.columns import ColumnError
from evaluation.data.questions.limits import MAX_COLUMNS
from evaluation.errors import SuiteError
from evaluation.formats.suite import Judge
from evaluation.running.judging import judged_scenarios
from evaluation.suites.own import SCENARIO, for_judge, suite_of
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.judges import site_judge
from leaderboard.runs.boards import lock_board
from leaderboard.runs.models import Board
from leaderboard.runs.secrecy import screen_imports
from leaderboard.uploads.models import Upload
from leaderboard.uploads.versions import Opened, open_version

# This also matches a suite that came with an imported record of `sextant evaluate --file`.
_MADE_FROM_A_FILE = Q(wholesuite__isnull=False, definition__scenarios__0__name=SCENARIO, is_sealed=False)


def own_versions() -> QuerySet[SuiteVersion]:
    return SuiteVersion.objects.filter(_MADE_FROM_A_FILE).exclude(status=SuiteVersion.Status.FOREIGN)


def receive(data: bytes, file_name: str) -> Upload:
    """A file whose columns are not clear is kept too, so that staff can say what they hold."""
    upload = Upload(file_name=file_name, data=data)
    try:
        _read(upload, [])
    except ColumnError as error:
        upload.problem, upload.names = str(error), _storable(error.names)
    upload.save()
    return upload


def read_again(upload: Upload, columns: list[tuple[str, str]]) -> None:
    _read(upload, columns)
    # Someone else may have discarded it in the meantime.
    changed = {name: getattr(upload, name) for name in ("names", "columns", "content", "problem")}
    Upload.objects.filter(pk=upload.pk).update(**changed)


def _read(upload: Upload, columns: list[tuple[str, str]]) -> None:
    reading = questions.read(bytes(upload.data), upload.file_name, columns)
    _judge_for(reading, upload.file_name)
    upload.content, upload.problem = reading.model_dump_json(), ""
    upload.names, upload.columns = _storable(reading.names), columns


def _storable(names: Sequence[str]) -> list[str]:
    """PostgreSQL's JSON refuses a NUL, or half of a character."""
    return ["".join(filter(str.isprintable, " ".join(name[:200].split()))) for name in names[:MAX_COLUMNS]]


def _judge_for(reading: questions.Reading, file_name: str) -> Judge | None:
    """The site's judge, if a question has a rubric."""
    with_rubrics = (place for place, asked in zip(reading.places, reading.questions, strict=True) if asked.rubric)
    if not (place := next(with_rubrics, None)):
        return None
    if not (judge := site_judge.adopted()):
        raise SuiteError(f"Cannot use {file_name}. It has a rubric in {place}, so it {site_judge.why_none()}")
    return judge


def require_free_name(name: str) -> None:
    if name in suites.names() or SuiteVersion.objects.filter(name=name).exclude(pk__in=own_versions()).exists():
        raise SuiteError(f"{name} is the name of a suite that was not uploaded. Choose another.")


def make_board(upload: Upload, name: str, *, is_private: bool, **details: Any) -> Opened:
    """`details` go to `suite_of`."""
    require_free_name(name)
    suite = suite_of(upload.reading.questions, name, **details)
    judge = _judge_for(upload.reading, upload.file_name)
    # The form has no switch for a judge, so a next version keeps the one that settles the board's replies.
    if (earlier := own_versions().filter(name=name).first()) and earlier.spec.scenarios[0].scorer:
        suite = for_judge(suite)
        judge = judge or (earlier.spec.judge if judged_scenarios(suite) else None)
    suite = suite.model_copy(update={"judge": judge})
    if upload.reading.files:
        questions.store_files(bytes(upload.data), upload.reading)
    opened = open_version(suite, is_private=is_private, numbers_itself=True, waits=False)
    Upload.objects.filter(pk=upload.pk).delete()
    return opened


def set_privacy(name: str, *, is_private: bool) -> None:
    """Switch every version of the board, and so its runs and submissions, and imported runs of its questions."""
    with transaction.atomic():
        # This lock waits for a version that is being made, so that the update sees it.
        list(SuiteVersion.objects.filter(name=name).select_for_update(no_key=True))
        SuiteVersion.objects.filter(name=name).update(is_private=is_private)
        for board in Board.objects.filter(suite__name=name):
            lock_board(board)
    screen_imports()
