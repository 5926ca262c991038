from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import CommandError, CommandParser
from django.db import connection

from leaderboard.accounts.services import ADMIN_USERNAME, admin_password_file, create_first_admin
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.cli.addresses import Address
from leaderboard.cli.base import SextantCommand, add_device_argument
from leaderboard.cli.fetching import fetch_in_background
from leaderboard.cli.judges import open_boards_awaiting_judge
from leaderboard.cli.preparation import collect_static, preparation_lock, prepare_database
from leaderboard.cli.supervisor import Supervisor, warn_if_unsandboxed, worker_children
from leaderboard.disputes.suspects import screen_until
from leaderboard.runs.fixtures import load_fixtures, unseen_fixtures
from leaderboard.snapshots.schedule import release_until
from leaderboard.votes.importing import load_published_votes
from leaderboard.web.branding import read_logo


class Command(SextantCommand):
    help = "Migrate, load the shipped results, serve the site, and run a worker and the sweeper."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)")
        evaluation = parser.add_mutually_exclusive_group()
        add_device_argument(evaluation)
        evaluation.add_argument("--no-worker", action="store_true", help="leave evaluation to `sextant worker`")

    def handle(self, *, host: str, port: int, device: str | None, no_worker: bool, **options: Any) -> None:
        if not 0 <= port < 2**16:
            raise CommandError(f"A port is a number from 0 to 65535, not {port}.")
        workers = [["intake"]] if no_worker else worker_children(device)
        _require_logo()
        address = Address.reserve(host, port)
        self._prepare()
        # Links in mail need the site's address. This default is http, so it switches on no https setting.
        settings.SEXTANT_URL = settings.SEXTANT_URL or address.url.rstrip("/")
        environment = {
            "SEXTANT_ALLOWED_HOSTS": ",".join([*settings.ALLOWED_HOSTS, *address.host_names]),
            "SEXTANT_URL": settings.SEXTANT_URL,
        }
        with Supervisor([["web", address.ip, str(address.port)]], environment) as supervisor:
            announced = False
            while supervisor.tend():
                if not announced and (announced := address.is_serving()):
                    # They start after the site, so that their imports do not delay the first page.
                    for worker in workers:
                        supervisor.add(worker)
                    self.say(f"Sextant is running at {address.url} (Ctrl-C stops it)")
                    fetch_in_background(self.say)
                    supervisor.in_background(release_until)
                    supervisor.in_background(screen_until)
                    supervisor.in_background(load_published_votes)
                    supervisor.in_background(lambda _: open_boards_awaiting_judge(self.say))
                    if not no_worker:
                        warn_if_unsandboxed()
        self.say("Stopped.")

    def _prepare(self) -> None:
        self.say(f"Starting, with state in {settings.SEXTANT_HOME}")
        with preparation_lock(), unseen_fixtures() as unseen:
            prepare_database()
            password = create_first_admin()
            # A JSON log is meant to be collected, so it never holds the password.
            if password and settings.SEXTANT_LOG_FORMAT != "json":
                self.say(f"Sign in as {ADMIN_USERNAME} with the password {password} (kept in {admin_password_file()})")
            elif admin_password_file().exists():
                self.say(f"The first password of {ADMIN_USERNAME} is in {admin_password_file()}")
            if count := load_fixtures(unseen):
                self.say(f"Loaded {count} shipped runs.")
            if not SuiteVersion.objects.filter(name=(front := settings.SEXTANT_FRONT_SUITE)).exists():
                self.say(f"SEXTANT_FRONT_SUITE names {front}, which is no board here yet. Another is the front page.")
            collect_static()
        connection.close()


def _require_logo() -> None:
    """Only the web processes need the file, so the settings do not check it."""
    try:
        if settings.SEXTANT_SITE_LOGO:
            read_logo(settings.SEXTANT_SITE_LOGO)
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from error
