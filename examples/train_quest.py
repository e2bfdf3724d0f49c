"""The recipe of the shipped quest policy. docs/quest.md has its results and its cost.

    python examples/train_quest.py runs/quest

It trains on mazes, and then on a mix of mazes and level files. A maze has no open pits and only a
rough route, so a policy that has seen nothing else does badly on levels that people draw.
"""

import argparse
from pathlib import Path
from random import Random
from typing import Any

import gymnasium as gym

from grovegym_agents.learning.run_folder import Evaluation, Run
from grovegym_agents.learning.training import train
from grovegym_agents.platformer.lab.set_pieces import BY_PIECE, draft

FIRST_ID = 2**40  # of the level ids that are kept for training
ROWS, HIGHEST, LOWEST = 26, 9, 22  # of a level of hops, and the rows that its footholds may have

Rows = list[tuple[int, float, float, int]]  # feature, low, high, count; see docs/leaf-leap.md
ROUTE: Rows = [(274, -1, 1, 8), (275, -1, 1, 8)]
MOVERS: Rows = [
    (281, -1, 1, 2),
    (282, -0.5, 0.5, 16),
    (283, -0.625, 0.375, 12),
    (284, -0.2, 0.2, 2),
]
MOVERS += [(285, -0.2, 0.2, 2), (287, -1, 1, 2), (288, -0.5, 0.5, 8), (289, -0.625, 0.375, 8)]
MOVERS += [(290, -0.2, 0.2, 1), (291, -0.2, 0.2, 1)]
HERO: Rows = [(-23, -1, 1, 6), (-22, -1, 1, 3), (-21, -0.6, 0.6, 5), (-20, -0.75, 0.75, 6)]
BEETLES: Rows = [(-11, -0.5, 0.5, 16), (-10, -0.25, 0.5, 6), (-9, -0.2, 0.2, 1), (-7, -0.5, 0.5, 6)]
BEETLES += [(-5, -0.2, 0.2, 1)]
# One number holds a tile's kind. These tell, near the hero, whether it harms and whether it bears.
HARMS = [(16 * column + row, -0.75, -0.5, 1) for column in range(5, 12) for row in range(4, 12)]
FLOORS = [(16 * column + row, 0, 0.375, 1) for column in range(5, 12) for row in range(5, 11)]
RAMPS = [
    dict(zip(("feature", "low", "high", "count"), each, strict=True))
    for each in (*ROUTE, *MOVERS, *HERO, *BEETLES, *HARMS, *FLOORS)
]

OPTIONS: dict[str, Any] = {
    "difficulty": (1, 26),
    "reward": {"progress": 1, "goal": 1, "life": 1, "gem": 0},
}
SHARED: dict[str, Any] = {"vf_coef": 1, "ent_coef": 0.006, "checkpoint_every": 4_000_000}
ON_MAZES = SHARED | {
    "steps": 166_000_000,
    "layers": [256, 192, 128],
    "ramps": RAMPS,
    "n_envs": 4096,
    "batch_size": 4096,
    "learning_rate": 6e-4,
    "rate_warmup": 1_000_000,
    "gamma": 0.975,
    "penalty_scale": 0.7,  # at 2, with gamma 0.993, half of the hard mazes run out of time
    "penalty_warmup": 33_000_000,
}
ON_THE_MIX = SHARED | {
    "steps": 26_000_000,
    "teacher": "none",  # level files would otherwise bring in the planner
    "n_envs": 1024,
    "batch_size": 2048,
    "learning_rate": 2e-4,
    "rate_warmup": 500_000,
    "gamma": 0.98,
    "penalty_scale": 0.8,
}


def generated(env: Any, number: int, hardest: int) -> str:
    env.reset(options={"level": {"id": FIRST_ID + number, "difficulty": 1 + number % hardest}})
    return "\n".join(env.unwrapped.get_level()["rows"])


def hops(random: Random) -> str:
    """Pillars, shelves and springs at random heights, over a pit or spikes."""
    cells = {(column, row): "#" for column in range(5) for row in range(LOWEST, ROWS)}
    cells[1, LOWEST - 1] = "P"
    edge, row, is_spring = 4, LOWEST, False
    for left in reversed(range(random.randint(6, 12))):
        rise = random.randint(max(-4, row - LOWEST), min(5 if is_spring else 3, row - HIGHEST))
        gap = random.randint(1, 4 - max(rise - (3 if is_spring else 0) + 1, 0) // 2)
        is_spring = left > 0 and random.random() < 0.35
        width = random.randint(1, 2) if is_spring else random.randint(2, 6)
        tile, row = random.choice("##=-"), row - rise
        for column in range(edge + gap + 1, edge + gap + width + 1):
            cells |= {(column, y): tile for y in range(row, ROWS if tile == "#" else row + 1)}
            cells[column, row - 1] = "S" if is_spring else "*" if random.random() < 0.2 else "."
        edge += gap + width
        cells[edge, row - 1] = "F" if left == 0 else cells[edge, row - 1]
        if width > 4 and random.random() < 0.4:
            cells[edge - 2, row - 1] = "b"
    if random.random() < 0.5:
        bed = {(x, y): "#" for x in range(edge + 1) for y in range(LOWEST + 2, ROWS)}
        cells = bed | {(x, LOWEST + 1): "^" for x in range(edge + 1)} | cells
    way = -1 if random.random() < 0.25 else 1
    lines = ("".join(cells.get((x, y), ".") for x in range(edge + 1)) for y in range(ROWS))
    return "\n".join(line[::way] for line in lines)


def write_levels(folder: Path, rounds: int) -> None:
    """Classic levels, easy mazes, hops, and the drafts that `grovegym generate` starts from."""
    folder.mkdir(parents=True)
    classic: Any = gym.make("grovegym/LeafLeap-v1", rules="extended", difficulty=(1, 12))
    quest, random = gym.make("grovegym/LeafLeapQuest-v0"), Random(0)
    pieces = [*BY_PIECE, "gems", "checkpoints"]
    for number in range(rounds):
        levels = [generated(classic, number, 12), generated(quest, number, 8)]
        levels += [hops(random) for _ in range(3)]
        for seed in (2 * number, 2 * number + 1):
            allowed = random.sample(pieces, random.randint(2, len(pieces)))
            levels.append(draft(classic.unwrapped.game, seed, random.uniform(0.1, 0.8), allowed))
        for kind, text in enumerate(levels):
            (folder / f"{number}-{kind}.txt").write_text(text, encoding="utf-8")


def report(steps: int, _win_rate: float | None, evaluation: Evaluation | None) -> None:
    if evaluation:
        print(f"{steps:,} steps: {evaluation.win_rate:.1%} won ({evaluation.seconds:.0f} s)")


def main(out: Path, rounds: int = 250, mazes: int = 1250) -> None:
    """The mix is a list of seven level files for each round, and `mazes` places for a new maze."""
    write_levels(out / "levels", rounds)
    train(Run.create(out / "mazes", "leaf-leap-quest", OPTIONS, ON_MAZES, seed=2), report=report)
    mix = OPTIONS | {"level": ["random"] * mazes + [out / "levels"]}
    settings = ON_THE_MIX | {"init": str(out / "mazes" / "last.safetensors")}
    train(Run.create(out / "mix", "leaf-leap-quest", mix, settings, seed=4), report=report)
    print(f"Use it with --agent {out / 'mix' / 'last.safetensors'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a new folder, for the levels and both runs")
    main(parser.parse_args().out)
