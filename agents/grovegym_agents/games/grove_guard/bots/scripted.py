"""Grove Guard's scripted player: it buys whatever adds the most damage for its price.

It builds walls in a maze, and sells and retargets where the rules allow it.
"""

import numpy as np

from grovegym.engine.episode import ACCEPTED
from grovegym.env import GameEnv
from grovegym.games.grove_guard.commands import refusal_of
from grovegym.games.grove_guard.refusals import TOO_DEAR
from grovegym.games.grove_guard.rounding import round_price
from grovegym.games.grove_guard.state import START, World
from grovegym_agents.games.grove_guard.bots.appraisal import Appraisal, Offer, Outlook
from grovegym_agents.games.grove_guard.bots.build_order import BetweenWaves
from grovegym_agents.games.grove_guard.bots.survey import free_cells
from grovegym_agents.games.grove_guard.bots.walls import Point, plan_walls

GOOD_ENOUGH = 0.6  # it saves up rather than buy below this share of the best value for gold
WALL_BUDGET = 0.6  # the share of all the game's gold that may go on a maze's walls


class Defender(BetweenWaves):
    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self._walls: list[Point] | None = None
        self._sold_before_wave = -1
        self._outlook: Outlook | None = None

    def reset(self) -> None:
        self._walls, self._sold_before_wave = None, -1

    def command(self, world: World) -> int:
        if world.state.wave == self.game.rules.wave_count:
            return START
        if self._walls is None:
            self._walls = self._plan_walls() if self.game.rules.maze else []
        if not self._outlook or self._outlook.key != Outlook.key_of(world):
            self._outlook = Outlook(self.game.rules, world)
        appraisal = Appraisal(self.game.rules, world, self._outlook)
        built = set(map(tuple, appraisal.cells.tolist()))
        gaps = [cell for cell in self._walls if cell not in built]
        offers = self._allowed(world, appraisal.builds(np.array(gaps[:1])))
        if not offers:
            offers = self._allowed(
                world, appraisal.builds(free_cells(world)) + appraisal.upgrades()
            )
            offers = [offer for offer in offers if offer.value > 0]
        command = self._buy(world, offers) or self._sell(world, appraisal, offers)
        return self.game.parse_action(command or self._retarget(world, appraisal) or "start")

    def _allowed(self, world: World, offers: list[Offer]) -> list[Offer]:
        """Those that only gold may stand in the way of: the best first, and then the cheapest."""
        allowed = [
            offer
            for offer in offers
            if not ACCEPTED < self._refusal(world, offer.command) < TOO_DEAR
        ]
        return sorted(allowed, key=lambda offer: (-offer.value, offer.price))

    def _refusal(self, world: World, command: str) -> int:
        return refusal_of(world, self.game.parse_action(command))

    def _plan_walls(self) -> list[Point]:
        rules = self.game.rules
        income = sum(
            rules.bonus(number)
            + sum(
                rules.enemies[name].reward * count for name, count in rules.census(number).items()
            )
            for number in range(1, rules.wave_count)
        )
        cheapest = max(min(tower.cost for tower in rules.towers.values()), 1)
        towers = int(WALL_BUDGET * (rules.start_gold + income) / cheapest)
        return plan_walls(self.env, self.game, towers)

    def _buy(self, world: World, offers: list[Offer]) -> str | None:
        for offer in offers:
            if offer.price <= world.state.gold and offer.value >= GOOD_ENOUGH * offers[0].value:
                return offer.command
        return None

    def _sell(self, world: World, appraisal: Appraisal, offers: list[Offer]) -> str | None:
        """To afford the best offer: at most once a wave, and only if the swap is a gain."""
        if world.config.has_traits:  # a tower that is idle in this wave may be needed in the next
            return None
        if not (offers and self.game.rules.selling) or self._sold_before_wave == world.state.wave:
            return None
        wanted = offers[0]
        for index in np.argsort(appraisal.worths, kind="stable").tolist():
            tower = world.towers[index]
            refund = round_price(tower.spent * self.game.rules.sell_refund)
            command = f"sell {tower.x} {tower.y}"
            if (
                (tower.x, tower.y) not in (self._walls or [])
                and not wanted.command.endswith(f" {tower.x} {tower.y}")
                and world.state.gold + refund >= wanted.price
                and appraisal.worths[index] < wanted.value * refund
                and self._refusal(world, command) == ACCEPTED
            ):
                self._sold_before_wave = world.state.wave
                return command
        return None

    def _retarget(self, world: World, appraisal: Appraisal) -> str | None:
        """Against a boss, the towers that hit hardest take the strongest enemy."""
        if not self.game.rules.targeting or not len(appraisal.towers):
            return None
        rules = self.game.rules
        boss_is_next = rules.boss and world.state.wave + 1 == rules.wave_count
        damages = np.asarray(world.tower_stats)["damage"][appraisal.grades]
        for (x, y), is_hardest in zip(appraisal.cells, damages == damages.max(), strict=True):
            command = f"target {x} {y} {'strongest' if boss_is_next and is_hardest else 'first'}"
            if self._refusal(world, command) == ACCEPTED:
                return command
        return None
