"""Everything around Grove Guard's board: the top bar, the shop, messages, banners and keys."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.games.grove_guard.drawing.palette import BACKDROP, GOLD, LIVES
from grovegym.games.grove_guard.game import RANDOM_LEVEL, GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import capitalised, tower_words, trait_words
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES
from grovegym.games.grove_guard.state import NONE, WAIT, World
from grovegym.games.grove_guard.ui import controls as ui
from grovegym.render.canvas import WHITE, faded
from grovegym.render.controls import ARROWS, Controls
from grovegym.render.hud import (
    GOES_ON,
    HAS_LOST,
    HAS_WON,
    Button,
    Hud,
    Label,
    Mark,
    Screen,
    literal,
)
from grovegym.render.panels import DIM_TEXT, LIT_EDGE, TEXT, WARNING, scene_for
from grovegym.render.view import View, in_rows

BOSS_BAR = 0xC62828
FIRST_CURSOR = 4, 2
KINDS_WITH_KEYS = 9
ON_A_TOWER = f"kind>{NONE}"

NOTICES = {
    ui.WELCOME: "Build a tower or two, then start wave 1",
    ui.REFUSED: "{notice_number:refusals}",
    ui.CLEARED: "Wave {score} cleared: +{notice_number} gold",
    ui.NO_UPGRADES: "These rules have no upgrades",
    ui.NO_SELLING: "These rules do not allow selling",
    ui.NO_TARGETING: "These rules do not allow targeting",
}
MARKS = (
    Mark("disc", "cursor_x", "cursor_y", "reach", "reach", faded(WHITE, 0.1)),
    Mark("ring", "cursor_x", "cursor_y", "reach", "reach", faded(WHITE, 0.4)),
    Mark("ring", "cursor_x", "cursor_y", "least_reach", "least_reach", faded(WARNING, 0.7)),
    Mark("cell", "cursor_x", "cursor_y", when="reach"),
    Mark("cell", "cursor_x", "cursor_y", when=f"!reach cursor_x>{NONE} {GOES_ON}", colour=WARNING),
)
SCREENS = (
    Screen(f"{HAS_WON} lives=1", "The grove is safe!", ("Wave {wave} held with 1 life left",)),
    Screen(HAS_WON, "The grove is safe!", ("Wave {wave} held with {lives} lives left",)),
    Screen(HAS_LOST, "The grove has fallen", ("It held until wave {wave}",)),
)


class GroveGuardView(View[World]):
    kernels = ui.KERNELS
    backdrop = BACKDROP
    shade = faded(0x08100B, 0.85)
    title_colour = LIT_EDGE
    feature_caption = ("A map for each thing on the board,", "then gold, lives and the waves")

    game: GroveGuard

    def __init__(self, game: GroveGuard) -> None:
        super().__init__(game)
        self.scene = scene_for(self.whole, (game.rules.width, game.rules.height))

    def declare(self) -> Hud:
        game, rules = self.game, self.game.rules
        wares, coming = [*map(list(rules.towers).index, rules.shown_towers)], _coming(game)
        preview = [
            Label("preview", f"{{wave:enemy {kind}}}", GOES_ON, DIM_TEXT, len(rules.towers) + kind)
            for kind in coming
        ]
        keys = ["Space next wave", "F speed"]
        keys += ["X or right click sells"] if rules.selling else []
        keys += ["T targeting"] if rules.targeting else []
        choosing = f"1–{min(len(wares), KINDS_WITH_KEYS)} or Tab tower · arrows move · Enter builds"
        x, y = rules.plots[0] if rules.plots else FIRST_CURSOR
        x, y = min(x, rules.width - 1), min(y, rules.height - 1)
        return Hud(
            labels=(*_labels(rules), *preview),
            screens=SCREENS,
            buttons=(*_shop(rules, wares), *_commands(rules), *_tower_buttons(rules)),
            chords={0: WAIT},
            marks=MARKS,
            grid=(rules.width, rules.height),
            words={
                "towers": [capitalised(name) for name in rules.towers],
                "wares": [
                    f"{capitalised(name)}: {tower_words(tower)}, range {tower.range:g}"
                    for name, tower in rules.towers.items()
                ],
                "refusals": [capitalised(refusal) for refusal in game.refusals],
                "targetings": TARGETING_NAMES,
                **{f"enemy {kind}": by_wave for kind, by_wave in coming.items()},
            },
            start=dict.fromkeys(("cursor_x", "cursor_y", "anchor_x", "anchor_y"), NONE)
            | {"chosen": next(iter(wares), 0)},
            instructions=(
                f"Keep {rules.wave_count} wave{'s' if rules.wave_count > 1 else ''} "
                "from crossing the grove",
                "Choose a tower, then a place to build it",
                "Pick a tower on the board to upgrade it",
            ),
            keys_help=(choosing, " · ".join(keys)),
            start_of_play={"cursor_x": x, "cursor_y": y, "anchor_x": x, "anchor_y": y}
            | {"notice": ui.WELCOME, "notice_left": 4},
        )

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

    def controls(self) -> Controls[World] | None:
        return super().controls() if self.game.live else None


def _labels(rules: GroveGuardRules) -> Iterator[Label]:
    yield Label("left", f"Wave {{wave}}/{rules.wave_count}", colour=TEXT)
    yield Label("centre", "{lives}", colour=LIVES, hearts="1")
    yield Label("right", "{gold} gold", colour=GOLD)
    boss = f"{literal(capitalised(rules.boss))}  {{boss_health}}"
    yield Label("top", boss, "boss_share", BOSS_BAR, meter="boss_share")
    yield Label("foot", "{refusal:refusals}", "refusal")
    for notice, text in NOTICES.items():
        yield Label("foot", text, f"notice={notice} !refusal {GOES_ON}")
    upgraded = f"notice={ui.UPGRADED} !refusal {ON_A_TOWER}"
    yield Label("foot", "{kind:towers} upgraded to level {level}", upgraded)
    yield Label("notes", "{kind:towers}, level {level}", ON_A_TOWER, TEXT)
    stats = "Damage {damage} · range {reach}"
    yield Label("notes", stats, f"{ON_A_TOWER} !boosted", DIM_TEXT)
    yield Label("notes", f"{stats} · boosted", f"{ON_A_TOWER} boosted", DIM_TEXT)
    choosing = f"kind={NONE} cursor_x>{NONE} {GOES_ON}"
    yield Label("notes", "{chosen:wares}", choosing, DIM_TEXT)
    yield Label("preview", "Next wave", f"wave<{rules.wave_count} {GOES_ON}", TEXT)


def _coming(game: GroveGuard) -> dict[int, list[str]]:
    """For each kind of enemy that is sent: what the wave after each has of it, in words."""
    world, enemies = game.world(game.shared), list(game.rules.enemies.items())
    kinds = np.asarray(world.spawns)["kind"]
    words: dict[int, list[str]] = {}
    for number, wave in enumerate(world.waves):
        sent = kinds[wave.first_spawn : wave.first_spawn + wave.spawn_count]
        for kind, count in Counter(sent.tolist()).items():
            name, enemy = enemies[kind]
            by_wave = words.setdefault(kind, [""] * (len(world.waves) + 1))
            by_wave[number] = ", ".join([f"{count} × {name}", *trait_words(enemy)])
    return words


def _shop(rules: GroveGuardRules, wares: list[int]) -> Iterator[Button]:
    towers = list(rules.towers.items())
    for place, kind in enumerate(wares):
        name, tower = towers[kind]
        detail = f"{tower.cost} gold · {tower_words(tower)}"
        if not tower.buildable:
            parents = (towers[each][0] for each in wares if name in towers[each][1].branches)
            detail += f" · from {' or '.join(parents)}"
        yield Button(
            "shop",
            literal(capitalised(name)),
            (str(place + 1),) if place < KINDS_WITH_KEYS else (),
            ui.CHOOSE + kind,
            lit=f"chosen={kind}",
            dim=f"gold<{tower.cost}",
            detail=literal(detail),
            icon=kind,
        )
        yield Button("", "", ("tab", "pad b"), ui.CHOOSE + kind, when=f"chosen={wares[place - 1]}")


def _commands(rules: GroveGuardRules) -> Iterator[Button]:
    keys, count = ("space", "n", "pad x"), rules.wave_count
    wave = Button("commands", "Start wave {next_wave}", keys, ui.NEXT_WAVE)
    yield wave._replace(when=f"!wave_active wave<{count}", lit="")
    yield wave._replace(text="Wave {wave} in progress", when="wave_active", dim="")
    yield wave._replace(text="Last wave", when=f"!wave_active wave={count}", dim="")
    yield Button("commands", "Speed ×{speed}", ("f",), ui.HURRY, lit="!speed=1")
    for code, arrows in enumerate(ARROWS.values(), ui.GO_LEFT):
        yield Button("", "", arrows, code)
    yield Button("", "", ("return", "enter", "b", "pad a"), ui.BUY)
    yield Button("", "", ("x", "delete", "pad lb"), ui.REFUND)
    yield Button("", "", ("t", "pad rb"), ui.AIM)


def _tower_buttons(rules: GroveGuardRules) -> Iterator[Button]:
    """For the tower under the cursor."""
    button, names = Button("notes", "", when=ON_A_TOWER), list(rules.towers)
    yield button._replace(
        text="Upgrade",
        detail="for {upgrade_price} gold",
        code=ui.RAISE,
        when=f"{ON_A_TOWER} !is_top",
        dim="cannot_pay",
    )
    for kind, tower in enumerate(rules.towers.values()):
        for name in tower.branches:
            yield button._replace(
                text=literal(capitalised(name)),
                detail=f"for {rules.towers[name].cost} gold",
                code=ui.BRANCH + names.index(name),
                when=f"kind={kind} is_top",
                dim=f"gold<{rules.towers[name].cost}",
            )
    if rules.selling:
        yield button._replace(text="Sell", detail="for {refund} gold", code=ui.REFUND)
    if rules.targeting:
        yield button._replace(text="Targets", detail="the {targeting:targetings}", code=ui.AIM)
