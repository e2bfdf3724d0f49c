import pytest

from grovegym import registry
from grovegym_agents.baselines import tasks
from grovegym_agents.baselines.measure import Sample
from grovegym_agents.baselines.table import markdown, rows_of
from grovegym_agents.baselines.tasks import LIVES, WON, Task, Training
from grovegym_agents.learning.run_folder import Run

SMALL = Task(
    "small",
    "Small",
    "grove-guard",
    {},
    {"random": 3, "scripted": 1, "trained": 1},
    Training("small", "grove-guard", 1, {"rules": {"wave_count": 1}}),
    (WON, LIVES),
)


def test_every_task_can_be_set_up_and_every_env_has_one(tmp_path):
    for task in tasks.TASKS:
        registry.make_game(registry.find(task.game).entry_point, **task.options)
        Run.create(tmp_path, task.training.game, task.training.options)
    ours = {name for name, entry in registry.GAMES.items() if entry.env_id.startswith("grovegym/")}
    assert {task.game for task in tasks.TASKS} == ours


def test_the_command_trains_plays_and_keeps_its_results(grovegym, tiny, tmp_path, monkeypatch):
    create = Run.create
    monkeypatch.setattr(tasks, "TASKS", [SMALL])
    monkeypatch.setattr(Run, "create", lambda *given: create(*given[:3], tiny | given[3], given[4]))
    won, lives = grovegym("baselines --json --out", tmp_path)["rows"]
    assert (won["players"]["scripted"]["mean"], lives["players"]["scripted"]["mean"]) == (1, 20)
    assert len(lives["players"]["trained"]["seeds"]) == 3
    monkeypatch.delattr("grovegym_agents.baselines.measure.play_episodes")
    assert "| Small | lives left |" in grovegym("baselines --only small --out", tmp_path)
    assert "did you mean 'small'" in grovegym("baselines --only smal", status=2)


def test_intervals():
    def sample(*lives):
        return Sample(values={"won": [each > 0 for each in lives], "lives left": lives})

    samples = {"random": [sample(0, 2, 4)], "trained": [sample(1, 1), sample(0, 4), sample(6, 6)]}
    won, lives = rows_of(SMALL, samples)
    assert won["players"]["random"]["interval"] == pytest.approx((0.2077, 0.9385), abs=1e-4)
    assert lives["players"]["random"]["interval"] == pytest.approx((-2.97, 6.97), abs=0.01)
    assert "**3.0** [1.0, 6.0] n=2" in markdown([lives])
