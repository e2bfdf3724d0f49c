"""Grove Guard's scripted player: it buys whatever adds the most damage for its price.

It builds walls in a maze, and sells and retargets where the rules allow it.
"""

from collections import deque

import numpy as np

from grovegym.engine.episode import ACCEPTED
from grovegym.env import GameEnv
from grovegym.games.grove_guard.commands import refusal_of, round_price
from grovegym.games.grove_guard.refusals import TOO_DEAR
from grovegym.games.grove_guard.state import START, World
from grovegym_agents.scripted.appraisal import Appraisal, Offer
from grovegym_agents.scripted.build_order import BetweenWaves
from grovegym_agents.scripted.survey import free_cells
from grovegym_agents.scripted.walls import Point, plan_walls

GOOD_ENOUGH = 0.6  # it saves up rather than buy below this share of the best value for gold
WALL_BUDGET = 0.6  # the share of all the game's gold that may go on a maze's walls


class Defender(BetweenWaves):
    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self._walls: deque[Point] | None = None
        self._wall_cells: set[Point] = set()
        self._sold_before_wave = -1

    def reset(self) -> None:
        self._walls, self._sold_before_wave = None, -1

    def command(self, world: World) -> int:
        if self._walls is None:
            self._walls = deque(self._plan_walls() if self.game.rules.maze else [])
            self._wall_cells = set(self._walls)
        if world.state.wave == self.game.rules.wave_count:
            return START
        appraisal = Appraisal(self.game.rules, world)
        command = (
            self._extend_wall(world, appraisal)
            if self._walls
            else self._buy_or_sell(world, appraisal)
        )
        return self.game.parse_action(command or self._retarget(world, appraisal) or "start")

    def _plan_walls(self) -> list[Point]:
        rules = self.game.rules
        income = sum(
            rules.wave_bonus
            + number * rules.wave_bonus_per_wave
            + sum(rules.enemies[name].reward for name, _ in rules.wave(number))
            for number in range(1, rules.wave_count)
        )
        cheapest = max(min(tower.cost for tower in rules.towers.values()), 1)
        towers = int(WALL_BUDGET * (rules.start_gold + income) / cheapest)
        return plan_walls(self.env, self.game, towers)

    def _extend_wall(self, world: World, appraisal: Appraisal) -> str | None:
        assert self._walls
        command = max(appraisal.builds(np.array([self._walls[0]]))).command
        refusal = refusal_of(world, self.game.parse_action(command))
        if refusal >= TOO_DEAR:
            return None
        self._walls.popleft()
        return command if refusal == ACCEPTED else None

    def _buy_or_sell(self, world: World, appraisal: Appraisal) -> str | None:
        offers = sorted(appraisal.builds(free_cells(world)) + appraisal.upgrades(), reverse=True)
        if not offers or offers[0].value <= 0:
            return None
        for offer in offers:
            if offer.price <= world.state.gold and offer.value >= GOOD_ENOUGH * offers[0].value:
                return offer.command
        return self._sell_to_afford(world, appraisal, offers[0])

    def _sell_to_afford(self, world: World, appraisal: Appraisal, wanted: Offer) -> str | None:
        """At most one sale a wave, and only if the swap is a gain."""
        if not self.game.rules.selling or self._sold_before_wave == world.state.wave:
            return None
        for tower in sorted(appraisal.towers, key=appraisal.worth):
            refund = round_price(tower.spent * self.game.rules.sell_refund)
            if (
                (tower.x, tower.y) not in self._wall_cells
                and wanted.command != f"upgrade {tower.x} {tower.y}"
                and world.state.gold + refund >= wanted.price
                and appraisal.worth(tower) < wanted.value * refund
            ):
                self._sold_before_wave = world.state.wave
                return f"sell {tower.x} {tower.y}"
        return None

    def _retarget(self, world: World, appraisal: Appraisal) -> str | None:
        """Against armour, the towers that hit hardest take the strongest enemy."""
        if not self.game.rules.targeting or not appraisal.towers:
            return None
        hardest = max(appraisal.stats(tower).damage for tower in appraisal.towers)
        for tower in appraisal.towers:
            is_heavy = appraisal.armoured and appraisal.stats(tower).damage == hardest
            command = f"target {tower.x} {tower.y} {'strongest' if is_heavy else 'first'}"
            if refusal_of(world, self.game.parse_action(command)) == ACCEPTED:
                return command
        return None
