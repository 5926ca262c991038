"""Read a site's snapshots, and run their command."""

import io

from django.core.management import call_command

from leaderboard.snapshots.storage import archive_of

PAGES = ("", "board/", "diff/", "archive.zip")


def content_of(snapshot):
    return b"".join(archive_of(snapshot))


def models_in(snapshot):
    return [placing.model for placing in snapshot.release.placings]


def command(*arguments):
    call_command("snapshot", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()
