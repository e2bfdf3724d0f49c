"""The kernels behind Grove Guard's cursor, commands, messages and sounds."""

from grovegym.engine.episode import ACCEPTED, PLAYING
from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES, round_price
from grovegym.games.grove_guard.simulation.board import (
    cell_index,
    hp_of,
    stats_index,
    stats_of,
    walker,
)
from grovegym.games.grove_guard.simulation.commands import decode, first_cell_action
from grovegym.games.grove_guard.state import (
    BUILD,
    GRASS,
    NONE,
    SELL,
    START,
    TARGET,
    UPGRADE,
    World,
)
from grovegym.render import sounds
from grovegym.render.hud import CLICK, POINT, RIGHT_CLICK, TAP, Figures, HudKernels, chime

# The buttons' codes. Add a kind of tower to CHOOSE or BRANCH.
GO_LEFT, GO_RIGHT, GO_UP, GO_DOWN, BUY, RAISE, REFUND, AIM, NEXT_WAVE, HURRY = range(10)
CHOOSE, BRANCH = 1000, 2000

# The messages.
WELCOME, REFUSED, CLEARED, UPGRADED, NO_UPGRADES, NO_SELLING, NO_TARGETING = range(1, 8)
NOTICE_SECONDS = 1.6
_TARGETINGS = len(TARGETING_NAMES)


class GuardFigures(Figures):
    wave: float
    next_wave: float
    lives: float
    gold: float
    wave_active: float
    boss_share: float  # of its health; 0 if there is no boss on the board
    boss_health: float

    chosen: float  # the kind of tower
    cursor_x: float  # NONE if there is no cursor
    cursor_y: float
    anchor_x: float  # where the cursor goes back to when the mouse leaves the board
    anchor_y: float
    reach: float  # of the tower under the cursor, or of the chosen kind where it could stand
    least_reach: float

    kind: float  # of the tower under the cursor, or NONE; the next eight are that tower's too
    level: float
    damage: float
    boosted: float
    is_top: float
    upgrade_price: float
    cannot_pay: float
    refund: float
    targeting: float

    notice: float
    notice_left: float  # seconds
    notice_number: float  # the refusal, or the wave's bonus

    # These only tell `follow` what has changed.
    towers: float
    shots: float
    blasts: float
    kills: float


@kernel
def _tower_at_cursor(world: World, figures: GuardFigures) -> int:
    if figures.cursor_x == NONE:
        return NONE
    return world.cells[cell_index(world.config, int(figures.cursor_x), int(figures.cursor_y))].tower


@kernel
def read(world: World, figures: GuardFigures) -> None:
    state = world.state
    figures.wave, figures.lives, figures.gold = state.wave, state.lives, state.gold
    figures.wave_active, figures.towers = state.wave_active, state.tower_count
    figures.shots, figures.blasts, figures.kills = state.shots_fired, state.blasts, state.kills
    figures.next_wave, figures.boss_share = state.wave + 1, 0
    for place in range(state.walker_count if world.config.boss_kind != NONE else 0):
        enemy = walker(world, place)
        if enemy.kind == world.config.boss_kind:
            figures.boss_share, figures.boss_health = (
                hp_of(world, enemy) / enemy.full_hp,
                max(hp_of(world, enemy), 1.0),
            )
            break
    _read_cursor(world, figures)


@kernel
def _read_cursor(world: World, figures: GuardFigures) -> None:
    config = world.config
    figures.kind, figures.reach, figures.least_reach = NONE, 0, 0
    if figures.cursor_x == NONE or world.episode.status != PLAYING:
        return
    cell = world.cells[cell_index(config, int(figures.cursor_x), int(figures.cursor_y))]
    if cell.tower == NONE:
        if cell.ground == GRASS:
            stats = world.tower_stats[stats_index(config, int(figures.chosen), 1)]
            figures.reach, figures.least_reach = stats.range, stats.min_range
        return
    tower = world.towers[cell.tower]
    stats = stats_of(world, tower)
    figures.kind, figures.level, figures.reach = tower.kind, tower.level, tower.range
    figures.damage, figures.boosted = stats.damage * tower.power, tower.power * tower.haste > 1
    figures.is_top, figures.targeting = stats.is_top, tower.targeting
    figures.least_reach = stats.min_range
    figures.refund = round_price(tower.spent * config.sell_refund)
    if not stats.is_top:
        price = world.tower_stats[stats_index(config, tower.kind, tower.level + 1)].price
        figures.upgrade_price, figures.cannot_pay = price, world.state.gold < price


@kernel
def _say(figures: GuardFigures, notice: int, number: int) -> None:
    figures.notice, figures.notice_number, figures.notice_left = notice, number, NOTICE_SECONDS


@kernel
def follow(world: World, figures: GuardFigures) -> None:
    episode, config, state, action = world.episode, world.config, world.state, int(figures.action)
    figures.notice_left -= figures.seconds / figures.speed
    if figures.notice_left <= 0:
        figures.notice = 0
    if episode.refusal != ACCEPTED:
        _say(figures, REFUSED, episode.refusal)
    if episode.score > figures.score:
        _say(figures, CLEARED, world.waves[episode.score - 1].bonus)
    if action >= first_cell_action(config):
        index, x, y = decode(config, action)
        verb, figures.cursor_x, figures.cursor_y = world.verbs[index], x, y
        if (
            verb.code == BUILD
            and world.tower_stats[stats_index(config, verb.argument, 1)].buildable
        ):
            figures.chosen = verb.argument
        elif verb.code == UPGRADE and episode.refusal == ACCEPTED:
            _say(figures, UPGRADED, 0)
    if episode.status != PLAYING:
        chime(world, figures)
        return
    for sound, has_happened in (
        (sounds.REFUSE, episode.refusal != ACCEPTED),
        (sounds.BUILD, state.gold < figures.gold),
        (sounds.GEM, state.tower_count < figures.towers or episode.score > figures.score),
        (sounds.HORN, state.wave > figures.wave),
        (sounds.SHOT, state.shots_fired > figures.shots),
        (sounds.BLAST, state.blasts > figures.blasts),
        (sounds.STOMP, state.kills > figures.kills),
        (sounds.HURT, state.lives < figures.lives),
    ):
        if has_happened:
            figures.sounds += sound


@kernel
def press(world: World, figures: GuardFigures) -> None:
    code = int(figures.pressed)
    if code < 0:
        code = _point(world, figures, code)
    if code == NEXT_WAVE:
        figures.action = START
    elif code == HURRY:
        figures.speed = 2 if figures.speed == 1 else 1
    elif CHOOSE <= code < BRANCH:
        figures.chosen = code - CHOOSE
    elif GO_LEFT <= code <= GO_DOWN:
        x = figures.cursor_x + int(code == GO_RIGHT) - int(code == GO_LEFT)
        y = figures.cursor_y + int(code == GO_DOWN) - int(code == GO_UP)
        figures.cursor_x = figures.anchor_x = min(max(x, 0), world.config.width - 1)
        figures.cursor_y = figures.anchor_y = min(max(y, 0), world.config.height - 1)
    elif code != POINT and figures.cursor_x != NONE:
        _use_cell(world, figures, code)


@kernel
def _point(world: World, figures: GuardFigures, how: int) -> int:
    """The button that it amounts to, or POINT. A finger's first tap on a tower only selects it."""
    if figures.x == NONE:
        figures.cursor_x, figures.cursor_y = figures.anchor_x, figures.anchor_y
        return POINT
    has_moved = figures.x != figures.cursor_x or figures.y != figures.cursor_y
    figures.cursor_x, figures.cursor_y = figures.x, figures.y
    if how != POINT:
        figures.anchor_x, figures.anchor_y = figures.x, figures.y
    is_selecting = has_moved and _tower_at_cursor(world, figures) != NONE
    if how == CLICK or (how == TAP and not is_selecting):
        return BUY
    return REFUND if how == RIGHT_CLICK else POINT


@kernel
def _use_cell(world: World, figures: GuardFigures, code: int) -> None:
    """Buying builds on grass. On a tower it upgrades, or builds the chosen kind as its branch."""
    index, chosen = _tower_at_cursor(world, figures), int(figures.chosen)
    if code >= BRANCH:
        _command(world, figures, BUILD, code - BRANCH, 0)
    elif code == REFUND:
        _command(world, figures, SELL, 0, NO_SELLING)
    elif code == AIM:
        following = 0 if index == NONE else (world.towers[index].targeting + 1) % _TARGETINGS
        _command(world, figures, TARGET, following, NO_TARGETING)
    elif code == BUY and (index == NONE or _can_branch(world, index, chosen)):
        _command(world, figures, BUILD, chosen, 0)
    else:
        _command(world, figures, UPGRADE, 0, NO_UPGRADES)


@kernel
def _can_branch(world: World, tower: int, kind: int) -> bool:
    stats = stats_of(world, world.towers[tower])
    return stats.is_top and stats.branches >> kind & 1 != 0


@kernel
def _command(world: World, figures: GuardFigures, code: int, argument: int, otherwise: int) -> None:
    """`otherwise` is the message if the rules have no such command."""
    config = world.config
    for index in range(len(world.verbs)):
        if world.verbs[index].code == code and world.verbs[index].argument == argument:
            row = index * config.height + figures.cursor_y
            figures.action = first_cell_action(config) + row * config.width + figures.cursor_x
            return
    _say(figures, otherwise, 0)


KERNELS = HudKernels(GuardFigures, read, follow, press)
