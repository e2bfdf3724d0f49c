import gymnasium as gym
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from grovegym.engine.batch import Batch
from grovegym_agents import make_vec_env
from grovegym_agents.learning.models import ONE_CORE
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train

ID = "grovegym/GroveGuard-v0"
FRONT_ENDS = {
    "dummy": lambda: DummyVecEnv([lambda: gym.make(ID)] * 2),
    "subprocess": lambda: SubprocVecEnv([lambda: gym.make(f"grovegym:{ID}")] * 2, "fork"),
    "native": lambda: make_vec_env(ID, 2),
}


def refusals_while_learning(env, **arguments):
    infos = []

    def collect(variables, _):
        infos.extend(variables["infos"])
        return True

    model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=64, n_epochs=1, seed=0)
    model.learn(128, collect, **arguments)
    env.close()
    assert len(infos) == 128
    return sum(info["refusal"] != "" for info in infos)


# Ours reports its episodes itself, so SB3 says that a VecMonitor is not needed.
@pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
@pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork:DeprecationWarning")
@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_maskable_ppo_is_never_refused(front_end, wrapped):
    env = FRONT_ENDS[front_end]()
    assert refusals_while_learning(VecNormalize(VecMonitor(env)) if wrapped else env) == 0


def test_masks_hold_with_1405_actions():
    env = make_vec_env(ID, 2, rules=["extended", {"width": 13, "height": 12}])
    assert env.action_space.n == 1405
    assert refusals_while_learning(env) == 0


def test_without_masks_it_would_be():
    assert refusals_while_learning(FRONT_ENDS["native"](), use_masking=False) > 50


@pytest.mark.parametrize(
    ("game", "network"), [("grove-guard", "mlp"), ("grove-guard-live", "board")]
)
def test_training_and_its_evaluations_are_never_refused(tiny, tmp_path, monkeypatch, game, network):
    step, refusals = Batch.step, []

    def counting(*arguments):
        result = step(*arguments)
        refusals.extend(result.refusals)
        return result

    monkeypatch.setattr(Batch, "step", counting)
    monkeypatch.setenv(ONE_CORE, "1")  # or another process would count half of the steps
    options = {"scenario": "darts-only", "rules": "extended"}
    train(Run.create(tmp_path, game, options, tiny | {"network": network}))
    assert len(refusals) > tiny["steps"]
    assert not any(refusals)


@pytest.mark.parametrize("game", ["grove-guard", "grove-guard-live"])
def test_eval_is_never_refused(grovegym, guard_run, game):
    line = f"eval {game} --level random --bar dart --episodes 3 --json --agent"
    assert grovegym(line, guard_run)["illegal_actions"] == 0


def test_watch_is_never_refused(grovegym, guard_run, tmp_path):
    line = "watch grove-guard --scenario corners --speed 64 --fps 1 --json --agent"
    (episode,) = grovegym(line, guard_run, "--video", tmp_path / "game.gif")["episodes"]
    assert (episode["status"], episode["illegal_actions"]) == ("lost", 0)


def test_each_scenario_holds_an_agent_to_its_commands(grovegym):
    report = grovegym("balance tutorial --agent pretrained --json")
    assert [each["lives"] for each in report["scripted"]] == [14, 0, 0, 20]
    assert not any(each["illegal_actions"] for each in report["scenarios"])
    anything, no_upgrades, corners, darts = (
        [command.split() for command in each["commands"] if command != "start"]
        for each in report["scenarios"]
    )
    assert {words[0] for words in anything} == {"build", "upgrade"}
    assert {words[0] for words in no_upgrades} == {"build"}
    assert {number for words in corners for number in words[-2:]} <= {"0", "9"}
    assert {words[1] for words in darts if words[0] == "build"} == {"dart"}
    assert "The bot pretrained" in grovegym("balance tutorial --agent pretrained")
