"""Give the judged boards to the site's present judge. Each gets a new version, so no board mixes two judges' marks."""

from django.db import transaction

from evaluation import suites
from evaluation.formats.suite import Judge
from evaluation.running.judging import judged_scenarios
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, active_suites, definition_of, register_suite
from leaderboard.judges import site_judge
from leaderboard.queue.models import ACTIVE, Job, Status, Submission
from leaderboard.queue.moving import move_job
from leaderboard.runs.boards import lock_board, open_boards


@transaction.atomic
def give_first_judge(judge: Judge) -> list[SuiteVersion]:
    """Open the shipped suites that have waited for a judge. They have no runs, so each keeps its number."""
    site_judge.remember(judge)
    waiting = [version for version in active_suites() if version.awaits_judge]
    for version in waiting:
        suite = version.spec = version.spec.model_copy(update={"judge": judge})
        version.definition, version.content_hash = definition_of(suite), suites.content_hash(suite)
        version.save(update_fields=["definition", "content_hash"])
        for board in open_boards(version):
            lock_board(board)
    return waiting


@transaction.atomic
def adopt(judge: Judge) -> list[SuiteVersion]:
    """The versions that were opened. A round keeps the judge that it was opened with."""
    made = give_first_judge(judge)
    for earlier in active_suites().filter(seed_sha256=""):
        if earlier.spec.judge == judge or not judged_scenarios(earlier.spec):
            continue
        versions = SuiteVersion.objects.filter(name=earlier.name)
        # A correction may still be waiting for the old judge. It goes into the new version instead.
        waiting = versions.filter(status=SuiteVersion.Status.DRAFT, opening__isnull=False)
        latest = max([earlier, *waiting], key=lambda version: version.place_in_line)
        waiting.update(status=SuiteVersion.Status.FROZEN)
        number = 1 + max(versions.values_list("version", flat=True))
        suite = latest.spec.model_copy(update={"version": number, "judge": judge})
        activate(version := register_suite(suite, suites.content_hash(suite), is_private=earlier.is_private))
        open_boards(version)
        _move_open_work(earlier, version)
        made.append(version)
    return made


def _move_open_work(earlier: SuiteVersion, version: SuiteVersion) -> None:
    """The replies to unchanged questions are kept, and only marked again."""
    Submission.objects.filter(suite=earlier, state=Status.VALIDATING).update(suite=version)
    for job in Job.objects.filter(suite=earlier, status__in=ACTIVE).select_for_update(no_key=True):
        move_job(job, version, f"The site has a new judge, so the replies are marked again, for {version}.")
