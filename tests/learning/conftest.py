import pytest

from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train

TINY = {
    "steps": 256,
    "checkpoint_every": 128,
    "eval_episodes": 2,
    "n_envs": 8,
    "n_steps": 8,
    "batch_size": 32,
    "layers": [16, 16],
}


@pytest.fixture(scope="session")
def tiny():
    """Settings for a run that takes a moment."""
    return dict(TINY)


@pytest.fixture(scope="session")
def tiny_flags():
    return [f"--param={key}={value}" for key, value in TINY.items()]


@pytest.fixture(scope="session")
def leaf_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaf")
    train(Run.create(folder, "leaf-leap", overrides=TINY))
    return folder


@pytest.fixture(scope="session")
def guard_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    train(Run.create(folder, "grove-guard", overrides=TINY))
    return folder


@pytest.fixture
def no_unpickling(monkeypatch):
    """Call it once the kernels are loaded: Numba's cache is pickled too."""

    def refuse(*_, **__):
        raise AssertionError("something was unpickled")

    def patch():
        for name in ("pickle.load", "pickle.loads", "pickle.Unpickler", "torch.load"):
            monkeypatch.setattr(name, refuse)
        monkeypatch.setattr("cloudpickle.loads", refuse)

    return patch
