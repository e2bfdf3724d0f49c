"""Everything around Grove Guard's board: the top bar, the cursor, messages, banners and sounds."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING, WON
from grovegym.games.grove_guard.drawing.palette import BACKDROP, GOLD, INK
from grovegym.games.grove_guard.game import RANDOM_LEVEL, GroveGuard
from grovegym.games.grove_guard.rules.kinds import capitalised, trait_words
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES, round_price
from grovegym.games.grove_guard.simulation.board import cell_index, stats_index, stats_of, walker
from grovegym.games.grove_guard.simulation.commands import decode, first_cell_action
from grovegym.games.grove_guard.state import BUILD, GRASS, UPGRADE, Tower, World
from grovegym.games.grove_guard.ui.controls import BOARD, GroveGuardControls, PointingView
from grovegym.games.grove_guard.ui.shop import DIM_TEXT, LIT_EDGE, TEXT, WARNING
from grovegym.render.canvas import BLACK, WHITE, faded
from grovegym.render.pen import Area, Pen
from grovegym.render.view import Banner, in_rows

NOTES = Area(532, 450, 254, 102)
OVERLAY = Area(526, 362, 266, 192)


class GroveGuardView(PointingView):
    shade = faded(0x08100B, 0.85)
    title_colour = LIT_EDGE
    overlay_opacity = 1.0

    def __init__(self, game: GroveGuard) -> None:
        super().__init__(game)
        self.overlay = OVERLAY

    def draw_backdrop(self, pen: Pen) -> None:
        pen.panel(self.whole, BACKDROP)

    def draw_hud(self, pen: Pen, world: World) -> None:
        state, width = world.state, self.whole.width
        pen.text(f"Wave {state.wave}/{len(world.waves)}", 12, 22, 17, TEXT)
        pen.heart(width / 2 - 14, 22, 16, WARNING)
        pen.text(str(state.lives), width / 2, 22, 17, WARNING)
        pen.text(f"{state.gold} gold", width - 12, 22, 17, GOLD, "right")
        self.shop.draw(pen, world, self.selected, self.speed)
        self._draw_boss_bar(pen, world)
        if world.episode.status != PLAYING:
            return
        self._draw_cursor(pen, world)
        for number, note in enumerate(self._notes(world)):
            y, colour = NOTES.y + 8 + 20 * number, DIM_TEXT if number else TEXT
            pen.text(note, NOTES.x, y, 13 if number else 15, colour, room=NOTES.width)
        notice = capitalised(self.game.refusals[world.episode.refusal])
        if notice := notice or (self._notice if self._notice_left > 0 else ""):
            x, y = BOARD.centre[0], self.scene.y + self.scene.height - 20
            half = min(pen.measure(notice, 14), BOARD.width - 20) / 2 + 10
            pen.panel(Area(x - half, y - 13, 2 * half, 26), faded(BLACK, 0.7), 4)
            pen.text(notice, x, y, 14, WHITE, "centre", BOARD.width - 20)

    def end_banner(self, world: World) -> Banner:
        state = world.state
        if world.episode.status == WON:
            lives = "1 life" if state.lives == 1 else f"{state.lives} lives"
            return Banner("The grove is safe!", (f"Wave {state.wave} held with {lives} left",))
        return Banner("The grove has fallen", (f"It held until wave {state.wave}",))

    def follow(self, before: World, after: World, action: int | None, seconds: float) -> None:
        self._notice_left -= seconds / self.speed
        if after.episode.refusal:
            self.say(self.game.refusals[after.episode.refusal])
        if after.episode.score > before.episode.score:
            bonus = after.waves[after.episode.score - 1].bonus
            self.say(f"Wave {after.episode.score} cleared: +{bonus} gold")
        if action is None or action < first_cell_action(after.config):
            return
        index, x, y = decode(after.config, action)
        verb, self.cursor = after.verbs[index], (int(x), int(y))
        if verb.code == BUILD:
            self.selected = int(verb.argument)
        elif verb.code == UPGRADE and not after.episode.refusal:
            tower = self.tower_at_cursor(after)
            assert tower is not None
            self.say(f"{self._name(tower)} upgraded to level {tower.level}")

    def sounds(self, before: World, after: World) -> list[str]:
        old, new = before.state, after.state
        if after.episode.status != before.episode.status:
            return super().sounds(before, after)
        happened = {
            "refuse": after.episode.refusal,
            "build": new.gold < old.gold,
            "gem": new.tower_count < old.tower_count or after.episode.score > before.episode.score,
            "horn": new.wave > old.wave,
            "shot": new.shots_fired > old.shots_fired,
            "blast": new.blasts > old.blasts,
            "stomp": new.kills > old.kills,
            "hurt": new.lives < old.lives,
        }
        return [name for name, did in happened.items() if did]

    def feature_grid(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """The board's planes side by side, and the other features beneath."""
        rules = self.game.rules
        start = self.game.first_plane_at
        planes = features[start:].reshape(-1, rules.height, rules.width)
        across = math.ceil(math.sqrt(2 * len(planes)))
        padding = (0, -len(planes) % across), (0, 1), (0, 1)
        planes = np.pad(planes, padding, constant_values=np.nan)
        rows = np.vstack([np.hstack(list(row)) for row in np.split(planes, len(planes) // across)])
        return np.vstack([rows, in_rows(features[:start], rows.shape[1])])

    @classmethod
    def played_as(cls, name: str, options: Mapping[str, Any]) -> str:
        return "grove-guard-live" if name == "grove-guard" else name

    def level_choices(self) -> dict[str, dict[str, Any]]:
        made_up = {"Random map": {"level": RANDOM_LEVEL}}
        return {"Classic": {"level": None}} | super().level_choices() | made_up

    def controls(self) -> GroveGuardControls | None:
        return GroveGuardControls(self) if self.game.live else None

    def _name(self, tower: Tower) -> str:
        return capitalised(list(self.game.rules.towers)[tower.kind])

    def _draw_cursor(self, pen: Pen, world: World) -> None:
        """With the range of the tower under it, or of the selected kind on free grass."""
        if not self.cursor:
            return
        (x, y), scene, size = self.cursor, self.scene, self.cell
        cell, reach = Area(scene.x + x * size, scene.y + y * size, size, size), 0.0
        if (tower := self.tower_at_cursor(world)) is not None:
            reach = tower.range
        elif world.cells[cell_index(world.config, x, y)].ground == GRASS:
            reach = world.tower_stats[stats_index(world.config, self.selected, 1)].range
        if reach:
            pen.within(scene).circle(*cell.centre, reach * size, faded(WHITE, 0.1))
            pen.within(scene).ring(*cell.centre, reach * size, 2, faded(WHITE, 0.4))
        pen.outline(cell, WHITE if reach else WARNING, min(2, size / 6))

    def _draw_boss_bar(self, pen: Pen, world: World) -> None:
        state, kind = world.state, world.config.boss_kind
        enemies = (walker(world, place) for place in range(state.walker_count))
        boss = next((enemy for enemy in enemies if enemy.kind == kind), None)
        if boss is None:
            return
        stats, bar = world.enemy_stats[kind], Area(BOARD.centre[0] - 170, BOARD.y + 8, 340, 18)
        health = boss.hp / boss.full_hp
        pen.panel(bar.inset(-2), INK, 6)
        pen.panel(bar._replace(width=max(bar.width * health, 8)), stats.colour, 4)
        words = f"{capitalised(self.game.rules.boss)}  {max(boss.hp, 1):,.0f}"
        pen.text(words, *bar.centre, 13, WHITE, "centre", bar.width)

    def _notes(self, world: World) -> list[str]:
        """About the tower under the cursor, or else the next wave."""
        rules, tower = self.game.rules, self.tower_at_cursor(world)
        if tower is None:
            if world.state.wave == rules.wave_count:
                return []
            counts = Counter(name for name, _ in rules.wave(int(world.state.wave) + 1))
            lines = [
                ", ".join([f"{count} × {name}", *trait_words(rules.enemies[name])])
                for name, count in counts.items()
            ]
            return ["Next wave", *(lines if len(lines) <= 4 else [*lines[:3], "and more"])]
        at, stats = stats_index(world.config, tower.kind, tower.level), stats_of(world, tower)
        boost = " · boosted" * bool(tower.power * tower.haste > 1)
        notes = [
            f"{self._name(tower)}, level {tower.level}",
            f"Damage {stats.damage * tower.power:.3g} · range {stats.range:.3g}{boost}",
        ]
        if not stats.is_top:
            notes.append(f"Upgrade for {world.tower_stats[at + 1].price} gold (Enter)")
        elif branches := list(rules.towers.values())[tower.kind].branches:
            notes.append(f"Build {' or '.join(branches)} on it")
        if rules.selling:
            notes.append(f"Sell for {round_price(tower.spent * rules.sell_refund)} gold (X)")
        if rules.targeting:
            notes.append(f"Targets the {TARGETING_NAMES[tower.targeting]} (T)")
        return notes
