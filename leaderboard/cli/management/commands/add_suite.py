from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.urls import reverse
from rich.console import Console

from evaluation import suites
from evaluation.running.judging import judged_scenarios, with_judge
from evaluation.running.planning import plan
from evaluation.suites import own
from leaderboard.cli.base import SextantCommand, add_device_argument
from leaderboard.cli.display import message_console
from leaderboard.cli.judges import load_site_judge
from leaderboard.cli.preparation import prepare_database
from leaderboard.cli.questions import FILE_HELP, add_reading_arguments, reading_of, refuse_reading_options
from leaderboard.judges import site_judge
from leaderboard.uploads.forms import BoardForm, kept_from
from leaderboard.uploads.models import Upload
from leaderboard.uploads.services import own_versions
from leaderboard.uploads.versions import open_version

_DETAILS = ("title", "description", "licence", "real_people")


class Command(SextantCommand):
    help = "Make a board, or its next version, from a suite file or a file of questions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help=f"a suite's TOML file, or questions: {FILE_HELP}")
        parser.add_argument("--public", action="store_true", help="everyone sees the questions (default: only staff)")
        add_device_argument(parser)
        questions = parser.add_argument_group("a file of questions (a later version keeps what is not given)")
        questions.add_argument("--name", help="for the board's address (default: from the file's name)")
        questions.add_argument("--title")
        questions.add_argument("--description", metavar="SENTENCE")
        questions.add_argument("--licence", help="of the questions, if others may use them")
        switch = BooleanOptionalAction
        questions.add_argument("--real-people", action=switch, help="never change a name or gender")
        questions.add_argument("--judged", action=switch, help="the site's judge settles what the rules cannot")
        add_reading_arguments(parser)

    def handle(self, *, file: Path, public: bool, device: str | None, **options: Any) -> None:
        messages = message_console()
        is_suite_file = file.suffix.lower() == ".toml"
        prepare_database()
        suite = _suite_in(file, options) if is_suite_file else _suite_of_questions(file, options, messages)
        # A suite whose data is missing, or whose scorer cannot mark it, is refused now.
        plan(suite, None)
        if judged_scenarios(suite):
            suite = with_judge(suite, load_site_judge(messages, device))
        if suite.judge:
            site_judge.remember(suite.judge)
        opened = open_version(suite, is_private=not public, numbers_itself=not is_suite_file)
        version, judged_by = opened.version, f", judged by {suite.judge}" if suite.judge else ""
        seen_by = "Everyone sees it, with its questions and answers" if public else "Only staff see it"
        sentences = (
            f"Added {version}{judged_by}." if opened.is_new else f"This site has {version} already.",
            f"{seen_by}, at {reverse('board', args=[version.name])}",
            opened.about_runs,
            site_judge.obstacle(version),
        )
        self.stdout.write("\n".join(filter(None, sentences)))


def _suite_in(file: Path, options: dict[str, Any]) -> suites.Suite:
    if given := [name for name in ("name", "judged", *_DETAILS) if options[name] is not None]:
        raise CommandError(f"--{given[0].replace('_', '-')} is for a file of questions. A suite file says that itself.")
    refuse_reading_options(options)
    return suites.load(file)


def _suite_of_questions(file: Path, options: dict[str, Any], messages: Console) -> suites.Suite:
    reading = reading_of(file, options, messages)
    name = options["name"] or own.name_for(reading.file_name)
    earlier = own_versions().filter(name=name).first()
    details = kept_from(earlier) if earlier else {}
    details |= {"licence": reading.licence} if reading.licence else {}
    details |= {key: options[key] for key in _DETAILS if options[key] is not None}
    # The page's form holds the rules for a name and the other details.
    form = BoardForm(Upload(file_name=file.name), details | {"name": name, "visibility": "private"})
    for key, errors in form.errors.items():
        raise CommandError(f"--{key}: {errors[0]}")
    cleaned = {key: form.cleaned_data[key] for key in _DETAILS}
    suite = own.suite_of(reading.questions, name, credit=reading.credit, **cleaned)
    for line in own.notes_on(suite):
        messages.print(line)
    is_judged = earlier and earlier.spec.scenarios[0].scorer if options["judged"] is None else options["judged"]
    return own.for_judge(suite) if is_judged else suite
