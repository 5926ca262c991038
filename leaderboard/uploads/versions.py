"""Open the next version of a suite on this site, with every earlier run whose replies still answer it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from evaluation import suites
from evaluation.errors import DataError, EvaluationError, EvaluatorCrashError, ModelError, SuiteError, TransientError
from evaluation.running.planning import plan
from evaluation.suites.exclusions import keeping_exclusions
from leaderboard.benchmarks import media_files
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite, require_usable_dimensions
from leaderboard.queue.models import OPEN, Submission
from leaderboard.queue.remarking import marking_for
from leaderboard.queue.wakeups import wake_opening
from leaderboard.runs.boards import lock_board, open_boards
from leaderboard.runs.gate import ranked_runs
from leaderboard.runs.models import BULKY, Run
from leaderboard.runs.secrecy import screen_imports
from leaderboard.runs.storage import new_runs, record_of
from leaderboard.uploads.models import Opening

logger = logging.getLogger(__name__)
# Whoever is rescoring renews this with each run. If it passes, another process takes over.
_CLAIMED_FOR = timedelta(minutes=5)
_LOOK_AGAIN_AFTER = timedelta(minutes=1)
_NO_DATA = "This server lacks the data of its scenarios, which the operator can get with `sextant fetch`."


@dataclass
class Opened:
    version: SuiteVersion
    is_new: bool
    # Its runs are still to be rescored, in the background.
    is_waiting: bool = False
    carried: int = 0
    # By protocol and model, why a run of an earlier version could not come along.
    left: dict[tuple[str, str], str] = field(default_factory=dict)
    # The ids of the earlier runs that were carried or left.
    tried: set[int] = field(default_factory=set)

    @property
    def about_runs(self) -> str:
        sentences = []
        if self.carried:
            were = pluralize(self.carried, "was,were")
            sentences.append(f"{self.carried:,} run{pluralize(self.carried)} {were} rescored from the stored replies.")
        if count := len(self.left):
            sentences += [
                f"{count:,} run{pluralize(count)} stay{pluralize(count, 's,')} on an earlier version.",
                next(iter(self.left.values())),
                "Models from the Hub are asked again by the site. Others must be submitted or published again.",
            ]
        return " ".join(sentences)

    @property
    def news(self) -> str:
        if self.is_waiting and self.version.status == SuiteVersion.Status.ACTIVE:
            return f"{self.version} is open, and the earlier runs are being rescored for it."
        if self.is_waiting:
            return f"{self.version} opens as soon as the earlier runs have been rescored."
        return f"{self.version} is open. {self.about_runs}".strip()


def open_version(suite: suites.Suite, *, is_private: bool, numbers_itself: bool = False, waits: bool = True) -> Opened:
    """With `numbers_itself`, the suite takes the latest version's number, or the next if it differs from that.

    A web request passes `waits=False`. Any runs are then rescored in the background.
    """
    require_usable_dimensions(suite)
    # Storing a large set of files must not hold the lock below.
    media_files.keep(suite)
    with transaction.atomic():
        latest = _latest_locked(suite.name)
        if latest and numbers_itself:
            suite = keeping_exclusions(latest.spec, suite).model_copy(update={"version": latest.version})
            if suites.content_hash(suite) != latest.content_hash:
                suite = suite.model_copy(update={"version": latest.version + 1})
        _require_successor(suite, latest, is_private=is_private)
        version = register_suite(suite, suites.content_hash(suite), is_private=is_private)
        open_boards(version)
        opened = Opened(version, version != latest)
        if not waits and version.status == SuiteVersion.Status.DRAFT and _earlier_runs(version).exists():
            opened.is_waiting = True
            leave_to_background(opened)
    if is_private:
        screen_imports()
    if not opened.is_waiting and (waits or version.status != SuiteVersion.Status.ACTIVE):
        expects_more = _has_earlier_submissions(version)
        _fill_and_activate(opened)
        if expects_more:
            leave_to_background(opened)
    return opened


def _latest_locked(name: str) -> SuiteVersion | None:
    """Until the transaction ends, nobody else can add a version or make one active."""
    versions = SuiteVersion.objects.filter(name=name).select_for_update(no_key=True)
    return max(versions, key=lambda version: version.place_in_line, default=None)


def _require_successor(suite: suites.Suite, latest: SuiteVersion | None, *, is_private: bool) -> None:
    is_shipped = suite.name in suites.names() and not suite.revises
    if is_shipped or (latest and (latest.seed_sha256 or latest.status == latest.Status.FOREIGN)):
        raise SuiteError(f"{suite.name} is the name of a shipped suite, a round or an import. Choose another.")
    if latest and latest.place_in_line > (suite.revises or suite.version, suite.version):
        raise SuiteError(f"This site has {latest} already. Give the file a higher version.")
    # Versions share questions, so one that is public would give the others away.
    if latest and latest.is_private != is_private:
        state, option = ("private", "without") if latest.is_private else ("public", "with")
        raise SuiteError(
            f"The board {suite.name} is {state}, as all its versions must be. "
            f"Choose that (for `sextant add_suite`, {option} --public), or switch the board first."
        )


def leave_to_background(opened: Opened) -> None:
    state = {"due_at": timezone.now(), "tried": sorted(opened.tried), "news": opened.news}
    wake_opening(Opening.objects.update_or_create(suite=opened.version, defaults=state)[0].pk)


def due_openings() -> QuerySet[Opening]:
    return Opening.objects.filter(due_at__lte=timezone.now())


def continue_opening(opening_id: int) -> None:
    """Do what is due. A version whose runs cannot be marked for now waits, and the earlier one stays active."""
    row = Opening.objects.filter(pk=opening_id)
    if not due_openings().filter(pk=opening_id).update(due_at=timezone.now() + _CLAIMED_FOR):
        return

    def renew_claim() -> None:
        row.update(due_at=timezone.now() + _CLAIMED_FOR)

    opening = row.select_related("suite").get()
    version, news = opening.suite, opening.news
    opened, expects_more = Opened(version, True, tried=set(opening.tried)), _has_earlier_submissions(version)
    try:
        if version.status == SuiteVersion.Status.DRAFT:
            plan(version.spec)
            _fill_and_activate(opened, renew_claim)
            news = opened.news
        elif version.status == SuiteVersion.Status.ACTIVE and opening.tried:
            _carry_runs(opened, renew_claim)
        elif version.status == SuiteVersion.Status.ACTIVE:
            plan(version.spec)
            _carry_runs(opened, renew_claim)
            news = opened.news
    except EvaluationError as error:
        logger.warning("The runs could not be carried to %s. %s", version, error)
        cause = _NO_DATA if isinstance(error, DataError) else error
        row.update(due_at=timezone.now() + _CLAIMED_FOR, news=f"{version} waits for its runs, and tries again. {cause}")
        return
    # A model that is still being evaluated on an earlier version is carried once it has finished.
    is_done = not expects_more or version.status != SuiteVersion.Status.ACTIVE
    row.update(due_at=None if is_done else timezone.now() + _LOOK_AGAIN_AFTER, tried=sorted(opened.tried), news=news)


def _has_earlier_submissions(version: SuiteVersion) -> bool:
    return Submission.objects.filter(OPEN, suite__in=version.earlier_versions()).exists()


def _fill_and_activate(opened: Opened, on_each_run: Callable[[], None] = lambda: None) -> None:
    version = opened.version
    # The earlier version stays active until the runs have arrived, so that the board is never empty.
    _carry_runs(opened, on_each_run)
    with transaction.atomic():
        if _latest_locked(version.name) == version:
            activate(version)
        else:
            version.status = SuiteVersion.Status.FROZEN
            version.save(update_fields=["status"])
        for board in version.boards.order_by("pk"):
            lock_board(board)
    # A run may have joined the earlier version in the meantime.
    _carry_runs(opened, on_each_run)


def _earlier_runs(version: SuiteVersion) -> QuerySet[Run]:
    """The ranked runs of the models that the version lacks."""
    same_place = Run.objects.filter(board__protocol=OuterRef("board__protocol"), model=OuterRef("model"))
    there = same_place.filter(board__suite=version, unranked_reason="")
    # An older copy of a run that was hidden must not bring its scores back.
    hidden = same_place.filter(board__suite__name=version.name, finished_at=OuterRef("finished_at"), is_hidden=True)
    return ranked_runs().filter(~Exists(there), ~Exists(hidden), board__suite__in=version.earlier_versions())


def _carry_runs(opened: Opened, on_each_run: Callable[[], None]) -> None:
    version, carried = opened.version, set()
    earlier = _earlier_runs(version).select_related("board__suite", "model").defer(*BULKY).order_by("id")
    untried = [run for run in earlier if run.pk not in opened.tried]
    with marking_for(version) as mark, new_runs() as batch:
        for run in sorted(untried, key=lambda run: run.board.suite.place_in_line, reverse=True):
            if (place := (run.board.protocol, run.model_id)) in carried:
                continue
            on_each_run()
            try:
                version.spec.require_protocol(run.board.protocol)
                record = mark(record_of(Run.objects.get(pk=run.pk)))
            except EvaluationError as error:
                # A judge that fails would leave every run behind, for a fault that is none of theirs.
                if isinstance(error.__cause__, TransientError | ModelError | EvaluatorCrashError):
                    raise
                opened.left.setdefault(place, f"{run.model.name}: {error}")
                continue
            batch.add(record).notice = run.notice
            carried.add(place)
            opened.left.pop(place, None)
        opened.carried += len(batch.publish())
    opened.tried |= {run.pk for run in untried}
