"""Saved policies multiply on one thread, and leave the user's setting as it was."""

from threadpoolctl import threadpool_info, threadpool_limits

from grovegym_agents import evaluate
from grovegym_agents.learning import layers
from grovegym_agents.learning.blas import one_blas_thread


def numpys_threads():
    return next(each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"])


def test_a_policy_plays_on_one_thread(monkeypatch):
    seen = set()
    monkeypatch.setitem(layers.ACTIVATIONS, "Identity", lambda x: seen.add(numpys_threads()) or x)
    with threadpool_limits(2, "blas"):
        evaluate("pretrained", "slope-runner", 2, max_steps=2)
        assert (seen, numpys_threads()) == ({1}, 2)


def test_blocks_that_overlap_restore_the_count():
    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
        assert numpys_threads() == 2
