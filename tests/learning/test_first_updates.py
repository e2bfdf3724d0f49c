import pytest

from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train


@pytest.mark.parametrize("seed", [9, 14])  # with SB3's own value head, these stand still
def test_the_first_updates_lead_towards_the_flag(seed, tmp_path):
    settings = {"steps": 96_000, "penalty_warmup": 500_000, "final_rate": 1, "eval_episodes": 20}
    progress = train(Run.create(tmp_path, "leaf-leap", overrides=settings, seed=seed))
    assert progress.best.mean_return > 5
