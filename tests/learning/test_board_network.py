"""What the board network works out for each cell, and how its torch policy acts."""

import numpy as np
import pytest
import torch

from grovegym.errors import InputError
from grovegym_agents import make_vec_env
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.layers import Ramps
from grovegym_agents.learning.models import build_model, export
from grovegym_agents.learning.settings import board_layout, choose_settings

SIDE = 9
LAYOUT = BoardLayout(
    width=SIDE,
    height=SIDE,
    status=1,
    planes=3,
    first_piece_plane=2,
    plain_actions=1,
    verbs=2,
    directed=True,
    cell_layers=2,
    ramps=[Ramps(feature=0, low=0, high=1, count=4)],
)
# As (y, x): right along row 2, down, and back along row 4.
HAIRPIN = [*((2, x) for x in range(SIDE)), (3, 8), *((4, x) for x in reversed(range(SIDE)))]
SPAN, AFTER_A_PIECE, COVER_AHEAD = 17, 20, 21  # rows of LAYOUT's features


def board(route, *pieces):
    planes = np.zeros((3, SIDE, SIDE), np.float32)
    planes[0][*np.transpose(route)] = np.linspace(0.25, 1, len(route))
    for piece in pieces:
        planes[2][piece] = 1
    return planes


def observed(planes):
    return np.array([[0.375, *planes.ravel()]], np.float32)


def features(planes):
    return LAYOUT.inputs(np, LAYOUT.tables, observed(planes))[1].reshape(-1, SIDE, SIDE)


def test_a_cell_knows_how_far_apart_the_first_and_last_pass_are():
    steps = 6 * features(board(HAIRPIN))[SPAN]
    assert steps[3, 0] == pytest.approx(18, abs=1.2)  # between the entrance and the exit
    assert steps[3, 5] == pytest.approx(12, abs=1)
    assert steps[1, 4] == pytest.approx(4, abs=0.5)  # beside one lane
    assert steps[8, 4] == 0


def test_a_side_road_does_not_count_as_another_pass():
    planes = board(HAIRPIN)
    planes[1][*np.transpose(HAIRPIN)] = -0.5  # all the walkers
    planes[1, 2, :4] = -0.25  # half of them
    assert 6 * features(planes)[SPAN, 3, 0] == pytest.approx(2, abs=0.5)


def test_a_cell_knows_whether_a_piece_comes_before_or_after_it():
    lane = HAIRPIN[:SIDE]
    forwards, backwards = (features(board(each, (1, 4))) for each in (lane, lane[::-1]))
    assert forwards[AFTER_A_PIECE, 3, 7] > 2 * forwards[AFTER_A_PIECE, 3, 1] > 0
    assert forwards[COVER_AHEAD, 3, 1] > 0.5 > 0.05 > forwards[COVER_AHEAD, 3, 7]
    np.testing.assert_allclose(backwards, forwards[..., ::-1], atol=1e-5)


def test_ramps_spread_a_status_feature():
    status = LAYOUT.inputs(np, LAYOUT.tables, observed(board(HAIRPIN)))[0]
    assert status.tolist() == [[-0.5, 1, 0, -1, -1]]


@pytest.mark.parametrize("turn", [np.rot90, np.transpose])  # together they give all 8 symmetries
def test_a_turned_board_is_played_alike(turn):
    random, weights = np.random.default_rng(0), {}
    for name, (inputs, outputs) in LAYOUT.layer_sizes(6, 5, 7).items():
        weights[f"{name}.weight"] = random.normal(0, inputs**-0.5, (outputs, inputs))
        weights[f"{name}.bias"] = random.uniform(0, 1, outputs)
    planes = board(HAIRPIN, (3, 2), (5, 6))
    upright, turned = (
        LAYOUT.logits(weights, observed(each))[0, 1:].reshape(2, SIDE, SIDE)
        for each in (planes, np.array([turn(plane) for plane in planes]))
    )
    assert upright.std(axis=(1, 2)).min() > 0.01
    np.testing.assert_allclose(turned, [turn(verb) for verb in upright], atol=1e-4)


def test_a_deterministic_policy_takes_its_best_allowed_action(tiny):
    env = make_vec_env("grove-guard", 8, seed=0, level="random")
    settings = choose_settings(env.game, tiny | {"directed": True, "layers": [8, 8, 8]})
    model = build_model(env, settings, board_layout(env.game, settings), 0, "cpu")
    observations, masks = env.reset(), env.action_masks()
    network, weights = export(model)
    allowed = np.where(masks, network.logits(weights, observations), -np.inf)

    def shortfall(actions):
        return (allowed.max(axis=1) - allowed[range(8), np.asarray(actions)]).max()

    assert shortfall(model.policy(torch.tensor(observations), True, masks)[0]) < 1e-6
    assert shortfall(model.predict(observations, deterministic=True, action_masks=masks)[0]) < 1e-6
    assert 1e-3 < shortfall(model.policy(torch.tensor(observations), False, masks)[0]) < np.inf


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"layers": [32]}, "then the summary's"),
        ({"ramps": [{"feature": 20, "low": 0, "high": 1, "count": 2}]}, "a feature below 20"),
        ({"network": "mlp", "directed": True}, "only to the board"),
    ],
)
def test_settings_that_do_not_fit_a_board_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        choose_settings(make_vec_env("grove-guard", 1).game, overrides)
