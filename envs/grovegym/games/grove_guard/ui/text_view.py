"""Grove Guard as text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from grovegym.engine.records import Bytes
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.kinds import TowerRules
from grovegym.games.grove_guard.rules.map_text import PLOT
from grovegym.games.grove_guard.rules.values import as_typed, round_price
from grovegym.games.grove_guard.simulation.board import place_on_board, stats_index, stats_of
from grovegym.games.grove_guard.state import DT, TowerStats, World
from grovegym.level_files import level_rows
from grovegym.render.text_view import TextView, listed, number

TOWER, ENEMY = "T", "e"
_MOST_ENEMIES, _MOST_GROUPS, _MOST_TOWERS, _MOST_CORNERS = 12, 64, 100, 60  # that are listed


class GroveGuardTextView(TextView[World]):
    game: GroveGuard

    def scene(self, row: Bytes, description: dict[str, Any]) -> list[str]:
        world, state = self.game.world(row), description
        running = "is on" if state["wave_active"] else "done"
        lines = [
            f"Gold {state['gold']}, lives {state['lives']}, "
            f"wave {state['wave']} of {len(world.waves)} {running}",
            *self._board(row, description),
        ]
        has_paths = len(state["paths"]) > 1
        for place, path in enumerate(state["paths"], 1):
            corners = _cells(path[:1] + path[-1:] if world.config.maze else path)
            name = f"Path {place}" if has_paths else "Route"
            lines.append(f"{name}: {listed(corners, _MOST_CORNERS, ' > ')}")
        if state["plots"]:
            taken = [[tower["x"], tower["y"]] for tower in state["towers"]]
            free = _cells(plot for plot in state["plots"] if plot not in taken)
            lines.append(f"Free plots: {listed(free, _MOST_TOWERS)}")
        lines.append(f"Towers: {listed(self._towers(world, description), _MOST_TOWERS)}")
        if enemies := sorted(state["enemies"], key=lambda enemy: -enemy["distance"]):
            told = (_enemy_now(enemy, has_paths) for enemy in enemies)
            lines.append(f"Enemies: {listed(told, _MOST_ENEMIES)}")
        if state["wave"] < len(world.waves):
            lines.append(f"Next wave: {self._coming(world)}")
        return lines

    def _board(self, row: Bytes, description: dict[str, Any]) -> list[str]:
        config, cells = self.game.world(row).config, list(map(list, level_rows(self.game, row)))
        for enemy in description["enemies"]:
            y, x = divmod(place_on_board(config, enemy["x"], enemy["y"]), config.width)
            cells[y][x] = ENEMY
        for tower in description["towers"]:
            cells[tower["y"]][tower["x"]] = TOWER
        side = len(str(config.width - 1))
        labelled = [("y\\x", map(str, range(config.width))), *enumerate(cells)]
        return [f"{y:>3} " + " ".join(at.rjust(side) for at in line) for y, line in labelled]

    def _towers(self, world: World, description: dict[str, Any]) -> Iterator[str]:
        rules = self.game.rules
        for tower, told in zip(world.towers, description["towers"], strict=False):
            notes = [f"level {tower.level}"]
            if not stats_of(world, tower).is_top:
                above = world.tower_stats[stats_index(world.config, tower.kind, tower.level + 1)]
                notes.append(f"upgrade {above.price}")
            if rules.selling:
                notes.append(f"sell {round_price(tower.spent * world.config.sell_refund)}")
            if rules.targeting:
                notes.append(f"targets {told['target']}")
            yield f"{as_typed(told['kind'])} {tower.x} {tower.y} ({', '.join(notes)})"

    def _coming(self, world: World) -> str:
        """Where the map has several paths or the groups overlap, each kind's path and times."""
        rules, wave = self.game.rules, world.waves[world.state.wave]
        names, tick = list(rules.enemies), wave.delay_ticks
        is_timed = any(group.at is not None for group in rules.waves.get(world.state.wave + 1, ()))
        times: dict[tuple[int, float, int], list[float]] = {}
        for spawn in world.spawns[wave.first_spawn : wave.first_spawn + wave.spawn_count]:
            hp = world.enemy_stats[spawn.kind].hp * spawn.hp_scale
            times.setdefault((spawn.kind, hp, spawn.route), []).append(tick * DT)
            tick += spawn.gap_ticks
        groups = []
        for (kind, hp, route), seconds in times.items():
            notes = [f"hp {number(hp, 1)}", *([f"path {route + 1}"] if rules.paths else [])]
            if is_timed:
                span = dict.fromkeys(number(each, 1) for each in (seconds[0], seconds[-1]))
                notes.append(f"enters at {' to '.join(span)} s")
            groups.append(f"{len(seconds)} {names[kind]} ({', '.join(notes)})")
        return f"{listed(groups, _MOST_GROUPS, ', ')}; clearing it pays {wave.bonus}"

    def briefing(self, world: World) -> list[str]:
        game, config = self.game, world.config
        turn = number(game.frame_skip / game.ticks_per_second)
        clock = (
            f"start sends the next wave, and wait lets {turn} s pass. Nothing else takes time, and "
            "you may build during a wave."
            if game.live
            else "start plays the whole of the next wave. Nothing else takes time, so spend first."
        )
        ground = "plots" if config.plot_count else "grass"
        route = (
            "Enemies take the shortest way around your towers, so you may build on the route, as "
            "long as a way stays open."
            if config.maze
            else f"Enemies follow the route, and towers go on free {ground}."
        )
        lines = [
            f"Build towers to stop enemies from reaching the exit. Clear all {len(world.waves)} "
            f"waves to win. You start with {config.start_gold} gold and {config.start_lives} "
            "lives, and lose with the last life. Kills and cleared waves pay gold.",
            f"The board is seen from above. A cell is X Y: X from 0 to {config.width - 1} to the "
            f"right, and Y from 0 to {config.height - 1} downwards. . is grass, # the route, S its "
            f"entrance, E its exit, O a rock, {TOWER} a tower and {ENEMY} an enemy. Distances are "
            "in cells, between their centres.",
            route,
            *self._mechanics(world),
            clock,
            "A refused action changes nothing, and the scene says why.",
            "Towers fire by themselves. Each level's price is paid on top of the last one's:",
            *self._tower_kinds(world),
            "Enemies, whose health the scene gives for each wave. Armour is taken off each hit:",
            *self._enemy_kinds(world),
        ]
        if game.options.scenario == "corners":
            lines.append("You may build only in the corners of the board.")
        if barred := game.options.barred_openings(game.rules.towers) - self._unbuildable():
            lines.append(f"You may not use: {', '.join(sorted(barred))}.")
        return lines

    def _mechanics(self, world: World) -> Iterator[str]:
        rules = self.game.rules
        levels = self._levels()
        if world.config.plot_count:
            yield f"{PLOT} is a free plot. Nothing can be built anywhere else."
        if rules.paths:
            yield (
                f"There are {len(rules.paths)} paths. Each enemy keeps to its own, from its "
                "entrance to its exit. The first enemy is the one with the least way left."
            )
        if any(group.at is not None for groups in rules.waves.values() for group in groups):
            yield "Groups may overlap. The scene then says when each enters, from the wave's start."
        if any(level.damage_type for level in levels):
            yield "What an enemy takes of a kind of damage counts after armour, and for poison too."
        if any(level.stun for level in levels):
            yield "A stunned enemy stands still, and then cannot be stunned for as long again."
        if any(level.traits()["own slow"] for level in levels):
            yield "Slows never add up: the strongest that is running counts."

    def _levels(self) -> list[TowerRules]:
        rules = self.game.rules
        return [level for name in rules.shown_towers for level in rules.levels(name)]

    def _unbuildable(self) -> set[str]:
        """How the commands begin that build a kind which nothing leads to."""
        rules = self.game.rules
        return {f"build {as_typed(name)}" for name in rules.towers.keys() - rules.shown_towers}

    def _tower_kinds(self, world: World) -> Iterator[str]:
        rules = self.game.rules
        for name in rules.shown_towers:
            kind, tower = list(rules.towers).index(name), rules.towers[name]
            notes = [] if tower.buildable else ["cannot be built on grass"]
            if tower.branches:
                branches = " or ".join(map(as_typed, tower.branches))
                notes.append(f"at its top level, build {branches} on it to turn it into that")
            yield f"- {as_typed(name)}" + (f" ({'; '.join(notes)})" if notes else "")
            for level, written in enumerate(rules.levels(name), 1):
                stats = world.tower_stats[stats_index(world.config, kind, level)]
                words = [*_tower_words(stats, written.damage_type)]
                words += ["hits only flying enemies"] if written.traits()["air only"] else []
                words += ["cannot hit flying enemies"] if written.traits()["ground only"] else []
                yield f"  level {level}: {', '.join(words)}"

    def _enemy_kinds(self, world: World) -> Iterator[str]:
        rules = self.game.rules
        dealt = {level.damage_type for level in self._levels()}
        for name in rules.shown_enemies:
            kind, stats = rules.enemies[name], world.enemy_stats[list(rules.enemies).index(name)]
            traits = {
                f"speed {number(stats.stride / DT)} cells a second": True,
                f"armour {number(stats.armour)}": stats.armour,
                f"pays {stats.reward} gold, lives lost if it gets through: {stats.lives}": True,
                "flies straight to the exit": kind.flying,
                f"regains {stats.regeneration / DT:.0%} of its health a second": stats.regeneration,
                f"heals others within {number(stats.heal_range)}": stats.heals,
                f"splits into {stats.children} {kind.splits_into} when it dies": stats.children,
                "cannot be slowed": stats.immune_to_slow,
                "cannot be poisoned": stats.immune_to_poison,
                "cannot be stunned": stats.immune_to_stun,
                **{
                    f"takes {number(100 * factor)}% of {word} damage": factor != 1 and word in dealt
                    for word, factor in kind.damage_taken.items()
                },
            }
            yield f"- {name}: {', '.join(words for words, has in traits.items() if has)}"

    def commands(self) -> list[str]:
        game = self.game
        barred = game.options.barred_openings(game.rules.towers) | self._unbuildable()
        on_cells = [words for words in game.verbs if words.partition(" X Y")[0] not in barred]
        return [*game.action_names[: 1 + game.live], *on_cells]


def _tower_words(stats: TowerStats, damage_type: str) -> Iterator[str]:
    yield f"{stats.price} gold, range {number(stats.range)}"
    if stats.layers:
        damage = " ".join(filter(None, [number(stats.damage), damage_type, "damage"]))
        yield f"{damage} a hit, shots a second: {number(stats.rate)}"
    slowed = f"{stats.slow_factor:.0%} of full speed"
    effects = {
        f"blast radius {number(stats.splash)}": stats.splash,
        f"slows to {slowed} for {number(stats.slow_ticks * DT, 1)} s": stats.slow_ticks,
        f"poisons {number(stats.poison / DT)} a second, whatever the armour, for "
        f"{number(stats.poison_ticks * DT)} s": stats.poison,
        f"jumps to {stats.chain} more within {number(stats.chain_range)}, each with "
        f"{stats.chain_falloff:.0%} of the damage": stats.chain,
        f"stuns for {number(stats.stun_ticks * DT, 1)} s": stats.stun_ticks,
        f"cannot aim nearer than {number(stats.min_range)}": stats.min_range,
        "ignores armour": stats.ignores_armour,
        f"towers in range do {stats.boost_damage:.0%} more damage": stats.boost_damage,
        f"towers in range fire {stats.boost_rate:.0%} faster": stats.boost_rate,
    }
    yield from (words for words, amount in effects.items() if amount)


def _cells(cells: Iterable[Sequence[int]]) -> Iterator[str]:
    return (f"{x} {y}" for x, y in cells)


def _enemy_now(enemy: dict[str, Any], has_paths: bool) -> str:
    notes = [f"hp {number(enemy['hp'], 1)}", *([f"path {enemy['path']}"] if has_paths else [])]
    notes += (key for key in ("slowed", "poisoned", "stunned") if enemy[key])
    return f"{enemy['kind']} {number(enemy['x'], 1)} {number(enemy['y'], 1)} ({', '.join(notes)})"
