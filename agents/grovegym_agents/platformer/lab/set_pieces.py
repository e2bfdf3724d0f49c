"""The short scenes that generated levels are made of. Each begins and ends on firm ground."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from grovegym.platformer.game import Platformer
from grovegym_agents.platformer.lab.site import HIGHEST, LOWEST, Site

Scene = Callable[[Site], None]


MOST_PIECES = 5  # that one level is about; consecutive seeds take turns with the others
IDEAS, MOST_REPRISES = 4, 10
FEWEST_SCENES, GROWTH = 3, 0.02  # the very easiest are cut short: a scene for each such hardness
OPENING_INTENSITY = 0.6  # of the first scene, as a share of the last's
SCENES_PER_CHECKPOINT = 3


def _rises(site: Site) -> list[int]:
    """Those that keep the ground in the middle of the picture."""
    return [rise for rise in (0, 1, -1, 2, -2) if LOWEST <= site.ground + rise <= HIGHEST] or [-2]


def _foothold(site: Site) -> int:
    return max(site.graded(site.rest + 1, 0.6, eagerness=2), 1)


def _beetles(site: Site, across: int, count: int) -> None:
    if "beetles" in site.pieces:
        site.put(across, 0, "b.." * count)


def _climb_down(site: Site, height: int) -> None:
    """By stairs, to that height."""
    while site.ground > height:
        site.floor(2, -min(2, site.ground - height))


def pits(site: Site) -> None:
    """Two, with room to stop between them."""
    site.leap(site.jump(*_rises(site), harder=-0.1))
    site.floor(site.landing + 1)
    site.leap(site.jump(*_rises(site)))


def pillars(site: Site) -> None:
    """Evenly spaced, so they have a rhythm."""
    count, width = site.random.randint(2, 3), _foothold(site)
    rises = [rise for rise in (0, 1, -1) if LOWEST <= site.ground + rise * (count + 1) <= HIGHEST]
    jump = site.jump(*rises, harder=-0.1)
    for _ in range(count):
        site.column, site.ground = site.column + jump.gap, site.ground + jump.rise
        site.gems((width - 1) // 2, 1, "*" * (2 - width % 2))
        site.floor(width)
    site.column, site.ground = site.column + jump.gap, site.ground + jump.rise


def _arch(site: Site, mark: str) -> None:
    """Platforms over a chasm, up to a peak and down again."""
    width, rise = _foothold(site) + 1, min(site.step, site.random.randint(1, 2))
    for number, change in enumerate((rise, rise, -rise, -rise)):
        wall = math.inf if number == 3 else int(mark == "=")
        jump = site.jump(change, harder=-0.1, wall=wall)
        site.column, site.ground = site.column + jump.gap, site.ground + jump.rise
        if number < 3:
            site.gems(0, 1, "*" * width if number == 1 else "")
            site.shelf(width, mark)


def islands(site: Site) -> None:
    _arch(site, "=")


def branches(site: Site) -> None:
    _arch(site, "-")


def terraces(site: Site) -> None:
    """A stepped mound, split by a gorge."""
    start, tread = site.ground, max(site.rest - 1, 2)
    rise = min(site.step, site.random.randint(1, 2))
    site.floor(tread, rise)
    site.floor(tread + 1, rise)
    site.leap(site.jump(0, -1))
    site.floor(tread + 1)
    _climb_down(site, start)


def gallery(site: Site) -> None:
    """A breather: a ledge with gems, or a roof where the hero cannot jump that high."""
    length = site.random.choice((3, 5))
    if site.step >= 3:
        site.put(1, 2, "=" * length)
        site.gems(1, 3, "*.*.*"[:length])
    else:
        site.put(1, 2, "#" * length)
        site.put(2, 3, "#" * (length - 2))
    _beetles(site, length // 2 + 1, min(site.graded(0.3, 1.5), 1))
    site.floor(length + 2)


def hill(site: Site) -> None:
    """A ramp up to a gap, and a ramp down from it."""
    height = site.random.randint(1, 2) + (site.ground <= LOWEST + 1)
    site.slope(height, True)
    site.floor(site.rest)
    site.leap(site.jump(0, -1, -2))
    site.floor(site.rest)
    site.slope(min(height, site.ground - LOWEST), False)


def valley(site: Site) -> None:
    depth = min(site.random.randint(1, 2), site.ground - LOWEST)
    site.slope(depth, False)
    site.floor(site.rest)
    site.leap(site.jump(0, 1))
    site.floor(site.rest)
    site.slope(max(depth, 1), True)


def beetle_yard(site: Site) -> None:
    """Low walls keep them in."""
    count, wall = site.graded(1, 3), min(site.step, 1)
    site.floor(1, wall)
    site.ground -= wall
    _beetles(site, 3, count)
    site.gems(2, site.step, "*.." * (count + 1))
    site.floor(3 * count + 5)
    site.floor(1, wall)
    site.ground -= wall


def spike_beds(site: Site) -> None:
    jump, between = site.jump(0, harder=-0.2, wall=0), _foothold(site) + 1
    for number in range(site.random.randint(2, 3)):
        site.floor(between * (number > 0))
        site.leap(jump, over="^")


def _cliff_top(site: Site, height: int) -> None:
    start = site.ground
    site.ground += height
    site.gems(1, 1, "***")
    site.floor(site.rest + 1)
    site.leap(site.jump(-1, -2))
    site.floor(site.rest)
    _climb_down(site, max(start, LOWEST + 1))


def ladder_cliff(site: Site) -> None:
    height = math.ceil(site.high) + 1
    for up in range(height):
        site.put(0, up, "H")
    site.floor(1)
    _cliff_top(site, height)


def spring_cliff(site: Site) -> None:
    height = max(min(int(site.height_of(site.rules.spring_speed)) - 2, math.ceil(site.high) + 1), 1)
    site.put(0, 0, "S")
    for up in range(2, height + 2):
        site.gems(0, up, "*")
    site.floor(2)
    _cliff_top(site, height)


def high_cliff(site: Site) -> None:
    """Too high for one jump, with gems where the next ones begin."""
    one_jump = site.high / (1 + site.air_jumps)
    height = max(site.graded(one_jump + 0.8, max(0.85 * site.high - 1, one_jump + 0.8)), 1)
    for up in range(max(site.step, 1), height + 1, max(site.step, 1)):
        site.gems(0, up, "*")
    site.floor(2)
    _cliff_top(site, min(height, max(int(site.high - 0.3), 1)))


def chimney(site: Site) -> None:
    """Two walls to jump between. The near one has a way in at its foot."""
    width = min(max(round(site.stride * 0.6), 2), 6)
    height = math.ceil(site.high) + site.graded(1, 5)
    for up in range(2, height + 1):
        site.put(0, up, "#")
        site.gems(1 + width // 2, up, "*" if up % 2 else "")
    site.floor(1 + width)
    _cliff_top(site, height)


def gate(site: Site) -> None:
    """The key lies on a ledge, in sight of its door."""
    if site.step >= 3:
        site.put(0, 2, "===")
    site.put(1, 3 if site.step >= 3 else site.step, "k")
    site.floor(site.rest + 3)
    for up in range(site.step + math.ceil(site.high) + 1):
        site.put(0, up, "D" if up < 2 else "#")
        site.put(1, up, "" if up < 2 else "#")
    site.floor(3)


def ferry(site: Site) -> None:
    width, track = max(site.graded(4, 2), 2), site.rest + 1
    site.put(0, -1, "M" * width + "~" * track)
    site.gems(width, 1, "*.*")
    site.column += width + track


def wasp_alley(site: Site) -> None:
    for _ in range(site.graded(1, 3)):
        for up in range(4):
            site.put(1, up, "|" if up < 3 else "w")
        site.gems(3, 0, "*")
        site.floor(4)


PLAIN: tuple[Scene, ...] = (pits, pillars, islands, terraces)
BY_PIECE: dict[str, tuple[Scene, ...]] = {
    "beetles": (beetle_yard,),
    "slopes": (hill, valley),
    "spikes": (spike_beds,),
    "one-way platforms": (branches,),
    "ladders": (ladder_cliff,),
    "springs": (spring_cliff,),
    "keys and doors": (gate,),
    "moving platforms": (ferry,),
    "wasps": (wasp_alley,),
}
ONCE = (gate, ferry, ladder_cliff, high_cliff)  # a second would be a chore


def draft(game: Platformer[Any], seed: int, hardness: float, pieces: Sequence[str]) -> str:
    """A text level, with gaps and walls that fit the hero's moves. `hardness` is from 0 to 1."""
    gems_needed = getattr(game.rules, "gems_needed", 0)
    random, site = Random(seed), Site(game, {*pieces, *(["gems"] if gems_needed else [])})
    ideas = _ideas(random, seed, pieces)
    for scene, has_move in ((high_cliff, site.air_jumps), (chimney, site.wall_jump)):
        if has_move:  # early, so that even the shortest level needs it
            ideas.insert(random.randint(0, 1), scene)
    again = [idea for idea in ideas if idea not in ONCE]
    reprise = [idea for _ in range(3) for idea in random.sample(again, len(again))]
    extreme = hardness**8  # near 0 until the very top, where a level is long and never lets up
    scenes = [*ideas, *reprise[: round(MOST_REPRISES * (hardness + extreme) / 2)]]
    moves = bool(site.air_jumps) + site.wall_jump
    scenes.insert(random.randint(2 + moves, len(ideas)), gallery)
    del scenes[FEWEST_SCENES + round(hardness / GROWTH) :]
    opening = OPENING_INTENSITY + (1 - OPENING_INTENSITY) * extreme
    site.ground += random.randint(0, 2)
    site.put(1, 0, "P")
    site.floor(site.rest + 3)
    for number, build in enumerate(scenes):
        site.intensity = hardness * (opening + (1 - opening) * number / (len(scenes) - 1))
        site.random = Random(f"{seed} {number}")  # so a harder draft keeps the same shape
        build(site)
        if "checkpoints" in pieces and (number + 1) % SCENES_PER_CHECKPOINT == 0:
            site.put(site.rest // 2, 0, "C" if number < len(scenes) - 1 else "")
        site.floor(site.landing + random.randint(0, 1))
    if gems_needed:
        site.top_up_gems(1 if gems_needed == "all" else gems_needed)
    site.put(2, min(site.step, 1), "F")
    site.floor(5, min(site.step, 1))
    return site.text()


def _ideas(random: Random, seed: int, pieces: Sequence[str]) -> list[Scene]:
    featured = [piece for piece in BY_PIECE if piece in pieces]
    if len(featured) > MOST_PIECES:
        featured = [featured[(seed * MOST_PIECES + n) % len(featured)] for n in range(MOST_PIECES)]
    ideas = [random.choice(BY_PIECE[piece]) for piece in featured]
    if len(featured) == 1:  # a level that is about one piece shows all that it can do
        ideas = list(BY_PIECE[featured[0]])
    ideas += random.sample(PLAIN, max(IDEAS - len(ideas), 1))
    random.shuffle(ideas)
    return ideas
