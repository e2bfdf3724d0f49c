"""A Grove Guard bot's habits, and what it keeps in mind during a game."""

import numpy as np

from grovegym.engine.random import Stream
from grovegym.engine.records import Array, Record
from grovegym.engine.world import BaseWorld, Shared

EVERY_CELL = 0  # as Habits.glances


class Habits(Record):
    ideas: int  # that it tries on a copy before a wave; with none, it buys without trying
    foresight: int  # waves that it looks ahead
    glances: int  # cells that it looks at, to find one that covers much of the route
    misjudgement: float  # the spread of the logarithm of what it thinks a purchase is worth
    bias: float  # the same, for a liking for each kind of tower that lasts all game
    upgrade_liking: float  # multiplies what it thinks an upgrade is worth
    patience: float  # the chance that it saves up for its first choice
    forgetfulness: float  # the chance, before each purchase, that it leaves its gold unspent
    wall_sense: float  # in a maze, the chance that a purchase goes into the wall
    tinkering: float  # the share of its ideas that sell a tower or change its targeting
    cheapest_only: bool
    rim: float  # the share of the board, along each edge, that it ignores
    varies: bool
    aims: bool  # for rules with several paths or resistances; see choose_aim and choose_trial


class Idea(Record):
    """To have a tower of this kind and level on this cell, by whatever commands that takes."""

    place: int  # the cell, by rows; NONE for no idea
    kind: int
    level: int
    targeting: int  # or NONE, to leave it
    sells: int  # the cell of a tower to sell first, or NONE
    price: int  # of it all, less any refund
    gain: float  # lives saved in the trial wave
    value: float  # what it thinks that is worth, for each gold


class Memory(Record):
    random: Stream
    shots_at: int  # the first byte of World.shots in a row
    wave: int  # before which it last thought
    bought: int  # since then
    has_weighed: bool  # whether its ideas are those behind its latest command
    free_changes: int  # sales and changes of targeting among those
    pressure: float  # multiplies the health of trial waves, so that some enemies get through
    trial_wave: int  # the one that it judges ideas by
    trial_waves: int  # how many in a row, from that one
    trial_health: float  # a factor
    baseline: float  # what that costs its present defence
    is_urgent: bool  # whether the next wave threatens the game
    income: int  # of the next wave
    aim_route: int  # the path and the kind of the enemy that its present idea is to stop, or NONE
    aim_kind: int


class Trial(Record):
    """What some waves did to a defence. A bot often asks that again, as after a purchase."""

    key: np.uint64  # a hash of the towers and of the waves' numbers; 0 for none
    health: float  # a factor
    cost: float  # as `leak_cost`
    lives_lost: int
    lives_at_stake: int  # if all the enemies got through
    income: int


class Mind(BaseWorld):
    habits: Shared[Habits]
    memory: Memory
    likings: Array[float]  # for each kind of tower
    leaks: Array[float]  # [path, kind of enemy]: what got through in the trial wave
    ideas: Array[Idea]  # the one that it is carrying out, those that it remembers, and a new one
    trials: Array[Trial]  # of this game, each in the place that its key gives
    trial_leaks: Array[float]  # [trial, path, kind of enemy]
