from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import connection

from leaderboard.cli.base import SextantCommand, add_device_argument
from leaderboard.cli.preparation import needs_migration
from leaderboard.cli.supervisor import Supervisor, warn_if_unsandboxed, worker_children


class Command(SextantCommand):
    help = "Validate and evaluate the submissions of a site that `sextant up` has set up."

    def add_arguments(self, parser: CommandParser) -> None:
        add_device_argument(parser)

    def handle(self, *, device: str | None, **options: Any) -> None:
        children = worker_children(device)
        if needs_migration():
            raise CommandError("The database is not set up for this release. Run `sextant up` on it first.")
        connection.close()
        warn_if_unsandboxed()
        with Supervisor(children) as supervisor:
            self.say("Checking the device, then waiting for work (Ctrl-C stops it)")
            while supervisor.tend():
                if supervisor.has_unfit_child:
                    raise CommandError("The device failed its check. `sextant doctor` shows the details.")
