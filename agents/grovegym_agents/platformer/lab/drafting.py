"""Drafts a platformer level: a few ideas, each shown gently and then brought back harder."""

from collections.abc import Sequence
from random import Random
from typing import Any

from grovegym_agents.platformer.lab.set_pieces import BY_PIECE, ONCE, PLAIN, Scene, gallery
from grovegym_agents.platformer.lab.site import Site

MOST_PIECES = 5  # that one level is about; consecutive seeds take turns with the others
IDEAS, MOST_REPRISES = 4, 10
FEWEST_SCENES, GROWTH = 3, 0.02  # the very easiest are cut short: a scene for each such hardness
OPENING_HEAT = 0.6  # of the first scene, as a share of the last's
SCENES_PER_CHECKPOINT = 3


def draft(rules: Any, slack: float, seed: int, hardness: float, pieces: Sequence[str]) -> str:
    """`slack` is how many tiles wider than the hero's jump a gap can be."""
    random, site = Random(seed), Site(rules, slack, set(pieces))
    ideas = _ideas(random, seed, pieces)
    again = [idea for idea in ideas if idea not in ONCE]
    reprise = [idea for _ in range(3) for idea in random.sample(again, len(again))]
    extreme = hardness**8  # near 0 until the very top, where a level is long and never lets up
    scenes = [*ideas, *reprise[: round(MOST_REPRISES * (hardness + extreme) / 2)]]
    scenes.insert(random.randint(2, len(ideas)), gallery)
    del scenes[FEWEST_SCENES + round(hardness / GROWTH) :]
    opening = OPENING_HEAT + (1 - OPENING_HEAT) * extreme
    site.ground += random.randint(0, 2)
    site.put(1, 0, "P")
    site.floor(site.rest + 3)
    for number, scene in enumerate(scenes):
        site.heat = hardness * (opening + (1 - opening) * number / (len(scenes) - 1))
        site.random = Random(f"{seed} {number}")  # so a harder draft keeps the same shape
        scene(site)
        if "checkpoints" in pieces and (number + 1) % SCENES_PER_CHECKPOINT == 0:
            site.put(site.rest // 2, 0, "C" * (number < len(scenes) - 1))
        site.floor(site.landing + random.randint(0, 1))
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
