"""Deal a voter two replies, and take their vote."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from django.db import transaction

from evaluation.analysis.arena import pair_gains
from evaluation.analysis.battles import replies_to, requests_in, suits_an_arena
from evaluation.answers.style import style_of
from evaluation.hashing import digest
from evaluation.instances import Item
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import Instance
from leaderboard.explorer.questions import Questions
from leaderboard.runs.gate import PUBLIC, Part, visible
from leaderboard.runs.models import Board, Prediction, Run
from leaderboard.runs.reading import read_prediction
from leaderboard.votes.entrants import arena_scenarios, entrants_of, own_and_later_arenas, submitters_of
from leaderboard.votes.fitting import mark_stale
from leaderboard.votes.models import Arena, Battle, Vote, Voter

# This bounds a request's work where most replies cannot be shown.
_MOST_TRIES = 200


class NoBattleError(Exception):
    """The message tells the visitor why they cannot vote."""


@dataclass(frozen=True)
class Shown:
    """A battle with its text. Each side has a reply to each of the item's requests."""

    battle: Battle
    item: Item
    left: list[str]
    right: list[str]


class Booth:
    """One user in one board's arena."""

    def __init__(self, arena: Arena, board: Board, user: User) -> None:
        self.arena, self._board, self._user = arena, board, user
        self._questions = Questions(board, user)

    @cached_property
    def voter(self) -> Voter:
        return Voter.objects.get_or_create(user=self._user)[0]

    @cached_property
    def entrants(self) -> dict[int, Run]:
        return {run.pk: run for run in entrants_of(self._board)}

    @cached_property
    def rivals(self) -> dict[int, Run]:
        """The entrants that this user did not submit."""
        submitters = submitters_of(run.model for run in self.entrants.values())
        return {pk: run for pk, run in self.entrants.items() if self._user.pk not in submitters[run.model_id]}

    def deal(self) -> Shown:
        """The same battle comes back until it has its vote, so that nobody can skip ahead to a model."""
        self._require_welcome()
        waiting = self.arena.battles.filter(voter=self.voter, outcome="")
        if battle := waiting.first():
            if self._is_open_to_vote(battle) and (shown := self.show(battle)):
                return shown
            waiting.filter(pk=battle.pk).delete()
        shown = self._draw()
        drawn = {"instance": shown.battle.instance, "left": shown.battle.left, "right": shown.battle.right}
        battle, is_new = Battle.objects.get_or_create(arena=self.arena, voter=self.voter, outcome="", defaults=drawn)
        return Shown(battle, shown.item, shown.left, shown.right) if is_new else self.deal()

    def show(self, battle: Battle) -> Shown | None:
        """None if the gate keeps back either reply. Staff get no harmful reply here either."""
        instance, runs = battle.instance, (battle.left_id, battle.right_id)
        if not (item := self._questions.item(instance.scenario, instance.key)):
            return None
        originals = Prediction.objects.filter(instance=instance, run__in=runs, perturbation="", trial=0)
        lines = dict(visible(self._user, Part.TEXT, originals).values_list("run", "record"))
        left, right = (replies_to(item, read_prediction(lines[run], PUBLIC)) if run in lines else None for run in runs)
        return Shown(battle, item, left, right) if left and right else None

    def vote(self, battle: Battle, outcome: str) -> None:
        """A battle keeps its first vote."""
        self._require_welcome()
        if not (self._is_open_to_vote(battle) and (shown := self.show(battle))):
            raise NoBattleError("One of those replies has left the arena, so your vote was not recorded.")
        left, right = (self.entrants[run].model_id for run in (battle.left_id, battle.right_id))
        prompt = f"{battle.instance.scenario.name}/{battle.instance.key}"
        fields = {"left": left, "right": right, "outcome": outcome, "prompt": prompt, "voter": self.voter}
        styles = [style_of("\n\n".join(replies)) for replies in (shown.left, shown.right)]
        with transaction.atomic():
            row = Battle.objects.filter(pk=battle.pk)
            if row.filter(outcome="").update(outcome=outcome) and not row.get().was_looked_up:
                key = digest(self.voter.pk, prompt, sorted([left, right]))[:32]
                Vote.objects.get_or_create(arena=self.arena, key=key, defaults=fields | {"styles": styles})
                mark_stale(own_and_later_arenas(self._board))

    def _require_welcome(self) -> None:
        if self.voter.is_excluded:
            raise NoBattleError("A moderator has excluded your votes, so you cannot vote. The moderation log says why.")

    def _is_open_to_vote(self, battle: Battle) -> bool:
        return battle.left_id in self.rivals and battle.right_id in self.rivals

    def _draw(self) -> Shown:
        if len(self.entrants) < 2:
            raise NoBattleError("A battle needs two models, and this board has fewer. Submit one.")
        if len(self.rivals) < 2:
            raise NoBattleError("You cannot vote on a model that you submitted, and that leaves no pair. Ask others.")
        instances = self._instances()
        for battle in islice(self._candidates(instances), _MOST_TRIES):
            if (shown := self.show(battle)) and any([*shown.left, *shown.right]):
                return shown
        if self._questions.lacks_data:
            raise NoBattleError("This server lacks the prompts. The operator can get them with `sextant fetch`.")
        raise NoBattleError("You have voted on all that this arena has for you. More comes with each new model.")

    def _instances(self) -> list[Instance]:
        suite = self._board.suite
        stored = Instance.objects.filter(scenario__suite=suite, scenario__name__in=arena_scenarios(suite))
        items = ((row, self._questions.item(row.scenario, row.key)) for row in stored.select_related("scenario"))
        return [instance for instance, item in items if item and suits_an_arena(item) and any(requests_in(item))]

    def _candidates(self, instances: list[Instance]) -> Iterator[Battle]:
        """Battles in a random order that favours the most useful pairs.

        A vote reveals who wrote its two replies, so the voter never gets either of them again. The suite's other
        versions and its other protocol have the same replies.
        """
        seen = defaultdict[str, set[tuple[str, str]]](set)
        dealt = self.voter.battles.filter(arena__board__suite__name=self._board.suite.name)
        fields = "instance__scenario__name", "instance__key", "left__model", "right__model"
        for scenario, key, *models in dealt.values_list(*fields):
            for model_id in models:
                seen[model_id].add((scenario, key))
        rivals, chance = list(self.rivals.values()), secrets.SystemRandom()
        firsts, seconds = np.triu_indices(len(rivals), 1)
        gains = pair_gains(self.arena.ratings, [run.model_id for run in rivals])[firsts, seconds]
        # Sorting by such waiting times draws without replacement, in proportion to the gains.
        for pair in np.argsort(np.random.default_rng().exponential(size=len(gains)) / gains.clip(min=1e-300)):
            left, right = chance.sample([rivals[firsts[pair]], rivals[seconds[pair]]], 2)
            known = seen[left.model_id] | seen[right.model_id]
            fresh = [instance for instance in instances if (instance.scenario.name, instance.key) not in known]
            for instance in chance.sample(fresh, min(len(fresh), max(5, _MOST_TRIES // len(gains)))):
                yield Battle(instance=instance, left=left, right=right)


@transaction.atomic
def set_excluded(voter: Voter, is_excluded: bool) -> bool:
    """In every arena. False if that was so already."""
    if not Voter.objects.filter(pk=voter.pk, is_excluded=not is_excluded).update(is_excluded=is_excluded):
        return False
    mark_stale(Arena.objects.filter(pk__in=voter.votes.values("arena")))
    return True
