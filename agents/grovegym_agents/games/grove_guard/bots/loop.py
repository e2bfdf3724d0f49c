"""The compiled loop that plays whole games: by a bot's habits, build orders or given moves."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import aligned_rows
from grovegym.engine.episode import LOST, PLAYING
from grovegym.engine.jit import compiled
from grovegym.engine.records import Array, Bytes, blank, dtype_of, fill
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.engine.world import Packer
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.simulation.commands import first_cell_action
from grovegym.games.grove_guard.state import DT, START, WAIT, World
from grovegym_agents.games.grove_guard.bots.ideas import copy_idea
from grovegym_agents.games.grove_guard.bots.mind import Habits, Idea, Mind
from grovegym_agents.games.grove_guard.bots.shopping import (
    IDEAS_KEPT,
    THOUGHTS,
    choose_command,
    start_game,
)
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
from grovegym_agents.games.grove_guard.copies import first_shot_byte, play
from grovegym_agents.games.grove_guard.orders import FIRST_STEP, Numbers, Order, next_action
from grovegym_agents.players.graded import (
    END,
    Moves,
    Traces,
    seed_errors,
    sparse,
)

MANY_KINDS = 16  # of tower; with more, a bot has more ideas in proportion
TRIALS_KEPT = 256
STEPS_BETWEEN_CHECKS = 50  # for Ctrl-C


def play_games(
    game: GroveGuard,
    memory: Bytes,
    moves: Moves | None = None,
    *,
    following: bool = False,
    orders: Sequence[Order] = (),
    habits: Mapping[str, float] | None = None,
    walls: Numbers | None = None,
    thoughts: NDArray[Any] | None = None,
) -> Traces:
    """Plays each row of `memory` on, until its game ends or `moves` is full.

    Args:
        moves: Is read if it is `following`, and else gets the actions.
        orders: One for each row, in place of `habits`.
        walls: For each row, the cells that a bot fills first in a maze.
        thoughts: From `blank_thoughts`. It gets the ideas that the bot held at each step.
    """
    rules, size = game.rules, len(memory)
    tables: list[Any] = [
        blank(WaveTotals, rules.wave_count),
        blank(TowerTotals, len(rules.towers)),
        blank(CellTotals, rules.width * rules.height),
    ]
    leaks = np.zeros((rules.wave_count, len(rules.enemies)), np.int64)
    metrics = np.zeros((3, len(WAVE_METRICS), rules.wave_count))
    moves = np.zeros((size, 0), np.int64) if moves is None else moves
    steps = np.zeros((len(orders), FIRST_STEP + max(map(len, orders), default=0)), np.int64)
    for row, order in zip(steps, orders, strict=True):
        row[: FIRST_STEP + len(order)] = len(order), *order
    mind, layout = _new_mind(game, habits or {})
    copy, trial_rules = aligned_rows(1, memory.shape[1])[0], game.shared.copy()
    World(copy, trial_rules).config.live = False
    _defend_loop()(
        memory,
        game.shared,
        game.frame_skip,
        min(game.step_budget, moves.shape[1] or game.step_budget),
        mind,
        layout,
        copy,
        trial_rules,
        np.zeros((size, 0), np.int64) if walls is None else walls,
        steps,
        moves,
        following,
        blank_thoughts(0) if thoughts is None else thoughts,
        *tables,
        leaks,
        metrics,
    )
    columns = {name: totals[name] for totals in tables for name in totals.dtype.names}
    for name, sums, squares in zip(WAVE_METRICS, metrics[SUMS], metrics[SQUARES], strict=True):
        columns |= {name: sums, f"{name} squared": squares}
    return {name: sparse(values) for name, values in (columns | {"leaks": leaks}).items()}


def blank_thoughts(steps: int) -> NDArray[Any]:
    return np.zeros((steps, THOUGHTS), dtype_of(Idea))


def _new_mind(game: GroveGuard, habits: Mapping[str, float]) -> tuple[Bytes, Bytes]:
    """A `Mind`'s memory and its layout."""
    rules, packer = game.rules, Packer(Mind)
    own = packer.share("habits", blank(Habits, 1))[0]
    aims = len(rules.routes) > 1 or any(enemy.damage_taken for enemy in rules.enemies.values())
    fill(own, **{"aims": aims, **habits})
    own.ideas = own.ideas * max(len(rules.towers), MANY_KINDS) // MANY_KINDS
    leak_kinds = len(rules.routes) * len(rules.enemies) if own.aims else 0
    packer.reserve(likings=len(rules.towers), leaks=leak_kinds, ideas=IDEAS_KEPT)
    packer.reserve(trials=TRIALS_KEPT, trial_leaks=TRIALS_KEPT * leak_kinds)
    layout, size = packer.build()
    memory = np.zeros(size, np.uint8)
    Mind(memory, layout).memory.shots_at = first_shot_byte(game)
    return memory, layout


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
        orders: Numbers,
        moves: Moves,
        following: bool,
        thoughts: Array[Array[Idea]],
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
            place = FIRST_STEP
            for step in range(most_steps):
                if episode.status != PLAYING or (following and moves[slot, step] == END):
                    break
                if following:
                    action = moves[slot, step]
                elif len(orders):
                    action, place = next_action(world, orders[slot], place)
                elif state.wave_active:
                    action = WAIT
                else:
                    action = choose_command(
                        world, memory[slot], copy, trial_rules, mind, walls[slot]
                    )
                    is_noted = mind.memory.has_weighed and step < len(thoughts)
                    for index in range(THOUGHTS if is_noted else 0):
                        copy_idea(mind.ideas[index], thoughts[step][index])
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
