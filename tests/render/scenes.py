"""What the rendering tests share."""

import gymnasium
import numpy as np

import grovegym_agents

IDS = ["LeafLeap", "LeafLeapCampaign", "SlopeRunner", "GroveGuard", "GroveGuardLive"]
SHORT_GUARD = ["--set=wave_count=1", "--set=wave_size=0", "--set=enemies.runner.speed=8"]


def started(name, seed=0, **options):
    env = gymnasium.make(f"grovegym/{name}-v0", **options).unwrapped
    env.reset(seed=seed)
    return env


def play(env, steps, agent="random"):
    """Gives the actions."""
    player, actions = grovegym_agents.load(agent, env), []
    player.reset()
    while len(actions) < steps and not env.batch.finished[0]:
        actions.append(player.act(None))
        env.step(actions[-1])
    return actions


def do(env, *commands):
    for command in commands:
        observation = env.step(env.parse_action(command))[0]
    return observation


def where(picture, colour):
    """The x and y of each pixel of exactly this colour."""
    return np.argwhere((picture == tuple((colour & 0xFFFFFF).to_bytes(3))).all(axis=2))[:, ::-1]
