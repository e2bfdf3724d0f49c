import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError
from grovegym.engine import batch
from grovegym.engine.threads import claim, in_parallel, unclaimed


def leaf_leap(count, threads):
    env = gym.make_vec("grovegym/LeafLeap-v0", count, num_threads=threads, max_episode_steps=7)
    env.reset(seed=0)
    return env


def play(env):
    batches = np.random.default_rng(0).integers(6, size=(30, env.num_envs))
    return [part.tobytes() for actions in batches for part in env.step(actions)[:4]]


@pytest.mark.parametrize(("length", "threads"), [(1, 1), (5, 1), (3, 3), (1001, 2), (2000, 7)])
def test_one_thread_takes_over_all_that_the_others_leave(length, threads):
    claims, taken = unclaimed(length, threads), []
    while block := range(*claim(claims, threads - 1)):
        taken += block
    assert taken[0] == length * (threads - 1) // threads
    assert sorted(taken) == list(range(length))


@pytest.mark.parametrize("threads", [2, 5])
def test_a_large_batch_steps_the_same_on_any_number_of_threads(threads):
    assert play(leaf_leap(1501, threads)) == play(leaf_leap(1501, 1))


def test_several_callers_may_share_the_workers():
    with ThreadPoolExecutor(3) as callers:
        results = list(callers.map(play, [leaf_leap(300, 2) for _ in range(3)]))
    assert results == [play(leaf_leap(300, 1))] * 3


@pytest.mark.parametrize("bad", [-1, 6])
def test_a_bad_action_stops_every_thread_before_it_steps(bad):
    env = leaf_leap(600, 2)
    before = env.get_state()
    with pytest.raises(InputError, match=f"got {bad}"):
        env.step(np.array([0] * 599 + [bad]))
    assert env.get_state() == before


@pytest.mark.parametrize("failing", range(2))
def test_an_error_on_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda thread: 1 / (thread - failing), 2)
    assert sorted(in_parallel(lambda thread: thread, 2)) == [0, 1]


def test_after_ctrl_c_a_finished_env_is_still_known_to_be(monkeypatch):
    def interrupted(work, threads):
        in_parallel(work, threads)
        raise KeyboardInterrupt

    env = gym.make_vec(
        "grovegym/LeafLeap-v0", 4, num_threads=2, max_episode_steps=1, autoreset_mode="Disabled"
    )
    env.reset(seed=0)
    monkeypatch.setattr(batch, "in_parallel", interrupted)
    with pytest.raises(KeyboardInterrupt):
        env.step(np.zeros(4, int))
    monkeypatch.undo()
    with pytest.raises(gym.error.ResetNeeded):
        env.step(np.zeros(4, int))


def test_work_as_the_interpreter_exits_does_not_hang():
    program = """
from grovegym.engine.threads import in_parallel

class Late:
    def __del__(self):
        print(sum(in_parallel(abs, 3)))

late = Late()
in_parallel(abs, 3)
"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=60).split() == [b"3"]
