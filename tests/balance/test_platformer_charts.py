"""What the bots remember while they chart a level spares them work, and changes no chart."""

import os

import numpy as np
import pytest

from grovegym.errors import InputError
from grovegym_agents import load
from grovegym_agents.platformer.bots import atlas, memo, sandbox
from grovegym_agents.platformer.bots.atlas import QUICK, WIDER, atlas_of, charted
from playing import started
from random_levels import PIECE_RANGES, RUNNER_RANGES, any_moves, any_physics, piece_rubble

SEEDS = int(os.environ.get("CHART_CASES", 8))
STILL_PLATFORM = {"rows": ["." * 28] * 5 + ["P" + "." * 26 + "F", "##...MM..~~~~~~~~~~~~~~M..##"]}
LIFT_OVER_SPIKES = {
    "rows": ["....|...F...", "P...|..##...", "##..|.......", "##..|.S.....", "##^^MM#^^^##"]
}


@pytest.fixture(autouse=True)
def no_earlier_memos(monkeypatch):
    monkeypatch.setattr(memo, "_kept", {})


def outcomes(game="LeafLeap", survey=QUICK, is_careful=False, **options):
    chart = charted(load("average", started(game, **options)).course, *survey, is_careful).chart
    return np.asarray(chart.outcomes)[: chart.counts.outcomes].tolist()


def with_no_memo(monkeypatch, *arguments, **options):
    """A memo with room for one move has forgotten it by the next."""
    with monkeypatch.context() as patch:
        patch.setattr(memo, "_kept", {})
        patch.setattr(memo, "MOST_ATTEMPTS", 1)
        return outcomes(*arguments, **options)


def edited(random, level, pieces):
    """With a few cells changed, and perhaps a mover dropped or the flag moved."""
    grid = np.array([list(row) for row in level["rows"]])
    free = random.permutation(np.argwhere(~np.isin(grid, ["P", "F"])))
    grid[*free[:3].T] = random.choice(list(pieces), 3)
    if random.random() < 0.2:
        grid[grid == "F"], grid[*free[3]] = ".", "F"
    movers = level.get("movers", [])[int(random.random() < 0.3) :]
    return {"rows": [*map("".join, grid)], "movers": movers}


@pytest.mark.parametrize("level", ["ferry", "summit", STILL_PLATFORM, LIFT_OVER_SPIKES])
def test_a_chart_is_the_same_if_nothing_is_remembered(level, monkeypatch):
    remembering = outcomes(level=level)
    monkeypatch.setattr(sandbox, "MOST_NODES", 1)
    assert remembering == with_no_memo(monkeypatch, level=level)
    assert len(remembering) > (
        5000 if isinstance(level, str) else 4000 if level is STILL_PLATFORM else 1000
    )


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("game", ["LeafLeap", "SlopeRunner"])
def test_an_edited_level_has_the_same_chart_after_the_original(game, seed, monkeypatch):
    random, is_leap = np.random.default_rng(seed), game == "LeafLeap"
    level = piece_rubble(random, 7, 26)
    level["rows"][-1] = "".join(random.choice(list("###."), 26))
    text = "\n".join(level["rows"]).replace("C", ".").replace("k", "?", 1).replace("k", ".")
    level["rows"] = text.replace("?", "k").split()  # each key would double the work
    if not is_leap:
        level = {"rows": ["".join(c if c in "#/\\PF" else "." for c in r) for r in level["rows"]]}
    rules = any_physics(random, PIECE_RANGES if is_leap else RUNNER_RANGES, seed % 3 / 6)
    rules |= any_moves(random, level) if is_leap and seed % 4 == 3 else {}
    options = {"rules": rules, "frame_skip": (4, 4, 7, 16, 3)[seed % 5]}
    compared, is_careful = 0, seed % 2 == 0
    for turn in range(4):
        survey = WIDER if turn == 2 and not is_careful else QUICK
        try:
            seen = outcomes(game, survey, is_careful, level=level, **options)
        except InputError:  # such as a start that an edit has walled in
            continue
        assert seen == with_no_memo(monkeypatch, game, survey, is_careful, level=level, **options)
        level, compared = edited(random, level, "..#^-/HSkD*" if is_leap else "..#/"), compared + 1
    assert compared


def test_an_edit_plays_only_the_moves_near_it(monkeypatch):
    played = []

    def watch(*arguments):
        chart_loop(*kinds)(*arguments)
        played.append(memo.Memo(arguments[7], arguments[9]).counts.played)

    env = started("LeafLeap", level="ferry")
    chart_loop, rows = atlas.chart_loop, env.get_level()["rows"]
    kinds = env.game.feature_kernels, type(load("average", env).course)
    monkeypatch.setattr(atlas, "chart_loop", lambda *_: watch)
    outcomes(is_careful=True, level={"rows": rows})
    rows[11] = rows[11][:4] + "^" + rows[11][5:]
    outcomes(is_careful=True, level={"rows": rows})
    assert 0 < played[1] < played[0] / 4


def test_rules_of_enemies_and_lives_share_a_chart_and_others_do_not():
    def chart(**rules):
        return atlas_of(load("average", started("LeafLeap", level="canopy", rules=rules)).course)

    usual = chart()
    assert chart(stomp_bounce=0, beetle_speed=7, start_lives=1) is usual
    assert chart(coyote_time=0.01) is not usual
