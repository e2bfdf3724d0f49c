"""Grove Guard's bots: one player, with habits of several grades. They buy between waves."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.engine.batch import Batch
from grovegym.engine.episode import LOST, PLAYING
from grovegym.engine.jit import compiled
from grovegym.engine.records import Array, Bytes, blank, fill
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.engine.world import Packer
from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.simulation.commands import first_cell_action
from grovegym.games.grove_guard.state import DT, NONE, START, WAIT, World
from grovegym.settings import Settings
from grovegym_agents.games.grove_guard.bots.mind import EVERY_CELL, Habits, Mind
from grovegym_agents.games.grove_guard.bots.shopping import IDEAS_KEPT, choose_command, start_game
from grovegym_agents.games.grove_guard.bots.totals import (
    GOLD_SPENT,
    GOLD_UNSPENT,
    LIVES,
    LIVES_LOST,
    SECONDS,
    SQUARES,
    SUMS,
    THIS_GAME,
    WAVE_METRICS,
    CellTotals,
    TowerTotals,
    WaveTotals,
    record_game,
    record_purchase,
    record_wave,
)
from grovegym_agents.games.grove_guard.bots.trials import play
from grovegym_agents.games.grove_guard.bots.walls import plan_walls
from grovegym_agents.games.grove_guard.copies import first_shot_byte
from grovegym_agents.players.graded import (
    END,
    GradedPlayer,
    Moves,
    Traces,
    seed_errors,
    sparse,
)
from grovegym_agents.players.player_files import read_habits

WALL_LENGTH = 1.4  # in lengths of the board
MANY_KINDS = 16  # of tower; with more, a bot has more ideas in proportion
STEPS_BETWEEN_CHECKS = 50  # for Ctrl-C
_ERRORS = "misjudgement", "bias", "forgetfulness"


class Builder(GradedPlayer):
    def __init__(self, habits: dict[str, float], env: GameEnv) -> None:
        super().__init__(env)
        self._habits = blank(Habits, 1)
        fill(self._habits[0], **habits)
        self.varies = self._habits[0].varies = any(map(habits.get, _ERRORS))

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        game = cast(GroveGuard, batch.game)
        rules = game.rules
        tables: list[Any] = [
            blank(WaveTotals, rules.wave_count),
            blank(TowerTotals, len(rules.towers)),
            blank(CellTotals, rules.width * rules.height),
        ]
        leaks = np.zeros((rules.wave_count, len(rules.enemies)), np.int64)
        metrics = np.zeros((3, len(WAVE_METRICS), rules.wave_count))
        packer, trial_rules = Packer(Mind), game.shared.copy()
        habits = packer.share("habits", self._habits_under(rules))[0]
        leak_kinds = len(rules.routes) * len(rules.enemies) if habits.aims else 0
        packer.reserve(likings=len(rules.towers), leaks=leak_kinds, ideas=IDEAS_KEPT)
        layout, size = packer.build()
        mind, copy = np.zeros(size, np.uint8), np.zeros_like(batch.memory[0])
        Mind(mind, layout).memory.shots_at = first_shot_byte(game)
        World(copy, trial_rules).config.live = False
        _defend_loop()(
            batch.memory,
            game.shared,
            game.frame_skip,
            min(game.step_budget, moves.shape[1] or game.step_budget),
            mind,
            layout,
            copy,
            trial_rules,
            self._walls(batch, following),
            moves,
            following,
            *tables,
            leaks,
            metrics,
        )
        columns = {name: totals[name] for totals in tables for name in totals.dtype.names}
        for name, sums, squares in zip(WAVE_METRICS, metrics[SUMS], metrics[SQUARES], strict=True):
            columns |= {name: sums, f"{name} squared": squares}
        return {name: sparse(values) for name, values in (columns | {"leaks": leaks}).items()}

    def _habits_under(self, rules: GroveGuardRules) -> Array[Habits]:
        habits, kinds = np.array(self._habits).view(np.recarray), len(rules.towers)
        habits.aims = len(rules.routes) > 1 or any(e.damage_taken for e in rules.enemies.values())
        if kinds > MANY_KINDS:
            habits.ideas = habits.ideas * kinds // MANY_KINDS
        return cast(Array[Habits], habits)

    def _walls(self, batch: Batch[Any], following: bool) -> NDArray[np.int64]:
        """For each env, the cells of the wall that the scripted player would build in a maze."""
        game = cast(GroveGuard, batch.game)
        builds_walls = game.rules.maze and self._habits[0].wall_sense > 0 and not following
        length = round(WALL_LENGTH * max(game.rules.width, game.rules.height)) * builds_walls
        walls = np.full((batch.size, length), NONE, np.int64)
        for slot in range(batch.size if builds_walls else 0):
            if slot and not game.random_map:
                walls[slot] = walls[0]
                continue
            (twin := GameEnv(self.env.game.spec)).set_state(batch.get_state(slot))
            cells = plan_walls(twin, game, length)
            walls[slot, : len(cells)] = [y * game.rules.width + x for x, y in cells]
        return walls


@cache
def _defend_loop() -> Callable[..., None]:
    def defend(
        memory: Bytes,
        shared: Bytes,
        frame_skip: int,
        most_steps: int,
        mind_memory: Bytes,
        mind_layout: Bytes,
        copy: Bytes,
        trial_rules: Bytes,
        walls: Array[Array[int]],
        moves: Moves,
        following: bool,
        waves: Array[WaveTotals],
        towers: Array[TowerTotals],
        cells: Array[CellTotals],
        leaks: NDArray[np.int64],
        metrics: NDArray[np.float64],
    ) -> None:
        mind = Mind(mind_memory, mind_layout)
        for slot in range(len(memory)):
            world = World(memory[slot], shared)
            episode, state = world.episode, world.state
            seed_errors(mind.memory.random, episode, mind.habits.varies)
            start_game(mind)
            for step in range(most_steps):
                if episode.status != PLAYING or (following and moves[slot, step] == END):
                    break
                if following:
                    action = moves[slot, step]
                else:
                    action = WAIT
                    if not state.wave_active:
                        action = choose_command(
                            world, memory[slot], copy, trial_rules, mind, walls[slot]
                        )
                        if step % STEPS_BETWEEN_CHECKS == STEPS_BETWEEN_CHECKS - 1:
                            raise_if_cancelled()
                    if step < moves.shape[1]:
                        moves[slot, step] = action
                gold, lives, cleared = state.gold, state.lives, episode.score
                totals, now, ticks = waves[cleared], metrics[THIS_GAME], episode.ticks
                play(world, action, frame_skip)
                if action == START:
                    totals.started += 1
                    now[GOLD_UNSPENT, cleared] = gold
                elif action >= first_cell_action(world.config) and state.gold < gold:
                    now[GOLD_SPENT, cleared] += gold - state.gold
                    record_purchase(world, action, gold - state.gold, towers)
                now[LIVES_LOST, cleared] += lives - state.lives
                now[LIVES, cleared] = state.lives
                now[SECONDS, cleared] += (episode.ticks - ticks) * DT
                totals.fell += episode.status == LOST
                if episode.score > cleared or episode.status == LOST:
                    record_wave(world, towers, cells, leaks)
            record_game(metrics)

    return compiled(defend, GroveGuard.kernels.name)


def _player(habits: dict[str, float]) -> Callable[[GameEnv], Builder]:
    return partial(Builder, habits)


_GRADES = {  # novice, average, expert
    "ideas": (4, 6, 20),
    "foresight": (1, 2, 4),
    "glances": (3, 5, 16),
    "misjudgement": (0.7, 0.45, 0.1),
    "bias": (0.6, 0.35, 0.05),
    "upgrade_liking": (0.5, 0.7, 1),
    "patience": (0, 0.3, 0.9),
    "forgetfulness": (0.15, 0.08, 0.01),
    "wall_sense": (0.6, 0.85, 1),
    "tinkering": (0, 0.05, 0.2),
}
NOVICE, AVERAGE, EXPERT = (
    {habit: float(values[grade]) for habit, values in _GRADES.items()} for grade in range(3)
)

novice, average, expert = map(_player, (NOVICE, AVERAGE, EXPERT))
scripted = _player(EXPERT | {"misjudgement": 0, "bias": 0, "patience": 1, "forgetfulness": 0})
spammer = _player(AVERAGE | {"cheapest_only": True, "upgrade_liking": 0, "tinkering": 0})
upgrader = _player(AVERAGE | {"upgrade_liking": 100})

# Mindless: the cheapest tower on the best cells; and any tower on any inner cell.
pure_spam = _player({"glances": EVERY_CELL, "cheapest_only": True})
scatter = _player({"glances": 1, "misjudgement": 1, "rim": 0.2})


def _habit(name: str, low: float, high: float, description: str) -> Any:
    return Field(AVERAGE[name], ge=low, le=high, description=description)


class BuilderHabits(Settings):
    ideas: int = _habit("ideas", 1, 200, "Purchases that it tries on a copy before a wave.")
    foresight: int = _habit("foresight", 1, 100, "Waves that it looks ahead.")
    glances: int = _habit("glances", 1, 4096, "Cells that it compares for a new tower.")
    misjudgement: float = _habit(
        "misjudgement", 0, 5, "The spread of the logarithm of what it thinks a purchase is worth."
    )
    bias: float = _habit("bias", 0, 5, "The same, for a liking for each tower that lasts all game.")
    upgrade_liking: float = _habit(
        "upgrade_liking", 0, 1000, "Multiplies what it thinks an upgrade is worth."
    )
    patience: float = _habit("patience", 0, 1, "The chance that it saves up for its first choice.")
    forgetfulness: float = _habit(
        "forgetfulness", 0, 1, "The chance, before each purchase, that it leaves its gold unspent."
    )
    wall_sense: float = _habit(
        "wall_sense", 0, 1, "In a maze, the chance that a purchase goes into the wall."
    )
    tinkering: float = _habit(
        "tinkering", 0, 1, "The share of its ideas that sell a tower or change its targeting."
    )
    cheapest_only: bool = Field(False, description="Whether it builds only the cheapest tower.")


def read_player(env: GameEnv, path: Path) -> Builder:
    return Builder(read_habits(path, env, BuilderHabits).model_dump(), env)
