"""The labellers' pages."""

from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation.adapters import baselines
from evaluation.prompts import LETTERS
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.board_choice import ListedBoards, board_title
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.access import sealed_page
from leaderboard.explorer.outcomes import likeliest
from leaderboard.explorer.questions import Questions
from leaderboard.labels.labellers import LabellerForm, labellers, may_label
from leaderboard.labels.labelling import Labelling
from leaderboard.labels.masking import NameMask
from leaderboard.runs.gate import Part, may_see
from leaderboard.runs.models import Run
from leaderboard.web.pages import only_if

_MARKS = {"right": 1.0, "partly": 0.5, "wrong": 0.0, "skip": None}
_for_labellers = only_if(may_label, "labels/forbidden.html")


@_for_labellers
def start_page(request: HttpRequest) -> HttpResponse:
    listed = ListedBoards(request.user)
    # An earlier version is offered only until a later one has results.
    newest = {board.suite.name: listed.newest_with_results(board.suite.name) for board in listed.with_results}
    boards = [
        (board_title(board), [(part.title, board.url("label", part.name)) for part in board.suite.scenarios.all()])
        for board in listed.with_results
        if board.suite == getattr(newest[board.suite.name], "suite", None) and may_see(request.user, Part.TEXT, board)
    ]
    return render(request, "labels/start.html", {"boards": boards})


@only_if(lambda user: user.is_staff, "labels/forbidden.html")
def labellers_page(request: HttpRequest) -> HttpResponse:
    form = LabellerForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        messages.success(request, form.save())
        return redirect("labellers")
    return render(request, "labels/labellers.html", {"form": form, "labellers": labellers()})


@_for_labellers
def label_page(request: HttpRequest, suite: str, name: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite)
    scenario, board = viewed.scenario(name), viewed.board
    if not viewed.shows_text:
        return sealed_page(request, viewed)
    rows = sorted(viewed.standings.ranked, key=lambda row: -row.headline["scenarios"][name])
    labelling = Labelling(cast(User, request.user), board, scenario, [row.run for row in rows])
    if request.method == "POST":
        _act(request, labelling)
        return redirect(board.url("label", name))
    answered, has_data = labelling.answered, Questions(board, request.user).example(scenario)
    skipped = sum(label.is_skipped for label in answered)
    context = {
        "board": board,
        "scenario": scenario,
        "here": board.url("label", name),
        "results_url": board.url("scenario-labels", name),
        "has_data": has_data,
        "labelled": len(answered) - skipped,
        "skipped": skipped,
        "last": answered[-1].pk if answered else None,
    }
    return render(request, "labels/label.html", context | (_blind(viewed, scenario, labelling) if has_data else {}))


def _act(request: HttpRequest, labelling: Labelling) -> None:
    action, own = request.POST.get("action"), {str(label.pk): label for label in labelling.own}
    label = own.get(request.POST.get("label", ""))
    if action == "reopen-skipped":
        labelling.reopen([label for label in labelling.own if label.is_skipped])
    elif action not in (*_MARKS, "undo"):
        raise BadRequest(f"action: Choose from: {', '.join(_MARKS)}, undo, reopen-skipped.")
    elif not label:
        messages.info(request, "That reply is no longer one of yours, so nothing was saved.")
    elif action == "undo":
        labelling.reopen([label])
    elif label.answered_at:
        messages.info(request, "You had answered that reply already, and your first answer stands.")
    else:
        labelling.answer(label, _MARKS[action])


def _blind(viewed: ViewedBoard, scenario: Scenario, labelling: Labelling) -> dict[str, Any]:
    """Only these parts of a prediction reach the template, so that it cannot show a mark or a name."""
    if not (given := labelling.next_reply()):
        return {}
    label, run, prediction = given
    questions = Questions(viewed.board, viewed.viewer, Run.objects.only("record").get(pk=run.pk).header.experiment)
    evidence = questions.evidence(scenario, prediction, chat=run.model.chat)
    asked = evidence.opening if evidence.transcript else evidence.asked
    asked = asked or questions.asked(scenario, prediction.instance_id)
    models = [row.run.model for row in viewed.standings.ranked if row.run.model.source != baselines.SOURCE]
    mask = NameMask(asked, [name for model in models for name in (model.name, model.own_name)])
    return {
        "label": label.pk,
        "asked": asked and mask.in_earlier_replies(asked),
        "chosen": [LETTERS[index] for index in likeliest(prediction)],
        "reply": mask.in_text(evidence.reply.text),
        "transcript": evidence.transcript and mask.in_moves(evidence.transcript),
        # The scorer's mark is for the whole conversation, so the labeller's must be too.
        "is_conversation": bool(evidence.steps),
        "is_cut_off": evidence.turn.finish_reason == "length",
    }
