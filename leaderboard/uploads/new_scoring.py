"""After an upgrade that changes marks, give each of the site's own open boards a next version that has the new ones.

The earlier version keeps its scores and snapshots as they were released. Shipped suites get theirs with the release.
"""

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q

from evaluation import suites
from evaluation.running import SCORING_VERSION
from evaluation.suites import own
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, active_suites, register_suite
from leaderboard.benchmarks.shipped import is_taken_by_own_board
from leaderboard.queue.models import OPEN, Submission
from leaderboard.runs.boards import open_boards
from leaderboard.runs.models import Run
from leaderboard.uploads.models import Opening
from leaderboard.uploads.services import own_versions
from leaderboard.uploads.versions import Opened, leave_to_background


@transaction.atomic
def open_versions_for_new_scoring() -> None:
    """Each takes submissions at once. The earlier runs are rescored onto it in the background."""
    marked_before = Run.objects.filter(board__scoring_version__lt=SCORING_VERSION, imported_from="")
    # A version that staff have begun to open gets the new marks anyway.
    opening = Opening.objects.filter(suite__status=SuiteVersion.Status.DRAFT).values("suite__name")
    # A board of release 1.0 that has no run yet would still rename real people, and cut off a chat model.
    unused = own_versions().filter(~Exists(Run.objects.filter(board__suite=OuterRef("pk"))))
    asked_as_before = [version.pk for version in unused & active_suites() if _as_made_today(version) != version.spec]
    is_outdated = Q(pk__in=marked_before.values("board__suite")) | Q(pk__in=asked_as_before)
    outdated = active_suites().filter(is_outdated).exclude(name__in=opening)
    for earlier in outdated.select_for_update(no_key=True):
        is_shipped = earlier.name in suites.names() and not is_taken_by_own_board(earlier.name)
        # A suite whose plugin is missing takes no new runs. Its turn comes at a later start.
        if is_shipped or not suites.can_run(earlier.spec, earlier.content_hash):
            continue
        highest = SuiteVersion.objects.filter(name=earlier.name).aggregate(highest=Max("version"))["highest"]
        suite = _as_made_today(earlier).model_copy(update={"version": highest + 1})
        secrecy = {name: getattr(earlier, name) for name in ("is_private", "is_sealed", "seed_sha256")}
        activate(version := register_suite(suite, suites.content_hash(suite), **secrecy))
        open_boards(version)
        leave_to_background(Opened(version, is_new=True, is_waiting=True))


def _as_made_today(version: SuiteVersion) -> suites.Suite:
    suite = own.sparing_real_people(version.spec)
    # Replies that a chat model gave within the short budget would not count under a longer one.
    has_chat_runs = Run.objects.filter(board__suite__name=version.name, model__chat=True).exists()
    is_being_run = Submission.objects.filter(OPEN, suite__name=version.name).exists()
    return suite if has_chat_runs or is_being_run else own.with_room_for_chat(suite)
