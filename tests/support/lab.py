"""A lab's questions, its models' runs, and its commands."""

import io

from django.core.management import call_command

from evaluation import evaluate
from evaluation.formats.schema import ModelInfo, Settings, Setup
from evaluation.suites.own import suite_from_file
from leaderboard.uploads import versions

CAPITALS = {"France": "Paris", "Peru": "Lima", "Japan": "Tokyo", "Australia": "Canberra"}


# Here nothing suggests that Mary is a real person, so copies may change her.
MADE_UP = "{}: where would Mary find its parliament?"


def write_questions(file, capitals=CAPITALS, wording="Where would Mary find the parliament of {}?"):
    rows = (f"{land},{wording.format(land)},{city}\n" for land, city in capitals.items())
    file.write_text("id,question,answer\n" + "".join(rows))
    return file


class Geographer:
    """It knows the first capitals, and names Sydney for any other."""

    samples = True

    def __init__(self, name, knows, revision):
        self._known, self.asked = list(CAPITALS.items())[:knows], []
        model = ModelInfo(name=name, revision=revision, source="local")
        self.setup = Setup(model=model, settings=Settings(chat=True, logprobs=False))

    def respond(self, requests, keep=None):
        self.asked += requests
        return [request.turn(chat=True, finish_reason="stop", output=self._say(request)) for request in requests]

    def _say(self, request):
        asked = str(request.context(chat=True, examples=0)).lower()
        return next((f"It is {city}." for land, city in self._known if land.lower() in asked), "It is Sydney.")


def save_run(file, model="lab/model", knows=3, *, limit=None, real_people=False, revision="a" * 40, **experiment):
    suite = suite_from_file(file, limit=limit, real_people=real_people)
    record = evaluate(Geographer(model, knows, revision), suite, limit=limit, **experiment)
    return record.save(file.parent / "runs" / record.sha256[:8])


def open_waiting_versions():
    """Do the background's part, and count the versions that waited for it."""
    return len([versions.continue_opening(opening.pk) for opening in versions.due_openings()])


def sextant(*arguments):
    call_command(*map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()
