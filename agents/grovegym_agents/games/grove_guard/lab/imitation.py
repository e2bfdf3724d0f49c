"""What a Grove Guard replay reveals of its player: above all, how strong a defence it builds."""

import copy
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, cast

import numpy as np

from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING, WON
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.simulation.board import board_of
from grovegym.games.grove_guard.simulation.commands import decode, first_cell_action
from grovegym.games.grove_guard.state import BUILD, GRASS, NONE, START, UPGRADE, World
from grovegym_agents.balance.kit import Imitation, Span
from grovegym_agents.games.grove_guard.bots.graded import (
    AVERAGE,
    EXPERT,
    NOVICE,
    Builder,
    BuilderHabits,
)
from grovegym_agents.games.grove_guard.bots.ideas import cheapest_kind, first_level
from grovegym_agents.games.grove_guard.bots.survey import coverage
from grovegym_agents.games.grove_guard.copies import PLENTY

# These multiply the health in trial waves: so that some get through, and so that none dies.
TOUGHNESSES = (2.5, 50)
STAGES = 4  # parts of a game, each with its own clues
MOSTLY_UPGRADES = 0.5  # of the gold spent
TENFOLD = 10  # for shares and logarithms, whose small differences matter


class BuilderImitation(Imitation):
    habits = BuilderHabits

    def grades(self) -> Sequence[Mapping[str, float]]:
        return NOVICE, AVERAGE, EXPERT

    def styles(self, clues: Sequence[float]) -> list[dict[str, Any]]:
        on_upgrades, on_the_cheapest = (share / TENFOLD for share in clues[-2:])
        if on_the_cheapest > 0.99:
            return [{"cheapest_only": True, "upgrade_liking": 0, "tinkering": 0}]
        if on_upgrades < 0.01:
            return [{"upgrade_liking": 0}]
        return [{}, {"upgrade_liking": 100}] if on_upgrades > MOSTLY_UPGRADES else [{}]

    @property
    def _game(self) -> GroveGuard:
        return cast(GroveGuard, self.env.game)

    def spans(self) -> dict[str, Span]:
        rules = self._game.rules
        spans = {
            "ideas": Span(2, 32, is_ratio=True),
            "foresight": Span(0.5, 4.5),
            "glances": Span(1, 32, is_ratio=True),
            "misjudgement": Span(0.02, 1.3),
            "bias": Span(0, 1),
            "upgrade_liking": Span(0.25, 2, is_ratio=True),
            "patience": Span(0, 1),
            "forgetfulness": Span(0, 0.4),
        }
        spans |= {"wall_sense": Span(0, 1)} if rules.maze else {}
        return spans | ({"tinkering": Span(0, 0.3)} if rules.selling or rules.targeting else {})

    def bot(self, habits: Mapping[str, Any]) -> Builder:
        return Builder(dict(habits), self.env)

    def clues(self, actions: Sequence[int], most_ticks: int) -> list[float]:
        batch = Batch(self._game, 1)
        batch.set_state(0, self.env.get_state())
        world: World = batch.world(0)
        episode, state, first_on_a_cell = (
            world.episode,
            world.state,
            first_cell_action(world.config),
        )
        strengths, unspent, cells = [], [], []  # for each wave; and for each new tower
        spent: Counter[int] = Counter()  # by kind of tower, and NONE for upgrades
        others = 0  # sales and changes of targeting
        for action in actions:
            if episode.status != PLAYING or episode.ticks >= most_ticks:
                break
            gold, is_between_waves = int(state.gold), not state.wave_active
            if action == START and is_between_waves:
                strengths.append([self._strength(batch, each) for each in TOUGHNESSES])
                unspent.append(gold / max(gold + spent.total(), 1))
            if batch.step([action]).refusals[0] or action < first_on_a_cell:
                continue
            index, x, y = decode(world.config, action)
            verb = world.verbs[index]
            if verb.code == BUILD:
                cells.append(_cell_quality(world, int(verb.argument), x, y))
            if verb.code in (BUILD, UPGRADE):
                spent[int(verb.argument) if verb.code == BUILD else NONE] += max(
                    gold - int(state.gold), 0
                )
            else:
                others += 1
        waves, total = self._game.rules.wave_count, max(spent.total(), 1)
        built = [gold for kind, gold in spent.items() if kind != NONE]
        cheapest = cheapest_kind(world)
        shares = [
            *_by_stage([tough for tough, _ in strengths], waves),
            *_by_stage([endless for _, endless in strengths], waves),
            *_by_stage(unspent, waves),
            fmean(cells or [0]),
            min(cells, default=0),
            max(built, default=0) / max(sum(built), 1),
            spent[NONE] / total,
            spent[cheapest] / total if cheapest != NONE else 0,
        ]
        outcomes = episode.status == WON, episode.events.harms, episode.events.goals
        counts = len(cells), len(built), others, state.route_length
        return [*map(float, (*outcomes, *counts)), *(TENFOLD * share for share in shares)]

    @cached_property
    def _trials(self) -> dict[float, Batch[World]]:
        return {toughness: self._tougher(toughness) for toughness in TOUGHNESSES}

    def _tougher(self, toughness: float) -> Batch[World]:
        """The same game, turn-based, with tougher enemies."""
        game = copy.copy(self._game)
        game.shared = game.shared.copy()
        batch = Batch(game, 1)
        batch.reset(batch.everyone())
        batch.world(0).config.live = False
        np.asarray(batch.world(0).spawns)["hp_scale"] *= toughness
        return batch

    def _strength(self, real: Batch[World], toughness: float) -> float:
        """The logarithm of the damage that the towers can do to the next wave, over its health."""
        trial = self._trials[toughness]
        trial.memory[0] = real.memory[0]
        world = trial.world(0)
        towers = np.asarray(world.towers)[: world.state.tower_count]
        world.state.lives, towers["dealt"] = PLENTY, 0
        trial.step([START])
        health = np.asarray(world.enemies)["full_hp"][: world.state.enemy_count].sum() / toughness
        return math.log(0.1 + towers["dealt"].sum() / max(health, 1e-9))


def _cell_quality(world: World, kind: int, x: int, y: int) -> float:
    """The route in range of a new tower there, as a share of that from the best free cell."""
    board, stats = board_of(world), first_level(world, kind)
    free = np.argwhere((board["ground"] == GRASS) & (board["tower"] == NONE))[:, ::-1]
    cells = np.vstack([[x, y], free])
    covered = coverage(world, cells, stats.range, min_range=stats.min_range).sum(axis=1)
    return float(covered[0] / max(covered.max(), 1))


def _by_stage(values: list[float], waves: int) -> list[float]:
    """Means. A wave that was never reached counts as the last that was."""
    padded = values + (values[-1:] or [0.0]) * (max(waves, STAGES) - len(values))
    return [float(part.mean()) for part in np.array_split(np.array(padded), STAGES)]
