"""The pages on which a visitor votes, and then learns the names."""

from typing import Any, cast
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from evaluation.analysis.battles import earlier_messages, requests_in
from evaluation.answers.blinding import blinded
from leaderboard.accounts.models import User
from leaderboard.votes.battles import Booth, NoBattleError, Shown
from leaderboard.votes.markdown import rendered
from leaderboard.votes.models import Battle, Outcome
from leaderboard.votes.viewed_arena import ViewedArena
from leaderboard.web.errors import Missing, refuse
from leaderboard.web.throttles import seconds_to_wait


class VoteForm(forms.Form):
    battle = forms.UUIDField()
    outcome = forms.ChoiceField(choices=Outcome)


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def vote_page(request: HttpRequest, arena: str) -> HttpResponse:
    _, booth = _enter(request, arena)
    if request.method == "POST":
        return _take_vote(request, booth)
    try:
        shown = booth.deal()
    except NoBattleError as reason:
        return render(request, "votes/vote.html", {"arena": booth.arena, "reason": reason})
    names = [name for run in booth.entrants.values() for name in (run.model.name, run.model.own_name)]
    # The template is given nothing that it could name a model by.
    context = {"battle_id": shown.battle.pk, "outcomes": Outcome.choices, **_conversation(shown, names)}
    return render(request, "votes/vote.html", {"arena": booth.arena, **context})


@never_cache
@login_required
@require_safe
def battle_page(request: HttpRequest, arena: str, battle_id: UUID) -> HttpResponse:
    viewed, booth = _enter(request, arena)
    battle = _own_battles(booth).exclude(outcome="").filter(pk=battle_id).first()
    is_current = battle and {battle.left_id, battle.right_id} <= booth.entrants.keys()
    if not (battle and is_current and (shown := booth.show(battle)) and booth.arena.board):
        links = [("Vote", reverse("vote", args=[arena]))]
        raise Missing("You have not voted on such a battle, or one of its replies has left the arena.", links)
    instance = battle.instance
    context = {
        "arena": booth.arena,
        "battle": battle,
        "authors": [viewed.rows[booth.entrants[run].model_id] for run in (battle.left_id, battle.right_id)],
        "scenario": instance.scenario,
        **_conversation(shown),
    }
    return render(request, "votes/battle.html", context)


def _enter(request: HttpRequest, name: str) -> tuple[ViewedArena, Booth]:
    viewed = ViewedArena.named(request.user, name)
    if not (viewed.takes_votes and (board := viewed.arena.board)):
        why = "Its round is open, so its prompts are secret." if viewed.arena.board else "They were cast elsewhere."
        raise Missing(f"This arena takes no votes. {why}", [("All arenas", reverse("arenas"))])
    return viewed, Booth(viewed.arena, board, cast(User, request.user))


def _own_battles(booth: Booth) -> QuerySet[Battle]:
    return Battle.objects.filter(arena=booth.arena, voter=booth.voter).select_related("instance__scenario")


def _take_vote(request: HttpRequest, booth: Booth) -> HttpResponse:
    form, user, here = VoteForm(request.POST), cast(User, request.user), reverse("vote", args=[booth.arena.name])
    if not (form.is_valid() and (battle := _own_battles(booth).filter(pk=form.cleaned_data["battle"]).first())):
        messages.info(request, "That was no vote on a battle of yours, so nothing was recorded.")
        return redirect(here)
    if battle.outcome:
        messages.info(request, "You have voted on this battle already, and that vote stands.")
        return redirect(battle)
    # Accounts that signed up from one address share the rate, as they share a quota.
    if seconds := seconds_to_wait("vote", user.signed_up_from or str(user.pk)):
        cause = f"You have reached the limit of votes, so this one was not recorded. Try again in {seconds} s."
        return refuse(request, 429, cause, [("Back to the battle", here)], seconds)
    try:
        booth.vote(battle, form.cleaned_data["outcome"])
    except NoBattleError as reason:
        messages.info(request, str(reason))
        return redirect(here)
    return redirect(battle)


def _conversation(shown: Shown, names_to_mask: list[str] | None = None) -> dict[str, Any]:
    earlier, requests = earlier_messages(shown.item), requests_in(shown.item)
    prompt = "\n".join([*(text for _, text in earlier), *requests])

    def written(reply: str) -> str:
        return rendered(reply if names_to_mask is None else blinded(reply, prompt, names_to_mask))

    exchanges = zip(requests, shown.left, shown.right, strict=True)
    return {"earlier": earlier, "turns": [(asked, written(left), written(right)) for asked, left, right in exchanges]}
