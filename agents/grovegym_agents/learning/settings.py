"""The settings of a training run, and their tuned defaults."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from grovegym.errors import InputError
from grovegym.files import read_toml, user_path
from grovegym.game import Game
from grovegym.settings import SettingError, Settings
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.layers import Ramps
from grovegym_agents.registry import training_of

DEFAULTS = Path(__file__).with_name("defaults.toml")
RECORD = "run.json"  # in a run's folder, it holds the settings
PRETRAINED = "pretrained"
AUTO, UNTAUGHT = "auto", "none"  # in place of a teacher
RECURRENT = "recurrent-ppo"
LSTM_KEYS = ("lstm_hidden_size", "critic_lstm")
NETWORK_KEYS = ("network", "layers", "ramps", "directed", *LSTM_KEYS)  # they shape the network
SMALLEST_PICTURE = 12  # px; what the convolutions in torch_policies.py reduce to one
MOST_LEVELS_COUNTED = 4  # by which a taught run's steps are multiplied
MAX_ROLLOUT_BYTES = 8 * 2**30

Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]


class TrainingSettings(Settings):
    """Where Stable-Baselines3 has a name for a setting, this has the same."""

    algorithm: Literal["ppo", "maskable-ppo", "recurrent-ppo", "a2c", "dqn"]
    defaults: Literal["tuned", "plain"] = Field(
        "tuned", description="Ours, or Stable-Baselines3's."
    )
    trainer: Literal["fast", "stock"] = Field(
        "fast", description="Of PPO on a CPU. Others are stock."
    )
    init: str | None = Field(None, description="The run or shipped policy that it starts from.")
    teacher: str = Field(UNTAUGHT, min_length=1, description="The agent or replays that help it.")
    demonstrations: int = Field(300, ge=1, le=100_000, description="The most that a teacher gives.")
    imitation_share: float = Field(0.1, ge=0, le=0.7, description="Of each minibatch, if taught.")
    imitation_coef: float = Field(0.3, ge=0, le=100, description="An example's weight in the loss.")
    stop_win_rate: Share | None = Field(None, description="An evaluation this good ends the run.")
    steps: int = Field(ge=1, le=10**12, description="Rounded up to whole rollouts.")
    checkpoint_every: int = Field(ge=1, description="Steps between evaluations and saves.")
    eval_episodes: int = Field(ge=1, le=10_000)
    threads: int = Field(ge=1, le=256, description="That share the fast trainer's work.")
    network: Literal["mlp", "separate", "cnn", "board"]
    layers: list[Width] = Field(min_length=1, max_length=8, description="Hidden layers' widths.")
    n_envs: int = Field(ge=1, le=65_536)
    n_steps: int = Field(ge=2, le=65_536, description="Per env, between updates.")
    batch_size: int = Field(ge=2, le=2**20)
    n_epochs: int = Field(ge=1, le=1000, description="For DQN, gradient steps per update.")
    learning_rate: float = Field(gt=0, le=1, description="At the start; it falls linearly.")
    final_rate: Share = Field(0.02, description="The last learning rate, as a share of the first.")
    rate_warmup: int = Field(0, ge=0, description="Steps over which the rate rises from nothing.")
    gamma: Share
    gae_lambda: Share
    ent_coef: Share
    vf_coef: float = Field(ge=0, le=100)
    clip_range: float = Field(gt=0, le=1)
    reward_scale: float = Field(1, gt=0, le=1e6, description="Multiplies all rewards.")
    penalty_scale: float = Field(ge=0, le=1000, description="Multiplies negative rewards.")
    penalty_warmup: int = Field(ge=0, description="Steps over which that rises from nothing.")
    temperature: float = Field(ge=0, le=100, description="Of the saved policy's choices.")
    ramps: list[Ramps] = Field(description="For mlp and board: features to magnify.")
    directed: bool = Field(False, description="For board: cells know which way the route runs.")
    lstm_hidden_size: Width | None = Field(None, description="For recurrent-ppo.")
    critic_lstm: Literal["separate", "shared", "none"] | None = Field(
        None, description="For recurrent-ppo: the critic's own LSTM, the actor's, or none."
    )

    @property
    def is_recurrent(self) -> bool:
        return self.algorithm == RECURRENT

    @property
    def asks_for_fast(self) -> bool:
        return self.trainer == "fast" and self.algorithm in ("ppo", "maskable-ppo")

    @field_validator("algorithm", mode="before")
    @classmethod
    def _as_sb3_spells_it(cls, name: Any) -> Any:
        return re.sub("(?<=[a-z])[-_]?ppo$", "-ppo", str(name).lower())

    @field_validator("init")
    @classmethod
    def _from_any_folder(cls, name: str | None) -> str | None:
        """So that a resumed run, or a cluster's worker, finds it."""
        if name is None or name.lower() == PRETRAINED:
            return name and PRETRAINED
        return str(user_path(name).resolve())


def choose_settings(
    game: Game[Any], overrides: Mapping[str, Any], fixed_levels: int = 0
) -> TrainingSettings:
    """The general defaults, under the game's own, under the user's overrides.

    `fixed_levels` is how many levels a taught run has, if they leave nothing to chance.
    """
    tables = read_toml(DEFAULTS)
    values = {"algorithm": "maskable-ppo" if game.refuses_actions else "ppo", **tables["general"]}
    for registered in training_of(type(game)):
        values |= read_toml(registered.defaults)
        for option, own in values.pop("with", {}).items():
            if not hasattr(game.options, option):
                raise InputError(f"{registered.defaults}: with.{option}: there is no such option")
            values |= own if getattr(game.options, option) else {}
        try:
            TrainingSettings.checked(values)
        except SettingError as error:
            raise InputError(f"{registered.defaults}: {error}") from None
    if sees_pixels(game):
        mildest = min(values["penalty_scale"], tables["pixels"]["penalty_scale"])
        values |= tables["pixels"] | {"penalty_scale": mildest}
    if game.spec.portable()["reward"] == "gentle":  # the defaults are tuned in shaped units
        values["reward_scale"] = 1 / game.weights.main
        values["penalty_scale"] *= game.weights.main / (game.weights.penalty or game.weights.main)
    if overrides.get("teacher", UNTAUGHT) != UNTAUGHT:
        has_routes = any(each.position for each in training_of(type(game)))
        values |= tables["routes"] if has_routes else {}
        if fixed_levels and has_routes and not sees_pixels(game):
            values |= tables["fixed_routes"]
            for key in ("steps", "checkpoint_every", "eval_episodes"):
                values[key] *= min(fixed_levels, MOST_LEVELS_COUNTED)
        values |= tables["fixed"] if fixed_levels else {}
        if "steps" in overrides:
            values["stop_win_rate"] = None
    if overrides.get("init"):
        values |= tables["init"]
    if overrides.get("defaults") == "plain":
        values |= tables["plain"] | {"network": "cnn" if sees_pixels(game) else "separate"}
    algorithm = TrainingSettings.checked(values | dict(overrides)).algorithm
    if algorithm == RECURRENT and overrides.get("defaults") == "plain":
        values |= tables["plain_recurrent"]
    else:
        values |= tables["algorithms"].get(algorithm, {})
    if not TrainingSettings.checked(values | dict(overrides)).asks_for_fast:
        values["threads"] = 1  # torch's, and small networks are fastest on one
    settings = TrainingSettings.checked(values | dict(overrides))
    if "batch_size" not in overrides and settings.algorithm.endswith("ppo"):
        size = _nearest_divisor(settings.n_envs * settings.n_steps, settings.batch_size)
        settings = settings.model_copy(update={"batch_size": size})
    _check_fit(settings, game)
    return settings


def board_layout(game: Game[Any], settings: TrainingSettings) -> BoardLayout | None:
    """The network's description, if it is `board`."""
    if settings.network != "board":
        return None
    boards = [each.board for each in training_of(type(game)) if each.board]
    if not boards:
        raise InputError(f"network: {game.title} is not played on a board; use mlp")
    try:
        layout: BoardLayout = resolve_name(boards[-1])(game)
    except SettingError as error:
        raise InputError(f"network: too large for board ({error}); use mlp") from None
    own = {"directed": settings.directed, "ramps": settings.ramps}
    return layout.model_copy(update=own | {"cell_layers": len(settings.layers) - 1})


def sees_pixels(game: Game[Any]) -> bool:
    return len(game.observation_space.shape) == 3


def _nearest_divisor(number: int, wanted: int) -> int:
    """So that another `n_envs` or `n_steps` needs no other `batch_size`."""
    divisors = [size for size in range(2, 2 * wanted) if number % size == 0]
    return min([*divisors, number], key=lambda size: abs(math.log(size / wanted)))


def _input_bytes(settings: TrainingSettings, game: Game[Any]) -> int:
    """What is kept of an observation. The fast trainer keeps what it has worked out from it."""
    plain = int(game.observation_space.low.nbytes)
    worked_out = plain + 4 * sum(each.count for each in settings.ramps)
    if board := board_layout(game, settings):
        worked_out = 4 * board.width * board.height * board.layer_sizes(*settings.layers)["cell"][0]
    return worked_out if settings.asks_for_fast else plain


def _check_fit(settings: TrainingSettings, game: Game[Any]) -> None:
    if game.refuses_actions and settings.algorithm != "maskable-ppo":
        raise InputError(
            f"algorithm: {game.title} refuses most actions at any moment, and {settings.algorithm} "
            "cannot use a mask; use maskable-ppo"
        )
    for key in LSTM_KEYS:
        if (getattr(settings, key) is None) == settings.is_recurrent:
            raise InputError(f"{key}: {RECURRENT} needs it, and no other algorithm takes it")
    if settings.is_recurrent and settings.network == "board":
        raise InputError(f"network: {RECURRENT} cannot use board; use mlp")
    if (settings.network == "cnn") != sees_pixels(game):
        raise InputError("network: pixels need cnn, and features need mlp, separate or board")
    if sees_pixels(game) and min(game.observation_space.shape[:2]) < SMALLEST_PICTURE:
        raise InputError(f"obs_size: the cnn network needs {SMALLEST_PICTURE} pixels a side")
    board = board_layout(game, settings)
    if board and len(settings.layers) < 2:
        raise InputError("layers: board takes one or more widths for each cell, then the summary's")
    if settings.directed and not board:
        raise InputError("directed: it applies only to the board network")
    features = range(board.status) if board else range(-game.feature_count, game.feature_count)
    for ramps in settings.ramps:
        if settings.network not in ("mlp", "board"):
            raise InputError("ramps: they apply only to the mlp and board networks")
        if ramps.feature not in features or ramps.low >= ramps.high:
            raise InputError(f"ramps: need a feature below {features.stop}, and low < high")
    rollout = settings.n_envs * settings.n_steps
    row = _input_bytes(settings, game) + 4 * game.action_count
    row += 16 * (settings.lstm_hidden_size or 0)  # hidden and cell states, of actor and critic
    if rollout * row > MAX_ROLLOUT_BYTES:
        raise InputError(
            f"n_envs × n_steps: a rollout of {rollout:,} steps would take "
            f"{rollout * row / 2**30:.0f} GB; the limit is {MAX_ROLLOUT_BYTES / 2**30:.0f}"
        )
    if settings.algorithm.endswith("ppo") and rollout % settings.batch_size:
        raise InputError(
            f"batch_size: {settings.batch_size} must divide n_envs × n_steps, which is {rollout}"
        )
